# Configure with clang and -DTENSIR_FUZZ=ON; see docs/random-programs.md.
target_compile_options(tensir_ir PUBLIC -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_compile_definitions(tensir_ir PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(tensir_ir PUBLIC -fsanitize=address,undefined)

foreach(parser tir matrix_market npy)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE tensir_ir)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
endforeach()
