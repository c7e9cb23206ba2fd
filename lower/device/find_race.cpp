#include "lower/device/find_race.h"

#include <fmt/format.h>

#include <set>

#include "lower/device/task_runner.h"

namespace tensir::lower {
namespace {

// Large ranges are run at both ends, so that the time to check does not grow with the operands.
constexpr std::int64_t most_checked_tasks = 2048;
constexpr std::int64_t most_checked_slots = 8;
constexpr std::int64_t most_checked_trips = 32;
constexpr std::int64_t steps_for_each_set = 200'000;
constexpr std::int64_t steps_for_each_size = 20'000'000;

class RaceFinder {
 public:
  RaceFinder(const DeviceKernel& kernel, std::int64_t team_size)
      : kernel_(kernel),
        team_size_(team_size),
        runner_(kernel, [this](const SharedAccess& access) { observe(access); }) {
    for (int position = 0; position < std::ssize(kernel.parameters); ++position) {
      if (is_shared_result(kernel.parameters, position))
        shared_results_.insert("%" + kernel.parameters[position].name);
    }
    for (const DeviceArray& array : kernel.arrays) {
      if (array.space != DeviceArray::Space::local) grain_ = std::min(grain_, ir::size_of(array.scalar));
    }
  }

  std::optional<std::string> find() {
    run(kernel_.body);
    return race_;
  }

 private:
  struct Visit {
    std::int64_t thread = none;
    const Tasks* tasks = nullptr;
    std::int64_t round = 0;  // tells the runs of one nest apart
    bool is_guessed = false;
  };
  // Since the last barrier. Of two readers, any writer differs from one.
  struct Cell {
    Visit writer;
    std::array<Visit, 2> readers;
    std::array<Visit, 2> folders;  // atomic ones, which may meet only each other
  };

  void check(const Visit& other, bool other_writes, const SharedAccess& access) {
    if (race_ || other.thread == none) return;
    // Not even its own thread may meet what is still under way.
    if (other.thread == current_.thread && (!other.tasks->is_asynchronous || other.tasks == current_.tasks))
      return;
    // A program may not pick indices at which a nest's result overlaps its inputs, but the guesses may.
    if ((other.is_guessed || access.is_guessed) && other_writes != access.writes &&
        other.round == current_.round && other.tasks->name == current_.tasks->name)
      return;
    const auto verb = [](bool writes) { return writes ? "writes" : "reads"; };
    race_ = fmt::format(
        "in @{} with teams of {}, thread {} {} {} in {} where thread {} {} in {}, with no barrier between",
        kernel_.name, team_size_, current_.thread, verb(access.writes), access.name, current_.tasks->name,
        other.thread, verb(other_writes), other.tasks->name);
  }

  // Temporaries of different types take turns in one memory, so a cell is as small as the smallest.
  void observe(const SharedAccess& access) {
    current_.is_guessed = access.is_guessed;
    if (!race_ && !access.is_atomic && shared_results_.contains(access.name)) {
      race_ = fmt::format("in @{}, {} touches {} without an atomic operation, while other teams fold into it",
                          kernel_.name, current_.tasks->name, access.name);
    }
    for (int byte = 0; byte < access.bytes; byte += grain_) {
      Cell& cell = cells_[access.address + byte];
      check(cell.writer, true, access);
      for (const Visit& folder : cell.folders) {
        if (!access.is_atomic) check(folder, true, access);
      }
      if (access.is_atomic) {
        for (const Visit& reader : cell.readers) check(reader, false, access);
        if (cell.folders[0].thread != current_.thread) cell.folders = {current_, cell.folders[0]};
      } else if (access.writes) {
        for (const Visit& reader : cell.readers) check(reader, false, access);
        cell.writer = current_;
      } else if (cell.readers[0].thread != current_.thread) {
        cell.readers = {current_, cell.readers[0]};
      }
    }
  }

  void run(const Tasks& tasks) {
    runner_.hurry_from = runner_.steps + steps_for_each_set;
    const std::int64_t count = task_count(tasks);
    for_both_ends(0, count, tasks.is_serial ? most_checked_slots : most_checked_tasks,
                  [&](std::int64_t task) {
                    std::int64_t rest = task;
                    for (const Tasks::Dimension& dimension : tasks.dimensions) {
                      runner_.set(dimension.index, rest % dimension.count);
                      if (dimension.index == tasks.slot)
                        runner_.set(given::item, first_item_ + rest % dimension.count);
                      rest /= dimension.count;
                    }
                    current_ = {(tasks.first_thread + task) % (teams_ * team_size_), &tasks, round_};
                    runner_.run(tasks.body);
                  });
  }

  void run(const Launch& launch) {
    teams_ = launch.teams;
    cells_.clear();
    first_item_ = 0;
    run(launch.body);
    if (kernel_.block_items == 0 || kernel_.workspace_bytes == 0) return;
    first_item_ = kernel_.block_items;
    ++round_;
    run(launch.body);
  }

  void run(const UniformLoop& loop) {
    for_both_ends(loop.begin, loop.end, runner_.steps < steps_for_each_size ? most_checked_trips : 2,
                  [&](std::int64_t value) {
                    runner_.set(loop.counter, value);
                    ++round_;
                    run(loop.body);
                  });
  }

  // It does not hold back another team.
  void run(const Barrier& /*barrier*/) {
    if (teams_ == 1) cells_.clear();
  }

  void run(const DeviceOps& ops) {
    for (const DeviceOp& op : ops) {
      if (!race_) std::visit([&](const auto& node) { this->run(node); }, op.node);
    }
  }

  const DeviceKernel& kernel_;
  std::int64_t team_size_;
  TaskRunner runner_;
  std::set<std::string, std::less<>> shared_results_;
  int grain_ = 8;
  std::int64_t teams_ = 1;
  std::int64_t first_item_ = 0;
  std::int64_t round_ = 0;
  Visit current_;
  std::unordered_map<std::int64_t, Cell> cells_;
  std::optional<std::string> race_;
};

}  // namespace

std::optional<std::string> find_race(const DeviceKernel& kernel) {
  // Two tasks share a thread only if the size divides their distance, which a large prime seldom does.
  for (const std::int64_t team_size : std::set<std::int64_t>{2, kernel.threads, 1021}) {
    if (std::optional<std::string> race = RaceFinder(kernel, team_size).find()) return race;
  }
  return std::nullopt;
}

}  // namespace tensir::lower
