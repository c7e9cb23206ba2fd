// The command line: flags and help. The work is behind commands.h.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>

#include "backends/backend.h"
#include "backends/device/mappings.h"
#include "cli/commands.h"
#include "ir/diagnostic.h"
#include "ir/termination.h"
#include "runtime/threads.h"

namespace tensir::cli {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

// Adds a subcommand that calls `command` with the returned options once they are parsed.
template <class Options>
std::pair<CLI::App&, Options&> add_command(CLI::App& app, int& status, int (*command)(const Options&),
                                           const char* name, const char* description) {
  auto options = std::make_shared<Options>();
  CLI::App* subcommand = app.add_subcommand(name, description);
  subcommand->callback([options, command, &status] { status = command(*options); });
  return {*subcommand, *options};
}

void add_file(CLI::App& app, std::string& file) {
  app.add_option("file", file, "The program")->required()->type_name("F.tir");
}

CLI::Option* add_settings(CLI::App& app, ir::Settings& settings) {
  return app
      .add_option_function<std::vector<std::string>>(
          "--set", [&](const std::vector<std::string>& words) { settings = ir::parse_settings(words); },
          "A parameter's value in place of its default, as N=6 or T=f32")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_function(CLI::App& app, std::string& function) {
  app.add_option("--func", function, "The function; may be left out when the file has one")
      ->type_name("NAME");
}

template <class Options>
void add_family(CLI::App& app, Options& options, const char* about_functions) {
  app.add_option("file", options.files, "The program, or several")->required()->type_name("F.tir");
  app.add_option("--set", options.lists,
                 "A parameter's values, as P=2,3,4 or T=f32; each choice is an instance")
      ->type_name("NAME=VALUE,...")
      ->allow_extra_args(false);
  app.add_option("--func", options.functions, about_functions)
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_backend(CLI::App& app, std::string& backend, std::vector<std::string> names = {}) {
  for (const std::string& name : backends::backend_names()) names.push_back(name);
  app.add_option("--backend", backend, fmt::format("The back end: {}", fmt::join(names, ", ")))
      ->check(CLI::IsMember(names).description(""))
      ->type_name("NAME")
      ->capture_default_str();
}

void add_schedule(CLI::App& app, std::string& schedule) {
  app.add_option("--schedule", schedule, "A schedule file, in place of the default schedule")
      ->type_name("FILE");
}

void add_target(CLI::App& app, std::string& target) {
  app.add_option("--target", target,
                 "Generate code for avx512, avx512-intel, avx2, sse2 or neon, in place of this CPU; for the "
                 "GPU a100, h100, mi250x, mi300 or max; or for both, as avx2,h100")
      ->type_name("NAME");
}

void add_arguments(CLI::App& app, std::vector<std::string>& arguments) {
  app.add_option(
         "--arg", arguments,
         "An argument, as Q=q.npy, A=a.mtx or dt=0.1; floats that are left out get seeded random values")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_directory(CLI::App& app, std::string& directory) {
  app.add_option("-o,--output", directory, "The folder to write to")->required()->type_name("DIR");
}

void add_planned_items(CLI::App& app, std::int64_t& items) {
  app.add_option("--items", items, "The number of items in a call that the default schedule is made for")
      ->check(CLI::PositiveNumber)
      ->excludes("--schedule")
      ->type_name("COUNT")
      ->capture_default_str();
}

void add_threads(CLI::App& app, int& threads, const char* description) {
  app.add_option("--threads", threads, description)
      ->check(CLI::Range(1, runtime::most_threads).description(""))
      ->type_name("COUNT")
      ->capture_default_str();
}

void add_compiler_flags(CLI::App& app, std::string& flags) {
  app.add_option("--flags", flags, "For the C++ compiler, as in --flags='-O1 -fsanitize=undefined'")
      ->type_name("FLAGS")
      ->capture_default_str();
}

// After --backend.
CLI::Option* for_devices(CLI::App& app, CLI::Option* option) {
  return option->check([backend = app.get_option("--backend")](const std::string&) {
    const std::string name = backend->empty() ? "" : backend->results().back();
    const bool has_device_code = std::ranges::count(backends::backend_names(), name) > 0 &&
                                 backends::find_backend(name).device != nullptr;
    return has_device_code ? "" : "it needs --backend kokkos, cuda, hip or sycl";
  });
}

CLI::Option* add_mappings(CLI::App& app, std::vector<std::string>& mappings) {
  return for_devices(app, app.add_option("--mapping", mappings,
                                         "The schedule's host or device part, or the default device "
                                         "part with a thread or a team for each item"))
      ->check(CLI::IsMember(backends::mapping_names))
      ->type_name("NAME")
      ->allow_extra_args(false);
}

void add_check(CLI::App& app, int& status) {
  auto [command, options] = add_command(app, status, check, "check", "Verify a program");
  add_file(command, options.file);
  add_settings(command, options.settings);
}

void add_fmt(CLI::App& app, int& status) {
  auto [command, options] =
      add_command(app, status, format, "fmt", "Print a program in canonical form, with its comments");
  add_file(command, options.file);
  add_settings(command, options.settings);
  command.add_flag("-i,--in-place", options.in_place, "Rewrite the file instead of printing it");
}

void add_run(CLI::App& app, int& status) {
  auto [command, options] = add_command(app, status, run, "run", "Run a function once");
  add_file(command, options.file);
  add_settings(command, options.settings);
  add_function(command, options.function);
  add_backend(command, options.backend, {"interp"});
  add_schedule(command, options.schedule);
  add_target(command, options.target);
  add_arguments(command, options.arguments);
  command.add_option("--out", options.outputs, "Save an argument after the call, as Q=after.npy")
      ->type_name("NAME=FILE")
      ->allow_extra_args(false);
  command
      .add_option("--items", options.items, "How many items to run; by default all that are given, or else 1")
      ->type_name("COUNT");
  command.add_option("--seed", options.seed, "Seeds the arguments that are left out")
      ->type_name("N")
      ->capture_default_str();
  add_threads(command, options.threads, "The threads to run on; the result does not depend on them");
  add_mappings(command, options.mappings)->expected(1);
  command.add_flag("--items-first", options.has_items_first,
                   "The files of groups have the items as their first mode");
  command.add_flag("--shapes", options.shows_shapes,
                   "Print the shape that each argument needs, and run nothing");
  command.add_flag("--first-nan", options.first_nan, "Name the instruction that makes the first NaN");
  command.footer("Without --out, prints the first entries of each argument that the function writes.");
}

void add_lower(CLI::App& app, int& status) {
  auto [command, options] = add_command(app, status, lower, "lower", "Print a function's loops");
  add_file(command, options.file);
  add_settings(command, options.settings);
  add_function(command, options.function);
  add_backend(command, options.backend);
  add_schedule(command, options.schedule);
  add_target(command, options.target);
  add_planned_items(command, options.items);
  command.add_flag("--steps", options.steps, "Print the function after each step of the schedule");
  command.add_flag("--algebra", options.algebra, "Print the operations before they become loops");
  command.add_flag("--vector", options.vector, "Print the vector form");
  command
      .add_flag("--device", options.device,
                "Take the schedule's device part, and print launches and barriers")
      ->excludes("--vector");
  command.add_flag("--print-schedule", options.print_schedule,
                   "Print the schedule itself, to start editing from");
}

void add_emit(CLI::App& app, int& status) {
  auto [command, options] =
      add_command(app, status, emit, "emit", "Write a function's kernel as NAME.h and NAME.cpp");
  add_family(command, options,
             "The function, or several; may be left out when the file has one, or with --join");
  add_backend(command, options.backend);
  add_schedule(command, options.schedule);
  command
      .add_option("--schedules", options.schedules, "A folder with NAME.schedule for some of the functions")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""))
      ->excludes("--schedule")
      ->type_name("DIR");
  command.add_option("--prefix", options.prefix, "Goes before NAME, in the symbols and the files' names")
      ->type_name("TEXT");
  command.add_option("--join", options.join, "Write all the functions as STEM.h and STEM.cpp")
      ->type_name("STEM");
  command.add_flag("--checked", options.checked,
                   "Test every index, against extents that the caller gives; for debug builds");
  command.add_flag("--masked", options.masked,
                   "For cuda, hip and sycl: take a mask that says which items to run");
  command.add_flag("--fortran", options.fortran, "Write a Fortran module too, as NAME.f90 or STEM.f90");
  command
      .add_option("--depfile", options.depfile, "List the files that were read, as a rule for Make or Ninja")
      ->type_name("FILE");
  add_target(command, options.target);
  add_planned_items(command, options.items);
  add_directory(command, options.directory);
}

void add_tune(CLI::App& app, int& status) {
  auto [command, options] =
      add_command(app, status, tune, "tune", "Search for the fastest schedule, verifying each candidate");
  add_family(command, options, "The function, or several; without it, every function in turn");
  add_backend(command, options.backend);
  add_target(command, options.target);
  command.add_option("--library", options.libraries, "Try calls of these too: blis, eigen, libxsmm")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--budget", options.budget, "The time for each function and instance, everything included")
      ->type_name("SECONDS")
      ->capture_default_str();
  command.add_option("--items", options.items, "The number of items in a call that is tuned for")
      ->type_name("COUNT")
      ->capture_default_str();
  add_arguments(command, options.arguments);
  add_threads(command, options.threads, "The threads that each call runs on");
  for_devices(command,
              command.add_option("--part", options.part,
                                 "For kokkos: the part to tune; by default the device's, if Kokkos has one"))
      ->check(CLI::IsMember({"host", "device"}))
      ->type_name("NAME");
  command.add_option("--strategy", options.strategy, "How to search: guided, random or exhaustive")
      ->type_name("NAME")
      ->capture_default_str();
  command.add_option("--seed", options.seed, "Seeds the search and the data")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--schedules", options.schedules, "The folder of NAME.schedule, in place of that of -o")
      ->type_name("DIR");
  command
      .add_option("--shard", options.shard,
                  "Do share K of N, from 1, and write only logs; auto asks mpirun, srun or the job array")
      ->type_name("K/N");
  command.add_flag("--merge", options.merge, "Race the shards' finalists here, and write the outputs")
      ->excludes("--shard");
  add_directory(command, options.directory);
  command.footer(
      "Writes NAME.schedule, NAME.h, NAME.cpp, the log NAME.jsonl and the report NAME.html. An existing\n"
      "schedule is replaced only by a faster one. Run again with the same folder, it resumes from the log.\n"
      "Ctrl-C finishes with the best kernel so far.");
}

void add_conform(CLI::App& app, int& status) {
  auto [command, options] = add_command(app, status, conform, "conform", "Run conformance cases");
  command.add_option("paths", options.paths, "Case files, or folders of them")->required()->type_name("PATH");
  add_backend(command, options.backend, {"interp"});
  add_target(command, options.target);
  command.add_option("--adapter", options.adapter, "Test another compiler, through this program")
      ->type_name("PROGRAM")
      ->excludes("--backend", "--target");
  command.add_option("--junit", options.junit, "Write the results as JUnit XML")->type_name("FILE");
  add_compiler_flags(command, options.flags);
  add_mappings(command, options.mappings)->delimiter(',');
  for_devices(command,
              command.add_option("--ahead-of-time", options.ahead_of_time,
                                 "For a device: write programs that run the cases on another machine"))
      ->type_name("DIR");
}

void add_cache(CLI::App& app, int& status) {
  auto [command, options] =
      add_command(app, status, cache, "cache", "Show or clear the cache of compiled kernels");
  command.add_flag("--clear", options.clear, "Remove every kernel from it");
  command.footer("TENSIR_CACHE_DIR moves the cache, and TENSIR_CACHE_MAX_MB limits its size.");
}

void add_fuzz(CLI::App& app, int& status) {
  auto [command, options] =
      add_command(app, status, fuzz, "fuzz", "Compare a back end with the interpreter on random programs");
  add_backend(command, options.backend);
  command.add_option("--count", options.count, "How many programs")->type_name("N")->capture_default_str();
  command.add_option("--seed", options.seed, "Of the first program; the others count up from it")
      ->type_name("N")
      ->capture_default_str();
  command
      .add_option("--target", options.targets,
                  "Targets that take turns, as avx512,avx2,sse2, in place of this CPU")
      ->type_name("NAMES")
      ->delimiter(',');
  command.add_flag("--random-schedules", options.random_schedules, "In place of the default schedule");
  command.add_flag("--large", options.large, "Tensors of up to 300,000 entries, and no groups");
  command.add_flag("--operators", options.operators,
                   "Every program scatters or reduces, and many gather and repeat");
  command.add_flag("--einsum", options.einsum, "Programs of one einsum with up to 8 inputs");
  add_mappings(command, options.mappings)->delimiter(',');
  add_compiler_flags(command, options.flags);
  command
      .add_option("-o,--output", options.directory, "Shrink each failing program and save it in this folder")
      ->type_name("DIR");
}

void add_inject(CLI::App& app, int& status) {
  auto [command, options] = add_command(app, status, inject, "inject",
                                        "Put faults into kernels, and count those that verification misses");
  command.add_option("file", options.file, "The program, in place of random ones")->type_name("F.tir");
  add_settings(command, options.settings)->needs("file");
  add_function(command, options.function);
  add_arguments(command, options.arguments);
  command.add_option("--count", options.count, "At least this many faults")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--seed", options.seed, "Seeds the programs, the faults and the data")
      ->type_name("N")
      ->capture_default_str();
  add_target(command, options.target);
  add_compiler_flags(command, options.flags);
}

int dispatch(int argc, char** argv) {
  CLI::App app("tensir: check, interpret, compile and tune tensor programs.", "tensir");
  app.set_version_flag("--version", "tensir " TENSIR_VERSION);
  app.require_subcommand(0, 1);
  app.footer("`tensir SUBCOMMAND --help` lists a subcommand's flags.");
  int status = 0;
  add_check(app, status);
  add_fmt(app, status);
  add_run(app, status);
  add_lower(app, status);
  add_emit(app, status);
  add_tune(app, status);
  add_cache(app, status);
  add_conform(app, status);
  add_fuzz(app, status);
  add_inject(app, status);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_status;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return usage_status;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::runtime_error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
  return status;
}

}  // namespace
}  // namespace tensir::cli

int main(int argc, char** argv) {
  try {
    tensir::ir::clean_up_on_signals();
    return tensir::cli::dispatch(argc, argv);
  } catch (const tensir::ir::Error& error) {
    std::fprintf(stderr, "%s%s\n", error.has_place() ? "" : "tensir: error: ", error.what());
  } catch (const std::bad_alloc&) {
    std::fputs("tensir: error: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tensir: error: %s\n", error.what());
  }
  return tensir::cli::failure_status;
}
