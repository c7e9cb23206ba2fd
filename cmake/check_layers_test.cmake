# Runs check_layers.cmake on a tree that breaks each of its rules. Run with -DROOT=EMPTY_FOLDER before -P.
cmake_minimum_required(VERSION 3.22)

file(WRITE "${ROOT}/ir/a.h" "#include \"plan/b.h\"\n")
file(WRITE "${ROOT}/lower/loops/c.cpp" "#include \"lower/steps/d.h\"\n")
file(WRITE "${ROOT}/lower/steps/d.h" "#include \"lower/lower.h\"\n")
file(WRITE "${ROOT}/lower/new/e.h" "")
file(WRITE "${ROOT}/tune/f.cpp" "#include \"tune/f.h\"\n#include \"tune/g.h\"\n")
file(WRITE "${ROOT}/tune/g.h" "#include \"tune/f.h\"\n")
execute_process(COMMAND "${CMAKE_COMMAND}" "-DROOT=${ROOT}" -P "${CMAKE_CURRENT_LIST_DIR}/check_layers.cmake"
  ERROR_VARIABLE errors)
string(REGEX REPLACE "[ \n]+" " " errors "${errors}")
foreach(wanted "ir/ may not use plan/b.h" "lower/loops/ may not use lower/steps/d.h"
    "lower/steps/ may not use lower/lower.h" "lower/new/ has no place" "cycle: tune/f -> tune/g -> tune/f")
  if(NOT errors MATCHES "${wanted}")
    message(SEND_ERROR "the check does not say '${wanted}': ${errors}")
  endif()
endforeach()
