#include <bit>
#include <tuple>

#include "lower/loops/queries.h"
#include "lower/passes/passes.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

using ValueBits = std::vector<std::uint64_t>;

ValueBits bits_of_values(const std::vector<ir::Number>& values) {
  ValueBits bits;
  bits.reserve(values.size());
  for (const ir::Number& value : values)
    bits.push_back(std::visit([](auto number) { return std::bit_cast<std::uint64_t>(number); }, value));
  return bits;
}

int width_of(const Constant& constant) { return constant.per_lane ? constant.type.lanes : 1; }
bool is_table(const Constant& constant) { return std::ssize(*constant.values) > width_of(constant); }

class ConstantPooler {
 public:
  explicit ConstantPooler(Kernel& kernel) : kernel_(kernel) {}

  void pool(Block& block) {
    pool_many_tables(block);
    for (Op& op : block) {
      for_each_block(op, [&](Block& inner) { pool(inner); });
      const auto* constant = std::get_if<Constant>(&op.node);
      if (constant == nullptr) continue;
      const std::vector<ir::Number>& values = *constant->values;
      if (values.size() > 1 || (bits_of_values(values)[0] != 0 && ir::is_float(constant->type.scalar)))
        op.node = load_of(*constant, place(values, *constant), 1);
    }
  }

 private:
  // An iteration would touch a cache line of each. Interleaved, it reads on where the last one ended.
  void pool_many_tables(Block& block) {
    constexpr std::size_t many = 32;
    using Kind = std::tuple<ir::ScalarType, int, std::size_t, decltype(Index::terms)>;
    std::map<Kind, std::vector<Op*>> alike;
    for (Op& op : block) {
      const auto* table = std::get_if<Constant>(&op.node);
      if (table != nullptr && is_table(*table))
        alike[{table->type.scalar, width_of(*table), table->values->size(), table->position.terms}].push_back(
            &op);
    }
    for (const auto& kind : alike) {
      if (kind.second.size() >= many) interleave(kind.second);
    }
  }

  void interleave(const std::vector<Op*>& ops) {
    const Constant like = std::get<Constant>(ops[0]->node);
    const int width = width_of(like);
    std::vector<ir::Number> values;
    for (std::int64_t row = 0; row < std::ssize(*like.values); row += width) {
      for (const Op* op : ops) {
        const auto first = std::get<Constant>(op->node).values->begin() + row;
        values.insert(values.end(), first, first + width);
      }
    }
    std::int64_t start = place(values, like);
    for (Op* op : ops) {
      op->node = load_of(std::get<Constant>(op->node), start, std::ssize(ops));
      start += width;
    }
  }

  // Gives the position in the pool.
  std::int64_t place(const std::vector<ir::Number>& values, const Constant& like) {
    const ir::ScalarType scalar = like.type.scalar;
    std::vector<ir::Number>& pool = kernel_.pools[scalar];
    std::int64_t start = round_up(std::ssize(pool), width_of(like));
    // Only tables are shared. A compiler would keep a value that it sees loaded twice in a register, and
    // spill.
    if (is_table(like))
      start = tables_.try_emplace({{scalar, width_of(like)}, bits_of_values(values)}, start).first->second;
    if (start >= std::ssize(pool)) {
      pool.resize(start, number_of(scalar, 0));
      pool.insert(pool.end(), values.begin(), values.end());
    }
    return start;
  }

  // From one of `tables` that are interleaved.
  static Load load_of(const Constant& constant, std::int64_t start, std::int64_t tables) {
    const ValueType type = constant.type;
    const std::int64_t size = ir::size_of(type.scalar);
    Address address{given::pool(type.scalar),
                    {(start + constant.position.offset * tables) * size, constant.position.terms}};
    for (auto& term : address.bytes.terms) term.second *= tables * size;
    const int width = width_of(constant);
    const Lanes lanes{width == type.lanes ? Lanes::Kind::adjacent : Lanes::Kind::same, width};
    return {constant.result, type, std::move(address), lanes, true};
  }

  Kernel& kernel_;
  std::map<std::pair<ValueType, ValueBits>, std::int64_t> tables_;
};

}  // namespace

void pool_constants(Kernel& kernel) { ConstantPooler(kernel).pool(kernel.body); }

}  // namespace tensir::lower
