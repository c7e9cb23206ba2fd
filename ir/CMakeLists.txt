tensir_library(ir SOURCES
  call.cpp
  data_file.cpp
  diagnostic.cpp
  files.cpp
  function_parser.cpp
  function_printer.cpp
  index_map_parser.cpp
  instruction.cpp
  instruction_parser.cpp
  lexer.cpp
  line_writer.cpp
  literal.cpp
  matrix_market.cpp
  module.cpp
  npy.cpp
  overlap.cpp
  parser.cpp
  printer.cpp
  rules.cpp
  sparse_tensor.cpp
  tensor.cpp
  type.cpp
  type_parser.cpp
  type_rules.cpp
  verifier.cpp
  verify_memory.cpp
  verify_pack.cpp
  verify_scalar.cpp
  verify_tensor.cpp
)

tensir_test(ir USES tensir_ir SOURCES
  data_test.cpp
  language_test.cpp
  rules_test.cpp
)

option(TENSIR_FUZZ "Build the libFuzzer targets, with ASan and UBSan; needs clang" OFF)
if(TENSIR_FUZZ)
  add_subdirectory(fuzz)
endif()
