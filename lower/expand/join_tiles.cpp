#include "lower/expand/join_tiles.h"

namespace tensir::lower {

std::string joined_name(const Expansion& expansion, const Band& band) {
  const Program& program = expansion.program;
  std::map<AxisId, std::int64_t> steps;
  const Band* innermost = nullptr;
  for (const Band* inner = &band; inner != nullptr;
       inner = inner->body.size() == 1 ? std::get_if<Band>(&inner->body[0].node) : nullptr) {
    for (const Loop& loop : inner->loops) steps[loop.axis] = loop.step;
    innermost = inner;
  }
  if (innermost->body.size() < 2 || innermost->loops.empty()) return "";
  std::string names;
  for (const Statement& statement : innermost->body) {
    const auto* nest = std::get_if<Nest>(&statement.node);
    if (nest == nullptr || nest->call || access_by_lane(program, *nest) != nullptr) return "";
    bool fits = true;
    for_each_access(*nest, [&](const Access& access) { fits = fits && is_static(access); });
    for (std::size_t i = 0; i < first_register_loop(program, *nest); ++i) {
      const Loop& loop = nest->loops[i];
      const Expansion::Range range = expansion.ranges[loop.axis];
      const std::int64_t size =
          std::min(range.end - range.begin, steps.contains(loop.axis) ? steps[loop.axis] : INT64_MAX);
      fits = fits && size <= loop.step && !loop.structural;
    }
    if (!fits) return "";
    names += (names.empty() ? "" : ", ") + nest->name;
  }
  return names;
}

TileJoiner::TileJoiner(Expansion& expansion, const Statements& nests) : x_(expansion) {
  const Program& program = x_.program;
  std::map<BufferId, int> accesses;
  for_each_access_in(nests, [&](const Access& access) { ++accesses[access.buffer]; });
  for_each_nest(nests, [&](const Nest& nest) {
    for_each_result(nest, [&](const Access& result) {
      const BufferId id = result.buffer;
      const Buffer& buffer = program.buffers[id];
      // Other scalars may be an index or a condition too.
      const bool is_only_data = !buffer.extents.empty() || ir::is_float(buffer.scalar);
      if (buffer.home == Home::temporary && is_only_data && accesses[id] == x_.accesses[id])
        passed_.insert(id);
    });
  });
  // A sum that goes on in a later tile loads what this one stores.
  for_each_nest(nests, [&](const Nest& nest) {
    for_each_input(nest, [&](const Access& input) {
      for (const AxisId axis : axes_of(input)) {
        const Expansion::Range range = x_.ranges[axis];
        if (is_reduction(program, nest, axis) && range.end - range.begin < program.extents[axis])
          passed_.clear();
      }
    });
  });
}

bool TileJoiner::lies_in(BufferId temporary, const Address& address) const {
  return address.pointer == x_.start_of(temporary).pointer &&
         holds(x_.program, x_.memory, temporary, address.bytes.offset);
}

Block TileJoiner::finish() {
  std::set<std::size_t> dead;
  for (const BufferId id : passed_) {
    bool is_loaded = false;
    for_each_op(block_, [&](const Op& op) {
      const auto* load = std::get_if<Load>(&op.node);
      is_loaded = is_loaded || (load != nullptr && lies_in(id, load->address));
    });
    if (!is_loaded) dead.insert(stores_[id].begin(), stores_[id].end());
  }
  Block live;
  for (std::size_t position = 0; position < block_.size(); ++position) {
    if (!dead.contains(position)) live.push_back(std::move(block_[position]));
  }
  return live;
}

void TileJoiner::forget(BufferId written, Var pointer) {
  const bool is_temporary = x_.program.buffers[written].home == Home::temporary;
  std::erase_if(values_, [&](const auto& value) {
    return std::get<0>(value.first) == pointer &&
           (!is_temporary || holds(x_.program, x_.memory, written, std::get<1>(value.first)));
  });
}

// transpose_lanes() delays scattered stores to join them with those of later tiles, but never past a section.
void TileJoiner::order_after_scattered_stores(const Nest& nest) {
  bool depends = false;
  for_each_access(nest,
                  [&](const Access& access) { depends = depends || scattered_.contains(access.buffer); });
  if (!depends) return;
  block_.push_back({Section{nest.name, {}}});
  scattered_.clear();
}

void TileJoiner::add(const Nest& nest, Block sections) {
  if (sections.empty()) return;
  const auto place_of = [](const auto& access) {
    const Address& address = access.address;
    return Place{address.pointer, address.bytes.offset, address.bytes.terms,
                 access.type,     access.lanes.kind,    access.lanes.count};
  };
  Block& tile = std::get<Section>(sections[0].node).body;
  for_each_op(tile, [&](const Op& op) {
    if (const Var* result = defined_by(op)) x_.next_variable = std::max(x_.next_variable, *result + 1);
  });
  order_after_scattered_stores(nest);
  // What this nest loads is not offered to itself, since its tile was sized without that.
  std::map<Place, Var> found;
  bool has_stored = false;
  for (Op& op : tile) {
    if (const auto* store = std::get_if<Store>(&op.node)) {
      for_each_result(nest, [&](const Access& result) {
        if (nest.more_results.empty() ||
            (passed_.contains(result.buffer) && lies_in(result.buffer, store->address)))
          stores_[result.buffer].push_back(block_.size() + (&op - tile.data()));
      });
      if (!std::exchange(has_stored, true))
        for_each_result(
            nest, [&](const Access& result) { forget(result.buffer, x_.start_of(result.buffer).pointer); });
      if (store->lanes.kind == Lanes::Kind::adjacent) found[place_of(*store)] = store->value;
      if (store->lanes.kind == Lanes::Kind::scattered)
        for_each_result(nest, [&](const Access& result) { scattered_.insert(result.buffer); });
    }
    const auto* load = std::get_if<Load>(&op.node);
    if (load == nullptr || load->lanes.kind == Lanes::Kind::scattered) continue;
    if (const auto known = values_.find(place_of(*load)); known != values_.end()) {
      op.node = Compute{load->result, load->type, ir::ScalarOp::cast, {known->second, none, none}};
    } else if (load->stable && first_register_loop(x_.program, nest) == nest.loops.size()) {
      found[place_of(*load)] = load->result;
    }
  }
  values_.merge(found);
  append(block_, std::move(tile));
}

}  // namespace tensir::lower
