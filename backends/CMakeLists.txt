tensir_library(backends SOURCES
  backend.cpp
  body_writer.cpp
  c_interface.cpp
  compiler_flags.cpp
  cpu.cpp
  device_source.cpp
  entry_points.cpp
  float_options.cpp
  kokkos/header.cpp
  kokkos/mappings.cpp
  kokkos/source.cpp
  libmvec.cpp
  library_calls.cpp
  symbols.cpp
  task_writer.cpp
  threaded_entry.cpp
  vector_spelling.cpp
  workspace.cpp
  x86_builtins.cpp
  USES tensir_ir tensir_lower tensir_plan)
