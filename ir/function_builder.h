// A function while its instance is made: its values, and what the names in the text stand for.
#pragma once

#include <unordered_map>

#include "ir/globals.h"
#include "ir/inference.h"
#include "ir/module.h"
#include "ir/unique_names.h"

namespace tensir::ir {

// The names of one body: the function's own, or that of a call which is being expanded.
struct Frame {
  // In a call, a parameter stands for its argument, which may be a constant or a literal.
  std::unordered_map<std::string_view, Operand> visible;
  std::vector<std::string_view> definitions;  // the keys of `visible`, oldest first
  std::string prefix;                         // of the names that a call adds
  std::uint32_t call = 0;                     // as in Span
};

class FunctionBuilder {
 public:
  FunctionBuilder(const Globals& globals, const syntax::Region& body);

  // What the instance calls a value or a label of the present frame.
  std::string value_name(const syntax::Name& written);
  std::string label(const syntax::Name& written);
  // For a value that has no name in the text.
  std::string new_name(std::string_view wish) { return value_names_.make(frame.prefix + std::string(wish)); }

  // Without a type, the verifier infers it.
  ValueId add_value(std::string name, Span span, std::optional<Type> type);
  void bind(const syntax::Name& name, Operand meaning);
  void unbind_down_to(std::size_t count);
  // A literal or a name, with the term's place.
  [[nodiscard]] Operand operand(const syntax::Term& term) const;
  [[nodiscard]] Span in_frame(Span span) const { return {span.begin, span.end, frame.call}; }

  Function function;
  Inference inference;
  Frame frame;

 private:
  const Globals& globals_;
  UniqueNames value_names_;
  UniqueNames labels_;
};

}  // namespace tensir::ir
