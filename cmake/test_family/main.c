#include <stdio.h>
#include <string.h>

#include "family.h"

int main(void) {
  float narrow[] = {1, 2, 3, 0};
  double wide[] = {1, 2, 3, 0};
  for (int i = 0; i < tensir_square_count; ++i) {
    const tensir_square_instance* one = tensir_square_at(i);
    if (tensir_square_find(one->T, one->N) != one) return 1;
    if (strcmp(one->T, "f32") == 0) {
      if (one->run((void*)narrow, (void*)(narrow + 3)) != 0) return 1;
      wide[3] = narrow[3];
    } else if (one->run(wide, wide + 3) != 0) {
      return 1;
    }
    printf("%d %s %g; ", (int)one->N, one->T, wide[3]);
  }
  return 0;
}
