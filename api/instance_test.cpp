// Parameters, shapes and threads.
#include <cfenv>
#include <numeric>

#include "runtime/test_support.h"
#include "tensir/tensir.hpp"

namespace tensir {
namespace {

const char* const dividing = R"(param $N = 0
param $M = 2 * $N
param $T = f32
pattern @p : 2x3 = [(1,2)]
define @divide(%by: $T, %X: group<memref<$T x $N x 2,strided<1,$M>>,interleaved<4>>, %S: memref<f32x2x3,csc<@p>>) {
  %x = get_work_item %X
  apply {ij to ij}, %x, %x (%entry) { yield %entry / %by }
})";

std::vector<std::int64_t> first_two(const std::int64_t* numbers) { return {numbers, numbers + 2}; }

TEST_CASE("instance: the library sets and lists parameters, and tells the arguments' shapes") {
  const runtime::testing::Folder folder;
  const Program program = Program::load(folder.file("a.tir", dividing), {{"N", 3}, {"T", "f64"}});
  std::string listed;
  for (const tir_parameter& parameter : program.parameters())
    listed += std::string(parameter.name) + "=" + parameter.value + " ";
  CHECK(listed == "N=3 M=6 T=f64 ");
  CHECK(program.parameters()[1].number == 6);
  CHECK((program.parameters()[2].is_type != 0 && program.parameters()[2].number == TIR_F64));

  const tir_argument* const* arguments = program.function().arguments;
  CHECK(arguments[0]->order == 0);
  const tir_argument& x = *arguments[1];
  CHECK((x.scalar == TIR_F64 && x.kind == TIR_INTERLEAVED && x.layout == 4 && x.order == 2 && x.span == 9));
  CHECK(first_two(x.extents) == std::vector<std::int64_t>{3, 2});
  CHECK(first_two(x.strides) == std::vector<std::int64_t>{1, 6});
  CHECK(first_two(arguments[2]->extents) == std::vector<std::int64_t>{2, 3});
  CHECK(arguments[2]->strides == nullptr);

  CHECK_THROWS_AS(Program::parse(dividing, "", {{"N", 0}}), Error);
  CHECK_THROWS_AS(Program::parse(dividing, "", {{"N", 3}, {"K", 1}}), Error);
}

TEST_CASE("instance: a call on threads gives the plain call's bits, in the caller's rounding mode") {
  const Kernel kernel = Program::parse(dividing, "", {{"N", 3}, {"T", "f64"}}).compile();
  constexpr std::int64_t items = 40000;
  const auto result_of = [&](const Kernel& one) {
    std::vector<double> x(items * kernel.argument("X").span);
    std::iota(x.begin(), x.end(), 1);
    const float unused = 0;
    one(Items{0, items}, 7, x.data(), &unused);
    return x;
  };
  const std::vector<double> nearest = result_of(kernel);
  CHECK(nearest[6] == 1);
  CHECK((result_of(kernel.with_threads(3)) == nearest));

  int most_tasks = 0;
  const auto backwards = [](void* most, int tasks, void (*task)(void*, int), void* closure) {
    *static_cast<int*>(most) = tasks;
    while (tasks > 0) task(closure, --tasks);
  };
  CHECK((result_of(kernel.with_threads({5, backwards, &most_tasks})) == nearest));
  CHECK(most_tasks == 5);

  std::fesetround(FE_UPWARD);
  const std::vector<double> upward = result_of(kernel);
  const std::vector<double> shared = result_of(kernel.with_threads(3));
  std::fesetround(FE_TONEAREST);
  CHECK((upward != nearest && shared == upward));
}

}  // namespace
}  // namespace tensir
