#include "runtime/cache.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "ir/files.h"
#include "runtime/cache_claim.h"
#include "runtime/test_support.h"

namespace tensir::runtime {
namespace {

namespace fs = std::filesystem;

const std::string payload(100000, 'k');

fs::path make_payload(const fs::path& folder) {
  ir::write_files({{folder / "made", payload}});
  return folder / "made";
}

bool holds_payload(const fs::path& library) { return ir::read_file(library).starts_with(payload); }

struct OwnCache {
  testing::Folder folder;
  testing::Setting place{"TENSIR_CACHE_DIR", folder.path() / "the cache"};
};

// The process exits with 0 if the action returns true.
pid_t start_process(const std::function<bool()>& action) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    _exit(action() ? 0 : 1);
  } catch (...) {
    _exit(2);
  }
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("sixteen processes that want one library make it once") {
  const OwnCache cache;
  const fs::path runs = cache.folder.path() / "runs";
  const auto make = [&](const fs::path& folder) {
    std::ofstream(runs, std::ios::app) << 'x';
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return make_payload(folder);
  };
  std::vector<pid_t> ranks(16);
  for (pid_t& rank : ranks) rank = start_process([&] { return holds_payload(cached_library("key", make)); });
  for (const pid_t rank : ranks) CHECK(status_of(rank) == 0);
  CHECK(fs::file_size(runs) == 1);
  CHECK(std::distance(fs::directory_iterator(cache_folder()), {}) == 1);
}

TEST_CASE("a process that is killed while it builds neither blocks others nor leaves a library") {
  const OwnCache cache;
  const pid_t victim = start_process([] {
    cached_library("key", [](const fs::path& folder) {
      std::ofstream(folder / "made") << "half";
      raise(SIGKILL);
      return folder / "made";
    });
    return true;
  });
  CHECK(WIFSIGNALED(status_of(victim)));
  CHECK(cache_usage().libraries == 0);
  bool waited = false;
  CHECK(holds_payload(cached_library("key", make_payload, [&] { return waited = true; })));
  CHECK(!waited);
}

TEST_CASE("a builder that hangs can be overtaken") {
  const OwnCache cache;
  int polls = 0;
  cached_library("key", [&](const fs::path& folder) {
    CHECK(holds_payload(cached_library("key", make_payload, [&] { return ++polls == 3; })));
    return make_payload(folder);
  });
  CHECK(polls == 3);
}

TEST_CASE("a claim from another node holds while it is touched, and no longer") {
  const testing::Folder folder;
  // No process here has that number.
  const fs::path path = folder.file("kernel.lock", "another node\n2000000000\n");
  constexpr std::chrono::milliseconds patience(30);
  const auto is_foreign = [&] { return ir::read_file(path).starts_with("another node"); };
  int polls = 0;
  const auto touches_twenty_times = [&] {
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
    return ++polls == 20;
  };
  (void)CacheClaim(path, touches_twenty_times, patience);
  CHECK(polls == 20);
  CHECK(is_foreign());
  {
    const CacheClaim overtaken(
        path, [] { return false; }, patience);
    CHECK(!is_foreign());
    const fs::file_time_type taken = fs::last_write_time(path);
    for (int naps = 0; naps < 2000 && fs::last_write_time(path) == taken; ++naps)
      std::this_thread::sleep_for(patience);
    CHECK(fs::last_write_time(path) != taken);
  }
  CHECK(!fs::exists(path));
}

TEST_CASE("a full disk gives an error, stores nothing, and keeps what was there") {
  const OwnCache cache;
  const fs::path old = cached_library("old", make_payload);
  // No room at all, room for a part of the library, and room for all but a part of its checksum.
  const rlim_t room = GENERATE(0, 50000, 100010);
  const pid_t child = start_process([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{room, room};
    setrlimit(RLIMIT_FSIZE, &limit);
    return testing::error_of([] { cached_library("new", make_payload); }).starts_with("cannot write") &&
           cached_library("old", {}) == old;
  });
  CHECK(status_of(child) == 0);
  CHECK(std::distance(fs::directory_iterator(cache_folder()), {}) == 1);
  CHECK(holds_payload(cached_library("new", make_payload)));
}

TEST_CASE("the cache can be moved and cleared") {
  const OwnCache cache;
  cached_library("key", make_payload);
  fs::rename(cache.folder.path() / "the cache", cache.folder.path() / "moved");
  const testing::Setting moved("TENSIR_CACHE_DIR", cache.folder.path() / "moved");
  CHECK(holds_payload(cached_library("key", {})));
  CHECK(cache_usage().libraries == 1);
  CHECK(cache_usage().bytes > payload.size());
  clear_cache();
  CHECK(fs::is_empty(cache_folder()));
}

}  // namespace
}  // namespace tensir::runtime
