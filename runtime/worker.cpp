#include "runtime/worker.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <mutex>

#include "runtime/batch.h"
#include "runtime/channel.h"
#include "runtime/child.h"
#include "runtime/device/program.h"
#include "runtime/stopwatch.h"
#include "runtime/worker_process.h"

namespace tensir::runtime {
namespace {

// Runs before main() and before the program's own static constructors, in every program that uses a Worker.
[[gnu::constructor(101)]] void serve_if_started_as_worker() {
  if (std::string_view(program_invocation_name) == worker_name) serve();
}

// Starting, and laying out gigabytes, are not the kernel's time.
constexpr double setup_time_limit = 120;

std::mutex worker_program_mutex;
std::string worker_program = "/proc/self/exe";

std::string current_worker_program() {
  const std::lock_guard lock(worker_program_mutex);
  return worker_program;
}

}  // namespace

void set_worker_program(std::string path) {
  const std::lock_guard lock(worker_program_mutex);
  worker_program = std::move(path);
}

struct Worker::State {
  struct BatchData {
    Signature signature;
    ir::Call call;
    std::int64_t items = 0;
    std::int64_t window = 0;
  };

  std::function<bool()> cancelled;
  std::optional<Child> child;
  std::optional<Channel> channel;
  std::optional<BatchData> batch;
  bool child_has_batch = false;
  ProgramProcess program{[this] { return cancelled && cancelled(); }};

  void start() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw system_error("cannot make a socket for the worker");
    }
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    child.emplace(current_worker_program(), std::vector<std::string>{worker_name}, std::vector<std::string>{},
                  std::vector<Child::Redirection>{{theirs.get(), worker_socket}});
    channel.emplace(std::move(ours), cancelled);
    child_has_batch = false;
  }

  // Sends a request and receives its outcome, then lets `receive_rest` take what follows a good one. After
  // any other, the process's memory is not to be trusted, so it ends.
  template <class... Values>
  Outcome ask(double time_limit, const std::function<void()>& receive_rest, const Values&... request) {
    if (!child) start();
    Outcome outcome;
    const Stopwatch watch;
    try {
      channel->set_time_limit(setup_time_limit);
      channel->send(request...);
      channel->set_time_limit(time_limit);
      channel->receive(outcome);
      if (ok(outcome) && receive_rest) receive_rest();
    } catch (const ChannelBroken& broken) {
      outcome =
          broken.timed_out
              ? Outcome{Outcome::Kind::hung, fmt::format("did not return within {:.1f} s", watch.seconds())}
              : Outcome{Outcome::Kind::crashed, "its process " + describe_ending(child->finish())};
    }
    if (!ok(outcome)) child.reset();
    return outcome;
  }
};

Worker::Worker(std::function<bool()> cancelled) : state_(std::make_unique<State>()) {
  state_->cancelled = std::move(cancelled);
}

Worker::~Worker() = default;

Outcome Worker::run(const Binary& binary, const ir::Function& function, ir::Call& call, Placement placement,
                    double time_limit) {
  if (binary.variant) return state_->program.run(binary, function, call, placement, time_limit);
  const Signature signature = signature_of(function);
  const auto receive_results = [&] {
    for (std::size_t index = 0; index < signature.size(); ++index) {
      std::vector<std::byte>& bytes = call.arguments[index].bytes;
      if (signature[index].written) state_->channel->receive_bytes(bytes.data(), bytes.size());
    }
  };
  return state_->ask(time_limit, receive_results, Request::run, binary, signature, call, placement);
}

void Worker::set_batch(const ir::Function& function, ir::Call call, std::int64_t items, std::int64_t window) {
  Signature signature = signature_of(function);
  check_batch_fits(signature, items);
  state_->batch = {std::move(signature), std::move(call), items, window};
  state_->child_has_batch = false;
}

Timings Worker::time(const std::vector<Binary>& binaries, const TimingOptions& options, double time_limit,
                     std::optional<ir::ScalarType> peak) {
  Timings timings;
  const State::BatchData& batch = state_->batch.value();
  if (!binaries.empty() && binaries[0].variant)
    return state_->program.time(binaries, batch.signature, batch.call, batch.items, options.seconds);
  if (!state_->child || !state_->child_has_batch) {
    timings.outcome =
        state_->ask(setup_time_limit, {}, Request::set_batch, batch.signature, batch.call, batch.items);
    if (!ok(timings.outcome)) return timings;
    state_->child_has_batch = true;
  }
  const auto receive_timings = [&] { state_->channel->receive(timings.kernels, timings.peak_flops); };
  timings.outcome =
      state_->ask(time_limit, receive_timings, Request::time, binaries, batch.window, options, peak);
  return timings;
}

}  // namespace tensir::runtime
