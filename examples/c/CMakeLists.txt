cmake_minimum_required(VERSION 3.22)
project(chain LANGUAGES C)

find_package(tensir REQUIRED)
tensir_add_kernels(kernels chain.tir SCHEDULES schedules BUDGET 20)

add_executable(chain main.c)
target_link_libraries(chain PRIVATE kernels)
