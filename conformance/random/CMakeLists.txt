tensir_library(random USES tensir_interp SOURCES
  declarations.cpp
  generator.cpp
  instructions.cpp
  operands.cpp
  program.cpp
  scalars.cpp
)
