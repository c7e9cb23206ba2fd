#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <set>

#include "backends/compiler_flags.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/kokkos.h"
#include "cli/lowering.h"
#include "ir/files.h"
#include "ir/parser.h"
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

std::atomic<bool> interrupted = false;

// The first Ctrl-C ends the search, and a second one the program.
void handle_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  // A limit on file size then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
}

backends::Backend backend_of(const TuneOptions& options) {
  return backends::allowing(backends::find_backend(options.backend), options.libraries);
}

void check_options(const TuneOptions& options) {
  if (!(options.budget > 0 && options.budget <= longest_budget)) {
    throw ir::Error(fmt::format("--budget takes seconds, more than 0 and at most {:.0f}, not {}",
                                longest_budget, options.budget));
  }
  if (options.items < 1) throw ir::Error(fmt::format("--items must be at least 1, not {}", options.items));
  tuning::find_strategy(options.strategy);
  target_named(options.target);
}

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

void print_summary(const tuning::Result& result, const std::string& stem) {
  const std::string& name = result.context.function;
  fmt::print("{}: {}/{}", name, tuning::duration_text(result.seconds), result.has_group ? "item" : "call");
  if (result.default_seconds > 0)
    fmt::print(", {:.2f}x the default schedule", result.default_seconds / result.seconds);
  if (const double rate = result.useful_flops / result.seconds; rate > 0) {
    fmt::print(", {} useful ({:.0f}% of peak)", tuning::quantity_text(rate, "FLOP/s"),
               100 * rate / result.peak_flops);
  }
  fmt::print("\n  {}\n  wrote {}.{{schedule,h,cpp,jsonl,html}}\n", tuning::search_summary(result), stem);
  std::fflush(stdout);
  for (const std::string& warning : tuning::warnings(result))
    fmt::print(stderr, "tensir: warning: {}\n", warning);
}

// False if it was interrupted with nothing to write.
bool tune_function(const ir::Module& module, const ir::Function& function, const TuneOptions& options,
                   interp::Given given) {
  const std::string stem = (std::filesystem::path(options.directory) / function.name).string();
  const std::optional<lower::Schedule> earlier = earlier_schedule(stem + ".schedule", module, function);
  std::optional<tuning::Result> result;
  {
    tuning::ProgressLine line(function.name, options.budget, ir::has_group(function));
    tuning::Settings settings{
        .log = stem + ".jsonl",
        .budget = options.budget,
        .items = options.items,
        .threads = options.threads,
        .given = std::move(given),
        .strategy = options.strategy,
        .seed = options.seed,
        .target = target_named(options.target),
        .backend = backend_of(options),
        .compiler = {.flags = backends::flags_to_run_here(target_named(options.target))},
        .interrupted = [] { return interrupted.load(); },
        .on_progress = [&](const tuning::Progress& progress) { line.update(progress); }};
    choose_part(settings, options, module, function, earlier);
    result = tuning::tune(module, function, settings);
  }
  if (!result) return false;
  complete_winner(*result, options, module, function, earlier);
  if (!options.target.empty()) backends::name_flags_of(target_named(options.target), result->emitted.source);
  ir::write_files({{stem + ".schedule", result->winner.schedule},
                   {stem + ".h", result->emitted.header},
                   {stem + ".cpp", result->emitted.source},
                   {stem + ".html", tuning::report_html(*result, options.file)}});
  print_summary(*result, stem);
  return true;
}

}  // namespace

int tune(const TuneOptions& options) {
  check_options(options);
  const ir::Module module = ir::load_module(options.file);
  std::vector<const ir::Function*> functions;
  if (options.function.empty() && module.functions.size() > 1) {
    for (const ir::Function& function : module.functions) functions.push_back(&function);
  } else {
    functions.push_back(&ir::find_function(module, options.function));
  }
  std::vector<interp::Given> given = share_out(read_arguments(options.arguments), functions);
  // A missing compiler or package is reported once, and at once.
  runtime::describe(runtime::with_packages({}, backend_of(options).packages));
  if (functions.size() > 1)
    fmt::print(stderr, "Tuning {} functions for {:g} s each.\n", functions.size(), options.budget);

  handle_signals();
  std::vector<std::string> failed;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    const ir::Function& function = *functions[index];
    try {
      if (interrupted || !tune_function(module, function, options, std::move(given[index]))) {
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
