// Scalar instructions and indices. Operands are kept where the operation cannot fault.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conformance/random/generator.h"

namespace tensir::conformance {

using ir::ScalarType;

ScalarType Generator::integer_type() {
  using enum ScalarType;
  return random_.pick({i8, i16, i32, i32, i32, i64, i64, u8, u16, u32, u64});
}

std::string Generator::index(std::int64_t extent) {
  extent = std::min<std::int64_t>(extent, 100);  // so that it fits every type
  Scalar chosen;
  if (!counters_.empty() && random_.chance(0.7)) {
    const Counter counter = random_.pick(counters_);
    chosen = counter.value;
    if (counter.end > extent) chosen = define("rem", chosen.type, {chosen.name, std::to_string(extent)});
  } else if (random_.chance(oddity_)) {
    chosen = given_integer(integer_type(), [&] { return random_.between(0, extent - 1); });
  } else {
    chosen = {std::to_string(random_.between(0, extent - 1)), ScalarType::i32};
  }
  return fmt::format("{} {}", ir::name_of(chosen.type), chosen.name);
}

Generator::Scalar Generator::define(const std::string& operation, ScalarType type,
                                    std::initializer_list<std::string> operands) {
  Scalar result{name("%s"), type};
  const std::string stated = type == ScalarType::truth ? "" : fmt::format(" : {}", ir::name_of(type));
  line(fmt::format("{} = {} {}{}", result.name, operation, fmt::join(operands, ", "), stated));
  return result;
}

std::string Generator::literal(ScalarType type) {
  if (ir::is_float(type))
    return random_.pick({"0.0", "1.0", "-1.0", "2.0", "0.5", "-0.25", "3.0", "0.1", "-0.0"});
  return random_.pick({"0", "1", "2", "7", "127", ir::is_signed_integer(type) ? "-1" : "255"});
}

Generator::Scalar Generator::value(ScalarType type) {
  if (!scalars_.empty() && random_.chance(in_apply_ ? 0.75 : 0.4)) return cast(random_.pick(scalars_), type);
  const std::optional<Memref> source = recent([](const Memref& memref) { return !memref.type.pattern; });
  Scalar result;
  if (!in_apply_ && source && random_.chance(oddity_)) {
    result = cast(load(*source), type);
  } else if (!ir::is_float(type) && random_.chance(0.6)) {
    const std::int64_t lowest = std::int64_t{-1} << (8 * ir::size_of(type) - 1);
    result = given_integer(type, [&] {
      return random_.pick<std::int64_t>({0, -1, lowest, ~lowest, static_cast<std::int64_t>(random_.bits())});
    });
  } else {
    result = {declare(type), type};
  }
  if (!in_apply_ && random_.chance(oddity_)) result = transform(result);
  scalars_.push_back(result);
  return result;
}

std::string Generator::value_or_literal(ScalarType type) {
  return random_.chance(0.5) ? literal(type) : value(type).name;
}

Generator::Scalar Generator::load(const Memref& memref) {
  std::vector<std::string> indices;
  indices.reserve(memref.type.extents.size());
  for (const std::int64_t extent : memref.type.extents) indices.push_back(index(extent));
  Scalar result{name("%s"), memref.type.scalar};
  line(fmt::format("{} = load {}[{}] : {}", result.name, memref.name, fmt::join(indices, ", "),
                   ir::to_string(memref.type)));
  return result;
}

Generator::Scalar Generator::cast(const Scalar& x, ScalarType type) {
  if (x.type == type) return x;
  Scalar source = x;
  if (ir::is_float(x.type) && !ir::is_float(type)) {
    source = define("mul", x.type, {source.name, "8.0"});
    source = define("max", x.type, {source.name, ir::is_signed_integer(type) ? "-100.5" : "-0.5"});
    source = define("min", x.type, {source.name, "100.5"});
  }
  Scalar result{name("%s"), type};
  line(fmt::format("{} = cast {} : {} to {}", result.name, source.name, ir::name_of(x.type),
                   ir::name_of(type)));
  return result;
}

std::string Generator::condition(const Scalar& x) {
  const std::string relation = random_.pick({"lt", "le", "gt", "ge", "lt", "gt", "eq", "ne"});
  std::string truth =
      define("cmp " + relation, x.type, {x.name, random_.chance(0.4) ? "0" : value_or_literal(x.type)}).name;
  if (random_.chance(0.1)) return define("not", ScalarType::truth, {truth}).name;
  if (!random_.chance(0.2)) return truth;
  const std::string other = condition(value(x.type));
  return define(random_.pick({"and", "or"}), ScalarType::truth, {truth, other}).name;
}

Generator::Scalar Generator::combine(const Scalar& x, const std::string& y) {
  const std::string operation = random_.pick({"add", "add", "sub", "sub", "mul", "mul", "mul", "min", "max",
                                              "fma", "select", "select", "div", "rem"});
  if (operation == "fma") return define(operation, x.type, {x.name, y, value_or_literal(x.type)});
  if (operation == "select") return define(operation, x.type, {condition(x), y, x.name});
  if (operation != "div" && operation != "rem") return define(operation, x.type, {x.name, y});
  if (ir::is_float(x.type) && y.starts_with('%') && random_.chance(0.3))
    return define(operation, x.type, {x.name, y});
  const std::string is_zero = define("cmp eq", x.type, {y, "0"}).name;
  return define(operation, x.type, {x.name, define("select", x.type, {is_zero, "3", y}).name});
}

// Items and entries differ in their passes where `until` depends on them.
Generator::Scalar Generator::repeat(const Scalar& x) {
  std::vector<Scalar> starts{x};
  for (std::int64_t n = random_.between(0, 2); n > 0; --n) {
    const ScalarType type = random_.chance(0.6) ? x.type : integer_type();
    starts.push_back({value_or_literal(type), type});
  }
  std::vector<Scalar> carried;
  std::vector<std::string> results;
  std::vector<std::string> parameters;
  for (const Scalar& start : starts) {
    carried.push_back({name("%y"), start.type});
    results.push_back(name("%r"));
    parameters.push_back(
        fmt::format("{}: {} = {}", carried.back().name, ir::name_of(start.type), start.name));
  }
  line(fmt::format("{} = repeat {} ({}) {{", fmt::join(results, ", "), random_.pick({0, 1, 2, 3, 3, 5, 9}),
                   fmt::join(parameters, ", ")));
  const bool was_in_apply = std::exchange(in_apply_, true);
  scope([&] {
    scalars_.insert(scalars_.end(), carried.begin(), carried.end());
    std::vector<std::string> yielded;
    Scalar next;
    for (const Scalar& own : carried) {
      next = cast(random_.pick(carried), own.type);
      if (random_.chance(0.8)) next = random_.chance(0.5) ? combine(own, next.name) : transform(own);
      yielded.push_back(next.name);
    }
    const std::string until = random_.chance(0.7) ? " until " + condition(next) : "";
    line(fmt::format("yield {}{}", fmt::join(yielded, ", "), until));
  });
  in_apply_ = was_in_apply;
  line("}");
  Scalar result{results[0], x.type};
  if (results.size() > 1) result = combine(result, cast({results.back(), starts.back().type}, x.type).name);
  return result;
}

Generator::Scalar Generator::transform(const Scalar& x) {
  if (random_.chance(share_of_operators_ / 3)) return repeat(x);
  if (random_.chance(0.12)) return define(random_.pick({"neg", "abs"}), x.type, {x.name});
  if (random_.chance(0.1)) {
    const ScalarType other =
        random_.chance(0.5) ? integer_type() : random_.pick({ScalarType::f32, ScalarType::f64});
    return cast(cast(x, other), x.type);
  }
  if (ir::is_float(x.type) && random_.chance(0.55)) return math_function(x);
  return combine(x, value_or_literal(x.type));
}

Generator::Scalar Generator::math_function(Scalar x) {
  using enum ir::ScalarOp;
  const auto op =
      static_cast<ir::ScalarOp>(random_.between(static_cast<int>(sqrt), static_cast<int>(nextafter)));
  const auto is_any = [&](std::initializer_list<ir::ScalarOp> ops) {
    return std::ranges::count(ops, op) > 0;
  };
  // Mostly inside the domain, since one NaN soon hides every other result.
  if (random_.chance(0.93)) {
    if (is_any({asin, acos, atanh}))
      x = define("mul", x.type, {define("sin", x.type, {x.name}).name, "0.75"});
    if (is_any({exp, exp2, expm1, sinh, cosh, tgamma, pow})) x = define("rem", x.type, {x.name, "4.5"});
    if (is_any({sqrt, log, log2, log10, log1p, logb, acosh, tgamma, lgamma, pow})) {
      x = define("add", x.type, {define("abs", x.type, {x.name}).name, "1.25"});
    }
  }
  const std::string operation(ir::name_of(op));
  if (ir::arity_of(op) == 1) return define(operation, x.type, {x.name});
  const bool takes_literal = is_any({pow, fmod, remainder}) && random_.chance(0.7);
  return define(operation, x.type,
                {x.name, takes_literal ? random_.pick({"2.0", "-1.0", "0.5", "1.5"}) : value(x.type).name});
}

}  // namespace tensir::conformance
