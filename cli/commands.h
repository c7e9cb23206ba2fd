// The subcommands. Each returns the exit status, or throws an ir::Error, which main prints.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/settings.h"

namespace tensir::cli {

// In every struct, an empty `function` means that --func was left out, an empty `schedule` the default
// schedule, and an empty `target` this CPU.

struct CheckOptions {
  std::string file;
  ir::Settings settings;
};
int check(const CheckOptions& options);

struct FmtOptions {
  std::string file;
  ir::Settings settings;
  bool in_place = false;
};
int format(const FmtOptions& options);

struct RunOptions {
  std::string file;
  ir::Settings settings;
  std::string function;
  std::string backend = "interp";
  std::string schedule;
  std::string target;
  std::vector<std::string> arguments;  // --arg NAME=VALUE
  std::vector<std::string> outputs;    // --out NAME=FILE
  std::optional<std::int64_t> items;
  std::uint64_t seed = 1;
  bool first_nan = false;
  bool has_items_first = false;
  bool shows_shapes = false;
  int threads = 1;
  std::vector<std::string> mappings;  // at most one
};
int run(const RunOptions& options);

struct LowerOptions {
  std::string file;
  ir::Settings settings;
  std::string function;
  std::string backend = "cpu";
  std::string schedule;
  std::string target;
  bool steps = false;
  bool algebra = false;
  bool vector = false;
  bool device = false;
  bool print_schedule = false;
  std::int64_t items = 64;
};
int lower(const LowerOptions& options);

struct EmitOptions {
  std::vector<std::string> files;
  std::vector<std::string> lists;  // --set NAME=VALUE,...
  std::vector<std::string> functions;
  std::string backend = "cpu";
  std::string schedule;
  std::string schedules;  // a folder
  std::string prefix;
  std::string join;
  bool fortran = false;
  bool checked = false;
  bool masked = false;
  std::string depfile;
  std::string target;
  std::int64_t items = 64;
  std::string directory;  // -o
};
int emit(const EmitOptions& options);

struct TuneOptions {
  std::vector<std::string> files;
  std::vector<std::string> lists;      // --set NAME=VALUE,...
  std::vector<std::string> functions;  // empty for all
  std::string backend = "cpu";
  std::string target;
  std::vector<std::string> libraries;
  double budget = 60;  // seconds for each function
  std::int64_t items = 64;
  std::vector<std::string> arguments;  // --arg NAME=VALUE
  int threads = 1;
  std::string strategy = "guided";
  std::string part;  // of a Kokkos schedule; empty for the one that its default space runs
  std::uint64_t seed = 1;
  std::optional<std::string> shard;  // K/N, or auto
  bool merge = false;
  std::string schedules;  // a folder; empty for that of -o
  std::string directory;  // -o
};
int tune(const TuneOptions& options);

inline constexpr const char* default_compiler_flags = "-O3 -march=native";

struct ConformOptions {
  std::vector<std::string> paths;
  std::string backend = "interp";
  std::string target;
  std::string adapter;  // if set, it takes the place of the back end
  std::string junit;
  std::string flags = default_compiler_flags;
  std::vector<std::string> mappings;
  std::string ahead_of_time;
};
int conform(const ConformOptions& options);

struct CacheOptions {
  bool clear = false;
};
int cache(const CacheOptions& options);

struct FuzzOptions {
  std::int64_t count = 100;
  std::uint64_t seed = 1;
  std::string backend = "cpu";
  std::vector<std::string> targets;
  bool random_schedules = false;
  bool large = false;
  bool operators = false;
  bool einsum = false;
  std::vector<std::string> mappings;
  std::string flags = default_compiler_flags;
  std::string directory;  // -o
};
int fuzz(const FuzzOptions& options);

struct InjectOptions {
  std::string file;  // empty for random programs
  ir::Settings settings;
  std::string function;
  std::vector<std::string> arguments;  // --arg NAME=VALUE
  std::int64_t count = 100;
  std::uint64_t seed = 1;
  std::string target;
  std::string flags = default_compiler_flags;
};
int inject(const InjectOptions& options);

}  // namespace tensir::cli
