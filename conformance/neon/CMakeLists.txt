find_program(TENSIR_NEON_COMPILER aarch64-linux-gnu-g++)
find_program(TENSIR_QEMU qemu-aarch64)
if(NOT TENSIR_NEON_COMPILER OR NOT TENSIR_QEMU)
  add_test(NAME neon_test COMMAND "${CMAKE_COMMAND}" -E echo "SKIPPED: install g++-aarch64-linux-gnu and qemu-user")
  set_tests_properties(neon_test PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: ")
  return()
endif()

# One unit, without optimization: it is the kernels that are under test.
set(unit)
foreach(source conformance/neon/worker ir/diagnostic ir/type runtime/channel runtime/guarded_call)
  string(APPEND unit "#include \"${source}.cpp\"\n")
endforeach()
file(GENERATE OUTPUT worker_unit.cpp CONTENT "${unit}")
get_target_property(fmt_folders fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM fmt_folders PREPEND -idirafter)
set(worker "${CMAKE_CURRENT_BINARY_DIR}/worker")
add_custom_command(OUTPUT "${worker}"
  COMMAND "${TENSIR_NEON_COMPILER}" -std=c++20 -DFMT_HEADER_ONLY "-I${PROJECT_SOURCE_DIR}"
    ${fmt_folders} -MMD -MF worker.d worker_unit.cpp -o "${worker}"
  DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/worker_unit.cpp"
  DEPFILE "${worker}.d"
  COMMENT "Building the worker for AArch64"
  VERBATIM)
add_custom_target(neon_worker DEPENDS "${worker}")
set(script "${CMAKE_CURRENT_BINARY_DIR}/emulated-worker")
file(WRITE "${script}" "#!/bin/sh\nexec '${TENSIR_QEMU}' -L /usr/aarch64-linux-gnu '${worker}'\n")
file(CHMOD "${script}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

tensir_test(neon SOURCES neon_test.cpp USES tensir_conformance tensir_random)
add_dependencies(neon_test neon_worker)
target_compile_definitions(neon_test PRIVATE
  TENSIR_NEON_COMPILER="${TENSIR_NEON_COMPILER}" TENSIR_NEON_WORKER="${script}")
