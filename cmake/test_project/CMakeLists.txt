# For scripts/check-install: one function in two precisions, of which one is generated.
cmake_minimum_required(VERSION 3.22)
project(test_project LANGUAGES C)
set(CMAKE_CXX_FLAGS -ffast-math)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(tensir REQUIRED)
tensir_add_kernels(wide scale.tir FUNCTIONS scale PREFIX wide_ SCHEDULES "my schedules" BUDGET 1 CPU ${WIDE_CPU})

add_custom_command(OUTPUT narrow.tir
  COMMAND sed -e s/f64/f32/g -e "s/file.*/[3, 3]/" "${CMAKE_CURRENT_SOURCE_DIR}/scale.tir" > narrow.tir
  DEPENDS scale.tir
  VERBATIM)
tensir_add_kernels(narrow narrow.tir PREFIX narrow_)

add_executable(app main.c)
target_link_libraries(app PRIVATE wide narrow)
