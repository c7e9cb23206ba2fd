#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <set>

#include "backends/compiler_flags.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/devices.h"
#include "cli/family.h"
#include "cli/item_axis.h"
#include "cli/lowering.h"
#include "cli/outputs.h"
#include "cli/schedule_file.h"
#include "ir/files.h"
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
  // Of the kernel that is written. The candidates for a back end with device code are built by others.
  const backends::Backend* backend = nullptr;
  bool names_target = false;
};

struct TuningFiles {
  std::string stem;  // of the kernel, the log and the report
  std::filesystem::path schedule;
  std::filesystem::path shard_logs;  // a folder
};

// One function of one instance.
struct Job {
  Kernel kernel;
  std::string symbol;
  std::string label;  // in the progress and the summary
  std::string description;
  interp::Given given;
  TuningFiles files;
  std::optional<std::vector<tuning::ShardLog>> merged{};
};

Search search_for(const TuneOptions& options) {
  if (!(options.budget > 0 && options.budget <= longest_budget)) {
    throw ir::Error(fmt::format("--budget takes seconds, more than 0 and at most {:.0f}, not {}",
                                longest_budget, options.budget));
  }
  if (options.items < 1) throw ir::Error(fmt::format("--items must be at least 1, not {}", options.items));
  tuning::find_strategy(options.strategy);
  std::optional<tuning::Share> share;
  if (options.shard) share = {tuning::parse_shard(*options.shard)};
  const lower::Target target = target_to_run(options.backend, options.target);
  const backends::Backend& backend = backends::find_backend(options.backend);
  Search search{.settings = {.budget = options.budget,
                             .items = options.items,
                             .threads = options.threads,
                             .strategy = options.strategy,
                             .seed = options.seed,
                             .target = target,
                             .backend = backends::allowing(backend, options.libraries),
                             .compiler = {.flags = backends::flags_to_run_here(target)},
                             .share = share,
                             .interrupted = ir::was_interrupted},
                .backend = &backend,
                .names_target = !options.target.empty()};
  // A missing compiler or package is reported once, and at once.
  runtime::describe(runtime::with_packages({}, search.settings.backend.packages));
  if (backend.device != nullptr) {
    search.part = part_named(backend, options.part);
    build_part(search.settings, search.part);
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
std::vector<interp::Given> share_out(const interp::Given& given, const std::vector<Kernel>& kernels) {
  if (kernels.size() == 1) return {given};
  std::vector<interp::Given> shares;
  std::set<std::string> used;
  for (const auto& [module, function] : kernels) {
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

void print_summary(const tuning::Result& result, const Job& job, const std::string& outputs) {
  const char* unit = result.has_group ? "item" : "call";
  std::string text = fmt::format("{}: {}/{}", job.label, tuning::duration_text(result.seconds), unit);
  if (result.default_seconds > 0)
    text += fmt::format(", {:.2f}x the default schedule", result.default_seconds / result.seconds);
  if (result.existing_seconds > 0 && result.winner.id != result.existing_id)
    text += fmt::format(", {:.2f}x the existing one", result.existing_seconds / result.seconds);
  if (const double rate = result.useful_flops / result.seconds; rate > 0) {
    text += fmt::format(", {} useful ({:.0f}% of peak)", tuning::quantity_text(rate, "FLOP/s"),
                        100 * rate / result.peak_flops);
  }
  text += fmt::format("\n  {}\n", tuning::search_summary(result));
  for (const tuning::MergedShard& shard : result.shards) {
    if (shard.seconds == 0) continue;
    text += fmt::format("  the best of shard {} takes {}/{} here\n", name_of(shard.shard),
                        tuning::duration_text(shard.seconds), unit);
  }
  // In one piece, since shards may share the stream.
  fmt::print("{}{}", text, outputs);
  std::fflush(stdout);
  for (const std::string& warning : tuning::warnings(result))
    warn(result.is_merged || result.facts.share ? job.label + ": " + warning : warning);
}

std::string outputs_text(const TuningFiles& files, const ScheduleFile::Update& update) {
  std::string text =
      fmt::format("  {} {}\n  wrote {}.{{h,cpp,jsonl,html}}\n", update.files.empty() ? "kept" : "wrote",
                  files.schedule.string(), files.stem);
  if (update.backup) text += fmt::format("  saved the old schedule as {}\n", update.backup->string());
  return text;
}

std::optional<tuning::Result> run_search(const Job& job, tuning::Settings settings) {
  tuning::ProgressLine line(job.label, settings.budget, ir::has_group(*job.kernel.function));
  settings.on_progress = [&](const tuning::Progress& progress) { line.update(progress); };
  return tuning::tune(*job.kernel.module, *job.kernel.function, settings);
}

// False if it was interrupted with nothing to write.
bool tune_kernel(Job& job, const Search& search) {
  const ir::Module& module = *job.kernel.module;
  const ir::Function& function = *job.kernel.function;
  const TuningFiles& files = job.files;
  const lower::Target& target = search.settings.target;
  ScheduleFile schedule(files.schedule, module, function, target);
  if (!schedule.problem().empty())
    warn(fmt::format("{} does not apply as it stands: {}", files.schedule.string(), schedule.problem()));
  tuning::Settings settings = search.settings;
  settings.log = files.stem + ".jsonl";
  settings.given = std::move(job.given);
  if (search.part == Part::device) {
    if (!schedule.has(Part::host)) {
      schedule.replace(Part::host, lower::to_text(backends::find_backend("cpu").default_schedule(
                                       module, function, target, settings.items)));
    }
    settings.kept_host_part = schedule.host_part();
  }
  if (settings.share) {
    settings.log = files.shard_logs / log_name_of(settings.share->shard);
    const std::optional<tuning::Result> result = run_search(job, settings);
    if (result) print_summary(*result, job, fmt::format("  wrote {}\n", settings.log.string()));
    return result.has_value();
  }
  settings.merged = std::move(job.merged);
  if (schedule.has(search.part))
    settings.existing = search.part == Part::host ? schedule.host_part() : schedule.both_parts();

  const std::optional<tuning::Result> result = run_search(job, std::move(settings));
  if (!result) return false;
  if (result->winner.id != result->existing_id) {
    if (schedule.has(search.part) && result->existing_seconds == 0) schedule.discard(search.part);
    schedule.replace(search.part, result->winner.schedule);
  }
  backends::Emitted emitted =
      search.backend->emit(module, function, schedule.both_parts(), target, job.symbol);
  if (search.names_target) backends::name_flags_of(target, emitted.source);

  // Again, since a search takes long.
  require_replaceable(files);
  const ScheduleFile::Update update = schedule.update();
  std::vector<ir::OutputFile> outputs = update.files;
  outputs.insert(outputs.end(), {{files.stem + ".h", emitted.header},
                                 {files.stem + ".cpp", emitted.source},
                                 {files.stem + ".html", tuning::report_html(*result, module.source->path)}});
  ir::write_files(outputs);
  print_summary(*result, job, outputs_text(files, update));
  return true;
}

// `{P}` in a value stands for the instance's $P.
std::vector<std::string> for_instance(std::vector<std::string> arguments, const Instance& instance) {
  for (std::string& argument : arguments) {
    for (const auto& [name, value] : instance.set) {
      const std::string mark = "{" + name + "}";
      for (std::size_t at = argument.find(mark); at != std::string::npos; at = argument.find(mark, at))
        argument.replace(at, mark.size(), value);
    }
  }
  return arguments;
}

// A folder of --schedules may serve other values later, and `emit` prefers the file that has them in its
// name.
TuningFiles files_of(const Instance& instance, const ir::Function& function, const std::string& directory,
                     const std::string& schedules) {
  const std::filesystem::path folder = directory;
  const std::string stem = folder / (function.name + instance.suffix);
  const auto own = schedule_of_instance(schedules.empty() ? directory : schedules, instance, function);
  return {stem, schedules.empty() && !std::filesystem::exists(own) ? stem + ".schedule" : own.string(),
          folder / "shards" / (function.name + instance.suffix)};
}

std::vector<Job> jobs_for(const std::vector<Instance>& instances, const TuneOptions& options) {
  std::vector<Job> jobs;
  for (const Instance& instance : instances) {
    std::vector<interp::Given> given =
        share_out(read_arguments(for_instance(options.arguments, instance)), instance.kernels);
    for (std::size_t index = 0; index < given.size(); ++index) {
      const ir::Function& function = *instance.kernels[index].function;
      put_items_last(given[index], function);
      const TuningFiles files = files_of(instance, function, options.directory, options.schedules);
      require_replaceable(files);
      tuning::require_log(files.stem + ".jsonl");
      const std::string symbol = function.name + instance.suffix;
      jobs.push_back({instance.kernels[index], symbol, symbol, describe(instance, function),
                      std::move(given[index]), files});
    }
  }
  return jobs;
}

void keep_share(std::vector<Job>& jobs, const tuning::Share& share) {
  std::vector<Job> own;
  for (int kernel = 0; kernel < share.kernels; ++kernel) {
    if (std::ranges::count(tuning::shards_of(kernel, share.kernels, share.shard.count), share.shard) == 0)
      continue;
    Job& job = own.emplace_back(std::move(jobs[kernel]));
    job.label += ", shard " + name_of(share.shard);
    tuning::require_log(job.files.shard_logs / log_name_of(share.shard));
  }
  jobs = std::move(own);
}

void read_shard_logs(std::vector<Job>& jobs) {
  std::vector<std::filesystem::path> folders;
  folders.reserve(jobs.size());
  for (const Job& job : jobs) folders.push_back(job.files.shard_logs);
  std::vector<std::vector<tuning::ShardLog>> logs = tuning::read_shard_logs(folders);
  for (std::size_t kernel = 0; kernel < jobs.size(); ++kernel) jobs[kernel].merged = std::move(logs[kernel]);
}

}  // namespace

int tune(const TuneOptions& options) {
  Search search = search_for(options);
  const std::vector<Instance> instances = load_family(options.files, options.lists, options.functions);
  std::vector<Job> jobs = jobs_for(instances, options);
  if (std::optional<tuning::Share>& share = search.settings.share) {
    share->kernels = static_cast<int>(jobs.size());
    keep_share(jobs, *share);
  }
  if (options.merge) read_shard_logs(jobs);
  if (jobs.size() > 1 && !options.merge)
    fmt::print(stderr, "Tuning {} kernels for {:g} s each.\n", jobs.size(), options.budget);

  ir::survive_first_interrupt();
  std::vector<std::string> failed;
  for (Job& job : jobs) {
    try {
      if (ir::was_interrupted() || !tune_kernel(job, search)) {
        fmt::print(stderr, "tensir: interrupted before {} had a verified kernel\n", job.description);
        return interrupted_status;
      }
    } catch (const ir::Error& error) {
      if (jobs.size() == 1) throw;
      fmt::print(stderr, "{}{}\n", error.has_place() ? "" : "tensir: error: ", error.what());
      failed.push_back(job.description);
    }
  }
  if (!failed.empty()) throw ir::Error(fmt::format("not tuned: {}", fmt::join(failed, ", ")));
  return 0;
}

}  // namespace tensir::cli
