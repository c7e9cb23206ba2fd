#include "conformance/random/inject.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "conformance/random/kernel_batch.h"
#include "interp/random.h"
#include "lower/lower.h"
#include "plan/planner.h"
#include "runtime/batch.h"

namespace tensir::conformance {
namespace {

// Numbers in a KernelBatch. They are equal where the program needs no integer module.
struct KernelPair {
  std::size_t original = 0;
  std::size_t integer = 0;
};

struct Original {
  interp::Trials trials;
  KernelPair sound;
  std::vector<KernelPair> faulty;
};

ir::ScalarType scalar_of_argument(const ir::Function& function, std::size_t n) {
  return ir::scalar_of(ir::argument_of(function, n).type);
}

Original prepare(const Victim& victim, const lower::Target& target, KernelBatch& batch,
                 std::vector<InjectedFault>& faults) {
  const ir::Function& function = *victim.function;
  Original prepared{interp::make_trials(*victim.module, function, victim.given, {.seed = victim.seed})};
  lower::Schedule schedule = plan::default_schedule(*victim.module, function, target);
  std::vector<lower::Kernel> sound{lower::lower(*victim.module, function, schedule, target)};
  if (const ir::Module* integers = prepared.trials.integer_module.get()) {
    const ir::Function& twin = ir::find_function(*integers, function.name);
    schedule.fingerprint = lower::fingerprint_of(*integers, twin);
    sound.push_back(lower::lower(*integers, twin, schedule, target));
  }
  const auto add = [&](const std::vector<lower::Kernel>& kernels) {
    const std::size_t first = batch.add(kernels.front(), function);
    return KernelPair{first, kernels.size() > 1 ? batch.add(kernels.back(), function) : first};
  };
  prepared.sound = add(sound);
  for (std::size_t n = 0; n < victim.rounds * fault_kind_names.size(); ++n) {
    const auto kind = static_cast<FaultKind>(n % fault_kind_names.size());
    std::vector<lower::Kernel> kernels = sound;
    const std::optional<std::string> place = mutate(kernels.front(), kind, victim.seed * 1000 + n);
    if (!place) continue;
    if (kernels.size() > 1) mutate(kernels.back(), kind, victim.seed * 1000 + n);
    faults.push_back({kind, *place});
    prepared.faulty.push_back(add(kernels));
  }
  return prepared;
}

bool fails_a_trial(runtime::Worker& worker, const KernelBatch& batch, KernelPair kernels,
                   const Victim& victim, const interp::Trials& trials) {
  return std::ranges::any_of(trials.trials, [&](const interp::Trial& trial) {
    const runtime::Binary& binary =
        batch.binary(trial.on_integer_module ? kernels.integer : kernels.original);
    return !run_trial(worker, binary, *victim.function, trial).passed();
  });
}

// Calls with small integers in every float, on several ranges. In the last ones a third are zeros.
std::vector<ir::Call> small_integer_calls(const Victim& victim) {
  struct Range {
    std::int64_t first, count, items;
  };
  const ir::Function& function = *victim.function;
  interp::Random random(~victim.seed);
  std::vector<ir::Call> calls;
  for (const Range range : {Range{0, 64, 64}, {5, 22, 30}, {2, 1, 3}, {7, 40, 47}, {1, 33, 40}}) {
    ir::Call call = interp::plain_call(function, victim.given, range.items, victim.seed);
    if (ir::has_group(function)) {
      call.first = range.first;
      call.count = range.count;
    }
    for (std::size_t n = 0; n < call.arguments.size(); ++n) {
      const ir::ScalarType type = scalar_of_argument(function, n);
      std::vector<std::byte>& bytes = call.arguments[n].bytes;
      for (std::size_t byte = 0; ir::is_float(type) && byte < bytes.size(); byte += ir::size_of(type)) {
        const double value = calls.size() < 3 ? random.pick({-3, -2, -1, 1, 2, 3}) : random.pick({-1, 0, 1});
        ir::write_scalar(type, &bytes[byte], value);
      }
    }
    calls.push_back(std::move(call));
  }
  return calls;
}

// A float counts as exact if it is a multiple of 2^-8 with four bits of its type to spare.
bool exact_result_differs(const ir::Function& function, const ir::Call& sound, const ir::Call& faulty) {
  for (std::size_t n = 0; n < sound.arguments.size(); ++n) {
    const ir::ScalarType type = scalar_of_argument(function, n);
    const std::vector<std::byte>& bytes = sound.arguments[n].bytes;
    if (bytes == faulty.arguments[n].bytes) continue;
    if (!ir::is_float(type)) return true;
    for (std::size_t byte = 0; byte < bytes.size(); byte += ir::size_of(type)) {
      const double right = std::get<double>(ir::read_scalar(type, &bytes[byte]));
      const double found = std::get<double>(ir::read_scalar(type, &faulty.arguments[n].bytes[byte]));
      const bool is_exact =
          std::fmod(right, 0x1p-8) == 0 && std::abs(right) < (type == ir::ScalarType::f32 ? 0x1p12 : 0x1p41);
      if (is_exact && !(std::abs(found - right) < 0x1p-9)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<std::vector<InjectedFault>> inject(std::span<const Victim> victims, const lower::Target& target,
                                               const runtime::Compiler& compiler) {
  KernelBatch batch(compiler);
  std::vector<std::vector<InjectedFault>> faults(victims.size());
  std::vector<Original> prepared;
  for (std::size_t n = 0; n < victims.size(); ++n)
    prepared.push_back(prepare(victims[n], target, batch, faults[n]));
  batch.compile();

  runtime::Worker worker;
  for (std::size_t n = 0; n < victims.size(); ++n) {
    const Victim& victim = victims[n];
    const ir::Function& function = *victim.function;
    if (fails_a_trial(worker, batch, prepared[n].sound, victim, prepared[n].trials)) {
      throw ir::Error(
          fmt::format("the kernel of @{} fails without any fault, with seed {}", function.name, victim.seed));
    }
    for (std::size_t f = 0; f < faults[n].size(); ++f) {
      faults[n][f].is_caught =
          fails_a_trial(worker, batch, prepared[n].faulty[f], victim, prepared[n].trials);
    }
    for (const ir::Call& before : small_integer_calls(victim)) {
      ir::Call sound = before;
      runtime::launch(batch.binary(prepared[n].sound.integer), function, sound);
      for (std::size_t f = 0; f < faults[n].size(); ++f) {
        const auto shows_in = [&](runtime::Placement placement) {
          ir::Call faulty = before;
          const runtime::Binary& binary = batch.binary(prepared[n].faulty[f].integer);
          return !runtime::ok(worker.run(binary, function, faulty, placement)) ||
                 exact_result_differs(function, sound, faulty);
        };
        bool& is_detectable = faults[n][f].is_detectable;
        is_detectable = is_detectable || shows_in(runtime::Placement::ends_at_guard) ||
                        shows_in(runtime::Placement::starts_at_guard);
      }
    }
  }
  return faults;
}

}  // namespace tensir::conformance
