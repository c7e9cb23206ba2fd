tensir_library(runtime
  SOURCES
    batch.cpp
    cache.cpp
    channel.cpp
    child.cpp
    compiler.cpp
    guarded_call.cpp
    host.cpp
    identity.cpp
    kernel.cpp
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
# A probe measures the machine, whatever the build type.
set_source_files_properties(probes.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")

tensir_test(runtime
  SOURCES
    cache_test.cpp
    compiler_test.cpp
    worker_test.cpp
  USES tensir_runtime)
