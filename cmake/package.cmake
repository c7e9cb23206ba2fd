# The CMake package, in the build tree and installed, and the .deb and the tarball.
include(CMakePackageConfigHelpers)

set(exported tensir)
set_target_properties(tensir PROPERTIES EXPORT_NAME program INSTALL_RPATH_USE_LINK_PATH ON)
if(TARGET tensir_api)
  list(APPEND exported tensir_api)
  install(DIRECTORY api/include/ TYPE INCLUDE)
endif()
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/tensir")
install(TARGETS ${exported} EXPORT tensirTargets)
install(EXPORT tensirTargets NAMESPACE tensir:: DESTINATION "${package_folder}")
export(EXPORT tensirTargets NAMESPACE tensir:: FILE "${PROJECT_BINARY_DIR}/tensirTargets.cmake")

# Later releases keep every interface. The program also serves builds for other architectures.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/tensirConfigVersion.cmake"
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
file(GLOB modules RELATIVE "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/tensir*.cmake")
foreach(module IN LISTS modules ITEMS tensirConfigVersion.cmake)
  if(module IN_LIST modules)
    configure_file("${CMAKE_CURRENT_LIST_DIR}/${module}" "${PROJECT_BINARY_DIR}/${module}" COPYONLY)
  endif()
  install(FILES "${PROJECT_BINARY_DIR}/${module}" DESTINATION "${package_folder}")
endforeach()

# A copy of a solver example finds the code that the solvers share by tensir_EXAMPLES_DIR.
file(RELATIVE_PATH installed_examples
  "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/tensir" "${CMAKE_INSTALL_FULL_DATADIR}/tensir/examples")
file(WRITE "${PROJECT_BINARY_DIR}/tensirExamples.cmake" "set(tensir_EXAMPLES_DIR [==[${PROJECT_SOURCE_DIR}/examples]==])\n")
file(WRITE "${PROJECT_BINARY_DIR}/installed/tensirExamples.cmake"
  "set(tensir_EXAMPLES_DIR \"\${CMAKE_CURRENT_LIST_DIR}/${installed_examples}\")\n")
install(FILES "${PROJECT_BINARY_DIR}/installed/tensirExamples.cmake" DESTINATION "${package_folder}")

install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples conformance/cases DESTINATION "${CMAKE_INSTALL_DATADIR}/tensir" USE_SOURCE_PERMISSIONS
  REGEX "/examples/CMakeLists\\.txt$|_test\\.cpp$|/examples/[^/]+/build[^/]*$" EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The tensir project")
set(CPACK_PACKAGE_DESCRIPTION "Turns chains of small, often sparse tensor contractions into tuned C++ kernels.")
set(CPACK_PACKAGE_FILE_NAME "tensir-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ | c++-compiler")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.22), make | ninja-build")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libtrilinos-kokkos-dev, libblis-dev, libeigen3-dev, libxsmm-dev")
include(CPack)
