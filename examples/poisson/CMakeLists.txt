cmake_minimum_required(VERSION 3.22)
project(poisson LANGUAGES CXX)

set(POISSON_ORDERS "3" CACHE STRING "The polynomial degrees to build kernels for, from 1 to 15")
set(TENSIR_GIT_URL "" CACHE STRING "Fetch and build tensir from this URL, in place of an installed one")
set(TENSIR_GIT_TAG main CACHE STRING "The branch, tag or commit to fetch")

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(NOT POISSON_ORDERS MATCHES "^([1-9]|1[0-5])(;([1-9]|1[0-5]))*$")
  message(FATAL_ERROR "POISSON_ORDERS is '${POISSON_ORDERS}', and must be a list of degrees from 1 to 15, such as '3;7'")
endif()
list(SORT POISSON_ORDERS COMPARE NATURAL)
list(REMOVE_DUPLICATES POISSON_ORDERS)

if(TENSIR_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tensir GIT_REPOSITORY "${TENSIR_GIT_URL}" GIT_TAG "${TENSIR_GIT_TAG}")
  FetchContent_MakeAvailable(tensir)
  set(tensir_EXAMPLES_DIR "${tensir_SOURCE_DIR}/examples")
else()
  find_package(tensir REQUIRED)
endif()

# What the solvers share: beside this folder, or else tensir's own.
find_path(COMMON_DIR halo.h PATHS "${PROJECT_SOURCE_DIR}/../common" "${tensir_EXAMPLES_DIR}/common" REQUIRED
  NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
add_subdirectory("${COMMON_DIR}" common)

tensir_add_kernels(at_gauss_points bp.tir SET P=${POISSON_ORDERS} FUNCTIONS bp1 bp3 mass_diagonal stiffness_diagonal
  BACKEND kokkos PREFIX gauss_ ITEMS 4096 SCHEDULES schedules/gauss)
tensir_add_kernels(at_lobatto_points bp.tir SET P=${POISSON_ORDERS} E=0 FUNCTIONS bp5 stiffness_diagonal
  BACKEND kokkos PREFIX lobatto_ ITEMS 4096 SCHEDULES schedules/lobatto)
tensir_add_kernels(cg cg.tir BACKEND kokkos ITEMS 1000000 SCHEDULES schedules/cg)

add_executable(poisson assembly.cpp discretization.cpp line.cpp main.cpp mesh.cpp operators.cpp options.cpp part.cpp
  solver.cpp vtk.cpp)
target_link_libraries(poisson PRIVATE at_gauss_points at_lobatto_points cg common)
