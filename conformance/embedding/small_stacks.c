// Loads the library argv[1], and calls its tensir_f(X, Y, B) in every way on stacks of 64 KiB.
// With a second argument, the function has groups. Its temporaries must be too large for the stack.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _Exit(1)))

enum { stack_bytes = 64 << 10, guard_bytes = 16 << 20, scalars = 1 << 16, items = 21, tasks = 3 };

struct Threads {
  int count;
  void (*parallel_for)(void*, int, void (*)(void*, int), void*);
  void* context;
};

static void* library;
static int has_items;
static double x[scalars], b[scalars], expected[scalars], results[tasks][scalars];

// Blocks of at least this size are counted, and may be refused.
enum { large = 16 << 10 };
static _Atomic int allocated, live, refuses;
void* __libc_malloc(size_t);
void __libc_free(void*);
size_t malloc_usable_size(void*);

void* malloc(size_t bytes) {
  if (bytes >= large && refuses) return NULL;
  void* block = __libc_malloc(bytes);
  if (malloc_usable_size(block) >= large) ++allocated, ++live;
  return block;
}

void free(void* block) {
  if (malloc_usable_size(block) >= large) --live;
  __libc_free(block);
}

static int call(const struct Threads* threads, double* y) {
  void* entry = dlsym(library, threads ? "tensir_f_with_threads" : "tensir_f");
  typedef const struct Threads* Pool;
  memset(y, 0, sizeof expected);
  if (!has_items && !threads) return ((int (*)(double*, double*, double*))entry)(x, y, b);
  if (!has_items) return ((int (*)(Pool, void*, double*, double*, double*))entry)(threads, NULL, x, y, b);
  if (!threads) return ((int (*)(int64_t, int64_t, double*, double*, double*))entry)(3, items, x, y, b);
  return ((int (*)(Pool, void*, int64_t, int64_t, double*, double*, double*))entry)(threads, NULL, 3, items,
                                                                                    x, y, b);
}

static void check_call(const struct Threads* threads, double* y) {
  REQUIRE(call(threads, y) == 0);
  REQUIRE(memcmp(y, expected, sizeof expected) == 0);
}

// No frame can jump a guard of this size.
static void* small_stack(void) {
  char* start = mmap(NULL, guard_bytes + stack_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(start != MAP_FAILED && mprotect(start + guard_bytes, stack_bytes, PROT_READ | PROT_WRITE) == 0);
  return start + guard_bytes;
}

static pthread_t start(void* (*work)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, small_stack(), stack_bytes);
  REQUIRE(pthread_create(&thread, &attributes, work, argument) == 0);
  return thread;
}

static void finish(pthread_t thread) { REQUIRE(pthread_join(thread, NULL) == 0); }

struct Task {
  void (*task)(void*, int);
  void* closure;
  int number;
};

static void* run_task(void* task) {
  const struct Task* own = task;
  own->task(own->closure, own->number);
  return NULL;
}

static int loops;

static void on_threads(void* context, int count, void (*task)(void*, int), void* closure) {
  struct Task each[tasks];
  pthread_t threads[tasks];
  for (int i = 0; i < count; ++i) {
    each[i] = (struct Task){task, closure, i};
    threads[i] = start(run_task, &each[i]);
  }
  for (int i = 0; i < count; ++i) finish(threads[i]);
  ++loops, (void)context;
}

static void* call_often(void* y) {
  for (int i = 0; i < 3; ++i) check_call(NULL, y);
  return NULL;
}

static void* call_with_threads(void* y) {
  check_call(&(struct Threads){tasks, on_threads, NULL}, y);
  return NULL;
}

static ucontext_t fibre, scheduler;
static int has_ended;

// Between two tasks another call starts, and the fibre moves to another thread.
static void in_turns(void* context, int count, void (*task)(void*, int), void* closure) {
  for (int i = 0; i < count; ++i) {
    task(closure, i);
    check_call(NULL, context);
    swapcontext(&fibre, &scheduler);
  }
}

static void run_fibre(void) {
  check_call(&(struct Threads){tasks, in_turns, results[1]}, results[0]);
  has_ended = 1;
}

static void* resume_fibre(void* y) {
  check_call(NULL, y);
  swapcontext(&scheduler, &fibre);
  return NULL;
}

int main(int argc, char** argv) {
  has_items = argc > 2;
  for (int i = 0; i < scalars; ++i) x[i] = 1 + i % 7, b[i] = 1 + i % 5;
  library = dlopen(argv[1], RTLD_NOW);
  REQUIRE(library != NULL);
  const int live_before = live;

  refuses = 1;
  REQUIRE(call(NULL, results[0]) != 0);
  REQUIRE(call(&(struct Threads){tasks, on_threads, NULL}, results[1]) != 0);
  REQUIRE(!memcmp(results[0], expected, sizeof expected) && !memcmp(results[1], expected, sizeof expected));
  refuses = 0;

  REQUIRE(call(NULL, expected) == 0);
  REQUIRE(memcmp(results[0], expected, sizeof expected) != 0);
  pthread_t threads[tasks];
  for (int i = 0; i < tasks; ++i) threads[i] = start(call_often, results[i]);
  for (int i = 0; i < tasks; ++i) finish(threads[i]);
  finish(start(call_with_threads, results[0]));
  REQUIRE(loops > 0);

  getcontext(&fibre);
  fibre.uc_stack = (stack_t){.ss_sp = small_stack(), .ss_size = stack_bytes};
  fibre.uc_link = &scheduler;
  makecontext(&fibre, run_fibre, 0);
  while (!has_ended) finish(start(resume_fibre, results[2]));

  // On one CPU, neither further calls nor further threads take more memory.
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(sched_getcpu(), &here);
  REQUIRE(sched_setaffinity(0, sizeof here, &here) == 0);
  check_call(NULL, results[0]);
  const int allocated_before = allocated;
  for (int i = 0; i < 3; ++i) finish(start(call_often, results[0]));
  REQUIRE(allocated == allocated_before);

  REQUIRE(live > live_before);
  dlclose(library);
  REQUIRE(live <= live_before);
  return 0;
}
