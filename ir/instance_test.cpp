// Parameters, inferred types, calls and expressions. What they compute is in conformance/cases/.
#include <fmt/format.h>

#include "ir/files.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "ir/test_support.h"
#include "ir/testing.h"

namespace tensir::ir {
namespace {

Module instance_of(std::string text, const Settings& settings = {}) {
  return parse_module({"test.tir", std::move(text)}, settings);
}

std::string refusal_of(const std::string& text, const Settings& settings = {}) {
  return testing::error_of([&] { instance_of(text, settings); });
}

std::string short_form() { return read_file(TENSIR_SOURCE_DIR "/ir/samples/short_form.tir"); }

std::string repeated(std::string_view text, int count) {
  std::string result;
  for (int done = 0; done < count; ++done) result += text;
  return result;
}

// The body of the last function, as the instance has it.
std::string body_of(const std::string& text) {
  const Module module = instance_of(text);
  const std::string printed = print_function(module, module.functions.back());
  return printed.substr(printed.find("{\n") + 2);
}

std::string expansion_of(const std::string& expression) {
  return body_of("param $N = 3 define @f(%a: f32, %b: f32) { %r = " + expression + " }");
}

TEST_CASE("fmt keeps the writer's choices, whatever is set") {
  const std::string text = short_form();
  CHECK(format_source({"test.tir", text}) == text);
  CHECK(format_source({"test.tir", text}, {{"P", "5"}, {"T", "f32"}}) == text);
  CHECK(format_source({"test.tir",
                       "param$N=2*-3 define@f(%a:memref<f32x($N*-1)x2>,%x:f32){"
                       "%y=- 2*%x-1+sqrt (%x)%c=%x>=cast(1,f32)||!(%x<-1)%z=load%a[(1+1),0]}"}) ==
        "param $N = 2 * -3\n"
        "define @f(%a: memref<f32 x ($N * -1) x 2>,\n"
        "          %x: f32) {\n"
        "  %y = -2 * %x - 1 + sqrt(%x)\n"
        "  %c = %x >= cast(1 to f32) || !(%x < -1)\n"
        "  %z = load %a[(1 + 1),0]\n"
        "}\n");
}

TEST_CASE("a printed instance is a program in canonical form, and its own instance") {
  for (const Settings& settings : {Settings{}, Settings{{"P", "2"}, {"T", "f32"}, {"I", "u8"}}}) {
    const std::string printed = print_module(instance_of(short_form(), settings));
    INFO(printed);
    CHECK(printed.find_first_of("$!;") == std::string::npos);
    CHECK(print_module(instance_of(printed)) == printed);
    CHECK(format_source({"test.tir", printed}) == printed);
  }
}

TEST_CASE("the short form of a function prints as the long form does") {
  CHECK(body_of("param $N = 4 param $T = f32 !m = memref<$T x $N x 2>"
                "define @f(%G: group<!m, distance>, %i: i8) {"
                "  %m = get_work_item %G  %row = subview %m[%i,:]  %x = load %m[($N - 1),1]"
                "  %one = subview %m[:,1:]  %t = permute {ij to ji}, %one"
                "  apply {j to j}, %row, %row (%a) { %b = mul 2, %a  yield %b } }") ==
        "  %m = get_work_item %G : group<memref<f32x4x2>,distance<8>>\n"
        "  %row = subview %m[i8 %i,:] : memref<f32x4x2> to memref<f32x2,strided<4>>\n"
        "  %x = load %m[3,1] : memref<f32x4x2>\n"
        "  %one = subview %m[:,1:] : memref<f32x4x2> to memref<f32x4x1>\n"
        "  %t = permute {ij to ji}, %one : memref<f32x4x1> to memref<f32x1x4>\n"
        "  apply {j to j}, %row, %row : memref<f32x2,strided<4>> to memref<f32x2,strided<4>> (%a: f32) {\n"
        "    %b = mul 2, %a : f32\n"
        "    yield %b\n"
        "  }\n"
        "}\n");
}

TEST_CASE("a setting replaces a default, and those that depend on it follow") {
  const std::string text = "param $P = 4 param $Q = 12 / ($P - 1) param $T = f64 param $U = $T";
  const auto values = [&](const Settings& settings) {
    std::string all;
    for (const auto& [name, value] : instance_of(text, settings).parameters) all += name + "=" + value + " ";
    return all;
  };
  CHECK(values({}) == "P=4 Q=4 T=f64 U=f64 ");
  CHECK(values(parse_settings({"P=2", "T=f32", "$P=0x3"})) == "P=3 Q=6 T=f32 U=f32 ");
  CHECK(values({{"P", "1"}, {"Q", "-7"}}) == "P=1 Q=-7 T=f64 U=f64 ");
  CHECK(refusal_of(text, {{"P", "1"}})
            .starts_with("test.tir:1:25: error: this divides by zero (with $P = 1) [param.2]\n"));
  CHECK(refusal_of(text, {{"N", "1"}}) == "there is no parameter 'N' in test.tir; there are: P, Q, T, U");
  for (const auto& [name, value] : std::vector<std::pair<std::string, std::string>>{
           {"P", "f32"}, {"P", "2.5"}, {"P", ""}, {"P", "9223372036854775808"}, {"T", "3"}, {"T", "f16"}}) {
    CHECK(refusal_of(text, {{name, value}}).find("set to '" + value + "'") != std::string::npos);
  }
  CHECK_THROWS_AS(parse_settings({"P"}), Error);
}

TEST_CASE("a file's name takes parameters") {
  const FileReader read = [](const std::filesystem::path&) {
    return "%%MatrixMarket matrix array real general\n1 1\n5\n";
  };
  const Module module = parse_module(
      {"in/test.tir", "param $N = 1 param $T = f64 constant @K : memref<$T x 1> = file \"k${N}_${T}$.mtx\""},
      {{"N", "12"}}, read);
  CHECK(module.data_files == std::vector<std::string>{"in/k12_f64$.mtx"});
}

TEST_CASE("an expression is its instructions, in C's order") {
  CHECK(expansion_of("%a - %b - 1 / 2 * -%a") ==
        "  %r_part = sub %a, %b : f32\n"
        "  %r_part_2 = div 1, 2 : f32\n"
        "  %r_part_3 = neg %a : f32\n"
        "  %r_part_4 = mul %r_part_2, %r_part_3 : f32\n"
        "  %r = sub %r_part, %r_part_4 : f32\n}\n");
  CHECK(expansion_of("%a * ($N / 2)") == "  %r = mul %a, 1 : f32\n}\n");
  CHECK(expansion_of("sqrt (2) * %b") == expansion_of("sqrt(2) * %b"));
  CHECK(expansion_of("mul ($N - 1), %b") == expansion_of("2 * %b"));
  CHECK(expansion_of("%a * %b") == expansion_of("mul %a, %b : f32"));
}

TEST_CASE("what a call adds has names of its own, and its arguments' strides") {
  CHECK(body_of("define @g(%v: memref<f64x2>) {"
                "  %t = alloca : memref<f64x2>  copy: axpby {i to i}, 1, %v, 0, %t : memref<f64x2> to "
                "memref<f64x2> }"
                "define @f(%g_t: memref<f64x2,strided<3>>) { call @g(%g_t)  7: call @g(%g_t) }") ==
        "  %g_t_2 = alloca : memref<f64x2>\n"
        "  g_copy: axpby {i to i}, 1, %g_t, 0, %g_t_2 : memref<f64x2,strided<3>> to memref<f64x2>\n"
        "  %v7_t = alloca : memref<f64x2>\n"
        "  v7_copy: axpby {i to i}, 1, %g_t, 0, %v7_t : memref<f64x2,strided<3>> to memref<f64x2>\n}\n");
  CHECK(instance_of(short_form()).functions.size() == 2);
}

TEST_CASE("an error within a call names each call that leads there") {
  CHECK(refusal_of("param $N = 2 !v = memref<f64 x $N>\n"
                   "define @g(%x: !v, %y: !v) {\nsum {i to i}, 1, %x, 0, %y\n}\n"
                   "define @h(%x: !v, %y: !v) {\ncall @g(%x, %y)\n}\n"
                   "define @f(%a: !v) {\ncall @h(%a, %a)\n}\n") ==
        "test.tir:3:18: error: the input %x shares entries with the result %y, and this instruction cannot "
        "work "
        "in place (with $N = 2) [overlap.1]\n"
        "sum {i to i}, 1, %x, 0, %y\n"
        "                 ^~\n"
        "test.tir:6:1: note: in this call\n"
        "call @g(%x, %y)\n"
        "^~~~~~~~~~~~~~~\n"
        "test.tir:9:1: note: in this call\n"
        "call @h(%a, %a)\n"
        "^~~~~~~~~~~~~~~");
}

TEST_CASE("expressions nest up to the limit, and a flat one may be long") {
  const auto program = [](const std::string& expression) {
    return "param $N = 1 define @f(%a: f64) { %r = " + expression + " }";
  };
  for (const auto& [open, close] : {std::pair{"(", ")"}, {"-", ""}, {"abs(", ")"}, {"%a + (", ")"}}) {
    CHECK(refusal_of(program(repeated(open, 256) + "%a" + repeated(close, 256))).empty());
    CHECK(refusal_of(program(repeated(open, 100'000) + "%a" + repeated(close, 100'000))).find("[limit.7]") !=
          std::string::npos);
  }
  CHECK(refusal_of(program("mul " + repeated("(", 100'000) + "$N")).find("[limit.7]") != std::string::npos);
  CHECK(refusal_of("param $N = " + repeated("(", 100'000)).find("[limit.7]") != std::string::npos);
  CHECK(instance_of("param $N = 0" + repeated(" + 1", 100'000)).parameters[0].value == "100000");
  CHECK(instance_of(program("%a" + repeated(" + %a", 100'000))).functions[0].body.instructions.size() ==
        100'000);
  CHECK(refusal_of(program("%a" + repeated("+1", 300'000))).find("[limit.8]") != std::string::npos);
}

TEST_CASE("calls that would expand past a limit are refused before any is expanded") {
  const auto chain = [](int length, int calls, const std::string& innermost) {
    std::string text = "define @g0() {" + innermost + "}";
    for (int link = 1; link <= length; ++link) {
      text +=
          fmt::format("define @g{}() {{{}}}", link, repeated(fmt::format("call @g{}() ", link - 1), calls));
    }
    return text;
  };
  CHECK(instance_of(chain(10, 2, "barrier")).functions.back().body.instructions.size() == 1024);
  CHECK(refusal_of(chain(64, 1, "barrier")).empty());
  CHECK(refusal_of(chain(65, 1, "barrier")).find("[limit.7]") != std::string::npos);
  // Expanding would first come upon the name that is not defined.
  CHECK(refusal_of(chain(60, 2, "lifetime_stop %x")).find("instructions [limit.8]") != std::string::npos);
  CHECK(refusal_of(chain(60, 2, "")).find("[limit.8]") != std::string::npos);
  CHECK(refusal_of(chain(10, 2, "%" + repeated("x", 100'000) + " = 1")).find("bytes of text [limit.8]") !=
        std::string::npos);
  const std::string nested = "define @g0() { %c = 0 < 1 : i8 " + repeated("if %c {", 64) + repeated("}", 65);
  CHECK(refusal_of(nested).empty());
  CHECK(refusal_of(nested + "define @f() { for i8 %i = 0 to 1 { call @g0() } }").find("[limit.1]") !=
        std::string::npos);
}

}  // namespace
}  // namespace tensir::ir
