#include "ir/index_check.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "ir/checked.h"
#include "ir/parts.h"

namespace tensir::ir {
namespace {

bool is_control(const Instruction& instruction) {
  return std::holds_alternative<For>(instruction.operation) ||
         std::holds_alternative<If>(instruction.operation);
}

// Follows the values backward from the status, whatever the order of the instructions.
class Slicer {
 public:
  explicit Slicer(Function function) : function_(std::move(function)) {
    for_each_instruction(std::as_const(function_.body), [&](const Instruction& instruction) {
      const Parts<true> parts = parts_of(instruction);
      for (const auto& [operand, effect] : parts.operands) {
        const auto* viewed = std::get_if<ValueId>(&operand->source);
        if (effect == Effect::views && viewed != nullptr) roots_[parts.results.at(0)] = root_of(*viewed);
      }
    });
    needed_.insert(function_.body.parameters.back());
  }

  Function slice() {
    for (std::size_t known = 0; std::exchange(known, needed_.size()) < needed_.size();)
      add_needs(function_.body);
    drop_needless(function_.body);
    return function_;
  }

  // After slice().
  [[nodiscard]] const std::set<ValueId>& needed() const { return needed_; }

 private:
  [[nodiscard]] ValueId root_of(ValueId value) const {
    const auto root = roots_.find(value);
    return root == roots_.end() ? value : root->second;
  }

  [[nodiscard]] bool is_needed(const Instruction& instruction) const {
    const Parts<true> parts = parts_of(instruction);
    bool found = std::ranges::any_of(parts.results, [&](ValueId result) { return needed_.contains(result); });
    for (const auto& [operand, effect] : parts.operands)
      found = found ||
              (effect == Effect::writes && needed_.contains(root_of(std::get<ValueId>(operand->source))));
    for (const Region* region : parts.regions) {
      found = found || std::ranges::any_of(region->instructions,
                                           [&](const Instruction& inner) { return is_needed(inner); });
    }
    return found;
  }

  // A region that is a function is kept whole.
  void add_needs(const Region& region, bool is_whole = false) {
    for (auto instruction = region.instructions.rbegin(); instruction != region.instructions.rend();
         ++instruction) {
      if (!is_whole && !is_needed(*instruction)) continue;
      const Parts<true> parts = parts_of(*instruction);
      needed_.insert(parts.results.begin(), parts.results.end());
      for (const auto& use : parts.operands) {
        if (const auto* value = std::get_if<ValueId>(&use.operand->source))
          needed_.insert({*value, root_of(*value)});
      }
      for (const Region* inner : parts.regions) add_needs(*inner, is_whole || !is_control(*instruction));
    }
  }

  void drop_needless(Region& region) const {
    std::erase_if(region.instructions,
                  [&](const Instruction& instruction) { return !is_needed(instruction); });
    for (Instruction& instruction : region.instructions) {
      if (!is_control(instruction)) continue;
      for (Region* inner : parts_of(instruction).regions) drop_needless(*inner);
    }
  }

  Function function_;
  std::map<ValueId, ValueId> roots_;
  std::set<ValueId> needed_;
};

}  // namespace

IndexCheck index_check(const Module& module, const Function& function) {
  using enum IndexCheck::Kind;
  Function whole = checked(module, function);
  Slicer slicer(whole);
  Function slice = slicer.slice();
  if (slice.body.instructions.empty()) return {needless, std::move(slice)};
  const std::vector<bool> written = written_arguments(slice);
  const auto is_float_value = [&](ValueId id) { return is_float(scalar_of(value_of(slice, id).type)); };
  if (std::ranges::count(written, true) > 1 || std::ranges::any_of(slicer.needed(), is_float_value))
    return {instead, std::move(whole)};
  return {before, std::move(slice)};
}

}  // namespace tensir::ir
