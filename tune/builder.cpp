#include "tune/builder.h"

#include "runtime/cache.h"
#include "runtime/packages.h"
#include "runtime/stopwatch.h"

namespace tensir::tune {

BuiltCandidate Builder::generate(const plan::Plan& plan, const lower::Schedule& schedule) const {
  const runtime::Stopwatch watch;
  BuiltCandidate built{{.plan = plan, .schedule = lower::to_text(schedule)}};
  Candidate& candidate = built.candidate;
  try {
    built.emitted = settings.backend.emit(module, function, schedule, settings.target, function.name);
    candidate.executed_flops = built.emitted.executed_flops;
  } catch (const std::exception& error) {
    candidate.rejection = {std::string(reason::not_lowered), error.what()};
  }
  candidate.id = runtime::digest(is_rejected(candidate) ? candidate.schedule : built.emitted.source);
  candidate.build_seconds = watch.seconds();
  return built;
}

BuiltCandidate Builder::regenerate(const Candidate& candidate) const {
  lower::Schedule schedule;
  try {
    schedule = lower::parse_schedule({settings.log.string(), candidate.schedule});
  } catch (const ir::Error& error) {
    BuiltCandidate unread{candidate};
    unread.candidate.rejection = {std::string(reason::not_lowered), error.what()};
    return unread;
  }
  schedule.fingerprint = lower::fingerprint_of(module, function);
  BuiltCandidate built = generate(candidate.plan, schedule);
  const Rejection rejection = built.candidate.rejection;
  built.candidate = candidate;
  built.candidate.rejection = rejection;
  return built;
}

bool Builder::compile(BuiltCandidate& built, double time_limit,
                      const std::function<bool()>& cancelled) const {
  if (is_rejected(built.candidate)) return true;
  const runtime::Stopwatch watch;
  runtime::Compiler compiler = runtime::with_packages(settings.compiler, built.emitted.packages);
  compiler.time_limit = time_limit;
  compiler.cancelled = cancelled;
  try {
    built.binary = runtime::build(callable_source(built.emitted), function, compiler);
  } catch (const runtime::CompileError& error) {
    if (error.timed_out() && watch.seconds() < time_limit) return false;
    built.candidate.rejection = {
        std::string(error.timed_out() ? reason::compile_time : reason::compile_error), error.what()};
  }
  built.candidate.build_seconds += watch.seconds();
  return true;
}

}  // namespace tensir::tune
