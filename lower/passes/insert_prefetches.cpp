#include <deque>

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"
#include "lower/passes/other_items.h"
#include "lower/passes/passes.h"
#include "lower/passes/prefetch_nodes.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// Adjacent bytes. Prefetches at most a line apart cover them, so a stretch may be cut anywhere.
struct Stretch {
  Address start;
  std::int64_t bytes = 0;
  bool into_l1 = false;
};
using Stretches = std::deque<Stretch>;

std::int64_t bytes_of(const Stretches& stretches) {
  std::int64_t bytes = 0;
  for (const Stretch& stretch : stretches) bytes += stretch.bytes;
  return bytes;
}

Stretches take(Stretches& from, std::int64_t bytes) {
  Stretches taken;
  while (bytes > 0 && !from.empty()) {
    const std::int64_t part = std::min(bytes, from.front().bytes);
    taken.push_back({from.front().start, part, from.front().into_l1});
    bytes -= part;
    from.front().start.bytes.offset += part;
    if ((from.front().bytes -= part) == 0) from.pop_front();
  }
  return taken;
}

void prefetch_now(Block& block, Stretch stretch) {
  for (; stretch.bytes > 0; stretch.bytes -= cache_line, stretch.start.bytes.offset += cache_line)
    block.push_back({Prefetch{stretch.start, stretch.into_l1, true}});
}

// One stretch after the other, at the pace of the work. A burst would fill the queue of L1, on
// which the work's own loads from the second then wait. A loop takes at least `least` bytes for each trip.
void spread(Block& block, Stretches stretches, std::int64_t least) {
  constexpr double worth_entering = 64;
  const std::int64_t bytes = bytes_of(stretches);
  if (bytes == 0) return;
  const double bytes_per_work = static_cast<double>(bytes) / std::max(work_of(block), 1.0);
  Block rewritten;
  double due = 0;
  for (Op& op : block) {
    const double work = work_of(op);
    due += work * bytes_per_work;
    const std::int64_t least_part = work < worth_entering ? cache_line : cache_line / 2;
    if (due >= static_cast<double>(least_part) || &op == &block.back()) {
      const std::int64_t size =
          &op == &block.back() ? bytes : static_cast<std::int64_t>(due) / least_part * least_part;
      due -= static_cast<double>(size);
      Stretches inner;
      const auto* loop = std::get_if<For>(&op.node);
      for (Stretch& part : take(stretches, size)) {
        if (work < worth_entering || (loop != nullptr && (loop->begin != 0 || loop->condition != none ||
                                                          part.bytes / loop->end < least))) {
          prefetch_now(rewritten, part);
          continue;
        }
        if (loop != nullptr)
          part.start.bytes.terms.emplace_back(loop->counter, part.bytes = ceil_div(part.bytes, loop->end));
        inner.push_back(std::move(part));
      }
      for_each_block(op, [&](Block& body) { spread(body, inner, least); });
    }
    rewritten.push_back(std::move(op));
  }
  for (const Stretch& rest : stretches) prefetch_now(rewritten, rest);
  block = std::move(rewritten);
}

// The lines that `items` items from a pointer on touch.
Stretches stretches_of(const ir::GroupType& group, const Footprint& footprint, std::int64_t items,
                       Var pointer) {
  constexpr std::int64_t most_bytes = 1 << 20;
  constexpr std::size_t most_stretches = 16;
  const std::int64_t size = ir::size_of(group.item.scalar);
  const bool interleaved = group.layout == ir::GroupLayout::interleaved;
  if (std::max(ir::span(group.item), group.parameter) * size * (interleaved ? group.parameter : items) >
      most_bytes)
    return {};
  std::set<std::int64_t> lines;
  for (const Offsets* part : {&footprint.read, &footprint.written}) {
    for (const std::int64_t offset : *part ? **part : all_offsets(group.item)) {
      for (std::int64_t item = 0; item < items; ++item) {
        lines.insert((interleaved ? offset * group.parameter + item : item * group.parameter + offset) *
                     size / cache_line);
      }
    }
  }
  // A few lines too many cost less than many short stretches.
  for (std::int64_t bridged = cache_line;; bridged *= 2) {
    Stretches stretches;
    for (const std::int64_t line : lines) {
      const std::int64_t offset = line * cache_line;
      if (stretches.empty() ||
          offset - stretches.back().start.bytes.offset - stretches.back().bytes > bridged)
        stretches.push_back({{pointer, {offset, {}}}});
      stretches.back().bytes = offset + cache_line - stretches.back().start.bytes.offset;
    }
    if (stretches.size() <= most_stretches * static_cast<std::size_t>(interleaved ? 1 : items))
      return stretches;
  }
}

// A prefetch that misses the TLB holds up the work behind it. So one line of each page of the block after is
// asked for early and all at once, and the page walks overlap.
void touch_later_pages(Block& block, const Stretches& stretches) {
  constexpr std::int64_t page_bytes = 4096;
  Address address = stretches.front().start;
  const std::int64_t span =
      stretches.back().start.bytes.offset + stretches.back().bytes - address.bytes.offset;
  address.bytes.offset += std::max(span, page_bytes);
  for (std::int64_t done = 0; done < span; done += page_bytes, address.bytes.offset += page_bytes)
    block.push_back({Prefetch{address, false, true}});
}

// Gathers the prefetches into a few runs, each behind a test, so that they cost next to nothing when it
// fails.
void guard(Block& block, Var condition) {
  constexpr double work_between_runs = 96;
  Block rewritten;
  Block run;
  double work = 0;
  const auto flush = [&] {
    if (!run.empty()) rewritten.push_back({If{condition, std::exchange(run, {}), {}}});
    work = 0;
  };
  for (Op& op : block) {
    if (const auto* prefetch = std::get_if<Prefetch>(&op.node);
        prefetch != nullptr && prefetch->of_later_items) {
      run.push_back(std::move(op));
      continue;
    }
    work += work_of(op);
    if (work >= work_between_runs) flush();
    const auto* choice = std::get_if<If>(&op.node);
    if (choice == nullptr || choice->condition != condition)
      for_each_block(op, [&](Block& inner) { guard(inner, condition); });
    rewritten.push_back(std::move(op));
  }
  flush();
  block = std::move(rewritten);
}

bool uses_own_items(const Program& program, BufferId group) {
  bool found = false;
  for_each_access_in(program.body, [&](const Access& access) { found = found || access.buffer == group; });
  return found;
}

// Of a function without items.
void prefetch_tensors(Kernel& kernel, const Program& program) {
  constexpr std::int64_t most_bytes = 64 << 10;
  Stretches stretches;
  for (const Prefetching& prefetching : program.prefetches) {
    const int argument = program.buffers[prefetching.group].argument;
    const auto& type = std::get<ir::MemrefType>(program.parameters[argument].type);
    const std::int64_t bytes = std::min(ir::span(type) * ir::size_of(type.scalar), most_bytes);
    stretches.push_back({{given::argument(argument), {}}, bytes, prefetching.into_l1});
  }
  spread(kernel.body, std::move(stretches), cache_line / 4);
}

}  // namespace

void insert_prefetches(Kernel& kernel, const Program& program, const Zeros& zeros) {
  if (!has_items(program)) return prefetch_tensors(kernel, program);
  Var unused = first_free_variable(kernel);

  const Var is_long = program.prefetch_from > 1 && !program.prefetches.empty() ? unused++ : none;
  std::map<BufferId, bool> leads_to_nodes;
  for (const Prefetching& prefetching : program.prefetches) {
    if (!leads_to_nodes.contains(prefetching.group))
      leads_to_nodes[prefetching.group] = prefetch_nodes(kernel, program, prefetching, is_long, unused);
  }
  Block pointers;
  Block pages;
  std::set<BufferId> touched;
  std::map<std::size_t, Stretches> streams;
  for (const Prefetching& prefetching : program.prefetches) {
    const Buffer& buffer = program.buffers[prefetching.group];
    const ir::GroupType& group = *group_of(program, buffer);
    for (std::int64_t item = 0; item < kernel.block_items; ++item) {
      const Index ahead{prefetching.blocks_ahead * kernel.block_items + item, {{given::item, 1}}};
      for (const OtherItem& other : point_to_other_items(program, buffer.argument, ahead, pointers, unused))
        streams[prefetching.stream].push_back(
            {{other.start, {}}, other.bytes, prefetching.into_l1 && kernel.block_items == 1});
    }
    if (!uses_own_items(program, prefetching.group)) continue;
    const bool scattered = group.layout == ir::GroupLayout::pointers;
    // Indices must have come by the time that their nodes are asked for.
    const bool is_early = leads_to_nodes[prefetching.group];
    const std::int64_t blocks_ahead = prefetching.blocks_ahead + (is_early ? 1 : 0);
    for (std::int64_t item = 0; item < (scattered ? kernel.block_items : 1); ++item) {
      const Stretches stretches =
          stretches_of(group, zeros.arguments[buffer.argument], scattered ? 1 : kernel.block_items, unused);
      if (stretches.empty()) break;
      const Index ahead{blocks_ahead * kernel.block_items + item, {{given::item, 1}}};
      pointers.push_back(
          {ItemPointer{unused++, buffer.argument, ahead,
                       scattered ? ItemPointer::Outside::nearest : ItemPointer::Outside::allowed}});
      if (!scattered && touched.insert(prefetching.group).second) touch_later_pages(pages, stretches);
      for (const Stretch& stretch : stretches)
        streams[prefetching.stream].push_back({stretch.start, stretch.bytes, prefetching.into_l1});
    }
  }
  // Asking for a line more than once is cheap, unless each time needs a test that mostly fails.
  for (auto& stream : streams)
    spread(kernel.body, std::move(stream.second), is_long == none ? cache_line / 4 : cache_line / 2);
  kernel.body.insert(kernel.body.begin(), pages.begin(), pages.end());
  if (is_long != none) {
    // The batch has at least the items up to the call's last, however short the call is.
    const Var least = unused++;
    pointers.push_back({constant_of(least, {}, {program.prefetch_from - 1})});
    pointers.push_back({Compute{is_long, {}, ir::ScalarOp::cmp_ge, {given::highest, least, none}}});
    guard(kernel.body, is_long);
  }
  append(pointers, std::move(kernel.body));
  kernel.body = std::move(pointers);
}

}  // namespace tensir::lower
