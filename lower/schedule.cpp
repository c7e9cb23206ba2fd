#include "lower/schedule.h"

#include <fmt/format.h>

#include "ir/printer.h"

namespace tensir::lower {

std::string fingerprint_of(const ir::Module& module, const ir::Function& function) {
  // FNV-1a, since stored schedules need a hash that never changes.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : ir::print_function(module, function)) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash);
}

void require_made_for(const Schedule& schedule, const ir::Module& module, const ir::Function& function) {
  const std::string fingerprint = fingerprint_of(module, function);
  if (schedule.fingerprint != fingerprint) {
    throw ir::Error(
        fmt::format("{}: this schedule was made for @{} with the fingerprint {}, but @{} has {}. "
                    "Tune again, or put in the new fingerprint to try the same steps",
                    schedule.source ? schedule.source->path : "schedule", schedule.function,
                    schedule.fingerprint, function.name, fingerprint));
  }
}

void report_refusal(const Schedule& schedule, ir::Span span, const std::string& step,
                    const std::string& reason) {
  if (schedule.source && span.end > 0) throw ir::Error(*schedule.source, span, reason);
  throw ir::Error(fmt::format("the step '{}' is refused: {}", step, reason));
}

}  // namespace tensir::lower
