// The steps of a schedule, as values. docs/schedules.md says what each does, with a before and an after.
// They name nests, loops and operands, so that they fit any function with those names.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "algebra/steps.h"
#include "ir/diagnostic.h"
#include "lower/loops/loops.h"

namespace tensir::lower {

enum class Mapping : std::uint8_t { thread, team };  // what each item gets on a device

// Every number in a step is at least 1. One that is left out has the default that the manual gives.
namespace step {

struct Accumulate {
  std::vector<std::string> nests;  // two or more
  bool operator==(const Accumulate&) const = default;
};
struct CallLibrary {
  std::string nest;
  Library library{};
  bool operator==(const CallLibrary&) const = default;
};
struct Cluster {
  std::string nest, loop;
  bool operator==(const Cluster&) const = default;
};
struct Collapse {
  std::string nest, slow, fast;
  bool operator==(const Collapse&) const = default;
};
struct Copy {
  static constexpr const char* result = "result";  // as the operand
  std::string nest, operand;
  bool operator==(const Copy&) const = default;
};
struct Factor {
  std::string nest;
  std::int64_t sums = 1;
  bool operator==(const Factor&) const = default;
};
struct Fuse {
  std::string producer, consumer, loop;
  bool operator==(const Fuse&) const = default;
};
struct Hoist {
  std::string nest, loop;
  bool operator==(const Hoist&) const = default;
};
struct Interchange {
  std::string nest;
  std::vector<std::string> loops;  // two or more
  bool operator==(const Interchange&) const = default;
};
struct Lookahead {
  std::string nest, loop;
  std::optional<std::int64_t> tiles{};
  bool operator==(const Lookahead&) const = default;
};
struct Pack {
  std::string nest, operand;
  std::optional<std::string> loop{};
  bool operator==(const Pack&) const = default;
};
struct Parallel {
  std::string nest, loop;
  bool operator==(const Parallel&) const = default;
};
struct Prefetch {
  std::vector<std::string> groups;  // one or more
  std::optional<std::int64_t> blocks_ahead{};
  bool into_l1 = false;
  std::optional<std::int64_t> from_items{};
  bool operator==(const Prefetch&) const = default;
};
struct Recompute {
  std::string producer, consumer;
  bool operator==(const Recompute&) const = default;
};
struct Registers {
  std::string nest;
  std::vector<std::pair<std::string, std::int64_t>> sizes;  // for one or more loops
  bool operator==(const Registers&) const = default;
};
struct Reorder {
  enum Side : std::uint8_t { before, after };
  std::string nest;
  Side side = before;
  std::string other;
  bool operator==(const Reorder&) const = default;
};
struct Roll {
  std::string nest;
  std::int64_t count = 1;
  bool operator==(const Roll&) const = default;
};
struct Share {
  std::string nest, loop;
  std::int64_t count = 1;
  bool operator==(const Share&) const = default;
};
struct Specialize {
  std::string nest;
  bool operator==(const Specialize&) const = default;
};
struct Split {
  std::string nest, loop;
  bool operator==(const Split&) const = default;
};
struct Store {
  enum Form : std::uint8_t { dense, sparse };
  std::string constant;
  Form form = dense;
  bool operator==(const Store&) const = default;
};
struct Structural {
  std::string nest, loop;
  bool operator==(const Structural&) const = default;
};
struct Tile {
  std::string nest, loop;
  std::int64_t size = 1;
  bool operator==(const Tile&) const = default;
};
struct Unroll {
  std::string nest, loop;
  std::optional<std::int64_t> factor{};
  bool operator==(const Unroll&) const = default;
};
struct Vectorize {
  std::string nest, loop;
  std::optional<std::int64_t> lanes{};
  bool operator==(const Vectorize&) const = default;
};
struct VectorizeItems {
  std::int64_t count = 1;
  bool operator==(const VectorizeItems&) const = default;
};

// For a device only.

struct Map {
  Mapping mapping{};
  std::optional<std::int64_t> items{};  // for Mapping::team only
  std::optional<std::int64_t> threads{};
  std::optional<std::int64_t> scratch_bytes{};  // likewise
  bool operator==(const Map&) const = default;
};
struct Overlap {
  bool operator==(const Overlap&) const = default;
};
struct PrefetchOwnItems {
  std::vector<std::string> groups;  // one or more
  bool operator==(const PrefetchOwnItems&) const = default;
};
struct Spread {
  std::int64_t entries = 1;
  bool operator==(const Spread&) const = default;
};
struct Stage {
  std::vector<std::string> arguments;  // one or more
  bool operator==(const Stage&) const = default;
};

}  // namespace step

// The steps on the tensor algebra open each part of a schedule.
template <class Kind>
concept Rewrites = std::convertible_to<Kind, algebra::Step>;

// A step of one part of a schedule, which takes these kinds.
template <class... Kinds>
struct StepOf {
  template <class Kind>
  requires(std::same_as<Kind, Kinds> || ...) StepOf(Kind given) : kind(std::move(given)) {}
  bool operator==(const StepOf& other) const { return kind == other.kind; }

  std::variant<Kinds...> kind;
  ir::Span span{};  // in Schedule::source, if it was read from there
};

using Step = StepOf<algebra::Compress, algebra::Inline, algebra::Order, algebra::Stack, step::Accumulate,
                    step::CallLibrary, step::Cluster, step::Collapse, step::Copy, step::Factor, step::Fuse,
                    step::Hoist, step::Interchange, step::Lookahead, step::Pack, step::Parallel,
                    step::Prefetch, step::Recompute, step::Registers, step::Reorder, step::Roll, step::Share,
                    step::Specialize, step::Split, step::Store, step::Structural, step::Tile, step::Unroll,
                    step::VectorizeItems, step::Vectorize>;

// Those that it shares with the host mean the same.
using DeviceStep =
    StepOf<algebra::Compress, algebra::Inline, algebra::Order, algebra::Stack, step::Accumulate,
           step::Cluster, step::Factor, step::Interchange, step::Map, step::Overlap, step::PrefetchOwnItems,
           step::Registers, step::Reorder, step::Roll, step::Share, step::Specialize, step::Split,
           step::Spread, step::Stage, step::Store, step::Unroll>;

}  // namespace tensir::lower
