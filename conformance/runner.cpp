// Three passes over the cases: all that needs no machine code, then the compiler, then the kernels.
#include "conformance/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "conformance/case_call.h"
#include "conformance/in_parallel.h"
#include "conformance/recording.h"
#include "conformance/shims.h"
#include "interp/judge.h"
#include "ir/files.h"
#include "ir/parser.h"
#include "ir/printer.h"
#include "runtime/device/program.h"
#include "runtime/packages.h"
#include "runtime/scratch_folder.h"
#include "runtime/worker.h"

namespace tensir::conformance {
namespace {

// Starting the compiler costs more than a small kernel does, so several share a source file.
constexpr std::size_t cases_per_library = 16;
constexpr std::size_t cases_per_program = 64;

constexpr std::array<std::pair<runtime::Placement, std::string_view>, 3> placements{{
    {runtime::Placement::ends_at_guard, "ending at an unmapped page"},
    {runtime::Placement::starts_at_guard, "starting at an unmapped page"},
    {runtime::Placement::off_by_one_scalar, "one scalar off alignment"},
}};

struct Job {
  CaseResult result;
  std::string name;  // of its kernel
  ir::Module module;
  const ir::Function* function = nullptr;
  interp::Trial own;  // on the case's own data
  interp::Trials trials;
  std::string source;  // empty unless there is a kernel to run
  std::filesystem::path library;
};

template <class Step>
void attempt(Job& job, const Step& step) try {
  step();
} catch (const Unsupported& reason) {
  job.result = {job.result.of, CaseResult::Status::skipped, reason.what()};
} catch (const std::exception& error) {
  job.result = {job.result.of, CaseResult::Status::failed, error.what()};
}

void expect_error(const Case& one, const std::filesystem::path& program, const std::function<void()>& step) {
  try {
    step();
  } catch (const ir::Error& error) {
    const std::string message = error.what();
    const auto require = [&](bool holds, const std::string& what) {
      if (!holds) throw ir::Error(fmt::format("the error should {}, but it is:\n{}", what, message));
    };
    require(error.rule() == one.rules[0], "cite " + one.rules[0]);
    if (one.line) {
      require(message.starts_with(fmt::format("{}:{}:", program.string(), *one.line)),
              fmt::format("point at line {}", *one.line));
    }
    // The lines below the first quote the program, in which nearly any text would be found.
    const std::string said = message.substr(0, message.find('\n'));
    for (const std::string& text : one.says) require(said.find(text) != std::string::npos, "say " + text);
    return;
  }
  throw ir::Error(one.kind == CaseKind::faulting ? "no fault was reported" : "the program was accepted");
}

// Integers steer indices and branches, so the trials keep those of the case.
interp::Trials trials_of(const Case& one, const Job& job) {
  const interp::Given given = given_of(one, *job.function);
  interp::Given integers = given;
  std::erase_if(integers, [](const auto& named) { return ir::is_float(named.second.scalar); });
  try {
    return interp::make_trials(job.module, *job.function, integers);
  } catch (const ir::Error& error) {
    // Other floats than the case's own can lead to a fault, as in a cast.
    if (error.rule().empty()) throw;
    return interp::make_trials(job.module, *job.function, given);
  }
}

std::string source_of(const Job& job, const Implementation& implementation,
                      const std::filesystem::path& path) {
  const ir::Function& function = *job.function;
  const bool is_program = !implementation.variants.empty();
  const auto entry = [&](const std::string& name) {
    return is_program ? "" : runtime::trampoline(function, name);
  };
  std::string source = implementation.source({path, &job.module, &function}, job.name) + entry(job.name);
  if (const std::int64_t skip = job.result.of->skip; skip > 0) {
    // The shim is made in any case, since it checks `skip`.
    const std::string shim = skipping_shim(function, job.name + "_far", job.name, skip);
    source += is_program ? runtime::skipping_entry(job.name + "_far", job.name, skip)
                         : shim + entry(job.name + "_far");
  }
  if (const auto& module = job.trials.integer_module) {
    const Program exact{path.parent_path() / exact_program_file, module.get(),
                        &ir::find_function(*module, function.name)};
    ir::write_files({{exact.path, ir::print_module(*module)}});
    source += implementation.source(exact, job.name + "_exact");
    source += entry(job.name + "_exact");
  }
  return source;
}

void prepare(Job& job, const Implementation& implementation, const std::filesystem::path& folder) {
  const Case& one = *job.result.of;
  const std::filesystem::path program = folder / program_file;
  std::vector<ir::OutputFile> files{{program, one.program}};
  for (const auto& [name, contents] : one.files) files.push_back({folder / name, contents});
  ir::write_files(files);

  const bool is_valid = one.kind == CaseKind::faulting || one.kind == CaseKind::returning;
  if (implementation.accepts && implementation.accepts(program) != is_valid) {
    throw ir::Error(is_valid ? "the program was refused" : "the program was accepted");
  }
  if (!is_valid) {
    if (!implementation.accepts) expect_error(one, program, [&] { ir::load_module(program); });
    return;
  }

  job.module = ir::load_module(program);
  job.function = &ir::find_function(job.module, one.function);
  job.own = {"the case's data", false, call_of(one, *job.function)};
  const auto interpret = [&] {
    job.own.expectation = interp::interpret(job.module, *job.function, job.own.call);
  };
  if (one.kind == CaseKind::faulting) {
    if (implementation.source) throw Unsupported("a fault is undefined in compiled code");
    return expect_error(one, program, interpret);
  }
  interpret();
  const std::string difference =
      first_difference(one, *job.function, job.own.expectation, job.own.expectation.after);
  if (!difference.empty()) throw ir::Error("in the interpreter, " + difference);
  if (!implementation.source) return;
  job.trials = trials_of(one, job);
  job.source = source_of(job, implementation, program);
}

void compile_together(std::span<Job* const> jobs, const runtime::Compiler& compiler) {
  std::string source;
  for (const Job* job : jobs) source += job->source;
  if (jobs.size() == 1)
    return attempt(*jobs[0], [&] { jobs[0]->library = runtime::compile(source, compiler); });
  try {
    const std::filesystem::path library = runtime::compile(source, compiler);
    for (Job* job : jobs) job->library = library;
  } catch (const std::exception&) {
    compile_together(jobs.first(jobs.size() / 2), compiler);
    compile_together(jobs.subspan(jobs.size() / 2), compiler);
  }
}

// With the name of its kernel.
void for_each_trial(const Job& job,
                    const std::function<void(const interp::Trial&, const std::string&)>& visit) {
  visit(job.own, job.name + (job.result.of->skip > 0 ? "_far" : ""));
  for (const interp::Trial& trial : job.trials.trials)
    visit(trial, job.name + (trial.on_integer_module ? "_exact" : ""));
}

void run_kernel(const Job& job, runtime::Worker& worker, std::optional<int> variant,
                const std::string& context) {
  for_each_trial(job, [&](const interp::Trial& trial, const std::string& kernel) {
    for (const auto& [placement, where] : placements) {
      ir::Call call = trial.call;
      const runtime::Outcome outcome =
          worker.run({job.library, kernel, 1, variant}, *job.function, call, placement);
      std::string offence = ok(outcome) ? interp::judge(*job.function, trial.expectation, call).message
                                        : fmt::format("{}: {}", name_of(outcome.kind), outcome.message);
      if (offence.empty() && &trial == &job.own) {
        offence = first_difference(*job.result.of, *job.function, trial.expectation, call);
      }
      if (!offence.empty())
        throw ir::Error(fmt::format("{}on {}, {}: {}", context, trial.name, where, offence));
    }
  });
}

void run_variants(const Job& job, runtime::Worker& worker, const std::vector<std::string>& variants) {
  if (variants.empty()) run_kernel(job, worker, {}, "");
  for (int n = 0; n < std::ssize(variants); ++n)
    run_kernel(job, worker, n, "in the mapping " + variants[n] + ", ");
}

// As replay() in runtime/device/driver_main.inc reads them.
void write_programs(const std::vector<Job>& jobs, const std::vector<std::string>& variants,
                    const std::filesystem::path& folder, const runtime::Compiler& compiler) {
  runtime::Record head;
  head.integer(std::ssize(variants));
  for (const std::string& variant : variants) head.text(variant);
  std::vector<runtime::CarriedProgram> programs;
  for (const Job& job : jobs) {
    if (job.library.empty()) continue;
    if (programs.empty() || programs.back().program != job.library)
      programs.push_back({fmt::format("cases{}", programs.size()), job.library, head.bytes()});
    runtime::Record record;
    record.text(job.result.of->name).integer(1 + std::ssize(job.trials.trials));
    for_each_trial(job, [&](const interp::Trial& trial, const std::string& kernel) {
      record_trial(record, kernel, *job.function, trial);
    });
    programs.back().recording += record.bytes();
  }
  runtime::write_carried_folder(folder, programs, compiler);
}

}  // namespace

std::vector<CaseResult> run_cases(const std::vector<Case>& cases, const Implementation& implementation,
                                  const runtime::Compiler& compiler,
                                  const std::filesystem::path& ahead_of_time) {
  const runtime::Compiler equipped = runtime::with_packages(compiler, implementation.packages);
  const runtime::ScratchFolder scratch;
  std::vector<Job> jobs(cases.size());
  in_parallel(jobs.size(), [&](std::size_t i) {
    jobs[i].result.of = &cases[i];
    jobs[i].name = fmt::format("case{}", i);
    attempt(jobs[i], [&] { prepare(jobs[i], implementation, scratch.path() / jobs[i].name); });
  });

  std::vector<Job*> compiled;
  for (Job& job : jobs) {
    if (!job.source.empty()) compiled.push_back(&job);
  }
  const std::size_t together = implementation.variants.empty() ? cases_per_library : cases_per_program;
  in_parallel((compiled.size() + together - 1) / together, [&](std::size_t library) {
    const std::span<Job* const> rest = std::span(compiled).subspan(library * together);
    compile_together(rest.first(std::min(rest.size(), together)), equipped);
  });
  if (!ahead_of_time.empty()) write_programs(jobs, implementation.variants, ahead_of_time, equipped);

  runtime::Worker worker;
  std::vector<CaseResult> results;
  for (Job& job : jobs) {
    if (!job.library.empty()) {
      attempt(job, [&] {
        if (!ahead_of_time.empty()) throw Unsupported("it is built, and has yet to run");
        run_variants(job, worker, implementation.variants);
      });
    }
    results.push_back(job.result);
  }
  return results;
}

}  // namespace tensir::conformance
