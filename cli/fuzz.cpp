// tensir fuzz
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "cli/commands.h"
#include "cli/devices.h"
#include "cli/outputs.h"
#include "conformance/random/kernel_batch.h"
#include "conformance/random/short_form.h"
#include "conformance/random/shrink.h"
#include "ir/files.h"
#include "ir/npy.h"
#include "lower/device/devices.h"

namespace tensir::cli {
namespace {

using conformance::Comparison;
using conformance::Subject;

std::vector<lower::Target> targets_of(const FuzzOptions& options) {
  std::vector<lower::Target> targets;
  targets.reserve(options.targets.size());
  for (const std::string& name : options.targets) targets.push_back(target_to_run(options.backend, name));
  if (targets.empty()) targets.push_back(target_to_run(options.backend, ""));
  return targets;
}

std::string names_of(const lower::Target& target) {
  return fmt::format("{}{}{}", target.name, target.device != nullptr ? "," : "",
                     target.device != nullptr ? target.device->name : "");
}

// False if that would replace a file.
bool save_as(const conformance::Failure& failure, const std::string& stem) {
  const Subject& subject = failure.subject;
  std::string command = fmt::format("tensir run {}.tir --func f --backend {} --target {} --items 19", stem,
                                    subject.backend->name, names_of(*subject.target));
  if (!failure.comparison.mapping.empty()) command += " --mapping " + failure.comparison.mapping;
  std::vector<ir::OutputFile> files{{stem + ".tir", to_text(subject.program)}};
  if (!failure.comparison.schedule.function.empty()) {
    files.push_back({stem + ".schedule", lower::to_text(failure.comparison.schedule)});
    command += fmt::format(" --schedule {}.schedule", stem);
  }
  for (const auto& [name, tensor] : subject.program.given) {
    files.push_back({fmt::format("{}_{}.npy", stem, name), ir::to_npy(tensor)});
    command += fmt::format(" --arg {0}={1}_{0}.npy", name, stem);
  }
  if (!std::ranges::all_of(files, loses_nothing)) return false;
  ir::write_files(files);
  fmt::print("  shrunk to {} lines: {}\n  {}\n", subject.program.body.size(), failure.comparison.message,
             command);
  return true;
}

void save(const conformance::Failure& failure, const std::filesystem::path& folder) {
  const std::string stem = (folder / fmt::format("seed{}", failure.subject.seed)).string();
  int number = 1;
  while (!save_as(failure, number == 1 ? stem : fmt::format("{}-{}", stem, number))) ++number;
}

}  // namespace

int fuzz(const FuzzOptions& options) {
  if (options.count < 1) throw ir::Error("--count must be at least 1");
  const std::vector<lower::Target> targets = targets_of(options);
  const backends::Backend backend =
      backend_to_run(options.backend, targets.front(), options.mappings,
                     options.random_schedules ? std::vector<std::string>{"host", "device"}
                                              : std::vector<std::string>{"host", "thread", "team"});
  // A device runtime's headers take as long to compile as dozens of kernels.
  const std::int64_t programs_in_a_batch = backend.variants.empty() ? 25 : 100;
  const runtime::Compiler compiler = conformance::compiler_with(options.flags);
  const auto compare = [&](std::span<const Subject> subjects) {
    return conformance::compare(subjects, compiler);
  };
  std::int64_t failures = 0;
  Comparison total;
  for (std::int64_t done = 0; done < options.count; done += programs_in_a_batch) {
    std::vector<Subject> subjects;
    for (std::int64_t n = done; n < std::min(options.count, done + programs_in_a_batch); ++n) {
      const std::uint64_t seed = options.seed + n;
      subjects.push_back(
          {conformance::random_program(seed, {.is_large = options.large,
                                              .has_operators = options.operators,
                                              .is_one_einsum = options.einsum}),
           seed, &targets[seed % targets.size()],
           options.random_schedules ? Subject::Scheduling::at_random : Subject::Scheduling::by_default});
      Subject& subject = subjects.back();
      subject.backend = &backend;
      if (seed % 2 == 0) subject.program = conformance::short_form(subject.program, seed);
    }
    const std::vector<Comparison> comparisons = compare(subjects);
    for (std::size_t n = 0; n < subjects.size(); ++n) {
      total.entries += comparisons[n].entries;
      total.undecided += comparisons[n].undecided;
      if (comparisons[n].kind == Comparison::Kind::agrees) continue;
      ++failures;
      fmt::print("seed {}, {}: {}\n", subjects[n].seed, names_of(*subjects[n].target),
                 comparisons[n].message);
      std::fflush(stdout);
      if (!options.directory.empty())
        save(conformance::shrink({subjects[n], comparisons[n]}, compare), options.directory);
    }
  }
  fmt::print("{} of {} programs agree. Of {} written entries, {} were undecided.\n", options.count - failures,
             options.count, total.entries, total.undecided);
  if (failures > 0 && options.directory.empty())
    fmt::print("With -o DIR, failing programs are shrunk and saved.\n");
  return failures == 0 ? 0 : 1;
}

}  // namespace tensir::cli
