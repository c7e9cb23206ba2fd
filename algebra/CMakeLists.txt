tensir_library(algebra USES tensir_ir SOURCES
  best_order.cpp
  conjunction.cpp
  inline.cpp
  mask.cpp
  operation.cpp
  order.cpp
  print.cpp
  root_buffers.cpp
  sparsity.cpp
  spelling.cpp
  steps.cpp
  storage.cpp
  tiling_copies.cpp
  translate.cpp
  view.cpp
)
