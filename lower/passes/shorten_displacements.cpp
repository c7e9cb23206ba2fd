// Long straight-line code waits for its own instructions. On x86 a displacement takes one byte in place of
// four if it is within 128 units of its pointer; for AVX-512, the unit is the size of the access.
#include <algorithm>
#include <span>

#include "lower/passes/passes.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// The accesses around one displacement.
struct Window {
  Address middle;
  std::vector<std::size_t> positions{};
};

template <class AnyOp, class Visit>
void with_access(AnyOp& op, Visit visit) {
  if (auto* load = std::get_if<Load>(&op.node)) visit(*load);
  if (auto* store = std::get_if<Store>(&op.node)) visit(*store);
}

// The most used first.
std::vector<Window> windows_of(const Block& block) {
  std::map<std::pair<Var, std::int64_t>, Window> by_middle;
  for (std::size_t position = 0; position < block.size(); ++position) {
    with_access(block[position], [&](const auto& access) {
      const std::int64_t size = ir::size_of(access.type.scalar);
      const std::int64_t bytes = size * access.type.lanes;
      const std::int64_t unit = bytes < 64 ? 1 : (access.lanes.kind == Lanes::Kind::same ? size : bytes);
      const Index& index = access.address.bytes;
      const std::int64_t middle = (index.offset + 128 * unit) / (256 * unit) * (256 * unit);
      if (middle == 0 || index.offset % unit != 0 || !index.terms.empty() ||
          access.lanes.kind == Lanes::Kind::scattered)
        return;
      const Var pointer = access.address.pointer;
      by_middle.try_emplace({pointer, middle}, Window{{pointer, {middle}}})
          .first->second.positions.push_back(position);
    });
  }
  std::vector<Window> windows;
  windows.reserve(by_middle.size());
  for (auto& window : by_middle) windows.push_back(std::move(window.second));
  std::ranges::stable_sort(windows, std::greater<>(), [](const Window& any) { return any.positions.size(); });
  return windows;
}

void shorten(Block& block, Var& unused) {
  constexpr std::size_t least_ops = 256;
  constexpr std::size_t least_accesses = 12;
  constexpr int most_pointers = 6;
  for (Op& op : block) for_each_block(op, [&](Block& inner) { shorten(inner, unused); });
  if (block.size() < least_ops) return;
  std::vector<int> alive(block.size());
  std::map<std::size_t, Pointer> pointers;  // by the position of their first use
  for (const Window& window : windows_of(block)) {
    const std::span life =
        std::span(alive).subspan(window.positions[0], window.positions.back() - window.positions[0] + 1);
    if (window.positions.size() < least_accesses || std::ranges::max(life) == most_pointers) continue;
    for (int& count : life) ++count;
    const Pointer& pointer = pointers[window.positions[0]] = {unused++, window.middle, true};
    for (const std::size_t position : window.positions) {
      with_access(block[position], [&](auto& access) {
        access.address = {pointer.result, {access.address.bytes.offset - window.middle.bytes.offset}};
      });
    }
  }
  Block rewritten;
  for (std::size_t position = 0; position < block.size(); ++position) {
    if (pointers.contains(position)) rewritten.push_back({pointers.at(position)});
    rewritten.push_back(std::move(block[position]));
  }
  block = std::move(rewritten);
}

}  // namespace

void shorten_displacements(Kernel& kernel) {
  Var unused = first_free_variable(kernel);
  shorten(kernel.body, unused);
}

}  // namespace tensir::lower
