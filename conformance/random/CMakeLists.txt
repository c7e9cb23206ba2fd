tensir_library(random USES tensir_backends tensir_interp tensir_runtime SOURCES
  compare.cpp
  declarations.cpp
  generator.cpp
  inject.cpp
  instructions.cpp
  kernel_batch.cpp
  mutate.cpp
  operands.cpp
  program.cpp
  scalars.cpp
  shrink.cpp
)
tensir_test(random USES tensir_random SOURCES random_test.cpp regressions_test.cpp)
tensir_test(workloads USES tensir_random SOURCES ../workloads_test.cpp)
