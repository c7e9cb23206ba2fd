

#include "lower/analysis/analyze_zeros.h"
#include "lower/loops/queries.h"
#include "plan/sketch_rules.h"

namespace tensir::plan {
namespace {

// For each sum, by name, the share of its products that are computed.
std::map<std::string, double> live_shares(const Program& program) {
  const Zeros zeros = analyze_zeros(program);
  std::map<std::string, double> shares;
  for_each_statement(program.body, [&](const Statement& statement) {
    const auto* nest = std::get_if<Nest>(&statement.node);
    if (nest == nullptr) return;
    const NestZeros& known = zeros.nests.at(statement.id);
    for (std::size_t term = 0; term < known.inputs.size(); ++term)
      shares[nest->name] += live_products(known, term).share();
  });
  return shares;
}

bool looks_up_a_constant(const Program& program, const Nest& nest, Lookups which) {
  bool looks_up = false;
  bool varies = false;
  for_each_input(nest, [&](const Access& input) {
    const Buffer& buffer = program.buffers[input.buffer];
    if (!buffer.data || buffer.stored_dense) return;
    looks_up = looks_up || !is_static(input);
    for (const Coordinate& coordinate : input.coordinates) {
      for (const auto& term : coordinate.scalars) varies = varies || program.buffers[term.first].varies;
    }
  });
  return looks_up && (which == Lookups::all || !varies);
}

}  // namespace

std::vector<step::Specialize> specializations(const ScheduledLoops& loops, Lookups which) {
  constexpr double worth_the_code = 0.85;
  constexpr std::size_t most_versions = 256;
  ScheduleBuilder trial(loops);
  const std::vector<Nest> nests = trial.nests();
  std::map<std::string, std::vector<std::string>> versions;
  std::set<std::string> known;
  for (const Nest& nest : nests) known.insert(nest.name);
  const std::size_t most_nests = known.size() + 2 * most_versions;  // each has its test
  for (const Nest& nest : nests) {
    if (known.size() > most_nests || !looks_up_a_constant(loops.program, nest, which) ||
        !trial.add_if_legal(step::Specialize{nest.name})) {
      continue;
    }
    for_each_nest(trial.program().body, [&](const Nest& added) {
      if (known.insert(added.name).second && added.result.buffer == nest.result.buffer)
        versions[nest.name].push_back(added.name);
    });
  }
  if (versions.empty()) return {};
  std::map<std::string, double> before = live_shares(loops.program);
  std::map<std::string, double> after = live_shares(trial.program());
  std::vector<step::Specialize> steps;
  for (const Step& tried : trial.steps()) {
    const auto& step = std::get<step::Specialize>(tried.kind);
    const std::vector<std::string>& names = versions[step.nest];
    double mean = 0;
    for (const std::string& name : names) mean += after[name] / static_cast<double>(names.size());
    if (mean < worth_the_code * before[step.nest]) steps.push_back(step);
  }
  return steps;
}

}  // namespace tensir::plan
