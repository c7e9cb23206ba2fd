#include "lower/steps/request.h"

#include <charconv>

namespace tensir::lower {
namespace {

bool find_path(Statements& statements, const std::string& name, Site& site) {
  for (std::size_t index = 0; index < statements.size(); ++index) {
    site.path.push_back({&statements, index});
    const auto* nest = std::get_if<Nest>(&statements[index].node);
    bool found = nest != nullptr && nest->name == name;
    for_each_body(statements[index], [&](Statements& body) { found = found || find_path(body, name, site); });
    if (found) return true;
    site.path.pop_back();
  }
  return false;
}

}  // namespace

std::vector<Loop*> Site::loops() const {
  std::vector<Loop*> loops;
  for (const Place& place : path) {
    if (auto* band = std::get_if<Band>(&place.statement().node)) {
      for (Loop& loop : band->loops) loops.push_back(&loop);
    }
  }
  for (Loop& loop : nest().loops) loops.push_back(&loop);
  return loops;
}

Loop& Site::loop(const std::string& name) const {
  const std::vector<Loop*> all = loops();
  std::vector<std::string> names;
  for (auto loop = all.rbegin(); loop != all.rend(); ++loop) {
    if ((*loop)->name == name) return **loop;
    names.insert(names.begin(), (*loop)->name);
  }
  refuse("{} has no loop '{}'; its loops are [{}]", nest().name, name, fmt::join(names, ", "));
}

std::size_t Site::own_loop(const std::string& name) const {
  const Loop* found = &loop(name);
  for (std::size_t i = 0; i < nest().loops.size(); ++i) {
    if (&nest().loops[i] == found) return i;
  }
  refuse("{} shares loop {} with other nests; put this step before 'fuse' and 'pack'", nest().name, name);
}

void Site::require_unshared() const {
  if (loops().size() != nest().loops.size()) {
    refuse("{} shares loops with other nests; put this step before 'fuse' and 'pack'", nest().name);
  }
}

int Site::region() const {
  int region = 0;
  for (const Place& outer : path) {
    if (const auto* repeat = std::get_if<Repeat>(&outer.statement().node)) region = repeat->region;
    if (const auto* branch = std::get_if<Branch>(&outer.statement().node))
      region = (&outer + 1)->list == &branch->then_body ? branch->then_region : branch->else_region;
  }
  return region;
}

Site find_nest(Program& program, const std::string& name) {
  Site site;
  if (find_path(program.body, name, site)) return site;
  constexpr std::size_t most_listed = 40;
  std::vector<std::string> names;
  for_each_nest(program.body, [&](const Nest& nest) {
    if (names.size() <= most_listed) names.push_back(names.size() < most_listed ? nest.name : "...");
  });
  refuse("there is no nest '{}'; there are {}", name, fmt::join(names, ", "));
}

std::size_t share_loops(Program& program, const std::string& nest, const std::string& loop) {
  for (;;) {
    const Site site = find_nest(program, nest);
    const Loop* wanted = &site.loop(loop);
    for (std::size_t depth = 0; depth < site.path.size(); ++depth) {
      const auto* band = std::get_if<Band>(&site.path[depth].statement().node);
      if (band != nullptr && !band->loops.empty() && &band->loops.back() == wanted) return depth;
    }
    Band band{{site.nest().loops.front()}, {}};
    site.nest().loops.erase(site.nest().loops.begin());
    band.body.push_back(std::move(site.path.back().statement()));
    site.path.back().statement() = make_statement(program, std::move(band));
  }
}

void require_independent(const Program& program, const Statement& statement, Statements::iterator begin,
                         Statements::iterator end) {
  const Effects effects = effects_of(program, statement);
  for (auto other = begin; other != end; ++other) {
    const BufferId shared = conflict(effects, effects_of(program, *other));
    if (shared == none) continue;
    const auto describe = [](const Statement& any) {
      const auto* nest = std::get_if<Nest>(&any.node);
      return nest != nullptr ? nest->name : "a statement on the way";
    };
    refuse("{} cannot move past {}: one of them writes {}, which the other uses", describe(statement),
           describe(*other), program.buffers[shared].name);
  }
}

std::string unused_loop_name(const Site& site, const std::string& wanted) {
  const std::vector<Loop*> loops = site.loops();
  std::string name = wanted;
  for (int count = 2; std::ranges::any_of(loops, [&](const Loop* loop) { return loop->name == name; });
       ++count) {
    name = fmt::format("{}#{}", wanted, count);
  }
  return name;
}

bool Request::number_at(std::size_t ahead) const {
  return next_ + ahead < words_.size() &&
         words_[next_ + ahead].find_first_not_of("0123456789") == std::string::npos;
}

const std::string& Request::word() {
  if (at_end()) misspelt();
  return words_[next_++];
}

bool Request::accept(std::string_view keyword) {
  if (at_end() || words_[next_] != keyword) return false;
  ++next_;
  return true;
}

void Request::expect(std::string_view keyword) {
  if (!accept(keyword)) misspelt();
}

std::int64_t Request::number_from(std::string_view text) const {
  std::int32_t value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size() || value < 1) {
    refuse("'{}' is not a whole number from 1 to {}; expected '{}'", text, INT32_MAX, usage_);
  }
  return value;
}

Site Request::nest() {
  Site site = find_nest(program, nests_.emplace_back(word()));
  if (site.nest().call && words_[0] != "reorder")
    refuse("a library computes {}, so only 'reorder' applies to it", site.nest().name);
  return site;
}

BufferId Request::buffer() {
  const std::string& name = word();
  const auto found = std::ranges::find(program.buffers, name, &Buffer::name);
  if (found == program.buffers.end()) refuse("@{} uses nothing named '{}'", program.name, name);
  return static_cast<BufferId>(found - program.buffers.begin());
}

BufferId Request::group() {
  const BufferId id = buffer();
  const Buffer& named = program.buffers[id];
  if (group_of(program, named) == nullptr || named.item != none) refuse("{} is not a group", named.name);
  return id;
}

void Request::finish() const {
  if (!at_end()) misspelt();
}

}  // namespace tensir::lower
