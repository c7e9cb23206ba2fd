#include <algorithm>

#include "conformance/random/shrink.h"
#include "ir/testing.h"

using namespace tensir;
using conformance::Comparison;
using conformance::Subject;

TEST_CASE("random programs are valid, do not fault, and use the whole language") {
  std::string all;
  for (std::uint64_t seed = 1; seed <= 1000; ++seed) {
    const conformance::RandomProgram program = conformance::random_program(seed);
    const std::string text = to_text(program);
    INFO(text);
    const ir::Module module = to_module(program);
    const ir::Function& function = module.functions.front();
    CHECK_NOTHROW(interp::interpret(module, function, interp::plain_call(function, program.given, 2)));
    all += text;
  }
  for (const char* word :
       {" log {",   " product {", " sum {",   " axpby {",      " apply {",  " apply_along_axis {",
        " pack ",   " unpack ",   "alloca",   "lifetime_stop", " at ",      " load ",
        "subview",  "reshape",    "permute",  " for ",         " if ",      " else ",
        "barrier",  "csc<",       "strided<", "pointers",      "distance<", "interleaved<",
        "constant", " in f32",    "<i8",      "<u64",          " select ",  " cast ",
        " fma "}) {
    INFO(word);
    CHECK(all.find(word) != std::string::npos);
  }
  CHECK(to_text(conformance::random_program(7)) == to_text(conformance::random_program(7)));
}

TEST_CASE("shrinking keeps the failure and little else") {
  // A back end that is wrong about every unpack.
  const auto compare = [](std::span<const Subject> subjects) {
    std::vector<Comparison> comparisons;
    for (const Subject& subject : subjects) {
      const bool fails = to_text(subject.program).find("unpack") != std::string::npos;
      comparisons.push_back({fails ? Comparison::Kind::differs : Comparison::Kind::agrees});
    }
    return comparisons;
  };
  int shrunk = 0;
  for (std::uint64_t seed = 1; shrunk < 5; ++seed) {
    const Subject subject{conformance::random_program(seed), seed};
    const Comparison comparison = compare({&subject, 1}).front();
    if (comparison.kind == Comparison::Kind::agrees || subject.program.body.size() < 30) continue;
    const conformance::RandomProgram small =
        conformance::shrink({subject, comparison}, compare).subject.program;
    INFO(to_text(small));
    CHECK(to_text(small).find("unpack") != std::string::npos);
    CHECK(small.body.size() <= 10);
    CHECK_NOTHROW(to_module(small));
    ++shrunk;
  }
}
