# For scripts/check-install: two functions of one name, of which one is in a file that the build makes.
cmake_minimum_required(VERSION 3.22)
project(test_project LANGUAGES C)
set(CMAKE_CXX_FLAGS -ffast-math)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(tensir REQUIRED)
tensir_add_kernels(wide scale.tir FUNCTIONS scale PREFIX wide_ SCHEDULES "my schedules" BUDGET 1 CPU ${WIDE_CPU})

add_custom_command(OUTPUT narrow.tir
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/triple.tir" narrow.tir
  DEPENDS triple.tir
  VERBATIM)
tensir_add_kernels(narrow narrow.tir PREFIX narrow_)

add_executable(app main.c)
target_link_libraries(app PRIVATE wide narrow)
