#include "ir/globals.h"

#include <fmt/format.h>

namespace tensir::ir {

void Globals::fail(Span span, const std::string& message, std::string rule) const {
  throw Error(source_, span, message, std::move(rule));
}

void Globals::refuse(const std::optional<Violation>& violation, Span span) const {
  if (violation) fail(span, violation->message, violation->rule);
}

Globals::Meaning& Globals::define(const syntax::Name& name, Meaning meaning) {
  const auto [added, is_new] = names_.emplace(name.text, std::move(meaning));
  if (!is_new) fail(name.span, fmt::format("{} is already defined", name.text), "name.2");
  return added->second;
}

const Globals::Meaning& Globals::look_up(const syntax::Name& name) const {
  if (const auto found = names_.find(name.text); found != names_.end()) return found->second;
  fail(name.span,
       fmt::format("{}{} is not defined before this use", name.text.starts_with('!') ? "the alias " : "",
                   name.text),
       "name.1");
}

Type Globals::named_type(const syntax::Name& name) const {
  if (const std::optional<ScalarType> scalar = scalar_type_named(name.text)) return *scalar;
  if (name.text.starts_with('$')) return parameters.scalar_type(name);
  return std::get<Type>(look_up(name));
}

ScalarType Globals::as_scalar(const Type& type, Span span) const {
  if (const auto* scalar = std::get_if<ScalarType>(&type)) return *scalar;
  fail(span, "a scalar type is needed here, not " + to_string(type), "type.9");
}

ScalarType Globals::scalar_type(const syntax::Name& name) const {
  return as_scalar(named_type(name), name.span);
}

ScalarType Globals::scalar_type(const syntax::Type& written) const {
  return as_scalar(type(written), written.span);
}

std::vector<std::int64_t> Globals::extents(const syntax::Shape& shape, ScalarType scalar) const {
  std::vector<std::int64_t> values;
  values.reserve(shape.extents.size());
  for (const syntax::Expression& extent : shape.extents) {
    if (extent.text == "?") fail(extent.span, "a pattern has no extent '?'", "type.13");
    values.push_back(parameters.integer(extent));
  }
  refuse(check_extents(scalar, values), shape.span);
  return values;
}

MemrefType Globals::memref(const syntax::Type& written) const {
  const ScalarType scalar = scalar_type(written.name);
  syntax::Shape shape = written.shape;
  const bool is_open = !shape.extents.empty() && shape.extents.back().text == "?";
  if (is_open) shape.extents.back().text = "1";
  MemrefType result = packed_memref(scalar, extents(shape, scalar));
  result.is_open = is_open;
  if (written.strides) {
    result.strides.clear();
    for (const syntax::Expression& stride : *written.strides)
      result.strides.push_back(parameters.integer(stride));
  }
  if (const syntax::Name& name = written.pattern; !name.text.empty()) {
    const auto* pattern = std::get_if<std::shared_ptr<const Pattern>>(&look_up(name));
    if (pattern == nullptr) fail(name.span, fmt::format("{} is not a pattern", name.text), "name.4");
    result.pattern = *pattern;
  }
  return result;
}

GroupType Globals::group(const syntax::Type& written) const {
  const Type item = type(*written.item);
  if (!std::holds_alternative<MemrefType>(item)) {
    fail(written.item->span, "a group holds memrefs, not " + to_string(item), "type.6");
  }
  GroupType result{std::get<MemrefType>(item), written.layout};
  if (written.layout_number) {
    result.parameter = parameters.integer(*written.layout_number);
  } else if (written.layout == GroupLayout::distance) {
    result.parameter = span(result.item);
  }
  return result;
}

Type Globals::type(const syntax::Type& written) const {
  if (written.kind == syntax::Type::Kind::named) return named_type(written.name);
  Type result = written.kind == syntax::Type::Kind::memref ? Type{memref(written)} : Type{group(written)};
  refuse(check_type(result), written.span);
  return result;
}

}  // namespace tensir::ir
