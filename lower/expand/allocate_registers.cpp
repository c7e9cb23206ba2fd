#include "lower/expand/allocate_registers.h"

#include <bit>
#include <deque>
#include <unordered_map>

#include "lower/vector/renumber.h"

namespace tensir::lower {
namespace {

// Null unless the op defines a float.
const ValueType* float_defined_by(const Op& op) {
  const ValueType* type = std::visit(
      [](const auto& node) -> const ValueType* {
        if constexpr (requires { node.result, node.type; }) return &node.type;
        return nullptr;
      },
      op.node);
  return type != nullptr && ir::is_float(type->scalar) ? type : nullptr;
}

class RegisterAllocator {
 public:
  RegisterAllocator(Expansion& expansion, const Block& block) : x_(expansion), block_(block) {
    std::set<Var> sums;
    for (const Op& op : block) {
      if (const auto* add = std::get_if<Accumulate>(&op.node)) sums.insert(add->sum);
    }
    for (std::size_t position = 0; position < block.size(); ++position) {
      const Op& op = block[position];
      for_each_value(op, [&](Value& value) { value.uses.push_back(position); });
      if (float_defined_by(op) != nullptr) define(op, sums.contains(*defined_by(op)));
    }
  }

  Block run() {
    for (position_ = 0; position_ < block_.size(); ++position_) {
      const Op& op = block_[position_];
      Value* result = float_defined_by(op) != nullptr ? value_of_.at(*defined_by(op)) : nullptr;
      if (result != nullptr && result->source != nullptr) continue;
      for_each_value(op, [&](Value& value) { hold(value); });
      Op rewritten = op;
      for_each_use(rewritten, [&](Var& used) {
        if (const auto found = value_of_.find(used); found != value_of_.end()) used = found->second->held_in;
      });
      for_each_value(op, [&](Value& value) { pass_use(value); });
      if (const auto* add = std::get_if<Accumulate>(&op.node)) release_slot(*value_of_.at(add->sum));
      if (result != nullptr && !result->uses.empty()) take_register(*result, *defined_by(op));
      code_.push_back(std::move(rewritten));
    }
    return std::move(code_);
  }

 private:
  struct Value {
    ValueType type;
    const Op* source = nullptr;  // that gives it again
    std::deque<std::size_t> uses{};
    Var held_in = none;
    std::int64_t slot = none;  // that has a copy
  };

  template <class Visit>
  void for_each_value(const Op& op, Visit visit) {
    for_each_use(op, [&](Var used) {
      if (const auto found = value_of_.find(used); found != value_of_.end()) visit(*found->second);
    });
  }

  void define(const Op& op, bool changes) {
    const auto* load = std::get_if<Load>(&op.node);
    const auto* constant = std::get_if<Constant>(&op.node);
    const bool is_literal = constant != nullptr && constant->values->size() == 1;
    const bool is_cheap = load != nullptr && load->stable && load->lanes.kind != Lanes::Kind::scattered;
    Value* value = &values_.emplace_back(
        Value{*float_defined_by(op), !changes && (is_literal || is_cheap) ? &op : nullptr});
    if (is_literal && !changes) {
      const auto bits = std::bit_cast<std::uint64_t>(std::get<double>(constant->values->front()));
      value = literals_.try_emplace({constant->type, bits}, value).first->second;
    }
    value_of_[*defined_by(op)] = value;
  }

  void hold(Value& value) {
    if (value.held_in != none) return;
    take_register(value, x_.fresh());
    if (value.source == nullptr) {
      code_.push_back({Load{value.held_in, value.type, slot_address(reading_, value.slot), whole(value)}});
    } else {
      *defined_by(code_.emplace_back(*value.source)) = value.held_in;
    }
  }

  void pass_use(Value& value) {
    value.uses.pop_front();
    if (!value.uses.empty()) return;
    std::erase(held_, &value);
    release_slot(value);
  }

  void take_register(Value& value, Var variable) {
    // One is left to the compiler.
    if (std::ssize(held_) + 1 >= x_.vector_registers) make_room();
    value.held_in = variable;
    held_.push_back(&value);
  }

  void make_room() {
    const auto needs_slot = [](const Value* value) {
      return value->source == nullptr && value->slot == none;
    };
    const bool has_slots = x_.parallel_loops == 0;  // threads would share them
    const auto gain = [&](const Value* value) {
      const std::size_t wait = value->uses.front() - position_;
      return needs_slot(value) ? (has_slots ? wait / 2 : 0) : wait;
    };
    Value& victim = **std::ranges::max_element(held_, {}, gain);
    if (gain(&victim) == 0) return;
    if (needs_slot(&victim)) {
      victim.slot = free_slots_.empty() ? slots_++ : free_slots_.extract(free_slots_.begin()).value();
      x_.spilled_bytes = std::max(x_.spilled_bytes, round_up(slots_ * x_.vector_bytes, cache_line));
      const Address address = slot_address(writing_, victim.slot);
      code_.push_back({Store{victim.held_in, victim.type, address, whole(victim)}});
    }
    victim.held_in = none;
    std::erase(held_, &victim);
  }

  void release_slot(Value& value) {
    if (value.slot != none) free_slots_.insert(std::exchange(value.slot, none));
  }

  static Lanes whole(const Value& value) { return {Lanes::Kind::adjacent, value.type.lanes}; }

  // Were loads and stores to use one pointer, the compiler would keep the values after all.
  Address slot_address(Var& pointer, std::int64_t slot) {
    if (pointer == none)
      code_.push_back({Pointer{pointer = x_.fresh(), {given::workspace, {x_.memory.workspace_bytes}}, true}});
    return {pointer, {slot * x_.vector_bytes}};
  }

  Expansion& x_;
  const Block& block_;
  std::deque<Value> values_;
  std::unordered_map<Var, Value*> value_of_;
  std::map<std::pair<ValueType, std::uint64_t>, Value*> literals_;
  std::vector<Value*> held_;
  std::set<std::int64_t> free_slots_;
  std::int64_t slots_ = 0;
  Var reading_ = none;
  Var writing_ = none;
  std::size_t position_ = 0;
  Block code_;
};

}  // namespace

Block allocate_registers(Expansion& expansion, Block block) {
  if (op_count(block) != std::ssize(block)) return block;
  renumber(block, expansion.next_variable);
  expansion.next_variable += static_cast<Var>(block.size());
  return RegisterAllocator(expansion, block).run();
}

}  // namespace tensir::lower
