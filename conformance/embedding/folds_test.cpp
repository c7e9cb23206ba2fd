// Kernels that gather, scatter and reduce, as a solver calls them.
#include "conformance/embedding/support.h"

namespace tensir::conformance::embedding {
namespace {

TEST_CASE("threads lose no update of a shared result, and their order changes no bit") {
  const Folder folder;
  run_in(folder, R"("$tensir" emit "$own/assembly.tir" --func assemble --items 30000 -o .
c++ -O1 -march=native -pthread -I. assemble.cpp "$own/assembly_on_threads.cpp"
./a.out)");
}

TEST_CASE("a checked kernel names the line of a wrong index, and stays within its arguments") {
  const Folder folder;
  (void)folder.file("main.c", R"(#include <stdio.h>
#include "all.h"
static void assemble(int node, int u_length, int v_length) {
  int nodes[20] = {-5, 1, node};
  double u[4] = {1, 2, 3, 4}, v[8] = {0}, sum = 0, least = 0;
  const int status = tensir_assemble(0, 1, nodes, u, v, &sum, &least, u_length, v_length);
  printf("%d %g; ", status, v[6]);
}
static void pick(int item, int column, int node) {
  int picks[3] = {item, column, node};
  double others[16] = {[12] = 5}, u[2] = {1, 2}, y[4] = {0};
  const int status = tensir_pick(0, 1, picks, others, u, y, 2, 2);
  printf("%g; ", status == 0 ? y[0] : status);
}
int main(void) {
  assemble(3, 4, 4), assemble(3, 3, 3), assemble(3, 4, 3), assemble(2000000000, 4, 4);
  pick(1, 1, 1), pick(2, 1, 1), pick(-2000000000, 1, 1), pick(1, 2, 1), pick(1, 1, 2), pick(1, 1, -1);
  return 0;
})");
  CHECK(
      run_in(folder, R"("$tensir" emit "$own/assembly.tir" --checked --func assemble,pick --join all -o . >log
c++ -O1 -march=native -c all.cpp; cc main.c all.o -lm; ./a.out)") ==
      "0 12; -8 0; -8 0; -8 0; 10; -20; -20; -21; -22; -22; ");
}

}  // namespace
}  // namespace tensir::conformance::embedding
