// Gives a nest a version for each constant that its run-time indices can pick, so that each has its own
// zeros.
#include "lower/analysis/window.h"
#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

constexpr std::int64_t most_versions = 64;

Nest version_of(const Program& program, Nest nest, const Pick& pick) {
  for (const auto& index : pick) nest.name += fmt::format("/{}", index.second);
  for_each_access(nest, [&](Access& access) {
    if (!program.buffers[access.buffer].shifted) access = picked(access, pick);
  });
  return nest;
}

// Those that the first constant at run-time indices allows, and no other operand rules out.
std::vector<Pick> picks_in(const Program& program, const Nest& nest) {
  const Access* constant = nullptr;
  for_each_access(nest, [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    if (buffer.packed) refuse("put this step before 'pack'");
    if (constant == nullptr && buffer.data && !is_static(access)) constant = &access;
  });
  if (constant == nullptr) refuse("{} reads no constant at a run-time index", nest.name);
  std::vector<Pick> picks = picks_of(program, *constant, most_versions).value_or(std::vector<Pick>{});
  std::erase_if(picks, [&](const Pick& pick) {
    bool possible = true;
    const Nest version = version_of(program, nest, pick);
    for_each_access(version, [&](const Access& access) {
      possible = possible && (program.buffers[access.buffer].shifted || is_within(program, access));
    });
    return !possible;
  });
  if (picks.empty()) refuse("{} would have more than {} versions", nest.name, most_versions);
  return picks;
}

MapBody is_picked(const Program& program, const Pick& pick) {
  MapBody test;
  const auto add = [&](ir::ScalarType type, decltype(MapBody::Value::source) source) {
    test.values.push_back({type, std::move(source)});
    return static_cast<int>(test.values.size()) - 1;
  };
  int all = none;
  for (const auto& index : pick) {
    const int value = add(program.buffers[index.first].scalar, Access{index.first, {}});
    const int wanted = add(program.buffers[index.first].scalar, ir::Number(index.second));
    const int equal = add(ir::ScalarType::truth, MapBody::Operation{ir::ScalarOp::cmp_eq, {value, wanted}});
    all = all == none
              ? equal
              : add(ir::ScalarType::truth, MapBody::Operation{ir::ScalarOp::logical_and, {all, equal}});
  }
  return test;
}

int last_region(const Program& program) {
  int last = 0;
  for_each_statement(program.body, [&](const Statement& statement) {
    if (const auto* repeat = std::get_if<Repeat>(&statement.node)) last = std::max(last, repeat->region);
    if (const auto* branch = std::get_if<Branch>(&statement.node)) last = std::max(last, branch->else_region);
  });
  return last;
}

}  // namespace

void check(const ScheduledLoops& loops, const step::Specialize& step) {
  const Program& program = loops.program;
  const ConstSite site = find_loop_nest(loops, step.nest);
  site.require_unshared();
  if (program.item_axis != none) refuse("put this step before 'vectorize items'");
  std::set<std::string> names;
  for (const Pick& pick : picks_in(program, site.nest()))
    names.insert(version_of(program, site.nest(), pick).name);
  for_each_nest(program.body, [&](const Nest& other) {
    if (names.contains(other.name)) refuse("there is a nest {} already", other.name);
  });
}

void apply(ScheduledLoops& loops, const step::Specialize& step) {
  Program& program = loops.program;
  const Site site = find_nest(loops, step.nest);
  const Nest nest = site.nest();
  const std::vector<Pick> picks = picks_in(program, nest);

  // A chain of tests, built from its end. The last version needs none, as an index out of range is a fault.
  int regions = last_region(program);
  Statements chain{make_statement(program, version_of(program, nest, picks.back()))};
  for (std::size_t i = picks.size() - 1; i-- > 0;) {
    Nest version = version_of(program, nest, picks[i]);
    Buffer condition{version.name + "?", ir::ScalarType::truth};
    for (const auto& index : picks[i])
      condition.varies = condition.varies || program.buffers[index.first].varies;
    condition.region = i == 0 ? site.region() : regions + 4;
    const BufferId id = add_buffer(program, condition);
    Branch branch{id,
                  regions + 1,
                  regions + 2,
                  {make_statement(program, std::move(version))},
                  std::move(chain),
                  1 / static_cast<double>(picks.size() - i)};
    regions += 2;
    chain = {make_statement(program, Nest{condition.name, {id, {}}, is_picked(program, picks[i])}),
             make_statement(program, std::move(branch))};
  }
  const Site::Place place = site.path.back();
  place.list->insert(place.list->erase(place.iterator()), chain.begin(), chain.end());
}

}  // namespace tensir::lower
