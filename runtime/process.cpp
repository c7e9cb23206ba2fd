#include "runtime/process.h"

#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "runtime/child.h"
#include "runtime/descriptor.h"
#include "runtime/stopwatch.h"

namespace tensir::runtime {
namespace {

constexpr std::size_t kept_output_bytes = std::size_t{16} << 20;

// Reads once if there is data, and takes a stream that has ended out of the poll.
void collect(pollfd& stream, std::string& text) {
  if (stream.revents == 0) return;
  std::array<char, 4096> block{};
  const ssize_t count = read(stream.fd, block.data(), block.size());
  if (count > 0 && text.size() < kept_output_bytes) text.append(block.data(), count);
  if (count == 0 || (count < 0 && errno != EINTR)) stream.fd = -1;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& command, const ProcessOptions& options) {
  if (command.empty()) throw ir::Error("cannot start an empty command");
  const Stopwatch watch;
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  Child child(command[0], command, options.environment,
              {{output.writing.get(), STDOUT_FILENO}, {errors.writing.get(), STDERR_FILENO}});
  output.writing = Descriptor();
  errors.writing = Descriptor();

  ProcessResult result;
  std::array<pollfd, 2> streams{{{output.reading.get(), POLLIN, 0}, {errors.reading.get(), POLLIN, 0}}};
  while (true) {
    const bool ended = child.has_ended();
    const bool closed = streams[0].fd < 0 && streams[1].fd < 0;
    const int wait = closed ? 1 : poll_milliseconds;
    const int ready = poll(streams.data(), streams.size(), ended ? 0 : wait);
    if (ready == 0 && ended) break;
    if (ready > 0) {
      collect(streams[0], result.output);
      collect(streams[1], result.errors);
    }
    if (watch.seconds() > options.time_limit || (options.cancelled && options.cancelled())) {
      result.timed_out = true;
      result.ending = fmt::format("was stopped after {:.1f} s", watch.seconds());
      return result;
    }
  }
  const int status = child.finish();
  if (WIFEXITED(status)) result.exit_status = WEXITSTATUS(status);
  result.ending = describe_ending(status);
  return result;
}

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(1, CPU_COUNT(&cores)) : 1;
}

}  // namespace tensir::runtime
