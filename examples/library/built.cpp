// built [N]: builds a kernel for a size that is known only now, and compares it with the interpreter.
#include <cstdlib>
#include <iostream>
#include <tensir/builder.hpp>
#include <vector>

int main(int argc, char** argv) try {
  const std::int64_t n = argc > 1 ? std::atoll(argv[1]) : 5;
  const std::int64_t items = 20;

  tensir::Builder b;
  const auto matrix = b.memref("f64", {n, n});
  b.function("square");
  const auto x = b.work_item(b.argument("X", b.distance(matrix)));
  const auto y = b.work_item(b.argument("Y", b.distance(matrix)));
  b.einsum("ik, kj to ij", "1.0", {x, x}, "0.0", y);
  const tensir::Program program = b.finish();
  const tensir::Kernel square = program.compile().with_threads(2);

  std::vector<double> xs(items * n * n);
  for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = static_cast<double>(i % 11);
  std::vector<double> compiled(xs.size());
  std::vector<double> interpreted(xs.size());
  square(tensir::Items{0, items}, xs.data(), compiled.data());
  program.interpret("square", tensir::Items{0, items}, xs.data(), interpreted.data());

  std::cout << program.text() << (compiled == interpreted ? "The results agree.\n" : "The results differ.\n");
  return compiled == interpreted ? 0 : 1;
} catch (const tensir::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
