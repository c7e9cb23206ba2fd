#include <span>

#include "lower/analysis/zeros.h"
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
  bool picks = false;
  bool varies = false;
  for_each_input(nest, [&](const Access& input) {
    const Buffer& buffer = program.buffers[input.buffer];
    if (!buffer.data || buffer.stored_dense) return;
    picks = picks || !is_static(input);
    for (const Coordinate& coordinate : input.coordinates) {
      for (const auto& term : coordinate.scalars) varies = varies || program.buffers[term.first].varies;
    }
  });
  return picks && (which == Lookups::all || !varies);
}

}  // namespace

void specialize_lookups(ScheduleBuilder& draft, Lookups which) {
  constexpr double worth_the_code = 0.85;
  constexpr std::size_t most_versions = 256;
  ScheduleBuilder trial = draft;
  std::map<std::string, std::vector<std::string>> versions;
  std::set<std::string> known;
  for (const Nest& nest : draft.nests()) known.insert(nest.name);
  const std::size_t most_nests = known.size() + 2 * most_versions;  // each has its test
  for (const Nest& nest : draft.nests()) {
    if (known.size() > most_nests || !looks_up_a_constant(draft.program(), nest, which) ||
        !trial.add("specialize {}", nest.name)) {
      continue;
    }
    for_each_nest(trial.program().body, [&](const Nest& added) {
      if (known.insert(added.name).second && added.result.buffer == nest.result.buffer)
        versions[nest.name].push_back(added.name);
    });
  }
  if (versions.empty()) return;
  std::map<std::string, double> before = live_shares(draft.program());
  std::map<std::string, double> after = live_shares(trial.program());
  for (const Step& step : std::span(trial.steps()).subspan(draft.steps().size())) {
    const std::vector<std::string>& names = versions[step.words.back()];
    double mean = 0;
    for (const std::string& name : names) mean += after[name] / static_cast<double>(names.size());
    if (mean < worth_the_code * before[step.words.back()]) draft.add(step);
  }
}

}  // namespace tensir::plan
