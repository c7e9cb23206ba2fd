// Calls the kernel of update.tir on every range of four blocks, and compares all of its memory.
#include <stdio.h>
#include <string.h>

#include "update.h"

enum { width = 8, rows = 3, columns = 2, items = 4 * width, margin = 64 };
enum { scalars = margin + items * rows * columns + margin };

static int place(int item, int row, int column) {
  return margin + item / width * width * rows * columns + (row + rows * column) * width + item % width;
}

static int is_right(int first, int count) {
  static const double k[rows][rows] = {{0, 0, 5}, {2, 0, 0}, {-1, 3, 0}};
  double memory[2][scalars];
  double expected[2][scalars];
  double* y = memory[0];
  double* x = memory[1];
  for (int i = 0; i < scalars; ++i) {
    y[i] = 0.5 + i;
    x[i] = 101 - i * i % 211;
  }
  memcpy(expected, memory, sizeof memory);
  for (int item = first; item < first + count; ++item) {
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) {
        for (int l = 0; l < rows; ++l) expected[0][place(item, i, j)] -= 3 * k[i][l] * x[place(item, l, j)];
      }
    }
  }
  return tensir_update(first, count, y + margin, x + margin, -3) == 0 &&
         memcmp((const char*)memory, (const char*)expected, sizeof memory) == 0;
}

int main(void) {
  for (int first = 0; first < items; ++first) {
    for (int count = 0; first + count <= items; ++count) {
      if (is_right(first, count)) continue;
      printf("wrong after running %d items from item %d\n", count, first);
      return 1;
    }
  }
  return 0;
}
