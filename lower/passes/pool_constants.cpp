#include <bit>

#include "lower/loops/queries.h"
#include "lower/passes/passes.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {

void pool_constants(Kernel& kernel) {
  std::map<std::pair<ValueType, std::vector<std::uint64_t>>, std::int64_t> tables;
  for_each_op(kernel.body, [&](Op& op) {
    const auto* constant = std::get_if<Constant>(&op.node);
    if (constant == nullptr) return;
    const ValueType type = constant->type;
    std::vector<std::uint64_t> bits;
    for (const ir::Number& value : *constant->values) {
      bits.push_back(std::visit([](auto number) { return std::bit_cast<std::uint64_t>(number); }, value));
    }
    if (bits.size() == 1 && (bits[0] == 0 || !ir::is_float(type.scalar))) return;

    const int width = constant->per_lane ? type.lanes : 1;
    std::vector<ir::Number>& pool = kernel.pools[type.scalar];
    std::int64_t start = round_up(std::ssize(pool), width);
    // Only tables are shared. A compiler would keep a value that it sees loaded twice in a register, and
    // spill.
    const bool is_table = std::ssize(bits) > width;
    if (is_table) start = tables.try_emplace({{type.scalar, width}, bits}, start).first->second;
    if (start >= std::ssize(pool)) {
      pool.resize(start, number_of(type.scalar, 0));
      pool.insert(pool.end(), constant->values->begin(), constant->values->end());
    }
    const std::int64_t size = ir::size_of(type.scalar);
    Address address{given::pool(type.scalar),
                    {(start + constant->position.offset) * size, constant->position.terms}};
    for (auto& term : address.bytes.terms) term.second *= size;
    const Lanes lanes{width == type.lanes ? Lanes::Kind::adjacent : Lanes::Kind::same, width};
    op.node = Load{constant->result, type, std::move(address), lanes, true};
  });
}

}  // namespace tensir::lower
