/* Calls kernels.tir on the simulated GPU, whose memory is the host's. Its schedule needs a workspace. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

int main(void) {
  enum { items = 5, entries = 9, offset = 2 };
  const double twice[entries] = {2, 0, 0, 0, 2, 0, 0, 0, 2};
  const uint32_t mask[items] = {1, 1, 0, 7, 1};
  double x[items][offset + entries] = {{0}};
  double y[items * entries] = {0};
  const double* pointers[items];
  for (int item = 0; item < items; ++item) x[item][offset] = item + 1, pointers[item] = x[item];
  const tensir_sandwich_instance* kernel = tensir_sandwich_find(3);
  const size_t least = tensir_sandwich_least_workspace_bytes;
  char* workspace = malloc(kernel->workspace_bytes(items));
  void* stream = &stream;

  printf("small %d; ", kernel->run(stream, workspace, least - 1, NULL, 0, items, twice, pointers, offset, y));
  printf("odd %d; ", kernel->run(stream, workspace + 4, least, NULL, 0, items, twice, pointers, offset, y));
  printf("empty %d; ", kernel->run(stream, NULL, 0, NULL, 0, 0, twice, pointers, offset, y));
  printf("refused %d; ", kernel->run(NULL, workspace, least, NULL, 0, items, twice, pointers, offset, y));
  printf("masked %d;", kernel->run(stream, workspace, least, mask, 1, items - 1, twice, pointers, offset, y));
  for (int item = 0; item < items; ++item) printf(" %g", y[item * entries]);
  free(workspace);
  return 0;
}
