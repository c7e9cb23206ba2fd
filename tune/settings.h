// What a tuning run is told, and what it tells meanwhile.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "backends/backend.h"
#include "interp/trials.h"
#include "plan/planner.h"
#include "runtime/compiler.h"
#include "tune/shard_logs.h"

namespace tensir::tune {

struct Progress {
  std::string activity;  // "compiling", "timing", ...
  int tried = 0;
  int rejected = 0;
  double best_seconds = 0;  // for one item; 0 until there is one
  double speedup = 0;       // over the default schedule; 0 if unknown
};

struct Settings {
  std::filesystem::path log;
  double budget = 60;  // seconds
  std::int64_t items = plan::default_items;
  int threads = 1;
  interp::Given given;
  std::string strategy = "guided";
  std::uint64_t seed = 1;
  lower::Target target = lower::host_target();
  backends::Backend backend = backends::find_backend("cpu");
  runtime::Compiler compiler;
  std::optional<lower::Schedule> existing;        // competes, and wins unless another is clearly faster
  std::optional<lower::Schedule> kept_host_part;  // if set, the search is over its device part
  std::optional<Share> share;                     // if set, the team's other logs lie beside `log`
  std::optional<std::vector<ShardLog>> merged;    // if set, their finalists take the place of a search
  std::function<bool()> interrupted = [] { return false; };  // thread-safe; true ends the search
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
};

}  // namespace tensir::tune
