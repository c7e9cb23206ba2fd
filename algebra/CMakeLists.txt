tensir_library(algebra USES tensir_ir SOURCES
  best_order.cpp
  conjunction.cpp
  formula_builder.cpp
  inline.cpp
  mask.cpp
  operation.cpp
  order.cpp
  print.cpp
  root_buffers.cpp
  shared_terms.cpp
  sparsity.cpp
  spelling.cpp
  stack.cpp
  steps.cpp
  storage.cpp
  tiling_copies.cpp
  translate.cpp
  view.cpp
)
# GCC 12 takes the other alternatives of a std::variant that is moved for uninitialized.
target_compile_options(tensir_algebra PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

tensir_test(algebra USES tensir_algebra SOURCES shared_terms_test.cpp)
