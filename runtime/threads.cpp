#include "runtime/threads.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <map>
#include <mutex>

namespace tensir::runtime {
namespace {

bool has_lost_threads = false;

tbb::task_arena& arena_of(int threads) {
  struct Arenas {
    // By itself TBB starts no more threads than there are cores.
    tbb::global_control limit{tbb::global_control::max_allowed_parallelism, most_threads};
    std::mutex mutex;
    std::map<int, tbb::task_arena> by_size;
  };
  // Never destroyed, since a child of fork() would do that at its exit, with TBB's threads gone.
  static Arenas& arenas = *[] {
    pthread_atfork(nullptr, nullptr, [] { has_lost_threads = true; });
    return new Arenas;
  }();
  const std::lock_guard lock(arenas.mutex);
  tbb::task_arena& arena = arenas.by_size.try_emplace(threads, threads).first->second;
  // TBB notes the cores that it may use at this point, so this must come before a timing pins the caller.
  arena.initialize();
  return arena;
}

void run_in_arena(void* arena, int tasks, void (*task)(void*, int), void* closure) {
  // The tasks round and flush as this caller does, and not as the arena's first one did.
  tbb::task_group_context context(tbb::task_group_context::isolated, tbb::task_group_context::fp_settings);
  static_cast<tbb::task_arena*>(arena)->execute([&] {
    tbb::parallel_for(
        0, tasks, [&](int i) { task(closure, i); }, tbb::static_partitioner{}, context);
  });
}

void run_in_turn(void* /*context*/, int tasks, void (*task)(void*, int), void* closure) {
  for (int i = 0; i < tasks; ++i) task(closure, i);
}

}  // namespace

ThreadsInC threads_in_c(int count) {
  if (has_lost_threads) return {count, run_in_turn, nullptr};
  return {count, run_in_arena, &arena_of(count)};
}

void on_threads(int count, const std::function<void(int)>& work) {
  if (count == 1) return work(0);
  auto call = std::cref(work);
  run_in_arena(
      &arena_of(count), count, [](void* closure, int i) { (*static_cast<decltype(call)*>(closure))(i); },
      &call);
}

}  // namespace tensir::runtime
