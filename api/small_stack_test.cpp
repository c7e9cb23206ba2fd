// The library works on a thread whose stack has 128 KiB.
#include <pthread.h>

#include <array>
#include <functional>

#include "ir/limits.h"
#include "ir/testing.h"
#include "tensir/builder.hpp"

namespace tensir {
namespace {

// With a guard that no frame can jump.
void on_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  pthread_attr_setguardsize(&attributes, 16 << 20);
  pthread_t thread{};
  const auto run = [](void* closure) -> void* {
    CHECK_NOTHROW((*static_cast<std::function<void()>*>(closure))());
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, run, &work) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// Doubles %x within that many regions.
Program nested(int depth) {
  Builder builder;
  builder.function("f");
  const std::string x = builder.argument("x", "memref<f64x2>");
  const std::string is_set = builder.scalar("cmp ne", "i32", {builder.argument("n", "i32"), "0"});
  for (int level = 0; level < depth; ++level)
    level % 2 == 0 ? builder.begin_if(is_set) : (void)builder.begin_for(0, 1);
  builder.axpby("i to i", "2.0", x, "0.0", x);
  for (int level = 0; level < depth; ++level) builder.end();
  return builder.finish();
}

TEST_CASE(
    "the most deeply nested program is built, parsed, interpreted, compiled and tuned on a small stack") {
  on_small_stack([] {
    const Program program = Program::parse(nested(ir::limits::nesting).text());
    std::array<double, 2> x{1, 3};
    program.interpret("f", x.data(), 1);
    program.compile()(x.data(), 1);
    program.tune("f", Options().budget(1).data("n", {1}))(x.data(), 1);
    CHECK(x == std::array<double, 2>{8, 24});
    CHECK_THROWS_AS(nested(ir::limits::nesting + 1), Error);
  });
}

}  // namespace
}  // namespace tensir
