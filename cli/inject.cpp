// tensir inject
#include "conformance/random/inject.h"

#include <fmt/format.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/lowering.h"
#include "conformance/random/kernel_batch.h"
#include "conformance/random/program.h"
#include "ir/parser.h"

namespace tensir::cli {
namespace {

struct Tally {
  std::int64_t injected = 0;
  std::int64_t detectable = 0;
  std::int64_t missed = 0;  // of the detectable ones
  std::int64_t caught = 0;  // of all
};

void count(const conformance::InjectedFault& fault, Tally& tally) {
  ++tally.injected;
  tally.detectable += fault.is_detectable ? 1 : 0;
  tally.missed += fault.is_detectable && !fault.is_caught ? 1 : 0;
  tally.caught += fault.is_caught ? 1 : 0;
}

conformance::Victim random_victim(std::uint64_t seed) {
  const conformance::RandomProgram program = conformance::random_program(
      seed, {.scalar = seed % 2 == 0 ? ir::ScalarType::f64 : ir::ScalarType::f32});
  const auto module = std::make_shared<const ir::Module>(to_module(program));
  return {module, &module->functions.front(), program.given};
}

}  // namespace

int inject(const InjectOptions& options) {
  if (options.count < 1) throw ir::Error("--count must be at least 1");
  const lower::Target target = lower::target_named(options.target);
  const runtime::Compiler compiler = conformance::compiler_with(options.flags);
  conformance::Victim named;
  if (!options.file.empty()) {
    named.module = std::make_shared<const ir::Module>(ir::load_module(options.file, options.settings));
    named.function = &ir::find_function(*named.module, options.function);
    named.given = read_arguments(options.arguments);
    named.rounds = 4;
  }
  std::array<Tally, conformance::fault_kind_names.size() + 1> tallies;
  Tally& total = tallies.back();
  for (std::uint64_t seed = options.seed; total.injected < options.count;) {
    std::vector<conformance::Victim> victims;
    for (int n = 0; n < (named.module ? 1 : 8); ++n) {
      victims.push_back(named.module ? named : random_victim(seed));
      victims.back().seed = seed++;
    }
    const auto faults = conformance::inject(victims, target, compiler);
    if (named.module && faults.front().empty()) throw ir::Error("the kernel has no place for a fault");
    for (std::size_t n = 0; n < victims.size(); ++n) {
      for (const conformance::InjectedFault& fault : faults[n]) {
        count(fault, tallies.at(static_cast<std::size_t>(fault.kind)));
        count(fault, total);
        if (fault.is_detectable && !fault.is_caught)
          fmt::print("seed {}: missed a {}\n", victims[n].seed, fault.place);
      }
    }
  }
  static constexpr std::string_view row = "{:<14} {:>9} {:>11} {:>7} {:>7}\n";
  fmt::print(row, "fault", "injected", "detectable", "missed", "caught");
  for (std::size_t kind = 0; kind < tallies.size(); ++kind) {
    const Tally& tally = tallies.at(kind);
    fmt::print(row, &tally == &total ? "all" : conformance::fault_kind_names.at(kind), tally.injected,
               tally.detectable, tally.missed, tally.caught);
  }
  return total.missed == 0 ? 0 : 1;
}

}  // namespace tensir::cli
