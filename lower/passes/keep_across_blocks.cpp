#include <tuple>

#include "lower/loops/queries.h"
#include "lower/passes/passes.h"
#include "lower/vector/most_alive.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// The ops that every block runs.
template <class Visit>
void for_each_certain_op(Block& block, Visit&& visit) {
  for (Op& op : block) {
    const auto* loop = std::get_if<For>(&op.node);
    if (!std::holds_alternative<If>(op.node) && (loop == nullptr || trips(*loop) > 0))
      for_each_block(op, [&](Block& inner) { for_each_certain_op(inner, visit); });
    visit(op);
  }
}

class Keeper {
 public:
  Keeper(Block body, const Program& program, const Memory& memory, int registers)
      : program_(program),
        memory_(memory),
        room_(registers - 1 - static_cast<std::int64_t>(most_alive(body))),
        unused_(first_free_variable(body)),
        middle_{{}, std::move(body), {}} {}

  Kernel::Middle run() {
    if (knows_all_of_workspace()) {
      for (BufferId id = 0; id < std::ssize(program_.buffers); ++id) {
        if (program_.buffers[id].spans_items) carry(id);
      }
    }
    hoist();
    return std::move(middle_);
  }

 private:
  [[nodiscard]] bool lies_in(BufferId id, const Address& address) const {
    return address.pointer == given::workspace && holds(program_, memory_, id, address.bytes.offset);
  }

  // Whether only loads and stores at fixed places reach it.
  [[nodiscard]] bool knows_all_of_workspace() const {
    bool knows = true;
    for_each_op(middle_.body, [&](const Op& op) {
      const auto* load = std::get_if<Load>(&op.node);
      const auto* store = std::get_if<Store>(&op.node);
      const Address* address = load != nullptr    ? &load->address
                               : store != nullptr ? &store->address
                                                  : nullptr;
      for_each_use(op, [&](Var used) {
        knows = knows && used != given::own &&
                (used != given::workspace || (address != nullptr && address->bytes.terms.empty()));
      });
    });
    return knows;
  }

  // The types of the buffer's values, by their offsets. Empty unless they are whole vectors that lie apart.
  [[nodiscard]] std::map<std::int64_t, ValueType> values_of(BufferId id) const {
    std::map<std::int64_t, ValueType> values;
    bool are_plain = true;
    const auto add = [&](const auto& access) {
      if (!lies_in(id, access.address)) return;
      are_plain = are_plain && access.lanes.kind == Lanes::Kind::adjacent &&
                  access.lanes.count == access.type.lanes &&
                  values.try_emplace(access.address.bytes.offset, access.type).first->second == access.type;
    };
    for_each_op(middle_.body, [&](const Op& op) {
      if (const auto* load = std::get_if<Load>(&op.node)) add(*load);
      if (const auto* store = std::get_if<Store>(&op.node)) add(*store);
    });
    std::int64_t end = 0;
    for (const auto& [offset, type] : values) {
      are_plain = are_plain && offset >= end;
      end = offset + type.lanes * ir::size_of(type.scalar);
    }
    if (!are_plain) values.clear();
    return values;
  }

  void carry(BufferId id) {
    const std::map<std::int64_t, ValueType> values = values_of(id);
    if (values.empty() || std::ssize(values) > room_) return;
    room_ -= std::ssize(values);
    std::map<std::int64_t, Var> carried;
    for (const auto& [offset, type] : values) {
      const Var variable = carried[offset] = unused_++;
      const Address address{given::workspace, {offset, {}}};
      const Lanes whole{Lanes::Kind::adjacent, type.lanes};
      middle_.before.push_back({Load{variable, type, address, whole}});
      middle_.after.push_back({Store{variable, type, address, whole}});
    }
    for_each_op(middle_.body, [&](Op& op) {
      if (const auto* load = std::get_if<Load>(&op.node); load != nullptr && lies_in(id, load->address)) {
        op.node = copy_for(*load, carried.at(load->address.bytes.offset));
      } else if (const auto* store = std::get_if<Store>(&op.node);
                 store != nullptr && lies_in(id, store->address)) {
        op.node = Accumulate{.sum = carried.at(store->address.bytes.offset),
                             .type = store->type,
                             .a = store->value,
                             .replaces = true};
      }
    });
  }

  static Compute copy_for(const Load& load, Var value) {
    return {load.result, load.type, ir::ScalarOp::cast, {value, none, none}};
  }

  [[nodiscard]] bool never_changes(const Address& address) const {
    if (!address.bytes.terms.empty()) return false;
    if (address.pointer >= given::pool({}) && address.pointer < given::argument(0)) return true;
    for (int n = 0; n < std::ssize(program_.parameters); ++n) {
      if (address.pointer == given::argument(n)) return !program_.parameters[n].written;
    }
    for (BufferId id = 0; id < std::ssize(program_.buffers); ++id) {
      if (program_.buffers[id].is_invariant && lies_in(id, address)) return true;
    }
    return false;
  }

  void hoist() {
    std::map<std::tuple<Var, std::int64_t, ValueType, Lanes::Kind, int>, Var> hoisted;
    for_each_certain_op(middle_.body, [&](Op& op) {
      const auto* load = std::get_if<Load>(&op.node);
      if (load == nullptr || load->lanes.kind == Lanes::Kind::scattered || !never_changes(load->address))
        return;
      const auto [known, is_new] = hoisted.try_emplace({load->address.pointer, load->address.bytes.offset,
                                                        load->type, load->lanes.kind, load->lanes.count},
                                                       none);
      if (is_new && room_-- > 0) {
        Load early = *load;
        early.result = known->second = unused_++;
        early.kept = ir::is_float(early.type.scalar);
        middle_.before.push_back({std::move(early)});
      }
      if (known->second != none) op.node = copy_for(*load, known->second);
    });
  }

  const Program& program_;
  const Memory& memory_;
  std::int64_t room_;  // in registers
  Var unused_;
  Kernel::Middle middle_;
};

}  // namespace

Kernel::Middle keep_across_blocks(Block body, const Program& program, const Memory& memory, int registers) {
  return Keeper(std::move(body), program, memory, registers).run();
}

}  // namespace tensir::lower
