tensir_library(ir SOURCES
  call.cpp
  clause_parser.cpp
  data_file.cpp
  diagnostic.cpp
  expand_expression.cpp
  expansion_limits.cpp
  expression_parser.cpp
  files.cpp
  formatter.cpp
  forms.cpp
  function_builder.cpp
  function_parser.cpp
  function_printer.cpp
  function_verifier.cpp
  globals.cpp
  index_map_parser.cpp
  inference.cpp
  instantiate.cpp
  instantiate_function.cpp
  instruction.cpp
  lexer.cpp
  line_writer.cpp
  literal.cpp
  matrix_market.cpp
  module.cpp
  npy.cpp
  overlap.cpp
  parameters.cpp
  parser.cpp
  parts.cpp
  printer.cpp
  program_parser.cpp
  rules.cpp
  settings.cpp
  sparse_tensor.cpp
  tensor.cpp
  type.cpp
  type_parser.cpp
  type_rules.cpp
  unique_names.cpp
  verify_memory.cpp
  verify_pack.cpp
  verify_scalar.cpp
  verify_tensor.cpp
)

tensir_test(ir USES tensir_ir SOURCES
  data_test.cpp
  instance_test.cpp
  language_test.cpp
  rules_test.cpp
)

option(TENSIR_FUZZ "Build the libFuzzer targets, with ASan and UBSan; needs clang" OFF)
if(TENSIR_FUZZ)
  add_subdirectory(fuzz)
endif()
