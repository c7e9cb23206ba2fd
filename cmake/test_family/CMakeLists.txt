# For scripts/check-install: one caller for any lists of values.
cmake_minimum_required(VERSION 3.22)
project(test_family LANGUAGES C)

set(TYPES "f32,f64" CACHE STRING "")
find_package(tensir REQUIRED)
tensir_add_kernels(family square.tir SET T=${TYPES} N=${SIZES} SCHEDULES schedules BUDGET 0.5)

add_executable(app main.c)
target_link_libraries(app PRIVATE family)

if(WITH_KOKKOS)
  tensir_add_kernels(views square.tir SET T=${TYPES} N=${SIZES} BACKEND kokkos PREFIX kokkos_)
  add_executable(kokkos_app main.cpp)
  target_compile_options(kokkos_app PRIVATE -Wall -Wextra -Wshadow -Werror)
  target_link_libraries(kokkos_app PRIVATE views)
endif()
