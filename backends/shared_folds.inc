R"tensir(#ifndef TENSIR_FOLDS_1
#define TENSIR_FOLDS_1
// Shares a call among threads whose items fold into common arguments. Each part of such an argument has one owner
// among the tasks. A task folds into its own parts at once, and logs the rest for their owners, who apply the logs
// between two rounds. Nothing depends on timing, so a repeated call gives the same bits.
namespace TensirFolds1 {

constexpr int most_tasks = 255, nobody = 255, parts = 1024;

struct Update {
  char* address;
  uint64_t bits;
};

// What the kernel sees: it folds into the `bytes` from `low` on, and logs any other update.
struct Share {
  uintptr_t low;
  uint64_t bytes;
  Update* next;
};

struct Target {
  char* start;
  void (*apply)(const Update* begin, const Update* end);
  int64_t of_block, at_end;  // the most updates from one block, and from the end of a run of blocks
  int64_t capacity;          // of a log
  int64_t share, log;        // in bytes, in a task's memory
};

struct Owners {
  int64_t origin;
  int shift;
  uint8_t of_part[parts];

  int64_t part(int64_t offset) const {
    const int64_t number = offset < origin ? 0 : (offset - origin) >> shift;
    return number < parts ? number : parts - 1;
  }
};

// Its entries follow it, and then as many again, for the same ones sorted by owner.
struct Log {
  Owners owners;    // those of task 0 count
  int64_t foreign;  // so many first entries are known to be for other tasks
  int64_t of_middle;  // so many came from the block that ran first
  int64_t ends[most_tasks + 1];

  Update* entries() { return (Update*)(this + 1); }
};
static_assert(sizeof(Log) <= 4096, "the workspace has so much room for it");

struct Call {
  const TensirThreads* threads;
  const Target* targets;
  int target_count, tasks;
  char* memory;
  int64_t per_task;
  void (*run)(void* closure, int task, int64_t from, int64_t to);
  void* closure;
  int64_t next[most_tasks], end[most_tasks];  // the blocks that each task has left,
  int64_t middle[most_tasks];                 // but for this one

  Share& share(const Target& target, int task) { return *(Share*)(memory + task * per_task + target.share); }
  Log& log(const Target& target, int task) { return *(Log*)(memory + task * per_task + target.log); }
  int64_t logged(const Target& target, int task) { return share(target, task).next - log(target, task).entries(); }

  template <void (Call::*work)(int)>
  void in_parallel() {
    threads->parallel_for(threads->context, tasks, [](void* self, int task) { (((Call*)self)->*work)(task); }, this);
  }

  // The block in the middle of a task's range shows where it works, and those at the ends where it meets others.
  void sample(int task) {
    middle[task] = next[task] + (end[task] - next[task]) / 2;
    run(closure, task, middle[task], middle[task] + 1);
    for (int n = 0; n < target_count; ++n) log(targets[n], task).of_middle = logged(targets[n], task);
    if (next[task] < middle[task]) run(closure, task, next[task], next[task] + 1), ++next[task];
    if (middle[task] < end[task] - 1) run(closure, task, end[task] - 1, end[task]), --end[task];
  }

  // The tasks take turns, so that each gets its share of the parts that all of them touch.
  template <class Visit>
  void for_each_sample(const Target& target, bool of_middle, Visit visit) {
    const int64_t samples = tasks < 32 ? 256 / tasks : 8;
    for (int64_t n = 0; n < samples; ++n) {
      for (int task = 0; task < tasks; ++task) {
        Log& from = log(target, task);
        const Update* first = from.entries() + (of_middle ? 0 : from.of_middle);
        const int64_t count = of_middle ? from.of_middle : logged(target, task) - from.of_middle;
        if (count > 0) visit(task, first[n * ((count / samples) | 1) % count].address - target.start);
      }
    }
  }

  // The parts from `begin` to `stop` lie between two owners'. They are cut where most ranges end.
  static int cut(const uint16_t* ends_in_part, int begin, int stop) {
    int all = 0;
    for (int part = begin; part < stop; ++part) all += ends_in_part[part];
    if (all == 0) return (begin + stop) / 2;
    for (int seen = 0; 2 * seen < all;) seen += ends_in_part[begin++];
    return begin;
  }

  // Gives each part an owner, and the kernel each task's longest run of parts.
  void divide(const Target& target) {
    Owners& owners = log(target, 0).owners;
    int64_t lowest = INT64_MAX, highest = 0;
    for (int kind = 0; kind < 2; ++kind) {
      for_each_sample(target, kind == 0, [&](int, int64_t offset) {
        if (offset < lowest) lowest = offset;
        if (offset > highest) highest = offset;
      });
    }
    owners.origin = lowest > highest ? 0 : lowest / 64 * 64;
    for (owners.shift = 6; (highest - owners.origin) >> owners.shift >= parts;) ++owners.shift;
    uint8_t* owner = owners.of_part;
    uint16_t ends_in_part[parts] = {};
    __builtin_memset(owner, nobody, parts);
    for_each_sample(target, true, [&](int task, int64_t offset) {
      if (owner[owners.part(offset)] == nobody) owner[owners.part(offset)] = (uint8_t)task;
    });
    for_each_sample(target, false, [&](int, int64_t offset) { ++ends_in_part[owners.part(offset)]; });
    for (int begin = 0, stop; begin < parts; begin = stop + 1) {
      for (stop = begin; stop < parts && owner[stop] == nobody;) ++stop;
      const int border = stop == parts ? stop : begin == 0 ? 0 : cut(ends_in_part, begin, stop);
      __builtin_memset(owner + begin, begin == 0 ? 0 : owner[begin - 1], (size_t)(border - begin));
      if (stop < parts) __builtin_memset(owner + border, owner[stop], (size_t)(stop - border));
    }
    for (int begin = 0, stop; begin < parts; begin = stop) {
      for (stop = begin + 1; stop < parts && owner[stop] == owner[begin];) ++stop;
      const int64_t from = begin == 0 ? 0 : owners.origin + ((int64_t)begin << owners.shift);
      const uint64_t bytes = (uint64_t)(owners.origin + ((int64_t)stop << owners.shift) - from);
      Share& own = share(target, owner[begin]);
      if (bytes > own.bytes) own.low = (uintptr_t)target.start + (uint64_t)from, own.bytes = bytes;
    }
  }

  // Applies the task's own updates, and keeps the others.
  void sift(const Target& target, int task) {
    const Owners& owners = log(target, 0).owners;
    Log& mine = log(target, task);
    Update* const own = mine.entries() + target.capacity;
    Update *kept = mine.entries() + mine.foreign, *taken = own;
    const Share at_once = share(target, task);
    // With a branch, since each load would otherwise wait to learn where the last store goes.
    for (const Update* entry = kept; entry < at_once.next; ++entry) {
      const Update update = *entry;
      if (__builtin_expect((uintptr_t)update.address - at_once.low < at_once.bytes, 1) ||
          owners.of_part[owners.part(update.address - target.start)] == task) {
        *taken++ = update;
      } else {
        *kept++ = update;
      }
    }
    target.apply(own, taken);
    mine.foreign = kept - mine.entries();
    share(target, task).next = kept;
  }

  void sort(const Target& target, int task) {
    const Owners& owners = log(target, 0).owners;
    Log& mine = log(target, task);
    const Update* entries = mine.entries();
    const auto owner = [&](int64_t n) { return owners.of_part[owners.part(entries[n].address - target.start)]; };
    Update* const sorted = mine.entries() + target.capacity;
    const int64_t count = mine.foreign;
    // Run by run, since a count in memory would make each entry wait for the last.
    const auto for_each_run = [&](auto visit) {
      for (int64_t begin = 0, stop = 0; begin < count; begin = stop) {
        const int other = owner(begin);
        while (++stop < count && owner(stop) == other) {}
        visit(other, begin, stop - begin);
      }
    };
    for (int other = 0; other <= tasks; ++other) mine.ends[other] = 0;
    for_each_run([&](int other, int64_t, int64_t length) { mine.ends[other + 1] += length; });
    for (int other = 1; other < tasks; ++other) mine.ends[other] += mine.ends[other - 1];
    for_each_run([&](int other, int64_t begin, int64_t length) {
      for (int64_t n = 0, to = mine.ends[other]; n < length; ++n) sorted[to + n] = entries[begin + n];
      mine.ends[other] += length;
    });
    mine.foreign = 0;
    share(target, task).next = mine.entries();
  }

  // A round is short enough that a task which must stop for a full log holds up the others but little.
  void round(int task) {
    int64_t stop = end[task];
    for (const Target* target = targets; target < targets + target_count; ++target) {
      if (target->of_block > 0 && stop - next[task] > 8 * target->capacity / target->of_block)
        stop = next[task] + 8 * target->capacity / target->of_block;
    }
    while (next[task] < stop) {
      if (next[task] == middle[task]) {
        ++next[task];
        continue;
      }
      int64_t blocks = (next[task] < middle[task] && middle[task] < stop ? middle[task] : stop) - next[task];
      for (const Target* target = targets; target < targets + target_count; ++target) {
        if (2 * logged(*target, task) > target->capacity) sift(*target, task);
        const int64_t room = target->capacity - logged(*target, task) - target->at_end;
        if (2 * logged(*target, task) > target->capacity) blocks = 0;
        if (target->of_block > 0 && blocks > room / target->of_block) blocks = room / target->of_block;
      }
      if (blocks <= 0) break;
      run(closure, task, next[task], next[task] + blocks);
      next[task] += blocks;
    }
    for (const Target* target = targets; target < targets + target_count; ++target) {
      sift(*target, task);
      sort(*target, task);
    }
  }

  void apply_logs(int owner) {
    for (const Target* target = targets; target < targets + target_count; ++target) {
      for (int task = 0; task < tasks; ++task) {
        Log& from = log(*target, task);
        const Update* sorted = from.entries() + target->capacity;
        target->apply(sorted + (owner == 0 ? 0 : from.ends[owner - 1]), sorted + from.ends[owner]);
      }
    }
  }

  void run_all(int64_t blocks) {
    bool scatters = false;
    for (int task = 0; task < tasks; ++task) {
      next[task] = task == 0 ? 0 : end[task - 1];
      end[task] = next[task] + blocks / tasks + (task < blocks % tasks);
      for (const Target* target = targets; target < targets + target_count; ++target) {
        scatters = scatters || target->of_block > 0;
        share(*target, task) = {0, 0, log(*target, task).entries()};
        log(*target, task).foreign = log(*target, task).of_middle = 0;
      }
      middle[task] = -1;
    }
    if (scatters) in_parallel<&Call::sample>();
    for (const Target* target = targets; target < targets + target_count; ++target) divide(*target);
    for (bool goes_on = true; goes_on;) {
      in_parallel<&Call::round>();
      int64_t updates = 0;
      goes_on = false;
      for (int task = 0; task < tasks; ++task) {
        goes_on = goes_on || next[task] < end[task];
        for (int n = 0; n < target_count; ++n) updates += log(targets[n], task).ends[tasks - 1];
      }
      if (updates > 1024) in_parallel<&Call::apply_logs>();
      for (int owner = 0; owner < tasks && updates <= 1024; ++owner) apply_logs(owner);
    }
  }
};

// Calls run(task, from, to) for ranges that cover the blocks. Returns false, with nothing done, if one task is all.
template <class Run>
bool spread(const TensirThreads* threads, int64_t blocks, const Target* targets, int target_count, char* memory,
            int64_t per_task, Run run) {
  int64_t tasks = !threads ? 1 : threads->count < most_tasks ? threads->count : most_tasks;
  if (tasks > blocks) tasks = blocks;
  if (tasks <= 1) return false;
  const auto run_blocks = [](void* closure, int task, int64_t from, int64_t to) { (*(Run*)closure)(task, from, to); };
  Call{threads, targets, target_count, (int)tasks, memory, per_task, run_blocks, &run, {}, {}, {}}.run_all(blocks);
  return true;
}

}  // namespace TensirFolds1
#endif
)tensir"
