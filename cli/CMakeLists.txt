add_executable(tensir
  arguments.cpp
  check.cpp
  conform.cpp
  emit.cpp
  fmt.cpp
  lower.cpp
  lowering.cpp
  main.cpp
  run.cpp
)
target_link_libraries(tensir PRIVATE
  CLI11::CLI11
  tensir_backends
  tensir_interp
  tensir_conformance
  tensir_ir
  tensir_runtime
)
target_compile_definitions(tensir PRIVATE TENSIR_VERSION="${PROJECT_VERSION}")
# Parsing flags takes no time, but optimizing CLI11 does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
