#include "ir/parameters.h"

#include <fmt/format.h>

#include <limits>

namespace tensir::ir {

std::string spell_value(const Parameters::Value& value) {
  const auto* number = std::get_if<std::int64_t>(&value);
  return number != nullptr ? std::to_string(*number) : std::string(name_of(std::get<ScalarType>(value)));
}

void Parameters::define(const syntax::Name& name, Value value) {
  if (values_.emplace(name.text, value).second) return;
  throw Error(source_, name.span, fmt::format("{} is already defined", name.text), "name.2");
}

const Parameters::Value& Parameters::value_of(const syntax::Name& name) const {
  if (const auto found = values_.find(name.text); found != values_.end()) return found->second;
  const std::size_t x = name.text.find('x');
  const bool runs_into_shape = x != std::string_view::npos && values_.contains(name.text.substr(0, x));
  throw Error(source_, name.span,
              fmt::format("the parameter {} is not defined before this use{}", name.text,
                          runs_into_shape ? "; in a shape, put white space around each x" : ""),
              "name.1");
}

ScalarType Parameters::scalar_type(const syntax::Name& name) const {
  if (const auto* type = std::get_if<ScalarType>(&value_of(name))) return *type;
  throw Error(source_, name.span, fmt::format("a type is needed here, but {} is a number", name.text),
              "param.1");
}

std::int64_t Parameters::whole_number(const syntax::Name& name) const {
  if (const auto* number = std::get_if<std::int64_t>(&value_of(name))) return *number;
  throw Error(source_, name.span, fmt::format("a number is needed here, but {} is a type", name.text),
              "param.1");
}

std::int64_t Parameters::compute(const syntax::Term& operation, std::int64_t a, std::int64_t b) const {
  std::int64_t result = 0;
  bool overflows = false;
  if (operation.op == ScalarOp::div) {
    if (b == 0) throw Error(source_, operation.span, "this divides by zero", "param.2");
    result = a / b;
  } else if (operation.op == ScalarOp::mul) {
    overflows = __builtin_mul_overflow(a, b, &result);
  } else if (operation.op == ScalarOp::add) {
    overflows = __builtin_add_overflow(a, b, &result);
  } else {
    overflows = __builtin_sub_overflow(a, b, &result);
  }
  if (overflows || result == std::numeric_limits<std::int64_t>::min()) {
    throw Error(source_, operation.span, "this overflows: its value lies outside -(2^63-1) to 2^63-1",
                "param.2");
  }
  return result;
}

std::vector<syntax::Term> Parameters::fold(const syntax::Expression& expression) const {
  using Kind = syntax::Term::Kind;
  std::vector<syntax::Term> terms;
  const auto pop = [&] {
    const std::int64_t value = std::get<std::int64_t>(terms.back().literal.value);
    terms.pop_back();
    return value;
  };
  for (const syntax::Term& term : expression.terms) {
    if (term.kind == Kind::parameter) {
      terms.push_back({.span = term.span, .literal = {whole_number(term.name)}});
    } else if (term.kind == Kind::operation && term.is_whole) {
      const std::int64_t b = pop();
      const std::int64_t a = term.arity == 2 ? pop() : 0;
      terms.push_back({.span = term.span, .literal = {compute(term, a, b)}});
    } else {
      terms.push_back(term);
    }
  }
  return terms;
}

Literal Parameters::number(const syntax::Expression& expression) const {
  return fold(expression).back().literal;
}

std::int64_t Parameters::integer(const syntax::Expression& expression) const {
  return std::get<std::int64_t>(number(expression).value);
}

std::string Parameters::file_name(const syntax::Name& written) const {
  if (values_.empty()) return std::string(written.text);
  std::string name;
  std::string_view rest = written.text;
  for (std::size_t open = rest.find("${"); open != std::string_view::npos; open = rest.find("${")) {
    const std::size_t close = rest.find('}', open);
    if (close == std::string_view::npos) {
      throw Error(source_, written.span, "a '${' in this file's name has no '}'", "syntax.5");
    }
    const std::string parameter = fmt::format("${}", rest.substr(open + 2, close - open - 2));
    name.append(rest.substr(0, open)) += spell_value(value_of({parameter, written.span}));
    rest.remove_prefix(close + 1);
  }
  return name.append(rest);
}

}  // namespace tensir::ir
