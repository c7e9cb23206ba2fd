#include "runtime/worker_process.h"

#include <fmt/format.h>
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <thread>

#include "runtime/batch.h"
#include "runtime/channel.h"
#include "runtime/guarded_call.h"
#include "runtime/probes.h"

namespace tensir::runtime {
namespace {

struct Fault {
  sigjmp_buf escape;
  volatile std::sig_atomic_t expected;
  void* volatile address;
};
thread_local Fault fault;  // a fault on one of a kernel's other threads ends the process

void on_fault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  // The handler is reset, so returning repeats the fault and ends the process.
  if (fault.expected == 0) return;
  fault.address = info->si_addr;
  siglongjmp(fault.escape, 1);
}

void catch_faults() {
  static std::array<char, 1 << 16> handler_stack;  // the fault may be a stack overflow
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_flags = 0, .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
  const rlimit no_core_files{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
}

// Ends even a kernel that hangs, however the parent died.
void end_with_parent() {
  std::thread([] {
    pollfd socket{worker_socket, POLLRDHUP, 0};
    while (poll(&socket, 1, -1) <= 0) {
    }
    _exit(0);
  }).detach();
}

// A temporary that is read before it is written then holds NaN, and not the last kernel's right answer.
[[gnu::noinline]] void poison_stack() {
  std::array<unsigned char, 1 << 16> unused;
  unused.fill(0xff);
  asm volatile("" : : "r"(unused.data()) : "memory");
}

// Nothing if it faulted.
std::optional<int> call_kernel(const Launch& entry, const ir::Call& call, const GuardedCall& memory) {
  if (sigsetjmp(fault.escape, 1) != 0) return {};
  poison_stack();
  constexpr int fill_with_ones = 0x100;  // malloc takes the complement of the low byte
  mallopt(M_PERTURB, fill_with_ones);
  fault.expected = 1;
  const int status = entry(call.first, call.count, memory.arguments());
  fault.expected = 0;
  mallopt(M_PERTURB, 0);
  return status;
}

Outcome outcome_of(std::optional<int> status, const GuardedCall& memory) {
  using Kind = Outcome::Kind;
  if (!status) {
    fault.expected = 0;
    if (auto explanation = memory.explain_fault(fault.address)) return {Kind::stray_access, *explanation};
    return {Kind::crashed, "crashed with a segmentation fault"};
  }
  if (auto damage = memory.find_damaged_canary()) return {Kind::stray_access, *damage};
  if (*status != 0) return {Kind::failed, fmt::format("returned {}", *status)};
  return {};
}

void answer_run(Channel& channel) {
  Binary binary;
  Signature signature;
  ir::Call call;
  Placement placement{};
  channel.receive(binary, signature, call, placement);
  const LoadedKernel kernel(binary);
  const GuardedCall memory(signature, call, placement);
  const Outcome outcome = outcome_of(call_kernel(kernel.launcher(), call, memory), memory);
  channel.send(outcome);
  for (std::size_t index = 0; ok(outcome) && index < signature.size(); ++index) {
    if (signature[index].written)
      channel.send_bytes(memory.bytes_of(index), call.arguments[index].bytes.size());
  }
}

void answer_set_batch(Channel& channel, std::optional<Batch>& batch) {
  Signature signature;
  ir::Call call;
  std::int64_t items = 0;
  channel.receive(signature, call, items);
  batch.emplace(std::move(signature), call, items);
  channel.send(Outcome{});
}

void answer_time(Channel& channel, std::optional<Batch>& batch) {
  std::vector<Binary> binaries;
  std::int64_t window = 0;
  TimingOptions options;
  std::optional<ir::ScalarType> peak;
  channel.receive(binaries, window, options, peak);
  if (!batch) throw ir::Error("there is no batch to time on");
  std::vector<LoadedKernel> kernels;
  std::vector<TimedCase> cases;
  for (const Binary& binary : binaries)
    cases.push_back(batch->timed_window(kernels.emplace_back(binary).launcher(), window));
  const Probe probe =
      fma_probe(peak.value_or(ir::ScalarType::f64), binaries.empty() ? 1 : binaries[0].threads);
  if (peak) cases.push_back(probe.timed);
  std::vector<Timing> timings = time_in_turn(cases, options);
  const double peak_flops = peak ? probe.work / timings.back().seconds : 0;
  timings.resize(binaries.size());
  channel.send(Outcome{}, timings, peak_flops);
}

void answer(Channel& channel, std::optional<Batch>& batch) {
  Request request{};
  channel.receive(request);
  try {
    switch (request) {
      case Request::run:
        return answer_run(channel);
      case Request::set_batch:
        return answer_set_batch(channel, batch);
      case Request::time:
        return answer_time(channel, batch);
    }
  } catch (const std::exception& error) {
    channel.send(Outcome{Outcome::Kind::failed, error.what()});
  }
}

}  // namespace

void serve() {
  prctl(PR_SET_NAME, worker_name);
  catch_faults();
  end_with_parent();
  Channel channel{Descriptor(worker_socket)};
  std::optional<Batch> batch;
  try {
    while (true) answer(channel, batch);
  } catch (const ChannelBroken&) {
    _exit(0);
  }
}

}  // namespace tensir::runtime
