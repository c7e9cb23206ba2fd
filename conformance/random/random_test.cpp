#include <algorithm>

#include "conformance/random/short_form.h"
#include "conformance/random/shrink.h"
#include "ir/parser.h"
#include "ir/printer.h"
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
        " fma ",    " einsum {"}) {
    INFO(word);
    CHECK(all.find(word) != std::string::npos);
  }
  CHECK(to_text(conformance::random_program(7)) == to_text(conformance::random_program(7)));
}

TEST_CASE("parameters and types that are left out change no fingerprint") {
  int compared = 0;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    const conformance::RandomProgram program = conformance::random_program(seed);
    const conformance::RandomProgram shorter =
        short_form(program, seed, {.calls = false, .expressions = false, .share_without_types = 1});
    INFO(to_text(shorter));
    const ir::Module before = to_module(program);
    const ir::Module after = to_module(shorter);
    CHECK(ir::print_function(after, after.functions[0]) == ir::print_function(before, before.functions[0]));
    compared += to_text(shorter) != to_text(program) ? 1 : 0;
  }
  CHECK(compared > 280);
}

TEST_CASE("the short form of a random program computes the same bits, and survives fmt and printing") {
  std::string all;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    const conformance::RandomProgram program = conformance::random_program(seed);
    const std::string text = to_text(short_form(program, seed));
    INFO(text);
    const ir::Module before = to_module(program);
    const ir::Module after = ir::parse_module({"short.tir", text});
    const ir::Call call = interp::plain_call(before.functions.back(), program.given, 2);
    const ir::Call expected = interp::interpret(before, before.functions.back(), call).after;
    const ir::Call found = interp::interpret(after, after.functions.back(), call).after;
    for (std::size_t argument = 0; argument < call.arguments.size(); ++argument) {
      CHECK((found.arguments[argument].bytes == expected.arguments[argument].bytes));
    }
    const std::string printed = ir::print_module(after);
    CHECK(ir::print_module(ir::parse_module({"printed.tir", printed})) == printed);
    CHECK(ir::print_module(ir::parse_module({"formatted.tir", ir::format_source({"short.tir", text})})) ==
          printed);
    all += text;
  }
  for (const char* word :
       {"param ", "distance>", "  call @", " = call @", ") * ", " && ", "select(", "cast("}) {
    INFO(word);
    CHECK(all.find(word) != std::string::npos);
  }
}

TEST_CASE("a sample has the values and bounds of the whole interpreter") {
  int compared = 0;
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    const conformance::RandomProgram program = conformance::random_program(seed);
    INFO(to_text(program));
    const ir::Module module = to_module(program);
    const ir::Function& function = module.functions.front();
    ir::Call call = interp::plain_call(function, program.given, 2);
    std::optional<interp::Sample> sample;
    try {
      sample.emplace(module, function, call, interp::SampleEffort{});
    } catch (const ir::Error& error) {
      CHECK(std::string(error.what()).find("too close to call") != std::string::npos);
      continue;
    }
    // On the poisoned call, so a read that the sample missed shows.
    const interp::Expectation whole = interp::interpret(module, function, call);
    CHECK(sample->judge(whole.after).message == "");
    for (std::size_t argument = 0; argument < whole.written.size(); ++argument) {
      const std::vector<interp::WrittenEntry>& all = whole.written[argument];
      CHECK(all.empty() == sample->entries()[argument].empty());
      CHECK(std::ranges::all_of(sample->entries()[argument], [&](const interp::WrittenEntry& entry) {
        const auto same = std::ranges::lower_bound(all, entry.position, {}, &interp::WrittenEntry::position);
        return same != all.end() && same->position == entry.position && same->bound == entry.bound;
      }));
    }
    ++compared;
  }
  CHECK(compared > 250);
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
