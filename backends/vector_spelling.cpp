#include "backends/vector_spelling.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "backends/x86_builtins.h"
#include "lower/vector/lane_pieces.h"

namespace tensir::backends {
namespace {

using Type = lower::ValueType;

Type integer_like(Type type, bool is_signed) {
  const int steps = std::countr_zero(static_cast<unsigned>(ir::size_of(type.scalar)));
  const ir::ScalarType narrowest = is_signed ? ir::ScalarType::i8 : ir::ScalarType::u8;
  return {static_cast<ir::ScalarType>(static_cast<int>(narrowest) + steps), type.lanes};
}

std::string lanes_of(const std::string& vector, int begin, int end) {
  std::string list;
  for (int lane = begin; lane < end; ++lane)
    list += fmt::format("{}{}[{}]", lane == begin ? "" : ", ", vector, lane);
  return list;
}

std::string helper(const std::string& signature, const std::optional<Builtin>& builtin,
                   const std::string& portable) {
  const std::string head = fmt::format("static inline __attribute__((always_inline)) {} {{", signature);
  if (!builtin) return fmt::format("{} {} }}\n", head, portable);
  return fmt::format("#if {}\n{}{} return {}; }}\n#else\n{} {} }}\n#endif\n", builtin->condition,
                     builtin->declaration, head, builtin->expression, head, portable);
}

// An operation that vectors have no operator for, on one lane.
std::string scalar_call(ir::ScalarOp op, ir::ScalarType type, const VectorSpelling::Operands& x) {
  if (ir::is_float(type)) {
    return fmt::format("__builtin_{}{}({})", op == ir::ScalarOp::rem ? "fmod" : ir::name_of(op),
                       type == ir::ScalarType::f32 ? "f" : "",
                       fmt::join(x.begin(), x.begin() + ir::arity_of(op), ", "));
  }
  // An idle lane may divide by 0, and the lowest value over -1 wraps; the CPU would trap on both.
  const bool divides = op == ir::ScalarOp::div;
  const std::string by_minus_one =
      ir::is_signed_integer(type)
          ? fmt::format("{} == -1 ? {} : ", x[1], divides ? "0 - (uint64_t)" + x[0] : "0")
          : "";
  return fmt::format("({})({} == 0 ? 0 : {}(uint64_t)({} {} {}))", ir::c_name_of(type), x[1], by_minus_one,
                     x[0], divides ? '/' : '%', x[1]);
}

}  // namespace

std::string literal(ir::ScalarType type, const ir::Number& value) {
  if (!ir::is_float(type)) {
    const std::int64_t integer = std::get<std::int64_t>(value);
    if (type == ir::ScalarType::u64) return fmt::format("{}u", static_cast<std::uint64_t>(integer));
    return integer == INT64_MIN ? "INT64_MIN" : std::to_string(integer);
  }
  const double real = std::get<double>(value);
  const char* suffix = type == ir::ScalarType::f32 ? "f" : "";
  if (std::isfinite(real))
    return real == 0 && !std::signbit(real) ? "0" : fmt::format("{:a}{}", real, suffix);
  return fmt::format("{}__builtin_{}{}({})", std::signbit(real) ? "-" : "", std::isnan(real) ? "nan" : "inf",
                     suffix, std::isnan(real) ? "\"\"" : "");
}

std::string VectorSpelling::name(Type type) {
  if (type.lanes == 1) return std::string(ir::c_name_of(type.scalar));
  std::string vector = fmt::format("{}x{}", ir::name_of(type.scalar), type.lanes);
  if (is_new(vector)) {
    definitions_ += fmt::format("typedef {} {} __attribute__((vector_size({})));\n",
                                ir::c_name_of(type.scalar), vector, type.lanes * ir::size_of(type.scalar));
  }
  return vector;
}

// Temporaries of different types take turns in one workspace, and nothing is aligned to more than a scalar.
std::string VectorSpelling::in_memory(Type type, const std::string& address) {
  const std::string value = name(type);
  const std::string stored = value + "_at";
  if (is_new(stored)) {
    definitions_ += fmt::format("typedef {} {} __attribute__((may_alias, aligned({})));\n", value, stored,
                                ir::size_of(type.scalar));
  }
  return fmt::format("*({}*)({})", stored, address);
}

// Lane by lane: nvcc 12 crashes where it folds an operation of a constant scalar and a constant vector.
std::string VectorSpelling::constant(Type type, const ir::Number& value) {
  const std::string number = literal(type.scalar, value);
  std::string lane = fmt::format("({})({})", ir::c_name_of(type.scalar), number);
  if (type.lanes == 1) return lane;
  return fmt::format("{}{{{}}}", name(type),
                     fmt::join(std::vector(number == "0" ? 0 : type.lanes, lane), ", "));
}

// Subtracting zero changes no value, not even -0, and GCC drops it. Clang keeps it where operations may trap.
std::string VectorSpelling::broadcast(Type type, const std::string& scalar) {
  if (type.lanes == 1) return scalar;
  const std::string macro = "TENSIR_BROADCAST_" + name(type);
  if (is_new(macro)) {
    definitions_ += fmt::format(
        "#ifdef __clang__\n#define {0}(x) __builtin_shufflevector({1}{{x}}, {1}{{}}, {2})\n"
        "#else\n#define {0}(x) (x - {1}{{}})\n#endif\n",
        macro, name(type), fmt::join(std::vector(type.lanes, 0), ", "));
  }
  return fmt::format("{}({})", macro, scalar);
}

std::string VectorSpelling::load_first(Type type, int count) {
  const std::string vector = name(type);
  std::string function = fmt::format("load_{}_{}", vector, count);
  if (!is_new(function)) return function;
  std::string pieces;
  std::vector<std::string> lanes;
  for (int done = 0; done < count;) {
    const Type piece{type.scalar, static_cast<int>(std::bit_floor(static_cast<unsigned>(count - done)))};
    const std::string part = fmt::format("v{}", done);
    pieces += fmt::format("{} {} = {}; ", name(piece), part,
                          in_memory(piece, fmt::format("p + {}", done * ir::size_of(type.scalar))));
    lanes.push_back(piece.lanes == 1 ? part : lanes_of(part, 0, piece.lanes));
    done += piece.lanes;
  }
  if (count == 1) lanes.emplace_back("0");  // nvcc takes one value in braces for a conversion
  definitions_ +=
      helper(fmt::format("{} {}(char* p)", vector, function), builtin_load_first(type, count, vector),
             fmt::format("{}return {}{{{}}};", pieces, vector, fmt::join(lanes, ", ")));
  return function;
}

std::string VectorSpelling::store_first(Type type, int count) {
  const std::string vector = name(type);
  std::string function = fmt::format("store_{}_{}", vector, count);
  if (!is_new(function)) return function;
  std::vector<std::string> pieces;
  for (int done = 0; done < count;) {
    const Type piece{type.scalar, static_cast<int>(std::bit_floor(static_cast<unsigned>(count - done)))};
    pieces.push_back(fmt::format("{} = {}{{{}}};",
                                 in_memory(piece, fmt::format("p + {}", done * ir::size_of(type.scalar))),
                                 name(piece), lanes_of("v", done, done + piece.lanes)));
    done += piece.lanes;
  }
  definitions_ += helper(fmt::format("void {}(char* p, {} v)", function, vector),
                         builtin_store_first(type, count), fmt::format("{}", fmt::join(pieces, " ")));
  return function;
}

// Compilers insert and extract an integer in one instruction, but take a short vector apart lane by lane.
// Gives the name of a piece in memory; the vector of pieces has an "s" after that.
std::string VectorSpelling::pieces(Type type, int lanes_each) {
  const int bits = 8 * lanes_each * ir::size_of(type.scalar);
  std::string piece = fmt::format("piece{}_of{}", bits, type.lanes / lanes_each);
  if (is_new(piece)) {
    definitions_ += fmt::format(
        "typedef {0} {1} __attribute__((may_alias, aligned(1)));\n"
        "typedef {0} {1}s __attribute__((vector_size({2})));\n",
        bits == 128 ? "__uint128_t" : fmt::format("uint{}_t", bits), piece,
        type.lanes * ir::size_of(type.scalar));
  }
  return piece;
}

std::string VectorSpelling::load(Type type, const std::string& address, const lower::Lanes& lanes) {
  if (lanes.kind == lower::Lanes::Kind::same) return broadcast(type, in_memory({type.scalar, 1}, address));
  if (lanes.kind == lower::Lanes::Kind::adjacent) {
    return lanes.count == type.lanes ? in_memory(type, address)
                                     : fmt::format("{}({})", load_first(type, lanes.count), address);
  }
  std::vector<std::string> scalars;
  if (const int each = lower::lanes_in_piece(lanes, type); each > 1) {
    const std::string piece = pieces(type, each);
    for (int lane = 0; lane < type.lanes; lane += each) {
      const std::int64_t offset = lanes.offsets[lane];
      scalars.push_back(offset == lower::Lanes::absent ? "0"
                                                       : fmt::format("*({}*)({} + {})", piece, address,
                                                                     offset * ir::size_of(type.scalar)));
    }
    return fmt::format("({}){}s{{{}}}", name(type), piece, fmt::join(scalars, ", "));
  }
  scalars.reserve(lanes.offsets.size());
  for (const std::int64_t offset : lanes.offsets) {
    scalars.push_back(offset == lower::Lanes::absent
                          ? "0"
                          : in_memory({type.scalar, 1},
                                      fmt::format("{} + {}", address, offset * ir::size_of(type.scalar))));
  }
  return fmt::format("{}{{{}}}", name(type), fmt::join(scalars, ", "));
}

std::string VectorSpelling::store(Type type, const std::string& address, const lower::Lanes& lanes,
                                  const std::string& value) {
  if (lanes.kind != lower::Lanes::Kind::scattered) {
    if (lanes.count == type.lanes) return fmt::format("{} = {};", in_memory(type, address), value);
    return fmt::format("{}({}, {});", store_first(type, lanes.count), address, value);
  }
  std::vector<std::string> stores;
  const int each = lower::lanes_in_piece(lanes, type);
  for (int lane = 0; lane < type.lanes; lane += each) {
    if (lanes.offsets[lane] == lower::Lanes::absent) continue;
    const std::string place = fmt::format("{} + {}", address, lanes.offsets[lane] * ir::size_of(type.scalar));
    stores.push_back(each == 1 ? fmt::format("{} = {}[{}];", in_memory({type.scalar, 1}, place), value, lane)
                               : fmt::format("*({0}*)({1}) = (({0}s){2})[{3}];", pieces(type, each), place,
                                             value, lane / each));
  }
  return fmt::format("{}", fmt::join(stores, " "));
}

std::string VectorSpelling::keep(Type type, const std::string& value) {
  const std::optional<std::string> condition = register_condition(type);
  if (!condition) return "";
  const std::string macro = "TENSIR_KEEP_" + name(type);
  if (is_new(macro)) {
    definitions_ +=
        fmt::format("#if {0}\n#define {1}(v) __asm__(\"\" : \"+v\"(v))\n#else\n#define {1}(v)\n#endif\n",
                    *condition, macro);
  }
  return fmt::format(" {}({});", macro, value);
}

std::string VectorSpelling::join(Type type) {
  const std::string vector = name(type);
  std::string function = "join_" + vector;
  if (!is_new(function)) return function;
  const int half = type.lanes / 2;
  std::optional<Builtin> builtin;
  if (type.lanes * ir::size_of(type.scalar) == 64)
    builtin = builtin_join(vector, name({ir::ScalarType::f64, 4}), name({ir::ScalarType::f64, 8}));
  definitions_ +=
      helper(fmt::format("{0} {1}({2} a, {2} b)", vector, function, name({type.scalar, half})), builtin,
             fmt::format("return {}{{{}, {}}};", vector, lanes_of("a", 0, half), lanes_of("b", 0, half)));
  return function;
}

std::string VectorSpelling::shuffle(Type type, const std::string& a, const std::string& b,
                                    const std::vector<int>& picks) {
  if (picks.empty()) return fmt::format("{}({}, {})", join(type), a, b);
  if (is_new("shuffle")) {
    definitions_ += R"(#undef TENSIR_SHUFFLE
#ifdef __clang__
#define TENSIR_SHUFFLE(Picks, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define TENSIR_SHUFFLE(Picks, a, b, ...) __builtin_shuffle(a, b, Picks{__VA_ARGS__})
#endif
)";
  }
  return fmt::format("TENSIR_SHUFFLE({}, {}, {}, {})", name(integer_like(type, true)), a, b,
                     fmt::join(picks, ", "));
}

std::string VectorSpelling::wrapping(Type type, const std::string& a, char op, const std::string& b) {
  if (ir::is_float(type.scalar)) return fmt::format("{} {} {}", a, op, b);
  const std::string bits = type.lanes == 1 ? "uint64_t" : name(integer_like(type, false));
  return fmt::format("({0})(({1})({2}) {3} ({1})({4}))", name(type), bits, a, op, b);
}

std::string VectorSpelling::accumulate(Type type, const std::string& sum, const std::string& a,
                                       const std::string& b, bool subtracts) {
  const char sign = subtracts ? '-' : '+';
  if (b.empty()) return wrapping(type, sum, sign, a);
  if (!ir::is_float(type.scalar)) return wrapping(type, sum, sign, wrapping(type, a, '*', b));
  // A macro, since inlining thousands of calls would take much of the time to compile.
  const std::string macro = fmt::format("TENSIR_MULTIPLY_{}_{}", subtracts ? "SUBTRACT" : "ADD", name(type));
  if (is_new(macro)) {
    const std::optional<Builtin> fused = builtin_multiply_add(type, subtracts);
    const std::string plain = fmt::format("#define {}(a, b, c) ((c) {} (a) * (b))\n", macro, sign);
    definitions_ += !fused ? plain
                           : fmt::format("#if {}\n#define {}(a, b, c) {}\n#else\n{}#endif\n",
                                         fused->condition, macro, fused->expression, plain);
  }
  return fmt::format("{}({}, {}, {})", macro, a, b, sum);
}

// x86 cores go back from their decoders to their cache of decoded instructions only at a branch that is
// taken.
std::string VectorSpelling::jump() {
  if (is_new("jump")) {
    definitions_ +=
        "#undef TENSIR_JUMP\n#if TENSIR_GCC_X86\n#define TENSIR_JUMP __asm__ volatile(\"jmp 1f\\n1:\")\n"
        "#else\n#define TENSIR_JUMP\n#endif\n";
  }
  return "TENSIR_JUMP;";
}

std::string VectorSpelling::call(ir::ScalarOp op, Type type, const Operands& x) {
  if (type.lanes == 1) return scalar_call(op, type.scalar, x);
  const std::string vector = name(type);
  const std::string function = fmt::format("{}_{}", ir::name_of(op), vector);
  const int arity = ir::arity_of(op);
  if (is_new(function)) {
    const Operands parameters{vector + " a", vector + " b", vector + " c"};
    definitions_ += helper(fmt::format("{} {}({})", vector, function,
                                       fmt::join(parameters.begin(), parameters.begin() + arity, ", ")),
                           builtin_for(op, type, vector),
                           fmt::format("for (int i = 0; i < {}; ++i) a[i] = {}; return a;", type.lanes,
                                       scalar_call(op, type.scalar, {"a[i]", "b[i]", "c[i]"})));
  }
  return fmt::format("{}({})", function, fmt::join(x.begin(), x.begin() + arity, ", "));
}

std::string VectorSpelling::any(Type type, const std::string& value) {
  if (type.lanes == 1) return value;
  const std::string vector = name(type);
  const std::string function = "any_" + vector;
  if (is_new(function)) {
    definitions_ +=
        helper(fmt::format("bool {}({} a)", function, vector), builtin_any(type),
               fmt::format("for (int i = 1; i < {}; ++i) a[0] |= a[i]; return a[0] != 0;", type.lanes));
  }
  return fmt::format("{}({})", function, value);
}

std::string VectorSpelling::convert(Type from, Type to, const std::string& value) {
  const std::string vector = name(to);
  if (to.lanes == 1) return fmt::format("({}){}", vector, value);
  const std::optional<Builtin> builtin = builtin_convert(from, to, vector);
  if (!builtin) return fmt::format("__builtin_convertvector({}, {})", value, vector);
  const std::string function = "convert_to_" + vector;
  if (is_new(function)) {
    definitions_ += helper(fmt::format("{} {}({} a)", vector, function, name(from)), builtin,
                           fmt::format("return __builtin_convertvector(a, {});", vector));
  }
  return fmt::format("{}({})", function, value);
}

std::string VectorSpelling::compute(ir::ScalarOp op, Type type, Type from, const Operands& x) {
  using enum ir::ScalarOp;
  const bool real = ir::is_float(type.scalar);
  const std::string zero = name(type) + "{}";
  const auto compare = [&](const char* relation) {
    return fmt::format("({}){}({} {} {})", name(type), type.lanes == 1 ? "-(int)" : "", x[0], relation, x[1]);
  };
  const auto extreme = [&](char relation) {
    return fmt::format(
        fmt::runtime(real ? "(({0} {2} {1}) | ({1} != {1})) ? {0} : {1}" : "{0} {2} {1} ? {0} : {1}"), x[0],
        x[1], relation);
  };
  const auto bits_of = [&](const std::string& value, const char* mask) {
    return fmt::format("(({}){} & INT{}_{})", name(integer_like(type, true)), value,
                       8 * ir::size_of(type.scalar), mask);
  };
  switch (op) {
    case add:
      return wrapping(type, x[0], '+', x[1]);
    case sub:
      return wrapping(type, x[0], '-', x[1]);
    case mul:
      return wrapping(type, x[0], '*', x[1]);
    case div:
      return real ? x[0] + " / " + x[1] : call(op, type, x);
    case neg:
      return real ? "-" + x[0] : wrapping(type, zero, '-', x[0]);
    case abs:
    case fabs:
      if (real)
        return type.lanes == 1 ? call(fabs, type, x)
                               : fmt::format("({}){}", name(type), bits_of(x[0], "MAX"));
      return ir::is_signed_integer(type.scalar)
                 ? fmt::format("{} < 0 ? {} : {}", x[0], wrapping(type, zero, '-', x[0]), x[0])
                 : x[0];
    case copysign:
      return type.lanes == 1
                 ? call(op, type, x)
                 : fmt::format("({})({} | {})", name(type), bits_of(x[0], "MAX"), bits_of(x[1], "MIN"));
    case min:
    case fmin:
      return extreme('<');
    case max:
    case fmax:
      return extreme('>');
    case fma:
      return real ? call(op, type, x) : accumulate(type, x[2], x[0], x[1], false);
    case cmp_eq:
      return compare("==");
    case cmp_ne:
      return compare("!=");
    case cmp_lt:
      return compare("<");
    case cmp_le:
      return compare("<=");
    case cmp_gt:
      return compare(">");
    case cmp_ge:
      return compare(">=");
    case logical_and:
      return x[0] + " & " + x[1];
    case logical_or:
      return x[0] + " | " + x[1];
    case logical_not:
      return "~" + x[0];
    case select:
      return fmt::format("{} ? {} : {}", x[0], x[1], x[2]);
    case cast:
      return from == type ? x[0] : convert(from, type, x[0]);
    default:
      return call(op, type, x);
  }
}

}  // namespace tensir::backends
