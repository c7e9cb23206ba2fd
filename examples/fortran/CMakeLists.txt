cmake_minimum_required(VERSION 3.22)
project(derive LANGUAGES Fortran)

find_package(tensir REQUIRED)
tensir_add_kernels(kernels derive.tir SET P=4,6 T=f64 FORTRAN SCHEDULES schedules)

add_executable(derive main.f90)
target_link_libraries(derive PRIVATE kernels)
set_target_properties(derive PROPERTIES LINKER_LANGUAGE Fortran)
