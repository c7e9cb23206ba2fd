// The vector form: loads, arithmetic and stores, with every decision made. Back ends only spell it.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/module.h"
#include "lower/loops/loops.h"

namespace tensir::lower {

// A number, a vector or a pointer. It is visible from its definition to the end of its block.
using Var = int;

// A truth value is a signed integer with all bits set or none.
struct ValueType {
  ir::ScalarType scalar = ir::ScalarType::i64;
  int lanes = 1;
  auto operator<=>(const ValueType&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

// offset + the sum of variable * factor. A variable is a loop's counter or an integer that was loaded.
struct Index {
  std::int64_t offset = 0;
  std::vector<std::pair<Var, std::int64_t>> terms;
};

struct Address {
  Var pointer = none;
  Index bytes;
};

// Which scalar each lane goes with. Lanes without one load as 0 and are not stored.
struct Lanes {
  enum class Kind : std::uint8_t { adjacent, same, scattered };
  static constexpr std::int64_t absent = INT64_MIN;
  Kind kind = Kind::adjacent;
  int count = 1;                      // for `adjacent`, how many of the first lanes take part
  std::vector<std::int64_t> offsets;  // for `scattered`, in scalars from the address, or `absent`
};

struct Load {
  Var result = none;
  ValueType type;
  Address address;
  Lanes lanes;
  bool stable = false;  // neither the nest nor a hoisting loop around it writes this memory
  bool kept = false;    // used often enough that it must stay in a register
};

struct Store {
  Var value = none;
  ValueType type;
  Address address;
  Lanes lanes;
};

// values[position] in every lane, or with `per_lane` one value for each lane from there on.
struct Constant {
  Var result = none;
  ValueType type;
  std::shared_ptr<const std::vector<ir::Number>> values;
  Index position;
  bool per_lane = false;
};

// `cast` also copies. The operands of a comparison, and the condition of `select`, are as wide as the result.
struct Compute {
  Var result = none;
  ValueType type;
  ir::ScalarOp op = ir::ScalarOp::cast;
  std::array<Var, 3> operands{none, none, none};
};

// sum += a * b, fused or not; sum += a where b is `none`. The only way in which a variable changes.
struct Accumulate {
  Var sum = none;
  ValueType type;
  Var a = none;
  Var b = none;
  bool subtracts = false;
  bool replaces = false;  // sum = a, for what a loop carries from trip to trip
};

// Folds a scalar into the one at an address.
struct Fold {
  Var value = none;
  ValueType type;
  Address address;
  ir::Fold fold = ir::Fold::add;
  int shared_result = none;    // the argument, if all items fold into it
  bool is_concurrent = false;  // other threads may fold into the same scalar meanwhile
};

// Picks from the lanes of a, followed by those of b. Operands of half the width are joined, with no picks.
struct Shuffle {
  Var result = none;
  ValueType type;
  Var a = none;
  Var b = none;
  std::vector<int> picks;
};

struct Pointer {
  Var result = none;
  Address address;
  bool pinned = false;  // inner loops use it, and should not compute it again in other ways
};

// Where an item of a group starts.
struct ItemPointer {
  // What an item outside the call's range gets.
  enum class Outside : std::uint8_t { allowed, nearest, spare };
  Var result = none;
  int argument = none;
  Index item;
  Outside outside = Outside::allowed;
  std::int64_t spare = 0;  // in bytes, in the workspace
};

struct Prefetch {
  Address address;
  bool into_l1 = false;  // or only as far as L2
  bool of_later_items = false;
};

struct GemmShape;

// A library's C = alpha * A * B + beta * C.
struct Gemm {
  std::shared_ptr<const GemmShape> shape;
  std::array<Var, 3> operands{none, none, none};  // pointers to A, B and C
  Var alpha = none;                               // each only where it is no literal
  Var beta = none;
};

struct Op;
using Block = std::vector<Op>;

struct For {
  Var counter = none;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  Block body;
  std::int64_t unroll = 1;
  bool parallel = false;
  bool hoists = false;
  Var condition = none;  // a truth value that the body changes; the loop ends early once no lane has it set
};

struct If {
  Var condition = none;
  Block then_body;
  Block else_body;
};

// The code of one nest. An outlined one becomes a function of its own, which compilers handle much faster.
struct Section {
  std::string name;
  Block body;
  bool outlined = false;
  bool once = false;     // only the first block of a call runs it
  bool is_last = false;  // with `once`: only the last block does, and not the first
};

struct Op {
  std::variant<Load, Store, Constant, Compute, Accumulate, Shuffle, Pointer, ItemPointer, Prefetch, For, If,
               Section, Gemm, Fold>
      node;
};

// The variables that a kernel's body is given.
namespace given {
constexpr Var workspace = 0;
constexpr Var item = 1;     // the first of the block
constexpr Var lowest = 2;   // item of the call's range
constexpr Var highest = 3;  // item of the call's range
// Within a parallel loop, Kernel::own_bytes of the thread's own. On one thread it is the workspace.
constexpr Var own = 4;
constexpr Var pool(ir::ScalarType type) { return 5 + static_cast<int>(type); }
// Points to a scalar, a tensor or item 0, or to the array of a `pointers` group.
constexpr Var argument(int position) { return pool(ir::ScalarType::truth) + 2 * position; }
// Points to the block's first item, for a group in Kernel::in_place.
constexpr Var block(int position) { return argument(position) + 1; }
}  // namespace given

struct Kernel {
  // An interleaved group whose lanes the body loads and stores whole. For a block that lies only partly in
  // the call's range, the back end gives the body a copy instead, whose other lanes repeat an item of the
  // range.
  struct InPlace {
    int argument = none;
    std::int64_t copy = 0;  // in bytes, in the workspace
  };

  // A short body again, for the blocks between a call's first and last. These are whole, and need none of the
  // work that is done once. What `before` defines stays in registers until `after`.
  struct Middle {
    Block before;
    Block body;
    Block after;
  };

  std::string name;  // the function's, unless changed before emitting
  std::vector<Parameter> parameters;
  std::int64_t block_items = 0;  // that one run of the body does; 0 without a group
  std::vector<InPlace> in_place;
  std::int64_t workspace_bytes = 0;
  std::map<ir::ScalarType, std::vector<ir::Number>> pools;  // each aligned to 64 bytes
  Block body;
  std::int64_t own_bytes = 0;  // the start of the workspace, of which each further thread needs a copy
  bool is_checked = false;  // the last parameter is the status of ir::checked(), which the interface returns
  std::optional<Middle> middle{};
};

}  // namespace tensir::lower
