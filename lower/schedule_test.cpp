// Schedule files, and the steps that must be refused.
#include "ir/testing.h"
#include "lower/test_support.h"

namespace tensir::lower::testing {
namespace {

const char* const chain = R"(
constant @K : memref<f64x4x4> = [1, 0, 2, 0, 0, 3, 0, 4, 5, 0, 6, 0, 0, 0, 0, 7]
!x = memref<f64x4x6>
define @f(%x: !x, %y: !x, %M: memref<f64x6x6>, %narrow: memref<f32x4x6>) {
  %t = alloca : !x
  log {ik, kj to ij}, 1.0, %x, %M, 0.0, %t : !x, memref<f64x6x6> to !x
  log {ik, kj to ij}, 1.0, @K, %t, 1.0, %y : memref<f64x4x4>, !x to !x
  log {ik, kj to ij}, 1.0, %x, %M, 1.0, %y : !x, memref<f64x6x6> to !x
  round: log {ik, kj to ij}, 1.0, %y, %M, 0.0, %narrow : !x, memref<f64x6x6> to memref<f32x4x6>
  axpby {ij to ij}, 2.0, %t, 0.0, %x : !x to !x
  again: axpby {ij to ij}, 1.0, %x, 1.0, %y : !x to !x
  scale: axpby {ij to ij}, 1.0, %t, 0.5, %y : !x to !x
})";

bool mentions(const std::string& message, const std::string& part) {
  return message.find(part) != std::string::npos;
}

TEST_CASE("a schedule reads back as written, and as people save it") {
  const Example example(chain);
  const std::string text = to_text(example.schedule("vectorize %t i\nregisters %t j=3\n"));
  CHECK(to_text(parse_schedule({"a", text})) == text);
  CHECK(to_text(example.schedule("\r\n; why\r\n\tvectorize  %t i ; lanes\r\nregisters %t j=3")) == text);
}

TEST_CASE("every form of every step reads into its fields, and is written as it was") {
  const Example example(chain);
  const std::string lines = R"(accumulate a b c
cluster a i
collapse a j i
copy a %M
fuse a into b at j
hoist a i
interchange a i j k
library a eigen
lookahead a i
lookahead a i 1
pack a %M
pack a %M at j
parallel a i
prefetch %X
prefetch %X %Y ahead 2 into l1 from 100
registers a j=3 i=2
reorder a before b
reorder a after b
roll a 2
share a k 3
specialize a
split a j
store @K dense
store @K sparse
structural a i
tile a j 3
unroll a k
unroll a k 2
vectorize a i
vectorize items i 2
vectorize items 4

device
map thread
map thread threads 64
map team items 2 threads 64 scratch 128
overlap
prefetch %X %Y
spread 100
stage %X %Y
)";
  const Schedule schedule = example.schedule(lines);
  CHECK(to_text(schedule).ends_with("\n\n" + lines));
  CHECK(contains(schedule.steps, Step(step::Prefetch{{"%X", "%Y"}, 2, true, 100})));
  CHECK(contains(schedule.steps, Step(step::Reorder{"a", step::Reorder::after, "b"})));
  CHECK(contains(schedule.steps, Step(step::Vectorize{"items", "i", 2})));
  CHECK(contains(schedule.steps, Step(step::VectorizeItems{4})));
  CHECK(example.schedule("device\nmap team scratch 128 threads 64 items 2").device_steps ==
        std::vector<DeviceStep>{step::Map{Mapping::team, 2, 64, 128}});
}

TEST_CASE("stored schedules keep their fingerprint") {
  const Example example(
      "define @f(%a: memref<f64x2>, %b: memref<f64x2>) {\n"
      "  axpby {i to i}, 2.0, %a, 0.0, %b : memref<f64x2> to memref<f64x2>\n}");
  const Example respelt(
      "!v = memref<f64x2> ; two\ndefine @f(%a: !v, %b: !v) { axpby {i to i} 2.0, %a, 0.0, %b : !v to !v }");
  CHECK(fingerprint_of(example.module, example.function()) == "9b17e8703ad5f525");
  CHECK(fingerprint_of(respelt.module, respelt.function()) == "9b17e8703ad5f525");
}

TEST_CASE("a schedule for another function, or of another version, is an error") {
  const Example example(chain);
  const Example other("define @f(%a: f64) {}");
  CHECK(
      mentions(error_of([&] { lower(other.module, other.function(), example.schedule(""), host_target()); }),
               "was made for @f"));
  CHECK(mentions(error_of([] {
                   parse_schedule({"s", "tensir-schedule 2\n"});
                 }),
                 "s:1:1: error: this tensir reads schedules of version 1"));
  CHECK(mentions(error_of([] {
                   parse_schedule({"s", "tensir-schedule 1\nfunction @f 0\ntile"});
                 }),
                 "s:3:1: error: expected 'vector-bits"));
  CHECK(mentions(error_of([] { parse_schedule({"s", ""}); }), "expected 'tensir-schedule"));
}

TEST_CASE("a step that is not legal is refused with its place and the reason") {
  const Example example(chain);
  const std::vector<std::pair<std::string, std::string>> refused{
      {"jam %t", "there is no step 'jam'"},
      {"tile %t j", "expected 'tile NEST LOOP SIZE'"},
      {"tile %t j 3 3", "expected 'tile NEST LOOP SIZE'"},
      {"tile %t j 0", "'0' is not a whole number"},
      {"tile %u j 2", "there is no nest '%u'"},
      {"tile %t z 2", "its loops are [j, i, k]"},
      {"registers %t j=2\ntile %t j 3", "do not divide"},
      {"registers %t k=2", "summed over"},
      {"tile %t j 3\ninterchange %t j j3", "must stay inside"},
      {"interchange round k j", "narrower result"},
      {"vectorize %t k", "no index of the result"},
      {"vectorize %t i 8", "power of two from 2 to 4"},
      {"vectorize %t i\nregisters %t i=3", "not whole vectors"},
      {"vectorize items 4", "has no group"},
      {"collapse %t j i", "not a whole run"},
      {"registers %t j=3\nsplit %t j", "no partial tile"},
      {"parallel %t k", "cannot be parallel"},
      {"store %M dense", "not a constant"},
      {"prefetch %t", "neither a group nor a tensor that is passed"},
      {"accumulate %y#2 %y", "does not follow"},
      {"accumulate %t %y", "write different entries"},
      {"accumulate %y %y#2 %y#2", "does not follow"},
      {"accumulate %y %y#2 again", "cannot move past"},
      {"interchange %y k j\naccumulate %y %y#2", "several terms"},
      {"pack round %y at k", "narrower result"},
      {"accumulate %y#2 again", "cannot move past"},
      {"accumulate again scale", "not the literal 1"},
      {"accumulate %y %y#2\ninterchange %y k j", "several terms"},
      {"reorder %y before %t", "writes %t"},
      {"reorder %x before %y#2", "writes %x"},
      {"fuse %t into %y at i", "in step along i"},
      {"fuse %t into %x at j", "cannot move past"},
      {"fuse %y into %t at j", "does not stand before"},
      {"cluster %t j\nfuse %t into %y at j", "cannot share"},
      {"pack %t @K", "no factor '@K'"},
      {"fuse %t into %y at j\ncopy %y @K", "shares loops"},
      {"lookahead %t j 65", "at most 64 tiles"},
      {"specialize %y", "no constant at a run-time index"},
      {"library %t mkl", "there is no library 'mkl'"},
      {"library again blis", "no sum over the products"},
      {"tile %t j 3\nlibrary %t blis", "put this step first"},
      {"library %t blis\nunroll %t k", "only 'reorder' applies"},
  };
  for (const auto& entry : refused) {
    const std::string message = error_of([&] { (void)example.kernel(entry.first); });
    INFO(entry.first << "\n" << message);
    CHECK(mentions(message, entry.second));
    CHECK(message.starts_with(mentions(entry.first, "\n") ? "test.schedule:5:1" : "test.schedule:4:1"));
  }
}

}  // namespace
}  // namespace tensir::lower::testing
