// Calls a kernel from C, and checks it against plain loops.
#include <stdio.h>

#include "kernels.h"

enum { items = 100 };

// Tensors are column-major, so C's indices come in reverse.
static float a[items][8][16], b[8][8], c[16][8], d[items][16][16];

static void fill(float* values, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof(float); ++i) values[i] = (float)(i * i % 7) - 2;
}

int main(void) {
  fill((float*)a, sizeof a);
  fill((float*)b, sizeof b);
  fill((float*)c, sizeof c);
  const float* pointers[items];
  for (int n = 0; n < items; ++n) pointers[n] = (float*)a[n];

  if (tensir_chain(0, items, pointers, (float*)b, (float*)c, (float*)d) != 0) return 1;

  int wrong = 0;
  for (int n = 0; n < items; ++n) {
    for (int entry = 0; entry < 16 * 16; ++entry) {
      const int i = entry % 16, j = entry / 16;
      float sum = 0;  // of small integers, so it is exact
      for (int k = 0; k < 8; ++k) {
        for (int l = 0; l < 8; ++l) sum += a[n][k][i] * b[l][k] * c[j][l];
      }
      wrong += d[n][j][i] != 5 * sum;
    }
  }
  printf("%d items, %d wrong entries\n", items, wrong);
  return wrong != 0;
}
