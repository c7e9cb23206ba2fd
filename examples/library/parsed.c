// parsed [N]: sets a parameter to a size that is known only now, tunes for a second, and calls the kernel.
#include <stdio.h>
#include <stdlib.h>
#include <tensir/tensir.h>

static const char text[] =
    "param $N = 10\n"
    "define @dot(%a: f64, %x: memref<f64 x $N>, %s: memref<f64>) {\n"
    "  einsum {i, i to _}, %a, %x, %x, 0.0, %s\n"
    "}\n";

static void check(tir_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", error->message);
  tir_error_free(error);
  exit(1);
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 10;
  char size[32];
  snprintf(size, sizeof size, "N=%d", n);
  const char* settings[] = {size};

  tir_program* program = NULL;
  tir_options* options = NULL;
  tir_kernel* kernel = NULL;
  check(tir_program_parse_with(text, NULL, 1, settings, &program));
  check(tir_options_create(&options));
  check(tir_options_set(options, "budget", "1"));
  check(tir_tune(program, "dot", options, &kernel));  // tir_compile takes the default schedule at once
  tir_options_free(options);
  tir_program_free(program);

  double a = 6, sum = 0;
  double* x = malloc((size_t)n * sizeof *x);
  if (x == NULL) return 1;
  for (int i = 0; i < n; ++i) x[i] = i + 1;
  void* arguments[] = {&a, x, &sum};
  const int status = tir_kernel_call(kernel, 0, 1, arguments);
  printf("%sThe result is %g.\n", tir_kernel_schedule(kernel), sum);
  free(x);
  tir_kernel_free(kernel);
  return status != 0 || sum != (double)n * (n + 1) * (2 * n + 1);
}
