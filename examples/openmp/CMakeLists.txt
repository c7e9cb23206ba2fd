cmake_minimum_required(VERSION 3.22)
project(smooth LANGUAGES CXX)

find_package(tensir REQUIRED)
find_package(OpenMP REQUIRED)
tensir_add_kernels(kernels smooth.tir SCHEDULES schedules ITEMS 256)

add_executable(smooth main.cpp)
target_link_libraries(smooth PRIVATE kernels OpenMP::OpenMP_CXX)
