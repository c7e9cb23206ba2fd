#include "runtime/cache_claim.h"

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

#include "runtime/host.h"

namespace tensir::runtime {
namespace {

using ClaimClock = std::chrono::steady_clock;

// The holder's compiler may hang.
constexpr auto longest_wait = std::chrono::minutes(5);
// Thousands of ranks may be asking one file server.
constexpr ClaimClock::duration shortest_nap = std::chrono::milliseconds(5);
constexpr ClaimClock::duration longest_nap = std::chrono::milliseconds(200);

// Where a process's number means the same as here.
std::string process_space() {
  std::error_code unknown;
  return host_name() + std::filesystem::read_symlink("/proc/self/ns/pid", unknown).string();
}

bool has_dead_holder(const std::filesystem::path& claim) {
  std::ifstream file(claim);
  std::string space;
  pid_t process = 0;
  return std::getline(file, space) && file >> process && space == process_space() && kill(process, 0) != 0 &&
         errno == ESRCH;
}

}  // namespace

CacheClaim::CacheClaim(std::filesystem::path path, const std::function<bool()>& stops_waiting,
                       std::chrono::milliseconds patience)
    : path_(std::move(path)) {
  const ClaimClock::time_point start = ClaimClock::now();
  // The clocks of nodes differ, so a touch is any change of the file's time.
  ClaimClock::time_point last_life = start;
  std::filesystem::file_time_type last_touch;
  while (!take(patience / 15)) {
    const bool is_dead = has_dead_holder(path_);  // first, since opening makes NFS fetch the time anew
    const ClaimClock::time_point now = ClaimClock::now();
    std::error_code gone;
    if (const auto touch = std::filesystem::last_write_time(path_, gone);
        std::exchange(last_touch, touch) != touch)
      last_life = now;
    if ((is_dead || now - last_life > patience) && unlink(path_.c_str()) == 0) continue;
    std::this_thread::sleep_for(std::clamp((now - start) / 20, shortest_nap, longest_nap));
    if (now - start > longest_wait || stops_waiting()) return;
  }
}

bool CacheClaim::take(std::chrono::milliseconds pulse) {
  const auto deferred = ir::defer_termination();
  const int number = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  // A full disk is for the build to report.
  if (number < 0) return errno != EEXIST;
  file_ = Descriptor(number);
  removal_.emplace([this] { unlink(path_.c_str()); });
  dprintf(number, "%s\n%d\n", process_space().c_str(), getpid());
  toucher_ = std::async(std::launch::async, [number, pulse, released = released_.get_future()] {
    while (released.wait_for(pulse) == std::future_status::timeout) futimens(number, nullptr);
  });
  return true;
}

}  // namespace tensir::runtime
