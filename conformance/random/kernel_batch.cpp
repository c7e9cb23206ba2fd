#include "conformance/random/kernel_batch.h"

#include <iterator>
#include <sstream>

#include "backends/cpu.h"
#include "ir/parts.h"
#include "runtime/packages.h"

namespace tensir::conformance {

namespace {

bool scatters_or_reduces(const ir::Function& function) {
  bool found = false;
  ir::for_each_instruction(function.body, [&](const ir::Instruction& instruction) {
    found = found || std::holds_alternative<ir::ScatterAdd>(instruction.operation) ||
            std::holds_alternative<ir::Reduce>(instruction.operation);
  });
  return found;
}

// Empty if three threads give the very bits that one gave. Where items fold into one result, they must
// instead be right, and give the same bits twice.
std::string difference_on_threads(runtime::Worker& worker, runtime::Binary binary,
                                  const ir::Function& function, const interp::Trial& trial,
                                  const ir::Call& on_one_thread) {
  binary.threads = 3;
  ir::Call call = trial.call;
  const runtime::Outcome outcome = worker.run(binary, function, call, runtime::Placement::off_by_one_scalar);
  if (!runtime::ok(outcome)) return "with 3 threads, the kernel " + outcome.message;
  interp::Expectation same{.after = on_one_thread};
  same.written.resize(call.arguments.size());
  std::string change = "from 1 thread to 3, ";
  // A variant may be a device's, whose atomic additions come in any order.
  const bool is_unordered = binary.variant && scatters_or_reduces(function);
  if (is_unordered || std::ranges::count(ir::shared_results(function), true) > 0) {
    const std::string wrong = interp::judge(function, trial.expectation, call).message;
    if (!wrong.empty() || is_unordered) return wrong.empty() ? "" : "with 3 threads, " + wrong;
    same.after = trial.call;
    change = "from one call with 3 threads to the next, ";
    if (!runtime::ok(worker.run(binary, function, same.after, runtime::Placement::ends_at_guard)))
      return change + "the kernel failed";
  }
  const std::string difference = interp::judge(function, same, call).message;
  return difference.empty() ? "" : change + difference;
}

}  // namespace

KernelBatch::~KernelBatch() {
  std::error_code ignored;
  for (const Entry& entry : entries_) std::filesystem::remove(entry.binary.library, ignored);
}

std::size_t KernelBatch::add(const backends::Emitted& emitted, const ir::Function& function,
                             bool is_program) {
  const std::string symbol = next_symbol();
  packages_.insert(packages_.end(), emitted.packages.begin(), emitted.packages.end());
  entries_.push_back(
      {callable_source(emitted) + (is_program ? "" : runtime::trampoline(function, symbol)), {{}, symbol}});
  return entries_.size() - 1;
}

std::size_t KernelBatch::add(lower::Kernel kernel, const ir::Function& function) {
  kernel.name = next_symbol();
  return add(backends::emit_cpu(kernel), function);
}

void KernelBatch::compile() {
  if (!entries_.empty()) compile(0, entries_.size());
}

void KernelBatch::compile(std::size_t begin, std::size_t end) {
  std::string source;
  for (std::size_t n = begin; n < end; ++n) source += entries_[n].source;
  try {
    const std::filesystem::path library =
        runtime::compile(source, runtime::with_packages(compiler_, packages_));
    for (std::size_t n = begin; n < end; ++n) entries_[n].binary.library = library;
  } catch (const runtime::CompileError& error) {
    if (end - begin == 1) {
      entries_[begin].error = error.what();
      return;
    }
    compile(begin, (begin + end) / 2);
    compile((begin + end) / 2, end);
  }
}

const runtime::Binary& KernelBatch::binary(std::size_t number) const {
  const Entry& entry = entries_.at(number);
  if (!entry.error.empty()) throw runtime::CompileError(entry.error, false);
  return entry.binary;
}

runtime::Compiler compiler_with(const std::string& flags) {
  std::istringstream words(flags);
  runtime::Compiler compiler{.flags = {std::istream_iterator<std::string>{words}, {}}};
  runtime::compile("", compiler);
  return compiler;
}

interp::Verdict run_trial(runtime::Worker& worker, const runtime::Binary& binary,
                          const ir::Function& function, const interp::Trial& trial) {
  using enum runtime::Placement;
  interp::Verdict verdict;
  for (const runtime::Placement placement : {ends_at_guard, starts_at_guard, off_by_one_scalar}) {
    ir::Call call = trial.call;
    const runtime::Outcome outcome = worker.run(binary, function, call, placement);
    verdict = runtime::ok(outcome) ? interp::judge(function, trial.expectation, call)
                                   : interp::Verdict{.message = "the kernel " + outcome.message};
    if (verdict.passed() && placement == off_by_one_scalar)
      verdict.message = difference_on_threads(worker, binary, function, trial, call);
    if (verdict.passed()) continue;
    verdict.message = "on " + trial.name + ", " + verdict.message;
    break;
  }
  return verdict;
}

}  // namespace tensir::conformance
