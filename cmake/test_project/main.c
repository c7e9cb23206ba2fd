#include <math.h>
#include <stdio.h>

#include "narrow.h"
#include "wide.h"

int main(void) {
  double x[2] = {1, 10};
  float y[2] = {1, NAN};
  const int status = tensir_wide_scale(x) | tensir_narrow_replace_nans(y) | tensir_narrow_scale(y);
  printf("%g %g %g %g\n", x[0], x[1], y[0], y[1]);
  return status;
}
