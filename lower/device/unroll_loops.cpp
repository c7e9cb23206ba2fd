// A compiler that unrolls keeps a test between the copies, across which it joins no loads.
#include "lower/device/expand_phases.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

template <class Visit>
void for_each_address_term(Block& block, Var counter, Visit&& visit) {
  for_each_op(block, [&](Op& op) {
    std::visit(
        [&](auto& node) {
          if constexpr (requires { node.address; }) {
            for (auto& term : node.address.bytes.terms) {
              if (term.first == counter) visit(node.address.bytes.offset, term.second);
            }
          }
        },
        op.node);
  });
}

bool counts_only_addresses(For& loop) {
  int others = 0;
  for_each_op(loop.body, [&](const Op& op) {
    for_each_use(op, [&](Var used) { others += used == loop.counter ? 1 : 0; });
  });
  for_each_address_term(loop.body, loop.counter, [&](std::int64_t&, std::int64_t&) { --others; });
  return others == 0;
}

// The body for the iteration `scale` * counter + `shift`.
Block iteration_of(const For& loop, std::int64_t scale, std::int64_t shift) {
  Block body = loop.body;
  for_each_address_term(body, loop.counter, [&](std::int64_t& offset, std::int64_t& factor) {
    offset += shift * factor;
    factor *= scale;
  });
  for_each_op(body, [](Op& op) {
    std::visit(
        [](auto& node) {
          if constexpr (requires { node.address; })
            std::erase_if(node.address.bytes.terms, [](const auto& term) { return term.second == 0; });
        },
        op.node);
  });
  return body;
}

Block unrolled(const For& loop) {
  const std::int64_t whole = (loop.end - loop.begin) / loop.unroll;
  Block block;
  std::int64_t done = loop.begin;
  if (whole > 1) {
    For shorter{loop.counter, 0, whole};
    for (std::int64_t copy = 0; copy < loop.unroll; ++copy)
      append(shorter.body, iteration_of(loop, loop.unroll, loop.begin + copy));
    block.push_back({std::move(shorter)});
    done += whole * loop.unroll;
  }
  for (; done < loop.end; ++done) append(block, iteration_of(loop, 0, done));
  return block;
}

}  // namespace

void unroll_loops(Block& block) {
  std::map<std::size_t, Block> replacements;
  for (std::size_t position = 0; position < block.size(); ++position) {
    for_each_block(block[position], unroll_loops);
    auto* loop = std::get_if<For>(&block[position].node);
    if (loop != nullptr && loop->unroll > 1 && loop->condition == none && counts_only_addresses(*loop))
      replacements[position] = unrolled(*loop);
  }
  replace_ops(block, std::move(replacements));
}

}  // namespace tensir::lower
