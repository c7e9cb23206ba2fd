tensir_library(ir SOURCES
  rules.cpp
  type.cpp
)
