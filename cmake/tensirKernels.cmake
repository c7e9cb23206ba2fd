# tensir_add_kernels, for the user's own build. docs/deployment.md describes it.
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

include("${CMAKE_CURRENT_LIST_DIR}/tensirBackends.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/tensirFamilies.cmake")

set(TENSIR_CPU "" CACHE STRING "The CPU that kernels are built for: native, avx512, avx512-intel, avx2, sse2 or neon")
set(TENSIR_GPU "" CACHE STRING "The GPU that device code is planned for: a100, h100, mi250x, mi300 or max")
set(TENSIR_EXECUTABLE "" CACHE FILEPATH "A tensir program to run in place of the package's own")

# A macro, since a function cannot enable a language.
macro(tensir_add_kernels)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    enable_language(CXX)
  endif()
  if("${ARGV}" MATCHES ";BACKEND;cuda(;|$)" AND NOT CMAKE_CUDA_COMPILER_LOADED)
    enable_language(CUDA)
  elseif("${ARGV}" MATCHES ";BACKEND;hip(;|$)" AND NOT CMAKE_HIP_COMPILER_LOADED)
    enable_language(HIP)
  endif()
  _tensir_add_kernels(${ARGV})
endmacro()

function(_tensir_default_cpu result)
  if(TENSIR_CPU)
    set(${result} "${TENSIR_CPU}" PARENT_SCOPE)
  elseif(NOT CMAKE_CROSSCOMPILING)
    set(${result} native PARENT_SCOPE)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(${result} neon PARENT_SCOPE)
  else()
    set(${result} sse2 PARENT_SCOPE)
  endif()
endfunction()

function(_tensir_cpu_flags cpu result)
  set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)
  set(flags_avx512-intel ${flags_avx512})
  set(flags_avx2 -march=x86-64-v3)
  set(flags_sse2 -march=x86-64)
  set(flags_neon -march=armv8-a)
  set(flags_native -march=native)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(flags_native -mcpu=native)
  endif()
  if(NOT DEFINED flags_${cpu})
    message(FATAL_ERROR
      "tensir_add_kernels: there is no CPU '${cpu}'; there are native, avx512, avx512-intel, avx2, sse2, neon")
  endif()
  set(${result} ${flags_${cpu}} PARENT_SCOPE)
endfunction()

# As CMake takes sources: from the source folder, or else generated in the build folder.
function(_tensir_find_sources result)
  set(found)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE OUTPUT_VARIABLE generated)
    get_source_file_property(is_generated "${generated}" GENERATED)
    if(NOT EXISTS "${path}" AND (is_generated OR EXISTS "${generated}"))
      set(path "${generated}")
    endif()
    list(APPEND found "${path}")
  endforeach()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

function(_tensir_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "CHECKED;FORTRAN" "BACKEND;BUDGET;CPU;GPU;ITEMS;PREFIX;SCHEDULES"
    "DEPENDS;EMIT_OPTIONS;FUNCTIONS;LIBRARIES;SET;SOURCES;TUNE_OPTIONS")
  set(sources ${ARG_UNPARSED_ARGUMENTS} ${ARG_SOURCES})
  if(NOT sources)
    message(FATAL_ERROR "tensir_add_kernels(${name}): name at least one .tir file")
  endif()
  foreach(word IN LISTS ARG_UNPARSED_ARGUMENTS)
    if(NOT word MATCHES "\\.tir$")
      message(FATAL_ERROR "tensir_add_kernels(${name}): '${word}' is neither a keyword nor a .tir file")
    endif()
  endforeach()
  _tensir_find_sources(sources ${sources})
  if(NOT ARG_BACKEND)
    set(ARG_BACKEND cpu)
  endif()
  if(NOT ARG_CPU)
    _tensir_default_cpu(ARG_CPU)
  endif()
  _tensir_cpu_flags("${ARG_CPU}" cpu_flags)
  set(program "$<TARGET_FILE:tensir::program>")
  if(TENSIR_EXECUTABLE)
    set(program "${TENSIR_EXECUTABLE}")
  endif()

  if("SET" IN_LIST ARG_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "tensir_add_kernels(${name}): SET takes lists such as P=2,3,4")
  endif()
  _tensir_family(${name} set_options suffixes ${ARG_SET})
  set(common --backend "${ARG_BACKEND}" ${set_options})
  foreach(function IN LISTS ARG_FUNCTIONS)
    list(APPEND common --func "${function}")
  endforeach()
  if(NOT ARG_GPU)
    set(ARG_GPU "${TENSIR_GPU}")
  endif()
  _tensir_gpu_for(gpu "${ARG_BACKEND}" "${ARG_GPU}")
  set(target ${ARG_CPU} ${gpu})
  list(REMOVE_ITEM target native)
  if(target)
    list(JOIN target "," target)
    list(APPEND common --target "${target}")
  endif()
  if(DEFINED ARG_ITEMS)
    list(APPEND common --items "${ARG_ITEMS}")
  endif()

  set(options ${common} ${ARG_EMIT_OPTIONS})
  if(ARG_CHECKED)
    list(APPEND options --checked)
  endif()
  if(NOT "${ARG_PREFIX}" STREQUAL "")
    list(APPEND options --prefix "${ARG_PREFIX}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/tensir-kernels/${name}")
  set(outputs "${folder}/${name}.cpp" "${folder}/${name}.h")
  foreach(suffix IN LISTS suffixes)
    list(APPEND outputs "${folder}/${name}${suffix}.cpp")
  endforeach()
  if(ARG_FORTRAN)
    if(NOT CMAKE_Fortran_COMPILER_LOADED)
      message(FATAL_ERROR "tensir_add_kernels(${name}): FORTRAN needs a project with that language enabled")
    endif()
    list(APPEND options --fortran)
    list(APPEND outputs "${folder}/${name}.f90")
  endif()
  set(inputs ${sources} ${ARG_DEPENDS} "${program}")
  if(DEFINED ARG_SCHEDULES)
    cmake_path(ABSOLUTE_PATH ARG_SCHEDULES NORMALIZE)
    if(EXISTS "${ARG_SCHEDULES}" AND NOT IS_DIRECTORY "${ARG_SCHEDULES}")
      message(FATAL_ERROR "tensir_add_kernels(${name}): SCHEDULES takes the folder that holds FUNCTION.schedule, "
        "not the file ${ARG_SCHEDULES}")
    endif()
    # The depfile names the schedules that were read. The list changes when one comes or goes.
    string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${ARG_SCHEDULES}")
    file(GLOB schedules CONFIGURE_DEPENDS "${pattern}/*.schedule")
    file(GENERATE OUTPUT "${folder}/schedules.txt" CONTENT "${schedules}\n")
    list(APPEND inputs "${folder}/schedules.txt")
    if(schedules)
      list(APPEND options --schedules "${ARG_SCHEDULES}")
    endif()
  endif()

  # For Make, CMake adds each new depfile to those before it, so a file that is gone would be missed for ever.
  set(forget_dependencies)
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    set(forget_dependencies COMMAND "${CMAKE_COMMAND}" -E rm -f
      "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/compiler_depend.internal")
  endif()
  add_custom_command(OUTPUT ${outputs}
    COMMAND "${program}" emit ${sources} ${options} --join "${name}" --depfile "${folder}/${name}.d" -o "${folder}"
    ${forget_dependencies}
    DEPENDS ${inputs}
    DEPFILE "${folder}/${name}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Generating the kernels of ${name}"
    VERBATIM)
  add_library(${name} STATIC ${outputs})
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # Whatever the project's own flags: kernels are slow without optimization, and some compilers refuse -ffast-math.
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:-O3;${cpu_flags};-fno-fast-math>")
  _tensir_compile_for_gpu(${name} "${ARG_BACKEND}" "${ARG_GPU}" ${outputs})
  target_compile_features(${name} PRIVATE cxx_std_17)
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF CXX_CLANG_TIDY ""
    Fortran_MODULE_DIRECTORY "${folder}")
  target_link_libraries(${name} PRIVATE m)
  # Whoever links the target gets its kernels, so the linker sees it if another target has one of their names.
  string(HEX "${PROJECT_NAME} ${name}" anchor)
  set_source_files_properties("${folder}/${name}.cpp" PROPERTIES COMPILE_DEFINITIONS "TENSIR_ANCHOR=anchor_tensir_${anchor}")
  target_link_options(${name} INTERFACE "LINKER:-u,anchor_tensir_${anchor}")
  foreach(backend IN LISTS ARG_BACKEND ARG_LIBRARIES)
    _tensir_link_backend(${name} "${backend}")
  endforeach()

  if(NOT DEFINED ARG_SCHEDULES)
    add_custom_target(${name}_tune
      COMMAND "${CMAKE_COMMAND}" -E echo
        "Give tensir_add_kernels(${name}) a folder for the schedules, as in SCHEDULES schedules"
      COMMAND "${CMAKE_COMMAND}" -E false
      VERBATIM)
    return()
  endif()
  set(tune_options ${common} ${ARG_TUNE_OPTIONS})
  if(DEFINED ARG_BUDGET)
    list(APPEND tune_options --budget "${ARG_BUDGET}")
  endif()
  foreach(library IN LISTS ARG_LIBRARIES)
    list(APPEND tune_options --library "${library}")
  endforeach()
  # With CXX="ccache g++", the second word is in ARG1.
  string(STRIP "${CMAKE_CXX_COMPILER} ${CMAKE_CXX_COMPILER_ARG1}" compiler)
  set(environment "CXX=${compiler}")
  if(ARG_BACKEND STREQUAL "kokkos")
    # That back end takes the compiler that Kokkos was built with.
    set(environment "Kokkos_ROOT=${Kokkos_ROOT}")
    if(NOT Kokkos_ROOT AND Kokkos_DIR MATCHES "^(.*)/lib[^/]*(/[^/]+)?/cmake/Kokkos/?$")
      set(environment "Kokkos_ROOT=${CMAKE_MATCH_1}")
    endif()
  elseif(ARG_BACKEND MATCHES "^(cuda|hip|sycl)$")
    set(environment "CUDACXX=${CMAKE_CUDA_COMPILER}" "HIPCXX=${CMAKE_HIP_COMPILER}" "SYCLCXX=${compiler}")
  endif()
  list(FILTER environment EXCLUDE REGEX "=$")
  _tensir_append_library_environment(environment ${ARG_BACKEND} ${ARG_LIBRARIES})
  add_custom_target(${name}_tune
    COMMAND "${CMAKE_COMMAND}" -E env ${environment}
      "${program}" tune ${sources} ${tune_options} --schedules "${ARG_SCHEDULES}" -o "${folder}/tuning"
    DEPENDS ${sources} ${ARG_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)
endfunction()

cmake_policy(POP)
