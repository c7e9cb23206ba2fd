#include <iostream>

#include "views.h"

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Kokkos::DefaultHostExecutionSpace space;
  for (const int size : {3, 4}) {
    const auto* square = tensir_kokkos_square_Tf64_find(size);
    if (square == nullptr) continue;
    const auto x =
        square->visit([](auto args) { return decltype(args)::x_::template make<Kokkos::HostSpace>("x"); });
    const Kokkos::View<double, Kokkos::HostSpace> sum("sum");
    for (int i = 0; i < square->args.x_.extents[0]; ++i) x(i) = i + 1;
    square->run(space, x, sum);
    std::cout << sum() << ' ';
    x(0) = 2;
    tensir_kokkos_square_find("f64", size)->run(space, x, sum);
    std::cout << sum() << ' ';
    try {
      tensir_kokkos_square_find("f32", size)->run(space, x, sum);
    } catch (const std::invalid_argument&) {
      std::cout << "refused";
    }
  }
}
