#include "interp/interpret.h"

#include <fmt/format.h>

#include <algorithm>

#include "interp/machine.h"

namespace tensir::interp {
namespace {

// Groups are checked item by item, as they are used.
void require_memory(const ir::Function& function, const ir::Call& call) {
  if (call.arguments.size() != function.body.parameters.size()) {
    throw ir::Error(fmt::format("@{} takes {} arguments, but the call has {}", function.name,
                                function.body.parameters.size(), call.arguments.size()));
  }
  if (call.first < 0) throw ir::Error("the first work item must not be negative");
  for (std::size_t n = 0; n < call.arguments.size(); ++n) {
    const ir::Value& argument = ir::argument_of(function, n);
    if (std::holds_alternative<ir::GroupType>(argument.type)) continue;
    const auto* memref = std::get_if<ir::MemrefType>(&argument.type);
    if (memref != nullptr && memref->is_open) continue;
    const std::int64_t needed =
        (memref != nullptr ? ir::span(*memref) : 1) * ir::size_of(ir::scalar_of(argument.type));
    if (std::ssize(call.arguments[n].bytes) < needed) {
      throw ir::Error(fmt::format("%{} needs {} bytes, but the call has {}", argument.name, needed,
                                  call.arguments[n].bytes.size()));
    }
  }
}

}  // namespace

Expectation fresh_expectation(const ir::Function& function, const ir::Call& call, const Options& options) {
  require_memory(function, call);
  Expectation expectation{.after = call};
  expectation.written.resize(call.arguments.size());
  const std::vector<bool> is_shared = ir::shared_results(function);
  for (std::size_t n = 0; options.record_reads && n < call.arguments.size(); ++n) {
    const ir::ScalarType scalar = ir::scalar_of(ir::argument_of(function, n).type);
    // A kernel may fold a neutral value into any entry of a shared result.
    expectation.read.emplace_back(call.arguments[n].bytes.size() / ir::size_of(scalar), is_shared[n]);
  }
  return expectation;
}

Expectation interpret(const ir::Module& module, const ir::Function& function, const ir::Call& call,
                      const Options& options) {
  Expectation expectation = fresh_expectation(function, call, options);
  Machine machine(module, function, options, expectation);
  const std::int64_t count = ir::has_group(function) ? call.count : 1;
  for (std::int64_t n = 0; n < count; ++n) machine.run_item(call.first + n);
  machine.finish_call();

  for (std::vector<WrittenEntry>& written : expectation.written) {
    std::ranges::sort(written, {}, &WrittenEntry::position);
  }
  return expectation;
}

}  // namespace tensir::interp
