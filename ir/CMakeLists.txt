find_package(ZLIB REQUIRED)
# Debian's CMake package of libzip does not load without its command-line tools.
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)
add_library(tensir_libzip UNKNOWN IMPORTED GLOBAL)
set_target_properties(tensir_libzip PROPERTIES
  IMPORTED_LOCATION "${LIBZIP_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${LIBZIP_INCLUDE_DIR}")

tensir_library(ir SOURCES
  call.cpp
  checked.cpp
  clause_parser.cpp
  compression.cpp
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
  index_check.cpp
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
  npz.cpp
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
  termination.cpp
  type.cpp
  type_parser.cpp
  type_rules.cpp
  unique_names.cpp
  verify_indirect.cpp
  verify_memory.cpp
  verify_pack.cpp
  verify_repeat.cpp
  verify_scalar.cpp
  verify_tensor.cpp
)
target_link_libraries(tensir_ir PRIVATE ZLIB::ZLIB tensir_libzip)

tensir_test(ir USES tensir_ir ZLIB::ZLIB tensir_libzip SOURCES
  data_file_test.cpp
  data_test.cpp
  instance_test.cpp
  language_test.cpp
  rules_test.cpp
)

option(TENSIR_FUZZ "Build the libFuzzer targets, with ASan and UBSan; needs clang" OFF)
if(TENSIR_FUZZ)
  add_subdirectory(fuzz)
endif()
