#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <set>

#include "backends/compiler_flags.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/kokkos.h"
#include "cli/lowering.h"
#include "cli/outputs.h"
#include "cli/schedule_file.h"
#include "ir/files.h"
#include "ir/parser.h"
#include "ir/termination.h"
#include "runtime/packages.h"
#include "tune/progress.h"
#include "tune/report.h"
#include "tune/tuner.h"
#include "tune/units.h"

namespace tensir::cli {
namespace {

namespace tuning = tensir::tune;

constexpr double longest_budget = 1e7;
constexpr int interrupted_status = 128 + SIGINT;

// What is the same for all functions.
struct Search {
  tuning::Settings settings;
  Part part = Part::host;
  // Of the kernel that is written. The candidates for a Kokkos schedule are built by others.
  const backends::Backend* backend = nullptr;
  bool names_target = false;
};

struct TuningFiles {
  std::string stem;  // of the kernel, the log and the report
  std::filesystem::path schedule;
};

Search search_for(const TuneOptions& options) {
  if (!(options.budget > 0 && options.budget <= longest_budget)) {
    throw ir::Error(fmt::format("--budget takes seconds, more than 0 and at most {:.0f}, not {}",
                                longest_budget, options.budget));
  }
  if (options.items < 1) throw ir::Error(fmt::format("--items must be at least 1, not {}", options.items));
  tuning::find_strategy(options.strategy);
  const lower::Target& target = target_named(options.target);
  const backends::Backend& backend = backends::find_backend(options.backend);
  Search search{.settings = {.budget = options.budget,
                             .items = options.items,
                             .threads = options.threads,
                             .strategy = options.strategy,
                             .seed = options.seed,
                             .target = target,
                             .backend = backends::allowing(backend, options.libraries),
                             .compiler = {.flags = backends::flags_to_run_here(target)},
                             .interrupted = ir::was_interrupted},
                .backend = &backend,
                .names_target = !options.target.empty()};
  // A missing compiler or package is reported once, and at once.
  runtime::describe(runtime::with_packages({}, search.settings.backend.packages));
  if (options.backend == "kokkos") {
    search.part = kokkos_part_named(options.part);
    build_kokkos_part(search.settings, search.part);
  }
  return search;
}

void require_replaceable(const TuningFiles& files) {
  require_replaceable_schedule(files.schedule);
  require_replaceable_code(files.stem + ".h");
  require_replaceable_code(files.stem + ".cpp");
  require_replaceable_report(files.stem + ".html");
}

void warn(const std::string& warning) { fmt::print(stderr, "tensir: warning: {}\n", warning); }

// Each --arg goes to the functions that have such an argument.
std::vector<interp::Given> share_out(const interp::Given& given,
                                     const std::vector<const ir::Function*>& functions) {
  if (functions.size() == 1) return {given};
  std::vector<interp::Given> shares;
  std::set<std::string> used;
  for (const ir::Function* function : functions) {
    interp::Given& share = shares.emplace_back();
    for (const ir::ValueId id : function->body.parameters) {
      const auto found = given.find(ir::value_of(*function, id).name);
      if (found == given.end()) continue;
      share.insert(*found);
      used.insert(found->first);
    }
  }
  for (const auto& [name, tensor] : given) {
    if (!used.contains(name))
      throw ir::Error(fmt::format("--arg {0}: no function has an argument %{0}", name));
  }
  return shares;
}

void print_summary(const tuning::Result& result, const TuningFiles& files,
                   const ScheduleFile::Update& update) {
  const std::string& name = result.context.function;
  fmt::print("{}: {}/{}", name, tuning::duration_text(result.seconds), result.has_group ? "item" : "call");
  if (result.default_seconds > 0)
    fmt::print(", {:.2f}x the default schedule", result.default_seconds / result.seconds);
  if (result.existing_seconds > 0 && result.winner.id != result.existing_id)
    fmt::print(", {:.2f}x the existing one", result.existing_seconds / result.seconds);
  if (const double rate = result.useful_flops / result.seconds; rate > 0) {
    fmt::print(", {} useful ({:.0f}% of peak)", tuning::quantity_text(rate, "FLOP/s"),
               100 * rate / result.peak_flops);
  }
  fmt::print("\n  {}\n  {} {}\n  wrote {}.{{h,cpp,jsonl,html}}\n", tuning::search_summary(result),
             update.files.empty() ? "kept" : "wrote", files.schedule.string(), files.stem);
  if (update.backup) fmt::print("  saved the old schedule as {}\n", update.backup->string());
  std::fflush(stdout);
  for (const std::string& warning : tuning::warnings(result)) warn(warning);
}

std::optional<tuning::Result> run_search(const ir::Module& module, const ir::Function& function,
                                         tuning::Settings settings) {
  tuning::ProgressLine line(function.name, settings.budget, ir::has_group(function));
  settings.on_progress = [&](const tuning::Progress& progress) { line.update(progress); };
  return tuning::tune(module, function, settings);
}

// False if it was interrupted with nothing to write.
bool tune_function(const ir::Module& module, const ir::Function& function, const Search& search,
                   interp::Given given, const TuningFiles& files) {
  const lower::Target& target = search.settings.target;
  ScheduleFile schedule(files.schedule, module, function, target);
  if (!schedule.problem().empty())
    warn(fmt::format("{} does not apply as it stands: {}", files.schedule.string(), schedule.problem()));
  tuning::Settings settings = search.settings;
  settings.log = files.stem + ".jsonl";
  settings.given = std::move(given);
  if (search.part == Part::device) {
    if (!schedule.has(Part::host)) {
      schedule.replace(Part::host, lower::to_text(search.backend->default_schedule(module, function, target,
                                                                                   settings.items)));
    }
    settings.kept_host_part = schedule.host_part();
  }
  if (schedule.has(search.part))
    settings.existing = search.part == Part::host ? schedule.host_part() : schedule.both_parts();

  const std::optional<tuning::Result> result = run_search(module, function, std::move(settings));
  if (!result) return false;
  if (result->winner.id != result->existing_id) {
    if (schedule.has(search.part) && result->existing_seconds == 0) schedule.discard(search.part);
    schedule.replace(search.part, result->winner.schedule);
  }
  backends::Emitted emitted =
      search.backend->emit(module, function, schedule.both_parts(), target, function.name);
  if (search.names_target) backends::name_flags_of(target, emitted.source);

  // Again, since a search takes long.
  require_replaceable(files);
  const ScheduleFile::Update update = schedule.update();
  std::vector<ir::OutputFile> outputs = update.files;
  outputs.insert(outputs.end(), {{files.stem + ".h", emitted.header},
                                 {files.stem + ".cpp", emitted.source},
                                 {files.stem + ".html", tuning::report_html(*result, module.source->path)}});
  ir::write_files(outputs);
  print_summary(*result, files, update);
  return true;
}

}  // namespace

int tune(const TuneOptions& options) {
  const Search search = search_for(options);
  const ir::Module module = ir::load_module(options.file, options.settings);
  std::vector<const ir::Function*> functions;
  if (options.function.empty() && module.functions.size() > 1) {
    for (const ir::Function& function : module.functions) functions.push_back(&function);
  } else {
    functions.push_back(&ir::find_function(module, options.function));
  }
  std::vector<interp::Given> given = share_out(read_arguments(options.arguments), functions);
  const std::filesystem::path folder = options.directory;
  const std::filesystem::path schedules = options.schedules.empty() ? options.directory : options.schedules;
  std::vector<TuningFiles> files;
  for (const ir::Function* function : functions) {
    files.push_back({folder / function->name, schedules / (function->name + ".schedule")});
    require_replaceable(files.back());
    tuning::require_log(files.back().stem + ".jsonl");
  }
  if (functions.size() > 1)
    fmt::print(stderr, "Tuning {} functions for {:g} s each.\n", functions.size(), options.budget);

  ir::survive_first_interrupt();
  std::vector<std::string> failed;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    const ir::Function& function = *functions[index];
    try {
      if (ir::was_interrupted() ||
          !tune_function(module, function, search, std::move(given[index]), files[index])) {
        fmt::print(stderr, "tensir: interrupted before @{} had a verified kernel\n", function.name);
        return interrupted_status;
      }
    } catch (const ir::Error& error) {
      if (functions.size() == 1) throw;
      fmt::print(stderr, "{}{}\n", error.has_place() ? "" : "tensir: error: ", error.what());
      failed.push_back("@" + function.name);
    }
  }
  if (!failed.empty()) throw ir::Error(fmt::format("not tuned: {}", fmt::join(failed, ", ")));
  return 0;
}

}  // namespace tensir::cli
