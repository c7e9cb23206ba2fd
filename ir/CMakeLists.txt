tensir_library(ir SOURCES type.cpp)
