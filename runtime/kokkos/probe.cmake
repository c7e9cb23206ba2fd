# The project through which tensir asks CMake how to build with Kokkos. It compiles nothing: its rules write their
# arguments to the file `words`, one on a line, below a line that names their list.
cmake_minimum_required(VERSION 3.16)
project(probe NONE)

function(record list)
  string(JOIN "\n" lines "[${list}]" ${ARGN})
  file(APPEND "${CMAKE_BINARY_DIR}/words" "${lines}\n")
endfunction()

# The compiler must be chosen before the package can be loaded.
set(root "$ENV{Kokkos_ROOT}")
if(root)
  find_file(settings KokkosConfigCommon.cmake NO_DEFAULT_PATH PATHS "${root}"
    PATH_SUFFIXES lib/cmake/Kokkos lib64/cmake/Kokkos lib/x86_64-linux-gnu/cmake/Kokkos lib/aarch64-linux-gnu/cmake/Kokkos)
endif()
if(settings)
  file(STRINGS "${settings}" line REGEX "Kokkos_CXX_COMPILER \"")
  string(REGEX REPLACE "^[^\"]*\"(.*)\".*$" "\\1" compiler "${line}")
  if(EXISTS "${compiler}" AND NOT compiler MATCHES "nvcc_wrapper$")
    set(CMAKE_CXX_COMPILER "${compiler}")
  endif()
endif()
enable_language(CXX)

set(Kokkos_LAUNCH_COMPILER OFF)
include(tensirKokkos.cmake)
tensir_find_kokkos()
if(TARGET Kokkos::kokkos)
  # Again, for its variables.
  find_package(Kokkos CONFIG)
endif()

if(Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA")
  find_program(wrapper nvcc_wrapper HINTS "${Kokkos_DIR}/../../../bin" REQUIRED)
  get_filename_component(nvcc "${CUDAToolkit_NVCC_EXECUTABLE}" REALPATH)
  get_filename_component(toolkit "${nvcc}/../.." ABSOLUTE)
  record(command env "CUDA_ROOT=${toolkit}" "NVCC_WRAPPER_DEFAULT_COMPILER=${CMAKE_CXX_COMPILER}" "${wrapper}")
else()
  separate_arguments(more UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")
  record(command "${CMAKE_CXX_COMPILER}" ${more})
endif()
record(devices ${Kokkos_DEVICES})

file(WRITE "${CMAKE_BINARY_DIR}/record" [[touch "$1"; shift; printf '%s\n' "$@" >> words]])
file(WRITE "${CMAKE_BINARY_DIR}/empty.cpp" "")
unset(CMAKE_DEPFILE_FLAGS_CXX)
set(CMAKE_CXX_DEPENDS_USE_COMPILER OFF)
set(CMAKE_CXX_COMPILE_OBJECT "sh record <OBJECT> '[compile]' <DEFINES> <INCLUDES> <FLAGS>")
set(CMAKE_CXX_LINK_EXECUTABLE "sh record <TARGET> '[link]' <LINK_FLAGS> <LINK_LIBRARIES>")
set(CMAKE_CXX_EXTENSIONS OFF)
add_executable(probe "${CMAKE_BINARY_DIR}/empty.cpp")
target_link_libraries(probe PRIVATE tensir::kokkos)
