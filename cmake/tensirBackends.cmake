# What the source of each back end needs from the user's system.

include("${CMAKE_CURRENT_LIST_DIR}/tensirKokkos.cmake")

function(_tensir_link_backend target backend)
  if(backend STREQUAL "kokkos")
    tensir_find_kokkos()
    target_link_libraries(${target} PUBLIC tensir::kokkos)
  elseif(backend STREQUAL "eigen")
    find_package(Eigen3 REQUIRED NO_MODULE)
    target_link_libraries(${target} PRIVATE Eigen3::Eigen)
  elseif(backend STREQUAL "blis")
    find_path(TENSIR_BLIS_INCLUDE_DIR blis.h PATH_SUFFIXES blis REQUIRED)
    find_library(TENSIR_BLIS_LIBRARY blis REQUIRED)
    target_include_directories(${target} SYSTEM PRIVATE "${TENSIR_BLIS_INCLUDE_DIR}")
    target_link_libraries(${target} PRIVATE "${TENSIR_BLIS_LIBRARY}" pthread)
  elseif(backend STREQUAL "libxsmm")
    find_path(TENSIR_LIBXSMM_INCLUDE_DIR libxsmm.h REQUIRED)
    find_library(TENSIR_LIBXSMM_LIBRARY xsmm REQUIRED)
    find_library(TENSIR_LIBXSMM_NOBLAS_LIBRARY xsmmnoblas REQUIRED)
    target_include_directories(${target} SYSTEM PRIVATE "${TENSIR_LIBXSMM_INCLUDE_DIR}")
    target_link_libraries(${target} PRIVATE
      "${TENSIR_LIBXSMM_LIBRARY}" "${TENSIR_LIBXSMM_NOBLAS_LIBRARY}" pthread ${CMAKE_DL_LIBS} m)
  elseif(NOT backend STREQUAL "cpu")
    message(FATAL_ERROR
      "tensir_add_kernels(${target}): there is no back end '${backend}'; there are cpu, kokkos, blis, eigen, libxsmm")
  endif()
endfunction()
