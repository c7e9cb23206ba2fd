#include <algorithm>

#include "lower/passes/passes.h"
#include "lower/vector/renumber.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

using Addend = std::pair<Var, std::int64_t>;

// As a lane of a gather or a scatter does: it stores what it loads, and no address needs that.
bool moves_one_value(const Block& block) {
  if (block.size() != 2 || defined_by(block[0]) == nullptr || std::holds_alternative<For>(block[0].node))
    return false;
  const Var value = *defined_by(block[0]);
  int uses = 0;
  for_each_use(block[1], [&](Var used) { uses += used == value ? 1 : 0; });
  const auto* store = std::get_if<Store>(&block[1].node);
  const auto* fold = std::get_if<Fold>(&block[1].node);
  return uses == 1 && (store != nullptr ? store->value == value : fold != nullptr && fold->value == value);
}

// Definitions are numbered in program order, so of two variables the higher is defined later.
class Sharer {
 public:
  explicit Sharer(Var first_free) : next_(first_free) {}

  // The terms of an address become a chain of pointers, each defined as soon as it can be.
  void split(Address& address, int depth) {
    std::ranges::sort(address.bytes.terms);
    Var ready = address.pointer;
    for (const Addend& term : address.bytes.terms) {
      ready = std::max(ready, term.first);
      const auto [found, is_new] = made_.try_emplace({address.pointer, term}, next_);
      if (is_new) waiting_[ready].push_back({Pointer{next_++, {address.pointer, {0, {term}}}}});
      address.pointer = found->second;
      deepest_use_[address.pointer] = std::max(deepest_use_[address.pointer], depth);
    }
    ++accesses_[address.pointer];
    address.bytes.terms.clear();
  }

  // GCC would pick the scalar out of the vector that an earlier nest stored, with three instructions for one.
  void hide_source_of_broadcast(Load& load) {
    if (load.lanes.kind != Lanes::Kind::same || load.address.pointer != given::workspace ||
        !load.address.bytes.terms.empty())
      return;
    if (hidden_workspace_ == none) hidden_workspace_ = next_++;
    load.address.pointer = hidden_workspace_;
  }

  // Within one section, which may become a function of its own.
  void collect(Block& block, int depth) {
    for (Op& op : block) {
      if (auto* load = std::get_if<Load>(&op.node)) hide_source_of_broadcast(*load);
      std::visit(
          [&](auto& node) {
            if constexpr (requires { node.address; }) split(node.address, depth);
          },
          op.node);
      if (auto* loop = std::get_if<For>(&op.node)) collect(loop->body, depth + 1);
      // A branch that is seldom taken computes its own addresses.
      if (auto* choice = std::get_if<If>(&op.node); choice != nullptr && moves_one_value(choice->then_body)) {
        for_each_block(op, [&](Block& branch) {
          if (moves_one_value(branch)) collect(branch, depth);
        });
      }
    }
  }

  void place(Block& block, Block rewritten, int depth) {
    for (Op& op : block) {
      const Var defined = defined_by(op) != nullptr ? *defined_by(op) : none;
      if (auto* loop = std::get_if<For>(&op.node)) place(loop->body, take(defined, depth + 1), depth + 1);
      rewritten.push_back(std::move(op));
      append(rewritten, take(defined, depth));
    }
    block = std::move(rewritten);
  }

  // The pointers that wait for a variable.
  Block take(Var variable, int depth) {
    const auto found = waiting_.find(variable);
    if (found == waiting_.end()) return {};
    Block pointers = std::move(found->second);
    waiting_.erase(found);
    for (Op& op : pointers) {
      auto& pointer = std::get<Pointer>(op.node);
      // GCC folds a pointer into its accesses one by one, in a time that grows with the square of their
      // number.
      constexpr int most_folded = 24;
      pointer.pinned = deepest_use_[pointer.result] > depth || accesses_[pointer.result] > most_folded;
    }
    return pointers;
  }

  Var rewrite(Block& block) {
    collect(block, 0);
    place(block, {}, 0);
    Block from_outside;
    if (hidden_workspace_ != none)
      from_outside.push_back({Pointer{hidden_workspace_, {given::workspace, {}}, true}});
    while (!waiting_.empty()) append(from_outside, take(waiting_.begin()->first, 0));
    block.insert(block.begin(), from_outside.begin(), from_outside.end());
    return next_;
  }

 private:
  Var next_;
  Var hidden_workspace_ = none;
  std::map<std::pair<Var, Addend>, Var> made_;
  std::map<Var, Block> waiting_;
  std::map<Var, int> deepest_use_;
  std::map<Var, int> accesses_;
};

}  // namespace

void share_addresses(Kernel& kernel) {
  // Hoisting has moved definitions, among them constant indices, ahead of their loops' counters.
  renumber(kernel.body, given::argument(static_cast<int>(kernel.parameters.size())));
  Var next = first_free_variable(kernel);
  for_each_op(kernel.body, [&](Op& op) {
    if (auto* section = std::get_if<Section>(&op.node)) next = Sharer(next).rewrite(section->body);
  });
}

}  // namespace tensir::lower
