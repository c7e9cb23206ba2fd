#include "lower/device/expand_phases.h"

#include <stdexcept>

#include "lower/expand/expand.h"
#include "lower/expand/register_tile.h"
#include "lower/expand/roll.h"

namespace tensir::lower {
namespace {

// Written out, a sum has its constants as literals and its loads in flight together.
void write_out_short_sums(const Program& program, Nest& nest) {
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum == nullptr || nest.roll_from != default_roll_from) return;
  const std::size_t first = first_register_loop(program, nest);
  double tile = 1;
  for (const AxisId axis : nest.tile_order) {
    const auto loop = std::ranges::find(nest.loops, axis, &Loop::axis);
    tile *= static_cast<double>(loop == nest.loops.end() ? program.extents[axis] : loop->step);
  }
  for (const Term& term : sum->terms) {
    double products = tile;
    bool is_innermost = true;
    for (std::size_t i = nest.loops.size(); i-- > first;) {
      Loop& loop = nest.loops[i];
      if (!uses(program, term, loop.axis)) continue;
      products *= static_cast<double>(program.extents[loop.axis]);
      const bool whole = products <= most_unrolled_products || is_irregular(program, nest, loop.axis);
      if (loop.unroll == 1) loop.unroll = whole ? 0 : (is_innermost ? unroll_of_long_sums : 1);
      is_innermost = false;
    }
  }
}

Var make_argument(Program& program, BufferId id) {
  Buffer& buffer = program.buffers[id];
  buffer.home = Home::argument;
  buffer.argument = static_cast<int>(program.parameters.size());
  program.parameters.push_back({buffer.name, buffer.scalar, true});
  return given::argument(buffer.argument);
}

// A factored sum keeps 32 KiB of shared terms. Here they are registers, which the device's compiler allots.
constexpr int bytes_for_few_shared_terms = 2048;

class PhaseExpander {
 public:
  PhaseExpander(const DeviceLoops& loops, const TeamPlan& plan, const Memory& memory)
      : loops_(loops),
        program_(loops.program),
        phases_(plan.phases),
        storage_(plan.storage),
        x_(program_, plan.zeros, memory, bytes_for_few_shared_terms, INT32_MAX) {
    std::size_t most_dimensions = 0;
    for_each_nest(program_.body,
                  [&](const Nest& nest) { most_dimensions = std::max(most_dimensions, nest.loops.size()); });
    for (const Phase& phase : phases_) most_dimensions = std::max(most_dimensions, phase.repeats.size());
    slot_ = x_.next_variable;
    x_.next_variable = slot_ + 1 + static_cast<Var>(most_dimensions);
    x_.point_to_items(item_pointers_, none);
    first_free_ = x_.next_variable;
  }

  [[nodiscard]] Var first_free() const { return first_free_; }

  // Up to the end of the loop that is open.
  DeviceOps expand() {
    DeviceOps ops;
    while (next_ < phases_.size()) {
      const Phase& phase = phases_[next_++];
      if (phase.after_barrier) ops.push_back({Barrier{}});
      x_.next_variable = first_free_;
      switch (phase.kind) {
        case Phase::Kind::tiles:
          expand_nest(phase, ops);
          break;
        case Phase::Kind::serial:
        case Phase::Kind::iterations:
          expand_whole(phase, ops);
          break;
        case Phase::Kind::loop: {
          const auto& repeat = std::get<Repeat>(phase.statements[0]->node);
          ++open_loops_;
          UniformLoop loop{counter_of(repeat), repeat.begin, repeat.end, expand()};
          --open_loops_;
          ops.push_back({std::move(loop)});
          break;
        }
        case Phase::Kind::end_of_loop:
          return ops;
      }
    }
    return ops;
  }

 private:
  using Dimensions = decltype(Tasks::dimensions);
  struct Tile {
    Dimensions dimensions;
    Block body;
  };

  [[nodiscard]] Var counter_of(const Repeat& repeat) const {
    return given::argument(program_.buffers[repeat.counter].argument);
  }
  [[nodiscard]] Var dimension(std::size_t position) const { return slot_ + 1 + static_cast<Var>(position); }

  void add_tasks(const Phase& phase, Tasks tasks, DeviceOps& ops) {
    for (auto guard = phase.guards.rbegin(); guard != phase.guards.rend(); ++guard) {
      Block guarded;
      If choice{x_.load(guarded, {guard->condition, {}}, {})};
      (guard->holds ? choice.then_body : choice.else_body) = std::move(tasks.body);
      guarded.push_back({std::move(choice)});
      tasks.body = std::move(guarded);
    }
    tasks.is_serial = phase.kind == Phase::Kind::serial;
    tasks.spread = phase.spread;
    if (has_items(program_)) {
      tasks.slot = slot_;
      tasks.dimensions.insert(slots_are_fastest(loops_) ? tasks.dimensions.begin() : tasks.dimensions.end(),
                              {slot_, slot_count(loops_)});
    }
    ops.push_back({std::move(tasks)});
  }

  [[nodiscard]] bool copies_into_scratch(const Nest& nest) const {
    const auto* map = std::get_if<MapBody>(&nest.body);
    if (map == nullptr || map->values.size() != 1 || nest.fold || !nest.more_results.empty()) return false;
    const auto* source = std::get_if<Access>(&map->values[0].source);
    const auto place = storage_.places.find(nest.result.buffer);
    if (source == nullptr || place == storage_.places.end()) return false;
    const Buffer& from = program_.buffers[source->buffer];
    const DeviceArray& to = place->second.array;
    return group_of(program_, from) != nullptr && to.space == DeviceArray::Space::scratch &&
           from.scalar == to.scalar && ir::is_float(to.scalar);
  }

  // Tiles whose code differs only by strides are one set of tasks, so that a warp never diverges by its
  // tiles.
  void expand_nest(const Phase& phase, DeviceOps& ops) {
    const auto& nest = std::get<Nest>(phase.statements[0]->node);
    const NestPlan plan(x_, nest, phase.statements[0]->id);
    Tasks start{nest.name};
    // In a loop, no barrier need come between two copies to one place.
    start.is_asynchronous = open_loops_ == 0 && copies_into_scratch(nest);
    start.body = item_pointers_;
    x_.load_indices(start.body, nest);
    std::vector<Tile> tiles;
    x_.tiles_are_concurrent = true;
    expand_runs(plan, 0, {}, tiles);
    x_.tiles_are_concurrent = false;
    if (nest.roll_from != default_roll_from) roll_rows(nest, tiles);
    for (Tile& tile : tiles) {
      Tasks tasks = start;
      tasks.dimensions = std::move(tile.dimensions);
      append(tasks.body, std::move(tile.body));
      add_tasks(phase, std::move(tasks), ops);
    }
  }

  // Rows of a sparse matrix whose code is alike become one more dimension, and take the rest from tables.
  void roll_rows(const Nest& nest, std::vector<Tile>& tiles) const {
    std::size_t depth = 0;
    const std::size_t depths = first_register_loop(program_, nest);
    while (depth < depths && !is_irregular(program_, nest, nest.loops[depth].axis)) ++depth;
    if (depth == depths) return;
    const Var row = dimension(depth);  // which no tile has
    std::map<std::vector<std::pair<Var, std::int64_t>>, std::vector<Block>> by_dimensions;
    for (Tile& tile : std::exchange(tiles, {})) {
      std::vector<std::pair<Var, std::int64_t>> key;
      for (const auto& [variable, count] : tile.dimensions) key.emplace_back(variable, count);
      by_dimensions[key].push_back(std::move(tile.body));
    }
    for (auto& [key, bodies] : by_dimensions) {
      for (Block& body : roll_apart(std::move(bodies), For{row}, nest.roll_from)) {
        Tile& tile = tiles.emplace_back();
        for (const auto& [variable, count] : key) tile.dimensions.push_back({variable, count});
        auto* rows = std::get_if<For>(&body.front().node);
        const bool is_rolled = rows != nullptr && rows->counter == row;
        if (is_rolled) tile.dimensions.push_back({row, rows->end});
        tile.body = std::move(is_rolled ? rows->body : body);
      }
    }
  }

  // One task folds all that goes into its entries, in those loops from `depth` on that the result lacks.
  Block expand_task(const NestPlan& plan, std::size_t depth) {
    const Nest& nest = plan.nest;
    if (depth == first_register_loop(program_, nest)) {
      Block tile = std::visit([&](const auto& body) { return expand_tile(x_, plan, body); }, nest.body);
      for (const AxisId axis : nest.tile_order) x_.enter(axis, x_.ranges[axis]);
      return tile;
    }
    const Loop& loop = nest.loops[depth];
    if (contains(nest.tile_order, loop.axis)) return expand_task(plan, depth + 1);
    return expand_loop(x_, loop, plan.changes.at(loop.axis), [&] { return expand_task(plan, depth + 1); });
  }

  void expand_runs(const NestPlan& plan, std::size_t depth, const Dimensions& outer,
                   std::vector<Tile>& tiles) {
    const Nest& nest = plan.nest;
    if (depth == first_register_loop(program_, nest)) {
      const Var first_of_tile = x_.next_variable;
      Block tile = expand_task(plan, 0);
      if (!tile.empty()) tiles.push_back({outer, std::move(tile)});
      x_.next_variable = first_of_tile;
      return;
    }
    const Loop& loop = nest.loops[depth];
    if (!contains(nest.tile_order, loop.axis)) return expand_runs(plan, depth + 1, outer, tiles);
    const std::int64_t extent = program_.extents[loop.axis];
    for (std::int64_t begin = 0; begin < extent;) {
      const std::int64_t count =
          std::max<std::int64_t>(plan.changes.at(loop.axis).run(begin, extent, loop.step), 1);
      x_.enter(loop.axis, {begin, std::min(begin + loop.step, extent)});
      Dimensions dimensions = outer;
      if (count > 1) {
        x_.counted.push_back({loop.axis, loop.step, dimension(depth)});
        dimensions.insert(dimensions.begin(), {dimension(depth), count});
      }
      expand_runs(plan, depth + 1, dimensions, tiles);
      if (count > 1) x_.counted.pop_back();
      begin += count * loop.step;
    }
    x_.enter(loop.axis, {0, extent});
  }

  void expand_whole(const Phase& phase, DeviceOps& ops) {
    Tasks tasks;
    const ValueType index{ir::ScalarType::i64, 1};
    for (const Repeat* repeat : phase.repeats) {
      const Var iteration = dimension(tasks.dimensions.size());
      tasks.dimensions.insert(tasks.dimensions.begin(), {iteration, repeat->end - repeat->begin});
      const Var begin = x_.literal(tasks.body, index, repeat->begin);
      tasks.body.push_back(
          {Compute{counter_of(*repeat), index, ir::ScalarOp::add, {iteration, begin, none}}});
    }
    append(tasks.body, item_pointers_);
    std::vector<std::string> names;
    for (const Statement* statement : phase.statements) {
      expand_serially(*statement, tasks.body);
      walk(*statement, [&](const Statement& inner) {
        if (const auto* nest = std::get_if<Nest>(&inner.node)) names.push_back(nest->name);
      });
    }
    tasks.name = names.size() == 1 ? names[0] : names.front() + " to " + names.back();
    add_tasks(phase, std::move(tasks), ops);
  }

  Block expand_serially(const Statements& statements) {
    Block block;
    for (const Statement& statement : statements) expand_serially(statement, block);
    return block;
  }

  void expand_serially(const Statement& statement, Block& block) {
    std::visit(Overloaded{[&](const Nest&) { append(block, expand_statement(x_, statement)); },
                          [&](const Repeat& repeat) {
                            For loop{counter_of(repeat), repeat.begin, repeat.end};
                            loop.body = expand_serially(repeat.body);
                            block.push_back({std::move(loop)});
                          },
                          [&](const Branch& branch) {
                            If choice{x_.load(block, {branch.condition, {}}, {})};
                            choice.then_body = expand_serially(branch.then_body);
                            choice.else_body = expand_serially(branch.else_body);
                            block.push_back({std::move(choice)});
                          },
                          [](const Band&) { throw std::logic_error("no device step makes a band"); },
                          [](const Transfer&) { throw std::logic_error("no device step makes a transfer"); }},
               statement.node);
  }

  const DeviceLoops& loops_;
  const Program& program_;
  const std::vector<Phase>& phases_;
  const Storage& storage_;
  Expansion x_;
  Block item_pointers_;
  std::size_t next_ = 0;
  int open_loops_ = 0;
  Var slot_ = none;
  Var first_free_ = none;
};

}  // namespace

DeviceKernel expand_phases(DeviceLoops& loops, const TeamPlan& plan) {
  Program& program = loops.program;
  DeviceKernel kernel{program.name, program.parameters, loops.mapping,
                      has_items(program) ? slot_count(loops) : 0, loops.threads};
  kernel.scratch_bytes = plan.storage.scratch_bytes;
  kernel.workspace_bytes = plan.storage.workspace_bytes;
  std::set<Var> values;
  for (int position = 0; position < std::ssize(program.parameters); ++position) {
    if (std::holds_alternative<ir::ScalarType>(program.parameters[position].type))
      values.insert(given::argument(position));
  }
  for_each_statement(program.body, [&](Statement& statement) {
    if (const auto* repeat = std::get_if<Repeat>(&statement.node))
      values.insert(make_argument(program, repeat->counter));
    if (auto* nest = std::get_if<Nest>(&statement.node)) write_out_short_sums(program, *nest);
  });
  for (const auto& [id, place] : plan.storage.places) {
    kernel.arrays.emplace_back(place.array).pointer = make_argument(program, id);
    program.buffers[id].strides = place.strides;
  }
  const Memory memory = plan_memory(program);
  kernel.pools = memory.pools;
  PhaseExpander expander(loops, plan, memory);
  kernel.body = expander.expand();
  // A team with a part of the workspace goes on to another block.
  if (kernel.block_items > 0 && kernel.workspace_bytes > 0 && !plan.storage.is_private)
    kernel.body.push_back({Barrier{}});
  finish_tasks(kernel, values, expander.first_free());
  prefetch_items(kernel, loops, plan.zeros, expander.first_free());
  return kernel;
}

}  // namespace tensir::lower
