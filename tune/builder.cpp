#include "tune/builder.h"

#include "runtime/cache.h"
#include "runtime/packages.h"
#include "runtime/stopwatch.h"

namespace tensir::tune {

Contender Builder::generate(const plan::Plan& plan, const lower::Schedule& schedule) const {
  const runtime::Stopwatch watch;
  Contender contender{{.plan = plan, .schedule = lower::to_text(schedule)}};
  Candidate& candidate = contender.candidate;
  try {
    contender.emitted = settings.backend.emit(module, function, schedule, settings.target, function.name);
    candidate.executed_flops = contender.emitted.executed_flops;
  } catch (const std::exception& error) {
    candidate.rejection = {std::string(reason::not_lowered), error.what()};
  }
  candidate.id = runtime::digest(is_rejected(candidate) ? candidate.schedule : contender.emitted.source);
  candidate.build_seconds = watch.seconds();
  return contender;
}

Contender Builder::regenerate(const Candidate& candidate) const {
  lower::Schedule schedule;
  try {
    schedule = lower::parse_schedule({settings.log.string(), candidate.schedule});
  } catch (const ir::Error& error) {
    Contender unread{candidate};
    unread.candidate.rejection = {std::string(reason::not_lowered), error.what()};
    return unread;
  }
  schedule.fingerprint = lower::fingerprint_of(module, function);
  Contender contender = generate(candidate.plan, schedule);
  const Rejection rejection = contender.candidate.rejection;
  contender.candidate = candidate;
  contender.candidate.rejection = rejection;
  return contender;
}

bool Builder::compile(Contender& contender, double time_limit, const std::function<bool()>& cancelled) const {
  if (is_rejected(contender.candidate)) return true;
  const runtime::Stopwatch watch;
  runtime::Compiler compiler = runtime::with_packages(settings.compiler, contender.emitted.packages);
  compiler.time_limit = time_limit;
  compiler.cancelled = cancelled;
  try {
    contender.binary = runtime::build(callable_source(contender.emitted), function, compiler);
  } catch (const runtime::CompileError& error) {
    if (error.timed_out() && watch.seconds() < time_limit) return false;
    contender.candidate.rejection = {
        std::string(error.timed_out() ? reason::compile_time : reason::compile_error), error.what()};
  }
  contender.candidate.build_seconds += watch.seconds();
  return true;
}

}  // namespace tensir::tune
