# find_package(tensir): tensir_add_kernels, the program tensir::program and the library tensir::tensir.

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(tensir_FOUND FALSE)
  set(tensir_NOT_FOUND_MESSAGE "tensir needs CMake 3.22 or later")
  return()
endif()
# Here, so that every folder of a C or Fortran project can link kernels.
if(NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/tensirTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tensirKernels.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tensirExamples.cmake")
