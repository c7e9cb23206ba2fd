// What the top-level names of one instance mean so far, and the types that are written with them.
#pragma once

#include <unordered_map>

#include "ir/parameters.h"
#include "ir/type_rules.h"

namespace tensir::ir {

class Globals {
 public:
  struct Callee {
    const syntax::Region* body = nullptr;
    std::vector<Type> parameter_types;
  };
  using Meaning = std::variant<std::shared_ptr<const Pattern>, ConstantId, Callee, Type>;

  explicit Globals(const Source& source) : parameters(source), source_(source) {}

  // Both throw: for a name that is already defined, and for one that is not yet.
  Meaning& define(const syntax::Name& name, Meaning meaning);
  [[nodiscard]] const Meaning& look_up(const syntax::Name& name) const;

  [[nodiscard]] Type type(const syntax::Type& written) const;
  [[nodiscard]] ScalarType scalar_type(const syntax::Type& written) const;
  [[nodiscard]] ScalarType scalar_type(const syntax::Name& name) const;
  [[nodiscard]] std::vector<std::int64_t> extents(const syntax::Shape& shape, ScalarType scalar) const;

  [[noreturn]] void fail(Span span, const std::string& message, std::string rule) const;

  Parameters parameters;

 private:
  [[nodiscard]] Type named_type(const syntax::Name& name) const;
  [[nodiscard]] MemrefType memref(const syntax::Type& written) const;
  [[nodiscard]] GroupType group(const syntax::Type& written) const;
  [[nodiscard]] ScalarType as_scalar(const Type& type, Span span) const;
  void refuse(const std::optional<Violation>& violation, Span span) const;

  const Source& source_;
  std::unordered_map<std::string_view, Meaning> names_;  // with their sigils
};

}  // namespace tensir::ir
