tensir_library(interp USES tensir_ir SOURCES
  arithmetic.cpp
  call_data.cpp
  cell.cpp
  contraction_order.cpp
  entrywise.cpp
  history.cpp
  integer_module.cpp
  interpret.cpp
  judge.cpp
  machine.cpp
  math_functions.cpp
  memory.cpp
  sample.cpp
  scalar.cpp
  suspects.cpp
  sweep.cpp
  terms.cpp
  trials.cpp
  update.cpp
  usage.cpp
  views.cpp
)
tensir_test(interp USES tensir_interp SOURCES
  interpret_test.cpp
  sample_test.cpp
  trials_test.cpp
)
