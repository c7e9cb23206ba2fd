tensir_library(backends SOURCES
  body_writer.cpp
  c_interface.cpp
  compiler_flags.cpp
  cpu.cpp
  entry_points.cpp
  family/c_lookup.cpp
  family/fortran_module.cpp
  family/kokkos_lookup.cpp
  family/lookup.cpp
  family/table.cpp
  float_options.cpp
  kokkos/device_source.cpp
  kokkos/header.cpp
  kokkos/mappings.cpp
  kokkos/source.cpp
  kokkos/task_writer.cpp
  libmvec.cpp
  library_calls.cpp
  registry.cpp
  shared_folds.cpp
  symbols.cpp
  threaded_entry.cpp
  vector_spelling.cpp
  workspace.cpp
  x86_builtins.cpp
  USES tensir_ir tensir_lower tensir_plan)
