#include "lower/passes/prefetch_nodes.h"

#include <deque>

#include "lower/analysis/memory.h"
#include "lower/loops/queries.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

// A line that an index leads to: bytes + index * stride into an argument.
struct NodeLine {
  int argument = none;
  std::int64_t bytes = 0;
  std::int64_t stride = 0;
  auto operator<=>(const NodeLine&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// Whether the access reads the group's current item, or the copy that a block has of it.
bool reads_group(const Program& program, const Access& access, BufferId group) {
  bool reads = access.buffer == group;
  for_each_statement(program.body, [&](const Statement& statement) {
    const auto* transfer = std::get_if<Transfer>(&statement.node);
    reads = reads ||
            (transfer != nullptr && transfer->copy.buffer == access.buffer && transfer->home.buffer == group);
  });
  return reads;
}

void add_node_lines(const Program& program, const Access& global, std::set<NodeLine>& lines) {
  constexpr std::size_t most_lines = 12;
  constexpr std::int64_t cached_bytes = 64 << 10;
  const Buffer& buffer = program.buffers[global.buffer];
  if (buffer.argument == none) return;
  const auto* type = std::get_if<ir::MemrefType>(&program.parameters[buffer.argument].type);
  const std::int64_t size = ir::size_of(buffer.scalar);
  if (type == nullptr || (!type->is_open && ir::span(*type) * size <= cached_bytes)) return;
  std::set<std::int64_t> offsets{0};
  std::int64_t stride = 0;
  for (std::size_t mode = 0; mode < global.coordinates.size(); ++mode) {
    const Coordinate& coordinate = global.coordinates[mode];
    const std::int64_t bytes = buffer.strides[mode] * size;
    for (const auto& term : coordinate.scalars) {
      if (!program.buffers[term.first].is_lookup) return;
      stride = term.second * bytes;
    }
    std::int64_t last = coordinate.offset;
    for (const auto& term : coordinate.axes) last += (program.extents[term.first] - 1) * term.second;
    for (const std::int64_t offset : std::exchange(offsets, {})) {
      for (std::int64_t i = coordinate.offset; i <= last && offsets.size() < most_lines;
           i += ceil_div(cache_line, std::max(bytes, size))) {
        offsets.insert((offset + i * bytes) / cache_line * cache_line);
      }
    }
  }
  for (const std::int64_t offset : offsets) {
    if (lines.size() < most_lines) lines.insert({buffer.argument, offset, stride});
  }
}

// Evenly spaced indices of one item.
struct IndexRun {
  Address first;
  std::int64_t count = 0;
};

class NodePrefetcher {
 public:
  NodePrefetcher(std::set<NodeLine> lines, ir::ScalarType type, std::int64_t step, Var is_long, Var& unused)
      : lines_(std::move(lines)), type_(type), step_(step), is_long_(is_long), unused_(unused) {}

  // At the pace of the work. Unlike prefetches, these loads must stay within their runs.
  void spread(Block& block, std::deque<IndexRun> runs) {
    constexpr double worth_entering = 64;
    std::int64_t left = 0;
    for (const IndexRun& run : runs) left += run.count;
    if (left == 0) return;
    const double indices_per_work = static_cast<double>(left) / std::max(steady_work(block), 1.0);
    Block rewritten;
    double due = 0;
    for (Op& op : block) {
      const double work = steady_work(op);
      due += work * indices_per_work;
      const std::int64_t count = due < 2 ? 0 : static_cast<std::int64_t>(due);
      due -= static_cast<double>(count);
      const auto* loop = std::get_if<For>(&op.node);
      std::deque<IndexRun> inner;
      for (IndexRun& run : take(runs, count)) {
        const std::int64_t passes = loop != nullptr ? loop->end : 1;
        const std::int64_t each = work < worth_entering ? 0 : run.count / passes;
        if (each > 0) {
          inner.push_back({run.first, each});
          if (loop != nullptr) inner.back().first.bytes.terms.emplace_back(loop->counter, each * step_);
          skip(run, each * passes);
        }
        look_up(rewritten, run);
      }
      for_each_block(op, [&](Block& body) { spread(body, inner); });
      rewritten.push_back(std::move(op));
    }
    for (const IndexRun& rest : runs) look_up(rewritten, rest);
    block = std::move(rewritten);
  }

 private:
  // Of what every block runs, and runs to its end. That leaves out gathers and scatters, which need the
  // caches.
  static double steady_work(const Op& op) {
    if (const auto* loop = std::get_if<For>(&op.node)) {
      const bool is_steady = loop->begin == 0 && loop->condition == none;
      return is_steady ? steady_work(loop->body) * static_cast<double>(loop->end) : 0;
    }
    if (const auto* section = std::get_if<Section>(&op.node))
      return section->once ? 0 : steady_work(section->body);
    return std::visit(
        [](const auto& node) {
          if constexpr (requires { node.type; }) return ir::is_float(node.type.scalar) ? 1.0 : 0.0;
          return 0.0;
        },
        op.node);
  }

  static double steady_work(const Block& block) {
    double work = 0;
    for (const Op& op : block) work += steady_work(op);
    return work;
  }

  void skip(IndexRun& run, std::int64_t count) const {
    run.first.bytes.offset += count * step_;
    run.count -= count;
  }

  std::vector<IndexRun> take(std::deque<IndexRun>& from, std::int64_t count) const {
    std::vector<IndexRun> taken;
    while (count > 0 && !from.empty()) {
      taken.push_back({from.front().first, std::min(count, from.front().count)});
      count -= taken.back().count;
      skip(from.front(), taken.back().count);
      if (from.front().count == 0) from.pop_front();
    }
    return taken;
  }

  void look_up(Block& block, IndexRun run) {
    constexpr std::int64_t most_written_out = 3;
    if (run.count == 0) return;
    Block lookups;
    if (run.count > most_written_out) {
      For loop{unused_++, 0, run.count, {}, 2};
      run.first.bytes.terms.emplace_back(loop.counter, step_);
      look_up_one(loop.body, run.first);
      lookups.push_back({std::move(loop)});
    } else {
      for (; run.count > 0; skip(run, 1)) look_up_one(lookups, run.first);
    }
    if (is_long_ == none) return append(block, std::move(lookups));
    block.push_back({If{is_long_, std::move(lookups), {}}});
  }

  void look_up_one(Block& block, const Address& at) {
    const Var stored = unused_++;
    const Var index = unused_++;
    block.push_back({Load{stored, {type_, 1}, at, {}}});
    block.push_back({Compute{index, {}, ir::ScalarOp::cast, {stored, none, none}}});
    for (const NodeLine& line : lines_)
      block.push_back({Prefetch{{given::argument(line.argument), {line.bytes, {{index, line.stride}}}}}});
  }

  std::set<NodeLine> lines_;
  ir::ScalarType type_;
  std::int64_t step_;  // in bytes
  Var is_long_;
  Var& unused_;
};

}  // namespace

bool prefetch_nodes(Kernel& kernel, const Program& program, const Prefetching& indices, Var is_long,
                    Var& unused) {
  const Buffer& buffer = program.buffers[indices.group];
  const ir::GroupType& group = *group_of(program, buffer);
  // The pointer of an item that is not used may lead nowhere.
  if (buffer.shifted || buffer.pattern ||
      (group.layout == ir::GroupLayout::pointers && !always_uses(program, program.body, indices.group)))
    return false;
  std::set<NodeLine> lines;
  for_each_nest(program.body, [&](const Nest& nest) {
    const Access* global = access_by_lane(program, nest);
    if (global == nullptr || lookup_in(program, *global) == none) return;
    const Access& index = std::get<Access>(std::get<MapBody>(nest.body).values.front().source);
    if (reads_group(program, index, indices.group)) add_node_lines(program, *global, lines);
  });
  if (lines.empty()) return false;

  // In a mesh that is numbered for the caches, neighbouring indices lead to the same line.
  const std::int64_t every = lines.begin()->stride <= 8 ? 3 : 1;
  const std::int64_t spacing =
      ir::size_of(buffer.scalar) * (group.layout == ir::GroupLayout::interleaved ? group.parameter : 1);
  Block pointers;
  std::deque<IndexRun> runs;
  for (std::int64_t lane = 0; lane < kernel.block_items; ++lane) {
    const Index item{indices.blocks_ahead * kernel.block_items + lane, {{given::item, 1}}};
    runs.push_back({{unused, {}}, ceil_div(ir::span(group.item), every)});
    pointers.push_back({ItemPointer{unused++, buffer.argument, item, ItemPointer::Outside::nearest}});
  }
  NodePrefetcher(std::move(lines), buffer.scalar, every * spacing, is_long, unused)
      .spread(kernel.body, std::move(runs));
  kernel.body.insert(kernel.body.begin(), pointers.begin(), pointers.end());
  return true;
}

}  // namespace tensir::lower
