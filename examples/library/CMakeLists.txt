cmake_minimum_required(VERSION 3.22)
project(library LANGUAGES C CXX)

find_package(tensir REQUIRED)

add_executable(built built.cpp)
target_compile_features(built PRIVATE cxx_std_17)
target_link_libraries(built PRIVATE tensir::tensir)

add_executable(parsed parsed.c)
target_link_libraries(parsed PRIVATE tensir::tensir)
