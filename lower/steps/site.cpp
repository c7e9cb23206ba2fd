#include "lower/steps/site.h"

#include "lower/steps/refusal.h"

namespace tensir::lower {
namespace {

// Searches each list outward from the position that `near` gives for it.
template <class List>
bool find_path(List& statements, const std::string& name, std::span<const std::size_t> near,
               SiteIn<List>& site) {
  const auto holds = [&](std::size_t index, std::span<const std::size_t> near_inside) {
    site.path.push_back({&statements, index});
    const auto* nest = std::get_if<Nest>(&statements[index].node);
    bool found = nest != nullptr && nest->name == name;
    for_each_body(statements[index],
                  [&](List& body) { found = found || find_path(body, name, near_inside, site); });
    if (!found) site.path.pop_back();
    return found;
  };
  if (statements.empty()) return false;
  const std::size_t start = near.empty() ? 0 : std::min(near[0], statements.size() - 1);
  if (holds(start, near.subspan(near.empty() ? 0 : 1))) return true;
  for (std::size_t distance = 1; distance < statements.size(); ++distance) {
    if (start + distance < statements.size() && holds(start + distance, {})) return true;
    if (distance <= start && holds(start - distance, {})) return true;
  }
  return false;
}

template <class List>
SiteIn<List> find_near(List& statements, const std::string& name, std::vector<std::size_t>& near) {
  SiteIn<List> site;
  if (find_path(statements, name, near, site)) {
    near.clear();
    for (const auto& place : site.path) near.push_back(place.index);
    return site;
  }
  constexpr std::size_t most_listed = 40;
  std::vector<std::string> names;
  for_each_nest(statements, [&](const Nest& nest) {
    if (names.size() <= most_listed) names.push_back(names.size() < most_listed ? nest.name : "...");
  });
  refuse("there is no nest '{}'; there are {}", name, fmt::join(names, ", "));
}

}  // namespace

template <class List>
auto SiteIn<List>::root() const -> Place {
  return *std::find_if(path.begin(), path.end() - 1, [](const Place& place) {
    return std::holds_alternative<Band>(place.statement().node);
  });
}

template <class List>
auto SiteIn<List>::loops() const -> std::vector<Like<Loop>*> {
  std::vector<Like<Loop>*> loops;
  for (const Place& place : path) {
    if (auto* band = std::get_if<Band>(&place.statement().node)) {
      for (auto& loop : band->loops) loops.push_back(&loop);
    }
  }
  for (auto& loop : nest().loops) loops.push_back(&loop);
  return loops;
}

template <class List>
auto SiteIn<List>::loop(const std::string& name) const -> Like<Loop>& {
  const auto all = loops();
  std::vector<std::string> names;
  for (auto loop = all.rbegin(); loop != all.rend(); ++loop) {
    if ((*loop)->name == name) return **loop;
    names.insert(names.begin(), (*loop)->name);
  }
  refuse("{} has no loop '{}'; its loops are [{}]", nest().name, name, fmt::join(names, ", "));
}

template <class List>
std::size_t SiteIn<List>::own_loop(const std::string& name) const {
  const Loop* found = &loop(name);
  for (std::size_t i = 0; i < nest().loops.size(); ++i) {
    if (&nest().loops[i] == found) return i;
  }
  refuse("{} shares loop {} with other nests; put this step before 'fuse' and 'pack'", nest().name, name);
}

template <class List>
std::string SiteIn<List>::unused_loop_name(const std::string& wanted) const {
  const auto all = loops();
  std::string name = wanted;
  for (int count = 2; std::ranges::any_of(all, [&](const Loop* any) { return any->name == name; }); ++count)
    name = fmt::format("{}#{}", wanted, count);
  return name;
}

template <class List>
void SiteIn<List>::require_unshared() const {
  if (loops().size() != nest().loops.size()) {
    refuse("{} shares loops with other nests; put this step before 'fuse' and 'pack'", nest().name);
  }
}

template <class List>
int SiteIn<List>::region() const {
  int region = 0;
  for (const Place& outer : path) {
    if (const auto* repeat = std::get_if<Repeat>(&outer.statement().node)) region = repeat->region;
    if (const auto* branch = std::get_if<Branch>(&outer.statement().node))
      region = (&outer + 1)->list == &branch->then_body ? branch->then_region : branch->else_region;
  }
  return region;
}

template struct SiteIn<Statements>;
template struct SiteIn<const Statements>;

Site find_nest(Statements& statements, const std::string& name) {
  std::vector<std::size_t> from_the_start;
  return find_near(statements, name, from_the_start);
}

Site find_nest(ScheduledLoops& loops, const std::string& name) {
  return find_near(loops.program.body, name, loops.last_named);
}

ConstSite find_nest(const ScheduledLoops& loops, const std::string& name) {
  return find_near(loops.program.body, name, loops.last_named);
}

ConstSite find_loop_nest(const ScheduledLoops& loops, const std::string& name) {
  ConstSite site = find_nest(loops, name);
  if (site.nest().call) refuse("a library computes {}, so only 'reorder' applies to it", name);
  return site;
}

bool has_nest(const Program& program, const std::string& name) {
  bool found = false;
  for_each_nest(program.body, [&](const Nest& nest) { found = found || nest.name == name; });
  return found;
}

BufferId find_buffer(const Program& program, const std::string& name) {
  const auto found = std::ranges::find(program.buffers, name, &Buffer::name);
  if (found == program.buffers.end()) refuse("@{} uses nothing named '{}'", program.name, name);
  return static_cast<BufferId>(found - program.buffers.begin());
}

BufferId find_group(const Program& program, const std::string& name) {
  const BufferId id = find_buffer(program, name);
  const Buffer& named = program.buffers[id];
  if (group_of(program, named) == nullptr || named.item != none) refuse("{} is not a group", named.name);
  return id;
}

std::size_t share_loops(Site& site, const std::string& loop, StatementId& next_statement) {
  for (;;) {
    const Loop* wanted = &site.loop(loop);
    for (std::size_t depth = 0; depth < site.path.size(); ++depth) {
      const auto* band = std::get_if<Band>(&site.path[depth].statement().node);
      if (band != nullptr && !band->loops.empty() && &band->loops.back() == wanted) return depth;
    }
    Band band{{site.nest().loops.front()}, {}};
    site.nest().loops.erase(site.nest().loops.begin());
    Statement& statement = site.path.back().statement();
    band.body.push_back(std::move(statement));
    statement = {next_statement++, std::move(band)};
    site.path.push_back({&std::get<Band>(statement.node).body, 0});
  }
}

void require_independent(const Program& program, const Statement& statement,
                         std::span<const Statement> others) {
  const Effects effects = effects_of(program, statement);
  for (const Statement& other : others) {
    const BufferId shared = conflict(program, effects, other);
    if (shared == none) continue;
    const auto describe = [](const Statement& any) {
      const auto* nest = std::get_if<Nest>(&any.node);
      return nest != nullptr ? nest->name : "a statement on the way";
    };
    refuse("{} cannot move past {}: one of them writes {}, which the other uses", describe(statement),
           describe(other), program.buffers[shared].name);
  }
}

bool has_packed_operand(const Program& program, const Nest& nest) {
  bool found = false;
  for_each_access(nest,
                  [&](const Access& access) { found = found || program.buffers[access.buffer].packed; });
  return found;
}

}  // namespace tensir::lower
