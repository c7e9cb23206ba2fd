#include <cmath>

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"
#include "lower/passes/passes.h"
#include "lower/passes/prefetch_other_items.h"
#include "lower/vector_walk.h"

namespace tensir::lower {
namespace {

// The cache lines behind one pointer.
struct Stream {
  Var pointer = none;
  std::int64_t first_line = 0;
  std::int64_t lines = 0;
  std::shared_ptr<const std::vector<ir::Number>> offsets;  // in bytes, unless the lines are adjacent
};

double work_of(const Op& op) {
  double work = 0;
  for_each_block(op, [&](const Block& inner) {
    for (const Op& each : inner) work += work_of(each);
  });
  if (const auto* loop = std::get_if<For>(&op.node)) return work * static_cast<double>(trips(*loop));
  return std::holds_alternative<Prefetch>(op.node) ? 0 : work + 1;
}

// Each run of the block prefetches `lines` lines, from the `first` of the stream on.
void spread(Block& block, const Stream& stream, Index first, std::int64_t lines, Var lookup) {
  constexpr double worth_entering = 64;
  if (lines == 0) return;
  double total = 0;
  for (const Op& op : block) total += work_of(op);
  Block rewritten;
  const auto prefetch_next = [&] {
    Address address{stream.pointer, {(stream.first_line + first.offset) * cache_line, first.terms}};
    for (auto& term : address.bytes.terms) term.second *= cache_line;
    if (stream.offsets) {
      rewritten.push_back({Constant{lookup, {ir::ScalarType::i32, 1}, stream.offsets, first}});
      address.bytes = {0, {{lookup, 1}}};
    }
    rewritten.push_back({Prefetch{std::move(address)}});
    ++first.offset;
  };
  const std::int64_t start = first.offset;
  double done = 0;
  for (Op& op : block) {
    done += work_of(op);
    const auto due =
        start + std::min(lines, std::int64_t{std::llround(done / total * static_cast<double>(lines))});
    if (auto* section = std::get_if<Section>(&op.node)) {
      spread(section->body, stream, first, due - first.offset, lookup);
      first.offset = due;
    } else if (auto* choice = std::get_if<If>(&op.node); choice != nullptr && work_of(op) > worth_entering) {
      spread(choice->then_body, stream, first, due - first.offset, lookup);
      spread(choice->else_body, stream, first, due - first.offset, lookup);
      first.offset = due;
    } else if (auto* loop = std::get_if<For>(&op.node); loop != nullptr && loop->begin == 0) {
      const std::int64_t each = (due - first.offset) / loop->end;
      Index inner = first;
      inner.terms.emplace_back(loop->counter, each);
      spread(loop->body, stream, inner, each, lookup);
      first.offset += each * loop->end;
    }
    while (first.offset < due) prefetch_next();
    rewritten.push_back(std::move(op));
  }
  while (first.offset < start + lines) prefetch_next();
  block = std::move(rewritten);
}

// The lines that `items` items from a pointer on touch.
Stream stream_of(const ir::GroupType& group, const Footprint& footprint, std::int64_t items) {
  constexpr std::int64_t most_bytes = 1 << 20;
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
  if (lines.empty()) return {};
  Stream stream{none, *lines.begin(), *lines.rbegin() - *lines.begin() + 1, nullptr};
  // A few lines too many cost less than a table.
  if (std::ssize(lines) * 10 >= stream.lines * 9) return stream;
  std::vector<ir::Number> offsets;
  offsets.reserve(lines.size());
  for (const std::int64_t line : lines) offsets.emplace_back(line * cache_line);
  return {none, 0, std::ssize(lines), std::make_shared<const std::vector<ir::Number>>(std::move(offsets))};
}

// Gathers the prefetches into a few runs, each behind a test, so that they cost next to nothing when it
// fails.
void guard(Block& block, Var condition, Var lookup) {
  constexpr double work_between_runs = 96;
  Block rewritten;
  Block run;
  double work = 0;
  const auto flush = [&] {
    if (!run.empty()) rewritten.push_back({If{condition, std::exchange(run, {}), {}}});
    work = 0;
  };
  for (Op& op : block) {
    if (std::holds_alternative<Prefetch>(op.node) ||
        (defined_by(op) != nullptr && *defined_by(op) == lookup)) {
      run.push_back(std::move(op));
      continue;
    }
    work += work_of(op);
    if (work >= work_between_runs) flush();
    const auto* choice = std::get_if<If>(&op.node);
    if (choice == nullptr || choice->condition != condition)
      for_each_block(op, [&](Block& inner) { guard(inner, condition, lookup); });
    rewritten.push_back(std::move(op));
  }
  flush();
  block = std::move(rewritten);
}

// Other items lie anywhere, so each lane's are looked up on their own, between the statements of a block.
void add_other_items(Kernel& kernel, const Program& program, const Prefetching& prefetching, Var is_long,
                     Var& unused) {
  Block* body = &kernel.body;
  Index item{prefetching.blocks_ahead * kernel.block_items, {{given::item, 1}}};
  if (kernel.block_items > block_items(program)) {
    For& passes = std::get<For>(body->back().node);
    item.terms.emplace_back(passes.counter, block_items(program));
    auto* in_range = passes.body.empty() ? nullptr : std::get_if<If>(&passes.body.back().node);
    body = in_range != nullptr ? &in_range->then_body : &passes.body;
  }
  std::vector<Block> lookups;
  for (std::int64_t lane = 0; lane < block_items(program); ++lane, ++item.offset) {
    std::ranges::move(
        prefetch_other_items(program, program.buffers[prefetching.group].argument, item, unused),
        std::back_inserter(lookups));
  }
  double total = 0;
  for (const Op& op : *body) total += work_of(op);
  Block rewritten;
  double done = 0;
  std::size_t next = 0;
  for (Op& op : *body) {
    done += work_of(op);
    Block due;
    for (; next < lookups.size() &&
           static_cast<double>(next) * total < done * static_cast<double>(lookups.size());
         ++next)
      append(due, std::move(lookups[next]));
    if (!due.empty())
      rewritten.push_back(is_long == none ? Op{Section{"prefetch", std::move(due)}}
                                          : Op{If{is_long, std::move(due), {}}});
    rewritten.push_back(std::move(op));
  }
  *body = std::move(rewritten);
}

}  // namespace

void insert_prefetches(Kernel& kernel, const Program& program, const Zeros& zeros) {
  Var unused = first_free_variable(kernel);
  const Var lookup = unused++;
  const Var is_long = program.prefetch_from > 1 && !program.prefetches.empty() ? unused++ : none;
  for (const Prefetching& prefetching : program.prefetches)
    add_other_items(kernel, program, prefetching, is_long, unused);
  Block pointers;
  for (const Prefetching& prefetching : program.prefetches) {
    const Buffer& buffer = program.buffers[prefetching.group];
    const ir::GroupType& group = *group_of(program, buffer);
    const bool scattered = group.layout == ir::GroupLayout::pointers;
    Stream stream = stream_of(group, zeros.arguments[buffer.argument], scattered ? 1 : kernel.block_items);
    for (std::int64_t item = 0; stream.lines > 0 && item < (scattered ? kernel.block_items : 1); ++item) {
      stream.pointer = unused++;
      const Index ahead{prefetching.blocks_ahead * kernel.block_items + item, {{given::item, 1}}};
      pointers.push_back(
          {ItemPointer{stream.pointer, buffer.argument, ahead,
                       scattered ? ItemPointer::Outside::nearest : ItemPointer::Outside::allowed}});
      spread(kernel.body, stream, {}, stream.lines, lookup);
    }
  }
  if (is_long != none) {
    const Var length = unused++;
    const Var least = unused++;

    pointers.push_back({Compute{length, {}, ir::ScalarOp::sub, {given::highest, given::lowest, none}}});
    pointers.push_back({constant_of(least, {}, {program.prefetch_from - 1})});
    pointers.push_back({Compute{is_long, {}, ir::ScalarOp::cmp_ge, {length, least, none}}});
    guard(kernel.body, is_long, lookup);
  }
  append(pointers, std::move(kernel.body));
  kernel.body = std::move(pointers);
}

}  // namespace tensir::lower
