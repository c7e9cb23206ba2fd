#include "ir/expansion_limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "ir/limits.h"

namespace tensir::ir {
namespace {

struct ExpandedSize {
  std::int64_t instructions = 0;
  std::int64_t bytes = 0;
  int call_depth = 0;
};

std::int64_t operation_count(const syntax::Operand& operand) {
  return std::ranges::count_if(operand.value.terms, [](const syntax::Term& term) {
    return term.kind == syntax::Term::Kind::operation && !term.is_whole;
  });
}

class ExpansionCounter {
 public:
  explicit ExpansionCounter(const Source& source) : source_(source) {}

  void add_function(const syntax::Declaration& declaration, const syntax::Region& body) {
    current_ = {0, declaration.span.end - declaration.span.begin};
    add_yielded(body);
    syntax::for_each_written(body, [&](const syntax::Instruction& instruction) { add_written(instruction); });
    sizes_.emplace(declaration.name.text, current_);
  }

 private:
  void add_written(const syntax::Instruction& instruction) {
    using Kind = syntax::Instruction::Kind;
    ++current_.instructions;
    for (const syntax::Region& region : instruction.regions) add_yielded(region);
    if (instruction.kind == Kind::form) {
      for (const syntax::Operand& start : instruction.operands)
        grow({operation_count(start)}, start.value.span);
    }
    if (instruction.kind == Kind::expression) {
      grow({std::max<std::int64_t>(operation_count(instruction.operands[0]) - 1, 0)}, instruction.span);
    }
    // An unknown function is reported when its turn comes.
    const auto callee = sizes_.find(instruction.word.text);
    if (instruction.kind != Kind::call || callee == sizes_.end()) return;
    current_.call_depth = std::max(current_.call_depth, callee->second.call_depth + 1);
    if (current_.call_depth > limits::call_nesting) {
      throw Error(source_, instruction.span,
                  fmt::format("calls nest past the limit of {}", limits::call_nesting), "limit.7");
    }
    grow(callee->second, instruction.span);
  }

  void add_yielded(const syntax::Region& region) {
    for (const syntax::Operand& operand : region.yielded)
      grow({operation_count(operand)}, operand.value.span);
    if (region.until) grow({operation_count({*region.until})}, region.until->span);
  }

  void grow(const ExpandedSize& size, Span cause) {
    for (ExpandedSize* sum : {&current_, &added_}) {
      sum->instructions += size.instructions;
      sum->bytes += size.bytes;
    }
    if (added_.instructions > limits::expanded_instructions) {
      throw Error(source_, cause,
                  fmt::format("with this, calls and expressions expand past the limit of {} instructions",
                              limits::expanded_instructions),
                  "limit.8");
    }
    if (added_.bytes > limits::program_bytes) {
      throw Error(
          source_, cause,
          fmt::format("with this, calls expand past the limit of {} bytes of text", limits::program_bytes),
          "limit.8");
    }
  }

  const Source& source_;
  std::unordered_map<std::string_view, ExpandedSize> sizes_;
  ExpandedSize current_;
  ExpandedSize added_;  // to the whole program
};

}  // namespace

void check_expansion_limits(const syntax::Program& program) {
  ExpansionCounter counter(*program.source);
  for (const syntax::Declaration& declaration : program.declarations) {
    if (const auto* function = std::get_if<syntax::Function>(&declaration.declared)) {
      counter.add_function(declaration, function->body);
    }
  }
}

}  // namespace tensir::ir
