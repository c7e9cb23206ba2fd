tensir_library(runtime
  SOURCES
    batch.cpp
    build_id.cpp
    cache.cpp
    cache_claim.cpp
    channel.cpp
    child.cpp
    compiler.cpp
    device/limits.cpp
    device/program.cpp
    device/record.cpp
    device/toolchains.cpp
    guarded_call.cpp
    host.cpp
    kernel.cpp
    kokkos/installation.cpp
    libraries.cpp
    packages.cpp
    probes.cpp
    process.cpp
    signature.cpp
    threads.cpp
    timing.cpp
    worker.cpp
    worker_process.cpp
  USES tensir_ir Threads::Threads ${CMAKE_DL_LIBS})
find_package(TBB REQUIRED)
target_link_libraries(tensir_runtime PRIVATE TBB::tbb)
# The program holds the CMake scripts by which it finds Kokkos, so that it needs no file of its own.
set(finder "${PROJECT_SOURCE_DIR}/cmake/tensirKokkos.cmake")
file(READ "${finder}" kokkos_finder_script)
file(READ kokkos/probe.cmake kokkos_probe_script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${finder}" kokkos/probe.cmake)
configure_file(kokkos/scripts.h.in kokkos_scripts.h @ONLY)
set_source_files_properties(kokkos/installation.cpp PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}")
# A probe measures the machine, whatever the build type.
set_source_files_properties(probes.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")

tensir_test(runtime
  SOURCES
    cache_test.cpp
    compiler_test.cpp
    worker_test.cpp
  USES tensir_runtime)
