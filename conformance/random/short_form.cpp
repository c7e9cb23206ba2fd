#include "conformance/random/short_form.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "interp/random.h"
#include "ir/lexer.h"

namespace tensir::conformance {
namespace {

using Lines = std::vector<std::string>;

bool has(std::string_view line, std::string_view part) { return line.find(part) != std::string_view::npos; }

Lines locals_in(std::span<const std::string> lines) {
  Lines names;
  for (const std::string& line : lines) {
    for (std::string& name : names_in(line)) {
      if (name.starts_with('%')) names.push_back(std::move(name));
    }
  }
  return names;
}

Lines split(std::string_view text, std::string_view separator) {
  Lines parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.emplace_back(text);
  return parts;
}

// `%s3 = add %s1, 2 : f32`
struct ScalarLine {
  std::string result;
  std::string operation;
  Lines operands;
  std::string cast_type;
};

std::optional<ScalarLine> scalar_line(const std::string& line) {
  if (!line.starts_with("%s") || has(line, "= load ") || has(line, "= call ")) return std::nullopt;
  const Lines sides = split(split(line, " : ")[0], " = ");
  const std::size_t space = sides[1].find(' ', sides[1].starts_with("cmp") ? 4 : 0);
  return ScalarLine{sides[0], sides[1].substr(0, space), split(sides[1].substr(space + 1), ", "),
                    split(line, " to ").back()};
}

bool decides_its_type(const ScalarLine& scalar) {
  return std::any_of(scalar.operands.begin() + (scalar.operation == "select" ? 1 : 0), scalar.operands.end(),
                     [](const std::string& operand) { return operand.starts_with('%'); });
}

std::string without_types(std::string line) {
  const std::size_t tail = line.find(" : ");
  const std::optional<ScalarLine> scalar = scalar_line(line);
  if (tail == std::string::npos || has(line, "= alloca") || (scalar && !decides_its_type(*scalar)))
    return line;
  const std::string types = line.substr(tail);
  line.erase(tail);
  for (const char* before : {"[", ", ", "at "}) {
    for (const char* type : {"i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"}) {
      line = fmt::to_string(
          fmt::join(split(line, fmt::format("{}{} %", before, type)), before + std::string("%")));
    }
  }
  if (has(line, "= reshape") || has(line, "= cast")) return line + types.substr(types.rfind(" to "));
  if (types.ends_with('{')) return fmt::format("{} ({}) {{", line, fmt::join(names_in(types), ", "));
  return has(types, " in ") ? line + types.substr(types.find(" in ")) : line;
}

struct Formula {
  std::string text;
  int precedence = 8;  // that of a name

  [[nodiscard]] std::string within(int least) const { return precedence < least ? "(" + text + ")" : text; }
};

Formula formula_of(const ScalarLine& scalar, const std::vector<Formula>& operands) {
  static const std::map<std::string, Formula> operators{
      {"or", {"||", 1}},    {"and", {"&&", 2}},   {"cmp eq", {"==", 3}}, {"cmp ne", {"!=", 3}},
      {"cmp lt", {"<", 4}}, {"cmp gt", {">", 4}}, {"cmp le", {"<=", 4}}, {"cmp ge", {">=", 4}},
      {"add", {"+", 5}},    {"sub", {"-", 5}},    {"mul", {"*", 6}},     {"div", {"/", 6}},
      {"neg", {"-", 7}},    {"not", {"!", 7}}};
  if (const auto found = operators.find(scalar.operation); found != operators.end()) {
    const auto& [sign, precedence] = found->second;
    if (operands.size() == 1) return {sign + operands[0].within(precedence), precedence};
    return {fmt::format("{} {} {}", operands[0].within(precedence), sign, operands[1].within(precedence + 1)),
            precedence};
  }
  Lines texts;
  for (const Formula& operand : operands) texts.push_back(operand.text);
  if (scalar.operation == "cast") texts[0] += " to " + scalar.cast_type;
  return {fmt::format("{}({})", scalar.operation, fmt::join(texts, ", "))};
}

class Shortener {
 public:
  Shortener(const RandomProgram& program, std::uint64_t seed, Shortenings shortenings)
      : program_(program), random_(seed, 1), shortenings_(shortenings) {
    program_.long_form = std::make_shared<const RandomProgram>(program);
    const ir::Module module = to_module(program);
    for (const ir::Value& value : module.functions.back().values) types_["%" + value.name] = value.type;
  }

  RandomProgram shorten() {
    for (int tries = 0; shortenings_.calls && tries < 8; ++tries) try_to_outline();
    program_.body = shortened(program_.body, shortenings_.share_without_types);
    for (std::string& argument : program_.arguments) drop_distance(argument);
    for (Lines* lines : {&program_.globals, &program_.arguments, &program_.body}) {
      for (std::string& line : *lines) line = with_parameters(line);
    }
    program_.globals.insert(program_.globals.begin(), parameters_.begin(), parameters_.end());
    return std::move(program_);
  }

 private:
  // Moves some whole instructions into a function, if one can take their operands and give their results.
  void try_to_outline() {
    Lines& body = program_.body;
    const auto first = body.begin() + random_.between(0, std::ssize(body) - 1);
    auto last = first;
    for (std::int64_t count = random_.between(1, 4); count > 0 && last != body.end(); --count) {
      if (last->starts_with('}') || last->starts_with("yield")) break;
      last = body.begin() + static_cast<std::ptrdiff_t>(last_line(body, last - body.begin())) + 1;
    }
    Lines moved(first, last);
    const auto any_has = [&](std::string_view part) {
      return std::ranges::any_of(moved, [&](const std::string& line) { return has(line, part); });
    };
    if (moved.empty() || any_has("get_work_item") || any_has("lifetime_stop")) return;
    const Lines before = locals_in({body.begin(), first});
    const Lines after = locals_in({last, body.end()});
    const Lines inside = locals_in(moved);
    Lines arguments;
    Lines parameters;
    Lines results;
    for (const std::string& name : std::set(inside.begin(), inside.end())) {
      if (!name.starts_with("%a") && std::ranges::count(before, name) == 0) {
        if (std::ranges::count(after, name) > 0) results.push_back(name);
        continue;
      }
      ir::Type type = types_.at(name);
      if (type == ir::Type{ir::ScalarType::truth}) return;
      // The type that `reshape` states has the strides of its operand.
      if (auto* memref = std::get_if<ir::MemrefType>(&type);
          memref != nullptr && !memref->pattern && !memref->is_open && !any_has("reshape")) {
        *memref = ir::packed_memref(memref->scalar, memref->extents);
      }
      arguments.push_back(name);
      parameters.push_back(name + ": " + ir::to_string(type));
    }
    if (!results.empty()) {
      if (!std::ranges::all_of(moved, [](const std::string& line) { return scalar_line(line).has_value(); }))
        return;
      moved.push_back(fmt::format("yield {}", fmt::join(results, ", ")));
    }
    const std::string name = fmt::format("@g{}", program_.globals.size());
    program_.globals.push_back(fmt::format("define {}({}) {{\n  {}\n}}", name, fmt::join(parameters, ", "),
                                           fmt::join(shortened(moved, 1), "\n  ")));
    *first = fmt::format("{}{}call {}({})", fmt::join(results, ", "), results.empty() ? "" : " = ", name,
                         fmt::join(arguments, ", "));
    body.erase(first + 1, last);
  }

  // An instruction whose value is used once, and by the next line, becomes part of that line's expression.
  Lines shortened(const Lines& lines, double share_without_types) {
    const Lines names = locals_in(lines);
    Lines result;
    std::vector<std::pair<std::string, Formula>> formulas;  // of the last lines of the result
    const auto take = [&](const Lines& operands) {
      std::vector<Formula> taken(operands.size());
      for (std::size_t at = operands.size(); at-- > 0;) {
        taken[at] = {operands[at]};
        if (formulas.empty() || formulas.back().first != operands[at] ||
            std::ranges::count(names, operands[at]) > 2) {
          continue;
        }
        taken[at] = formulas.back().second;
        formulas.pop_back();
        result.pop_back();
      }
      return taken;
    };
    for (const std::string& line : lines) {
      const std::optional<ScalarLine> scalar = scalar_line(line);
      if (shortenings_.expressions && scalar && decides_its_type(*scalar) && random_.chance(0.9)) {
        const Formula formula = formula_of(*scalar, take(scalar->operands));
        result.push_back(scalar->result + " = " + formula.text);
        formulas.emplace_back(scalar->result, formula);
        continue;
      }
      if (line.starts_with("yield ")) {
        Lines texts;
        for (const Formula& formula : take(split(line.substr(6), ", "))) texts.push_back(formula.text);
        result.push_back(fmt::format("yield {}", fmt::join(texts, ", ")));
      } else {
        result.push_back(random_.chance(share_without_types) ? without_types(line) : line);
      }
      formulas.clear();
    }
    return result;
  }

  void drop_distance(std::string& argument) const {
    const auto* group = std::get_if<ir::GroupType>(&types_.at(names_in(argument).front()));
    if (group != nullptr && group->layout == ir::GroupLayout::distance &&
        group->parameter == span(group->item)) {
      argument = argument.substr(0, argument.rfind('<')) + ">";
    }
  }

  std::string parameter(const std::string& value) {
    parameters_.insert(fmt::format("param $P{0} = {0}", value));
    return "$P" + value;
  }

  std::string extent(const std::string& digits) {
    if (random_.chance(0.6)) return parameter(digits);
    return fmt::format("((2 * {} + {} - 2) / 2)", parameter(std::to_string(std::stoll(digits) - 1)),
                       parameter("5"));
  }

  std::string with_parameters(const std::string& line) {
    Lines parts = split(line, "memref<");
    for (std::string& part : std::span(parts).subspan(1)) {
      if (random_.chance(0.5)) continue;
      const std::size_t end = part.find_first_of(",>");
      Lines shape = split(part.substr(0, end), "x");
      for (std::string& word : shape) {
        if (word != "?") word = ir::is_digit(word[0]) ? extent(word) : parameter(word);
      }
      part = fmt::format("{}{}", fmt::join(shape, " x "), part.substr(end));
    }
    return fmt::to_string(fmt::join(parts, "memref<"));
  }

  RandomProgram program_;
  interp::Random random_;
  Shortenings shortenings_;
  std::map<std::string, ir::Type> types_;
  std::set<std::string> parameters_;  // their declarations
};

}  // namespace

RandomProgram short_form(const RandomProgram& program, std::uint64_t seed, Shortenings shortenings) {
  return Shortener(program, seed, shortenings).shorten();
}

}  // namespace tensir::conformance
