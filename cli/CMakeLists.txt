add_executable(tensir
  check.cpp
  fmt.cpp
  main.cpp
)
target_link_libraries(tensir PRIVATE
  CLI11::CLI11
  tensir_ir
)
target_compile_definitions(tensir PRIVATE TENSIR_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time, but optimizing CLI11 does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
