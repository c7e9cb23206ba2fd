// Gives a nest a version for each constant that its run-time indices can pick, so that each has its own
// zeros.
#include "lower/analysis/window.h"
#include "lower/loops/rewriter.h"
#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

constexpr std::int64_t most_versions = 64;

Nest version_of(const Program& program, Nest nest, const IndexValues& values) {
  for (const auto& index : values) nest.name += fmt::format("/{}", index.second);
  for_each_access(nest, [&](Access& access) {
    if (!program.buffers[access.buffer].shifted) access = with_index_values(access, values);
  });
  return nest;
}

// Those that the first constant at run-time indices allows, and no other operand rules out.
std::vector<IndexValues> index_values_in(const Program& program, const Nest& nest) {
  const Access* constant = nullptr;
  for_each_access(nest, [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    if (buffer.packed) refuse("put this step before 'pack'");
    if (constant == nullptr && buffer.data && !is_static(access)) constant = &access;
  });
  if (access_by_lane(program, nest) != nullptr)
    refuse("each entry of {} has an address of its own", nest.name);
  if (constant == nullptr) refuse("{} reads no constant at a run-time index", nest.name);
  std::vector<IndexValues> choices =
      index_values_of(program, *constant, most_versions).value_or(std::vector<IndexValues>{});
  std::erase_if(choices, [&](const IndexValues& values) {
    bool possible = true;
    const Nest version = version_of(program, nest, values);
    for_each_access(version, [&](const Access& access) {
      possible = possible && (program.buffers[access.buffer].shifted || is_within(program, access));
    });
    return !possible;
  });
  if (choices.empty()) refuse("{} would have more than {} versions", nest.name, most_versions);
  return choices;
}

MapBody has_values(const Program& program, const IndexValues& values) {
  MapBody test;
  const auto add = [&](ir::ScalarType type, decltype(MapBody::Value::source) source) {
    test.values.push_back({type, std::move(source)});
    return static_cast<int>(test.values.size()) - 1;
  };
  int all = none;
  for (const auto& index : values) {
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

// A chain of tests, built from its end. The last version needs none, as an index out of range is a fault.
// Its regions come after the `regions` that there are.
Statements versions_of(Program& program, const Nest& nest, int region, int regions) {
  const std::vector<IndexValues> choices = index_values_in(program, nest);
  Statements chain{make_statement(program, version_of(program, nest, choices.back()))};
  for (std::size_t i = choices.size() - 1; i-- > 0;) {
    Nest version = version_of(program, nest, choices[i]);
    Buffer condition{version.name + "?", ir::ScalarType::truth};
    for (const auto& index : choices[i])
      condition.varies = condition.varies || program.buffers[index.first].varies;
    condition.region = i == 0 ? region : regions + 4;
    const BufferId id = add_buffer(program, condition);
    Branch branch{id,
                  regions + 1,
                  regions + 2,
                  {make_statement(program, std::move(version))},
                  std::move(chain),
                  1 / static_cast<double>(choices.size() - i)};
    regions += 2;
    chain = {make_statement(program, Nest{condition.name, {id, {}}, has_values(program, choices[i])}),
             make_statement(program, std::move(branch))};
  }
  return chain;
}

}  // namespace

void check(const ScheduledLoops& loops, const step::Specialize& step) {
  const Program& program = loops.program;
  const ConstSite site = find_loop_nest(loops, step.nest);
  site.require_unshared();
  if (program.item_axis != none) refuse("put this step before 'vectorize items'");
  std::set<std::string> names;
  for (const IndexValues& values : index_values_in(program, site.nest()))
    names.insert(version_of(program, site.nest(), values).name);
  for_each_nest(program.body, [&](const Nest& other) {
    if (names.contains(other.name)) refuse("there is a nest {} already", other.name);
  });
}

void apply(ScheduledLoops& loops, const step::Specialize& step) {
  const Site site = find_nest(loops, step.nest);
  const Rewrite into_versions = [region = site.region(), regions = last_region(loops.program)](
                                    Program& program, const Statement& statement) {
    return versions_of(program, std::get<Nest>(statement.node), region, regions);
  };
  rewrite_statement(loops.program, site.path.back().statement().id, {&into_versions, 1});
}

}  // namespace tensir::lower
