# tensir_find_kokkos() makes the target tensir::kokkos, which gives what links to it all that Kokkos needs.
# It takes the Kokkos that the project has already, else that of Kokkos_ROOT, else the system's.

function(tensir_find_kokkos)
  if(TARGET tensir::kokkos)
    return()
  endif()
  if(NOT TARGET Kokkos::kokkos)
    if(Kokkos_ROOT OR NOT "$ENV{Kokkos_ROOT}" STREQUAL "")
      find_package(Kokkos REQUIRED CONFIG NO_DEFAULT_PATH PATHS ${Kokkos_ROOT} ENV Kokkos_ROOT)
    else()
      # Not 3.4: Debian's CMake package of it names a folder that does not exist.
      find_package(Kokkos 4 QUIET CONFIG)
    endif()
  endif()

  if(TARGET Kokkos::kokkos)
    add_library(tensir::kokkos INTERFACE IMPORTED)
    target_link_libraries(tensir::kokkos INTERFACE Kokkos::kokkos)
  else()
    find_path(TENSIR_KOKKOS_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES trilinos)
    find_library(TENSIR_KOKKOS_LIBRARY trilinos_kokkoscore)
    mark_as_advanced(TENSIR_KOKKOS_INCLUDE_DIR TENSIR_KOKKOS_LIBRARY)
    if(NOT TENSIR_KOKKOS_INCLUDE_DIR OR NOT TENSIR_KOKKOS_LIBRARY)
      message(FATAL_ERROR "Kokkos was not found. Set Kokkos_ROOT to where it is installed, "
                          "or install Debian's libtrilinos-kokkos-dev.")
    endif()
    add_library(tensir::kokkos INTERFACE IMPORTED)
    target_include_directories(tensir::kokkos INTERFACE "${TENSIR_KOKKOS_INCLUDE_DIR}")
    target_link_libraries(tensir::kokkos INTERFACE "${TENSIR_KOKKOS_LIBRARY}")
  endif()
  target_compile_features(tensir::kokkos INTERFACE cxx_std_17)
endfunction()
