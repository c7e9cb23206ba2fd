// The append-only record of a function's tuning runs. docs/tuning.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "ir/termination.h"
#include "runtime/descriptor.h"
#include "tune/records.h"
#include "tune/shard.h"

namespace tensir::tune {

// All that a verdict or a timing depends on. A run resumes only the records of its own context.
struct Context {
  std::string function;
  std::string program;  // a digest of the default kernel and the given arguments
  std::string target;
  std::string cpu;
  std::string cpu_features;  // a digest
  std::string compiler;
  std::int64_t items = 0;
  int threads = 1;
  std::vector<std::string> libraries{};  // that the search may call
};

// The digest that a log marks the context's records with.
std::string id_of(const Context& context);

// How one run searches; recorded for the reader.
struct RunFacts {
  std::string strategy;
  std::uint64_t seed = 0;
  double budget = 0;
  std::optional<Share> share{};
};

// Throws an ir::Error if a Log could not be kept in that file, or it holds something else.
void require_log(const std::filesystem::path& path);

struct LoggedRun {
  Context context;
  std::string context_id;
  std::optional<Share> share;
  std::string host;          // of a shard
  bool is_finished = false;  // it came to a result
  Records records;           // with those that it resumed
};
// The latest run of each context, the latest of all last. The file may be growing meanwhile.
std::vector<LoggedRun> read_runs(const std::filesystem::path& path);
// Throws an ir::Error if the file holds no run.
LoggedRun read_latest_run(const std::filesystem::path& path);

// Every failure is an ir::Error. The file stays as it was until the first record is added.
class Log {
 public:
  // Refuses a file that is no log, and one that another run has open.
  Log(std::filesystem::path path, const Context& context, const RunFacts& facts);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  [[nodiscard]] const Records& records() const { return records_; }

  // Each is on the disk when it returns.
  void add(const Candidate& candidate);
  void add(const Duplicate& duplicate);
  // Times are for one item; that of a rejected default schedule is 0.
  void add_result(const std::string& winner, double seconds, double default_seconds);

 private:
  void append(const std::string& line);

  std::filesystem::path path_;
  runtime::Descriptor file_;
  std::string context_id_;
  std::string unwritten_;  // goes before the first record
  Records records_;
  std::optional<ir::Cleanup> removal_if_empty_;
};

}  // namespace tensir::tune
