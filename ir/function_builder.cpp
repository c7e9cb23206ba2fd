#include "ir/function_builder.h"

#include <fmt/format.h>

#include <algorithm>

namespace tensir::ir {

FunctionBuilder::FunctionBuilder(const Globals& globals, const syntax::Region& body) : globals_(globals) {
  const auto reserve_parameters = [&](const syntax::Region& region) {
    for (const syntax::RegionParameter& parameter : region.parameters) {
      value_names_.reserve(parameter.name.text.substr(1));
    }
  };
  reserve_parameters(body);
  syntax::for_each_written(body, [&](const syntax::Instruction& instruction) {
    labels_.reserve(instruction.label.text);
    for (const syntax::Name& result : instruction.results) value_names_.reserve(result.text.substr(1));
    for (const syntax::Region& region : instruction.regions) reserve_parameters(region);
  });
}

std::string FunctionBuilder::value_name(const syntax::Name& written) {
  const std::string_view name = written.text.substr(1);
  return frame.call == 0 ? std::string(name) : new_name(name);
}

std::string FunctionBuilder::label(const syntax::Name& written) {
  const std::string name(written.text);
  return frame.call == 0 || name.empty() ? name : labels_.make(frame.prefix + name);
}

ValueId FunctionBuilder::add_value(std::string name, Span span, std::optional<Type> type) {
  inference.open.push_back(!type);
  function.values.push_back({std::move(name), std::move(type).value_or(Type{}), span});
  return static_cast<ValueId>(function.values.size() - 1);
}

void FunctionBuilder::bind(const syntax::Name& name, Operand meaning) {
  if (!frame.visible.emplace(name.text, std::move(meaning)).second) {
    globals_.fail(name.span, fmt::format("{} is already defined", name.text), "name.2");
  }
  frame.definitions.push_back(name.text);
}

void FunctionBuilder::unbind_down_to(std::size_t count) {
  for (; frame.definitions.size() > count; frame.definitions.pop_back()) {
    frame.visible.erase(frame.definitions.back());
  }
}

Operand FunctionBuilder::operand(const syntax::Term& term) const {
  const std::string_view name = term.name.text;
  if (term.kind == syntax::Term::Kind::literal) return {term.literal, term.span};
  if (term.kind == syntax::Term::Kind::global) {
    const auto* constant = std::get_if<ConstantId>(&globals_.look_up(term.name));
    if (constant == nullptr) globals_.fail(term.span, fmt::format("{} is not a constant", name), "name.4");
    return {*constant, term.span};
  }
  if (const auto found = frame.visible.find(name); found != frame.visible.end()) {
    return {found->second.source, term.span, found->second.stated};
  }
  const bool was_defined = std::ranges::any_of(function.values, [&](const Value& value) {
    return value.name == name.substr(1) && value.span.end - value.span.begin == name.size();
  });
  globals_.fail(
      term.span,
      fmt::format("{} {}", name,
                  was_defined ? "is defined in a region that has ended" : "is not defined before this use"),
      "name.1");
}

}  // namespace tensir::ir
