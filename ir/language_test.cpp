// Parsing, verifying and printing. What is refused, and why, is in conformance/cases/.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "ir/files.h"
#include "ir/literal.h"
#include "ir/offsets.h"
#include "ir/overlap.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/test_support.h"
#include "ir/testing.h"

namespace tensir::ir {
namespace {

const std::filesystem::path source_folder = TENSIR_SOURCE_DIR;

Module load(std::string text) { return parse_module({"test.tir", std::move(text)}); }

std::string formatted(std::string text) { return format_source({"test.tir", std::move(text)}); }

std::string error_of(const std::string& text) {
  return testing::error_of([&] { load(text); });
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string whole_language() { return read_file(source_folder / "ir/samples/whole_language.tir"); }

double as_f32(std::string_view text) {
  return std::get<double>(literal_as(parse_literal(text), ScalarType::f32));
}

std::vector<std::int64_t> offsets_of(const MemrefType& type, std::int64_t start = 0) {
  std::vector<std::int64_t> offsets;
  for_each_offset(type.extents, type.strides,
                  [&](std::int64_t, std::int64_t offset) { offsets.push_back(start + offset); });
  return offsets;
}

MemrefType random_memref(std::mt19937& random) {
  MemrefType type;
  std::int64_t least_stride = 1;
  for (auto modes = random() % 4; modes > 0; --modes) {
    const auto place = static_cast<std::ptrdiff_t>(random() % 4 == 0 ? 0 : type.extents.size());
    const auto extent = static_cast<std::int64_t>(1 + random() % 4);
    const auto stride = least_stride + static_cast<std::int64_t>(random() % 2 * (random() % 4));
    type.extents.insert(type.extents.begin() + place, extent);
    type.strides.insert(type.strides.begin() + place, stride);
    least_stride = stride * extent;
  }
  return type;
}

TEST_CASE("an error names the line and column, and underlines the operand") {
  CHECK(error_of("; größer\r\ndefine @f(%A: memref<f32x2>) {\r\n\t%x = load %Ab[0] : memref<f32x2>\r\n}") ==
        "test.tir:3:12: error: %Ab is not defined before this use [name.1]\n"
        "\t%x = load %Ab[0] : memref<f32x2>\n"
        "\t          ^~~");
  CHECK(error_of("!t = f32" + std::string(100'000, ' ') + "?" + std::string(100'000, ' ')).size() < 500);
}

TEST_CASE("canonical text is a fixed point, however it was saved") {
  const std::string text = whole_language();
  CHECK(formatted(text) == text);
  CHECK(formatted("\xEF\xBB\xBF" + replaced(text, "\n", " \r\n")) == text);
  CHECK(formatted(replaced(text, "\n", "\r")) == text);
  CHECK(formatted(replaced(replaced(text, "  ", "\t"), "\n\n", "\n\n\n\n")) == text);
  CHECK(formatted("").empty());
}

TEST_CASE("optional and loose spellings print in one form") {
  CHECK(formatted("define@f(%a:memref< f32 x 2 x3 ,strided<1,2>>,%b:memref<f32x3x2>){"
                  "axpby{i j to j i}0x1p1,%a,%b:memref<f32x2x3>to memref<f32x3x2>"
                  "in:apply{_ to ij},%a:memref<f32x2x3>{yield:%x=neg+.5:f32 yield%x:f32}}") ==
        "define @f(%a: memref<f32x2x3>,\n"
        "          %b: memref<f32x3x2>) {\n"
        "  axpby {ij to ji}, 2.0, %a, 0, %b : memref<f32x2x3> to memref<f32x3x2>\n"
        "  in: apply {to ij}, %a : to memref<f32x2x3> () {\n"
        "    yield: %x = neg 0.5 : f32\n"
        "    yield %x\n"
        "  }\n"
        "}\n");
}

TEST_CASE("a comment between any two tokens is kept") {
  const std::string text = whole_language();
  const auto comments = std::ranges::count(text, ';');
  for (std::size_t at = text.find(", "); at != std::string::npos; at = text.find(", ", at + 1)) {
    if (text.find(';', text.rfind('\n', at) + 1) < at) continue;
    const std::string once = formatted(std::string(text).insert(at, " ; added\n"));
    INFO(once);
    REQUIRE(std::ranges::count(once, ';') == comments + 1);
    REQUIRE(formatted(once) == once);
  }
}

TEST_CASE("a blank line is kept before a line's first token, and nowhere within the line") {
  const std::string canonical =
      "pattern @p : 2x2 = [\n  (0,0),  ; c\n\n  (1,1)\n]\n"
      "define @f(%a: memref<f32>) {\n  apply {to _}, %a : to memref<f32> () {\n"
      "    %x = neg 1 : f32\n\n    yield %x\n  }\n}\n";
  CHECK(formatted(canonical) == canonical);
  const std::string dense = replaced(canonical, "\n\n", "\n");
  CHECK(formatted(replaced(replaced(dense, "(", "(\n\n"), "yield", "yield\n\n")) == dense);
}

TEST_CASE("a function's own text depends on neither comments nor aliases") {
  const Module written = load(whole_language());
  const std::string expanded = print_module(written);
  CHECK(expanded.find_first_of("!;") == std::string::npos);
  const Module again = load(expanded);
  for (const char* name : {"batched", "views"}) {
    CHECK(print_function(again, find_function(again, name)) ==
          print_function(written, find_function(written, name)));
  }
  CHECK(again.constants[1].data == written.constants[1].data);
}

TEST_CASE("the indices t and o are told from the word to") {
  const Module module = load(
      "!m = memref<f32x2x2> !c = memref<f32x2x2x2> define @f(%a: !m, %b: !m, %c: !c, %d: !c) {"
      "log {to, to to to}, 1, %a, %a, 0, %b : !m, !m to !m "
      "log {[k]to, to to to[k]}, 1, %c, %a, 0, %d : !c, !m to !c }");
  const auto& log = std::get<Log>(module.functions[0].body.instructions[1].operation);
  CHECK(log.map.inputs[0].letters == "kto");
  CHECK(log.map.inputs[1].letters == "to");
  CHECK(log.map.result.letters == "tok");
  CHECK(log.map.result.looped == "k");
}

TEST_CASE("an f32 literal is rounded once") {
  // Each is so near to halfway between two floats that a double holds it as exactly halfway.
  CHECK(as_f32("1.00000005960464477539062500000001") == 1 + 0x1p-23);
  CHECK(as_f32("-1.00000017881393432617187499999999") == -(1 + 0x1p-23));
  CHECK(as_f32("1.000000059604644775390625") == 1);
  CHECK(as_f32("9007199791611905") == 0x1p53 + 0x1p30);
  CHECK(fits(parse_literal("0x1.fffffefffffffffffp127"), ScalarType::f32));
  CHECK_FALSE(fits(parse_literal("0x1.ffffffp127"), ScalarType::f32));
}

TEST_CASE("printing and parsing a literal keeps every bit, in f32 and f64") {
  const auto survives = [](const Literal& literal) {
    const Literal again = parse_literal(to_string(literal));
    return std::ranges::all_of(std::array{ScalarType::f32, ScalarType::f64}, [&](ScalarType type) {
      return std::bit_cast<std::uint64_t>(std::get<double>(literal_as(again, type))) ==
             std::bit_cast<std::uint64_t>(std::get<double>(literal_as(literal, type)));
    });
  };
  for (const char* text :
       {"-0.0", "5e-324", "-inf", "-nan", "1e22", "0x1.00000000000001p-150", "0x1.002fffffffffffffp-138"}) {
    CHECK(survives(parse_literal(text)));
  }
  std::mt19937_64 random(1);
  for (int round = 0; round < 3000; ++round) {
    const auto any = std::bit_cast<double>(random());
    const auto fraction = random() % (1U << 23U) * 2 + 1;
    REQUIRE((std::isnan(any) || survives({any})));
    for (const char* beyond : {"", "00000000001"}) {
      REQUIRE(survives(parse_literal(fmt::format("-0x1.{:06x}{}p{}", fraction, beyond, round % 100))));
    }
    REQUIRE(survives(parse_literal(fmt::format("0x1.{:06x}fffffffffffp-{}", fraction - 1, round % 100))));
  }
}

TEST_CASE("two views share an entry exactly when a list of their entries says so") {
  std::mt19937 random(2);
  int disjoint_though_interleaved = 0;
  for (int round = 0; round < 20'000; ++round) {
    const MemrefType a = random_memref(random);
    const MemrefType b = random_memref(random);
    const std::int64_t distance = static_cast<std::int64_t>(random() % 41) - 20;
    const std::vector<std::int64_t> in_a = offsets_of(a);
    const bool shared = std::ranges::find_first_of(in_a, offsets_of(b, distance)) != in_a.end();
    std::int64_t budget = 1000;
    REQUIRE(share_entry(a, b, distance, budget) == shared);
    disjoint_though_interleaved += static_cast<int>(!shared && distance < span(a) && -distance < span(b));
  }
  CHECK(disjoint_though_interleaved > 500);
}

TEST_CASE("huge interleaved views take few steps, and an exhausted search gives no answer") {
  const MemrefType by_8{ScalarType::f32, {2, 1'500'000'000}, {1, 8}};
  const MemrefType by_12{ScalarType::f32, {2, 1'000'000'000}, {1, 12}};
  std::int64_t budget = 10;
  CHECK(share_entry(by_8, by_12, 2, budget) == false);
  CHECK(share_entry(by_8, by_12, 1, budget) == true);
  budget = 0;
  CHECK_FALSE(share_entry(by_8, by_12, 1, budget).has_value());
}

TEST_CASE("reshape is accepted exactly where some strides keep every entry in place") {
  std::mt19937 random(3);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    const MemrefType from = random_memref(random);
    const std::vector<std::int64_t> offsets = offsets_of(from);
    // The only strides that can work are the offsets of the entries one step along each mode.
    MemrefType to;
    for (std::int64_t done = 1; done < entry_count(from);) {
      const auto extent = static_cast<std::int64_t>(2 + random() % 15);
      if (entry_count(from) / done % extent != 0) continue;
      to.extents.push_back(extent);
      to.strides.push_back(offsets[static_cast<std::size_t>(done)]);
      done *= extent;
    }
    const std::string error = error_of(
        fmt::format("define @f(%a: {0}) {{ %b = reshape %a : {0} to {1} }}", to_string(from), to_string(to)));
    INFO(to_string(from) << " to " << to_string(to) << ": " << error);
    REQUIRE(error.empty() == (offsets_of(to) == offsets));
    refused += static_cast<int>(!error.empty());
  }
  CHECK(refused > 200);
}

TEST_CASE("regions nest up to the limit, and far deeper text is refused without recursing") {
  const auto nested = [](std::size_t depth) {
    std::string text = "define @f() { %c = cmp eq 0, 0 : i8 ";
    for (std::size_t level = 0; level < depth; ++level) text += "if %c {";
    return text + std::string(depth + 1, '}');
  };
  CHECK(error_of(nested(64)).empty());
  CHECK(error_of(nested(100'000)).find("[limit.1]") != std::string::npos);
}

TEST_CASE("questions about a module") {
  const Module module = load(whole_language());
  const Function& batched = find_function(module, "batched");
  CHECK(has_group(batched));
  CHECK_FALSE(has_group(find_function(module, "views")));
  CHECK(written_arguments(batched) == std::vector{false, true, true, false, false});
  CHECK(written_arguments(find_function(module, "views")) == std::vector{true, true, false});
  CHECK_THROWS_WITH(find_function(module, ""),
                    "test.tir has several functions; choose one with --func: batched, views");
  CHECK_THROWS_WITH(find_function(module, "g"), "test.tir has no function 'g'; it has: batched, views");
  CHECK(module.patterns[0]->entries == std::vector<Pattern::Entry>{{0, 0}, {1, 1}});
}

TEST_CASE("further workloads load and format") {
  const std::filesystem::path folder = source_folder / "../shared/workloads";
  if (!std::filesystem::exists(folder)) {
    WARN("skipped: there is no " << folder);
    return;
  }
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() != ".tir") continue;
    const std::string once = format_source(read_source(file));
    CHECK(format_source({file.path(), once}) == once);
  }
}

}  // namespace
}  // namespace tensir::ir
