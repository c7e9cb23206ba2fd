// The orders of contractions, the regrouping of chains, merged modes and shared terms.
#include "plan/rewrites.h"

#include <fmt/format.h>

#include <bit>
#include <map>
#include <numeric>

#include "algebra/translate.h"
#include "ir/testing.h"
#include "lower/test_support.h"
#include "plan/planner.h"
#include "plan/random_draws.h"

namespace tensir::plan {
namespace {

using lower::testing::error_of;
using lower::testing::Example;

struct Network {
  std::vector<std::string> inputs;
  std::string result;
  std::map<char, std::int64_t> extents;

  [[nodiscard]] double points(const std::string& letters) const {
    double count = 1;
    for (const auto& index : extents)
      count *= contains(letters, index.first) ? static_cast<double>(index.second) : 1;
    return count;
  }
};

Network random_network(RandomDraws& random, std::int64_t inputs) {
  Network network;
  const std::size_t letters = 3 + random.below(6);
  for (std::int64_t n = 0; n < inputs; ++n) {
    std::string& list = network.inputs.emplace_back();
    for (const int order = random.any<int>({1, 2, 2, 2, 3}); std::ssize(list) < order;) {
      list += static_cast<char>('a' + random.below(letters));
      network.extents.try_emplace(list.back(), 2 + random.below(4));
    }
  }
  for (const auto& index : network.extents)
    network.result += random.one_in(3) ? std::string(1, index.first) : "";
  return network;
}

// With `random`, some matrices are sparse.
std::string program_of(const Network& network, RandomDraws* random = nullptr) {
  std::string patterns;
  const auto type_of = [&](const std::string& list) {
    std::string type = "memref<f64";
    for (const char letter : list) type += fmt::format("x{}", network.extents.at(letter));
    if (random == nullptr || list.size() != 2 || random->one_in(3)) return type + ">";
    const std::int64_t rows = network.extents.at(list[0]);
    std::vector<std::string> entries;
    for (std::int64_t n = 0; n < rows * network.extents.at(list[1]); ++n) {
      if (n == 0 || random->one_in(2)) entries.push_back(fmt::format("({},{})", n % rows, n / rows));
    }
    const std::size_t number = patterns.size();
    patterns += fmt::format("pattern @p{} : {}x{} = [{}]\n", number, rows, network.extents.at(list[1]),
                            fmt::join(entries, ","));
    return type + fmt::format(",csc<@p{}>>", number);
  };
  std::string arguments;
  std::string operands;
  for (std::size_t n = 0; n < network.inputs.size(); ++n) {
    arguments += fmt::format("%x{}: {}, ", n, type_of(network.inputs[n]));
    operands += fmt::format("%x{}, ", n);
  }
  arguments += "%y: " + type_of(network.result);
  return fmt::format("{}define @f({}) {{ einsum {{{} to {}}}, 1.0, {}0.0, %y }}", patterns, arguments,
                     fmt::join(network.inputs, ", "), network.result.empty() ? "_" : network.result,
                     operands);
}

std::int64_t planned_flops(const Example& example, std::int64_t items = default_items) {
  algebra::Program program = algebra::translate(example.module, example.function());
  choose_orders(program, items, Chains::regrouped);
  return lower::useful_flops(program);
}

// Of every order, as the lowering counts them.
std::int64_t fewest_flops(const algebra::Program& program, const std::vector<int>& left,
                          const algebra::Pairs& pairs) {
  if (left.size() == 1) {
    algebra::Program ordered = program;
    algebra::apply(ordered, algebra::Order{"%y", pairs});
    return lower::useful_flops(ordered);
  }
  std::int64_t fewest = INT64_MAX;
  for (const int first : left) {
    for (const int second : left) {
      if (first >= second) continue;
      algebra::Pairs longer = pairs;
      longer.emplace_back(first, second);
      std::vector<int> rest = left;
      std::erase_if(rest, [&](int operand) { return operand == first || operand == second; });
      rest.push_back(left.back() + 1);
      fewest = std::min(fewest, fewest_flops(program, rest, longer));
    }
  }
  return fewest;
}

// Of every tree over a set of dense inputs.
class EveryTree {
 public:
  explicit EveryTree(const Network& network) : network_(network), open_(1U << network.inputs.size()) {
    for (unsigned set = 0; set < open_.size(); ++set) {
      std::array<std::string, 2> letters{network.result, ""};
      for (std::size_t n = 0; n < network.inputs.size(); ++n) letters[set >> n & 1U] += network.inputs[n];
      std::ranges::copy_if(letters[1], std::back_inserter(open_[set]),
                           [&](char letter) { return contains(letters[0], letter); });
    }
  }

  double fewest_flops(unsigned set) {
    if (std::has_single_bit(set))
      return network_.points(network_.inputs[std::countr_zero(set)]) - network_.points(open_[set]);
    double fewest = 1e300;
    for (unsigned part = (set - 1) & set; part > (set ^ part); part = (part - 1) & set) {
      double& step = steps_[{part, set}];
      if (step == 0)
        step = 2 * network_.points(open_[part] + open_[set ^ part]) - network_.points(open_[set]);
      fewest = std::min(fewest, step + fewest_flops(part) + fewest_flops(set ^ part));
    }
    return fewest;
  }

 private:
  const Network& network_;
  std::vector<std::string> open_;
  std::map<std::pair<unsigned, unsigned>, double> steps_;
};

TEST_CASE("no order of a dense einsum has fewer flops than the chosen one") {
  RandomDraws random(1);
  for (const int inputs : {2, 3, 3, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 7, 7, 7, 8, 8}) {
    const Network network = random_network(random, inputs);
    INFO(program_of(network));
    CHECK(planned_flops(Example(program_of(network))) == EveryTree(network).fewest_flops((1U << inputs) - 1));
  }
}

TEST_CASE("nor does any order of a sparse one, with its zeros and its demand") {
  RandomDraws random(2);
  for (int n = 0; n < 60; ++n) {
    std::vector<int> inputs(3 + n % 3);
    std::iota(inputs.begin(), inputs.end(), 0);
    const std::string text = program_of(random_network(random, std::ssize(inputs)), &random);
    INFO(text);
    const Example example(text);
    CHECK(planned_flops(example) ==
          fewest_flops(algebra::translate(example.module, example.function()), inputs, {}));
  }
}

TEST_CASE("sixteen inputs get their best order") {
  Network chain{{"p"}, "a"};
  for (char letter = 'a'; letter <= 'p'; ++letter) chain.extents[letter] = 10;
  for (char letter = 'a'; letter < 'p'; ++letter)
    chain.inputs.push_back({letter, static_cast<char>(letter + 1)});
  CHECK(planned_flops(Example(program_of(chain))) == 15 * (2 * 100 - 10));
}

TEST_CASE("of the orders with the fewest flops, the one with the longest first modes is taken") {
  const auto order_of = [](const Network& network) {
    const Example example(program_of(network));
    algebra::Program program = algebra::translate(example.module, example.function());
    return std::get<algebra::Order>(choose_orders(program, 1, Chains::as_written).at(0)).pairs.front();
  };
  // The first mode grows as soon as it can, and shrinks as late.
  const std::map<char, std::int64_t> extents{{'a', 7}, {'b', 7}, {'i', 5}, {'j', 5}, {'k', 4}};
  CHECK(order_of({{"ai", "bj", "ijk"}, "abk", extents}) == std::pair{0, 2});
  CHECK(order_of({{"bj", "ai", "ijk"}, "abk", extents}) == std::pair{1, 2});
  CHECK(order_of({{"ai", "bj", "abk"}, "ijk", extents}) == std::pair{1, 2});
  CHECK(order_of({{"bj", "ai", "abk"}, "ijk", extents}) == std::pair{0, 2});
}

const std::string two_matrices = R"(
  !m = memref<f64x16x16>
  !v = memref<f64x16>
  define @f(%A: !m, %B: !m, %x: !v, %y: !v) {{ {} }})";
const std::string matrix_product = "%t = alloca : !m  log {ik, kj to ij}, 1.0, %A, %B, 0.0, %t ";
const std::string times_vector = " log {ij, j to i}, 1.0, %t, %x, 0.0, %y";

Example with_two_matrices(const std::string& body) {
  return Example(fmt::format(fmt::runtime(two_matrices), body));
}

TEST_CASE("a chain through a temporary costs what its best grouping does") {
  const auto executed = [](const Example& example) {
    const lower::Target& target = lower::find_target("avx2");
    return lower::executed_flops(lower::lower(example.module, example.function(),
                                              default_schedule(example.module, example.function(), target),
                                              target));
  };
  CHECK(executed(with_two_matrices(matrix_product + times_vector)) ==
        executed(with_two_matrices("%t = alloca : !v  log {ij, j to i}, 1.0, %B, %x, 0.0, %t  log {ij, j to "
                                   "i}, 1.0, %A, %t, 0.0, %y")));

  std::string chain = "%t0 = alloca : !m  log {ik, kj to ij}, 1.0, %A, %B, 0.0, %t0";
  for (int n = 1; n < 30; ++n)
    chain += fmt::format(" %t{0} = alloca : !m  log {{ik, kj to ij}}, 1.0, %t{1}, %B, 0.0, %t{0}", n, n - 1);
  CHECK(planned_flops(with_two_matrices(chain + " log {ij, j to i}, 1.0, %t29, %x, 0.0, %y")) ==
        31 * (2 * 256 - 16));
}

TEST_CASE("factors that all items share are multiplied first, if a call has enough items") {
  const Example example(R"(
    !m = memref<f64x16x16>
    !g = group<memref<f64x16>,distance>
    define @f(%A: !m, %B: !m, %X: !g, %Y: !g) {
      %x = get_work_item %X
      %y = get_work_item %Y
      einsum {ij, jk, k to i}, 1.0, %A, %B, %x, 0.0, %y
    })");
  CHECK(planned_flops(example, 64) == 2 * 256 - 16);
  CHECK(planned_flops(example, 4) == 2 * (2 * 256 - 16));
}

TEST_CASE("a chain stays as it is where regrouping would change its result") {
  const auto refusal = [](const std::string& body, const std::string& steps = "inline %t into %y") {
    const Example example = with_two_matrices(body);
    algebra::Program program = algebra::translate(example.module, example.function());
    CHECK(choose_orders(program, default_items, Chains::regrouped).empty());
    return error_of([&] { (void)example.kernel(steps); });
  };
  using Catch::Contains;
  CHECK_THAT(refusal(matrix_product + "axpby {ij to ij}, 2.0, %B, 0.0, %A" + times_vector),
             Contains("%A changes before %y is done"));
  CHECK_THAT(refusal(matrix_product + times_vector + " axpby {ij to ij}, 1.0, %t, 0.0, %A"),
             Contains("only %y reads"));
  CHECK_THAT(refusal(matrix_product + times_vector + " in f32"), Contains("must compute in the type of %t"));
  CHECK_THAT(refusal(matrix_product + "for i32 %n = 0 to 2 {" + times_vector + "}"),
             Contains("in the same region"));
  CHECK_THAT(refusal("%t = alloca : !m  product {i, j to ij}, 1.0, %y, %x, 0.0, %t" + times_vector),
             Contains("%y changes"));
}

TEST_CASE("an order that is misspelt or outgrows the error bound is refused at its line") {
  const Example example = with_two_matrices(matrix_product + times_vector);
  const auto refusal = [&](const std::string& order) {
    return error_of([&] { (void)example.kernel("inline %t into %y\n" + order); });
  };
  using Catch::Contains;
  CHECK(refusal("order %y (1 (2 3))").empty());
  CHECK(lower::to_text(example.schedule("order %y ( (4 2)(1  3) )").steps.at(0)) == "order %y (4 2) (1 3)");
  CHECK_THAT(refusal("order %y (1 3) 2"), Contains("test.schedule:5:1") && Contains("error bound"));
  CHECK_THAT(refusal("order %y 1 2"), Contains("%y has 3 inputs, but the order names 2"));
  CHECK_THAT(refusal("order %y 1 2 3"), Contains("brackets around each two"));
  CHECK_THAT(refusal("order %y 1 (2 2)"), Contains("2 stands twice"));
  CHECK_THAT(refusal("order %y 1 (2 4)"), Contains("below 4 is missing"));
  CHECK_THAT(refusal("order %y 1 (2 x)"), Contains("a number from 1 to 16"));
  CHECK_THAT(refusal("order %y 1) (2"), Contains("do not match"));
  CHECK_THAT(refusal("order %z 1 (2 3)"), Contains("there is no operation '%z'"));
  CHECK_THAT(refusal("unroll %y i\norder %y 1 (2 3)"), Contains("before all steps on loops"));
}

TEST_CASE("an inlined sum is not multiplied out into a longer one") {
  const Example example(R"(define @f(%A: memref<f64x4x5>, %s: memref<f64>) {
    %t = alloca : memref<f64x4>
    sum {ij to i}, 1.0, %A, 0.0, %t
    sum {i to _}, 1.0, %t, 0.0, %s })");
  CHECK_THAT(error_of([&] { (void)example.kernel("inline %t into %s"); }),
             Catch::Contains("test.schedule:4:1") && Catch::Contains("error bound"));
}

TEST_CASE("large intermediates keep a pattern, or else are refused at their instruction") {
  const Example sparse(R"(pattern @p : 100000x100000 = [(0,0), (5,7), (7,9)]
    !s = memref<f64x100000x100000,csc<@p>>
    define @f(%A: !s, %x: memref<f64x100000>, %B: !s) { einsum {i, ij, j to ij}, 1.0, %x, %A, %x, 0.0, %B })");
  CHECK(sparse.kernel("").workspace_bytes < 4096);
  const Example dense(R"(!m = memref<f64x100000x100000>
    define @f(%A: !m, %s: memref<f64>) { einsum {ij, jk, ki to _}, 1.0, %A, %A, %A, 0.0, %s })");
  CHECK_THAT(error_of([&] { planned_flops(dense); }),
             Catch::Contains("test.tir:2:") && Catch::Contains("the limit is 64 GiB"));
}

std::string default_steps(const Example& example) {
  return lower::to_text(default_schedule(example.module, example.function(), lower::find_target("avx512")));
}

TEST_CASE("modes that would leave lanes idle are merged") {
  const Example example(R"(
    define @f(%A: memref<f64x3x19x35>, %B: memref<f64x35x3>, %C: memref<f64x3x19x3>) {
      log {eql, lr to eqr}, 1.0, %A, %B, 0.0, %C
    })");
  CHECK_THAT(default_steps(example), Catch::Contains("collapse %C q e\nvectorize %C qe"));
}

TEST_CASE("matrices that act on one operand share their terms by default") {
  std::vector<double> values;
  std::vector<double> halves;
  for (int n = 1; n <= 64; ++n) halves.push_back(-0.5 * values.emplace_back(1.0 / (2 * n + 1)));
  const Example example(fmt::format(R"(
    constant @A : memref<f64x8x8> = [{}]
    constant @B : memref<f64x8x8> = [{}]
    !m = memref<f64x8x6>
    !g = group<!m,interleaved<8>>
    define @f(%X: !g, %Y: !g) {{
      %x = get_work_item %X
      %y = get_work_item %Y
      %a = alloca : !m
      %b = alloca : !m
      log {{ik, kj to ij}}, 1.0, @A, %x, 0.0, %a
      log {{ik, kj to ij}}, 1.0, @B, %x, 0.0, %b
      apply {{ij, ij to ij}}, %a, %b, %y (%p, %q) {{ yield %p * %q }}
    }})",
                                    fmt::join(values, ", "), fmt::join(halves, ", ")));
  CHECK_THAT(default_steps(example), Catch::Contains("stack %a %b") && Catch::Contains("factor %a"));
  const lower::Target& target = lower::find_target("avx512");
  const lower::Kernel kernel =
      lower::lower(example.module, example.function(),
                   default_schedule(example.module, example.function(), target), target);
  CHECK(lower::executed_flops(kernel) <
        0.65 * static_cast<double>(lower::useful_flops(example.module, example.function())));
  CHECK_THAT(error_of([&] { (void)example.kernel("stack %b %a"); }),
             Catch::Contains("in the program's order"));
  CHECK_THAT(error_of([&] { (void)example.kernel("stack %a %y"); }),
             Catch::Contains("%y does not fill a temporary"));
  CHECK_THAT(error_of([&] { (void)example.kernel("vectorize %a i\nfactor %a 4"); }),
             Catch::Contains("must not run along"));
}

}  // namespace
}  // namespace tensir::plan
