// The device form: launches, in which teams of threads share out tasks between barriers. Back ends only spell
// it.
#pragma once

#include "lower/steps/step.h"
#include "lower/vector/vector_form.h"

namespace tensir::lower {

// Runs the body once for each point of a box. Point n goes to thread (first_thread + n) mod the number of
// threads, so it is right for any team size.
//
// The body is in the vector form, with one lane and without Pointer, Shuffle and Gemm. Its constants are
// single values. The variable of a scalar argument holds its value. A load is stable if the whole kernel
// leaves that memory alone.
struct Tasks {
  struct Dimension {
    Var index = none;
    std::int64_t count = 1;
  };
  std::string name;
  std::vector<Dimension> dimensions;  // the fastest first
  // Among the dimensions, if the function has items. The body runs for given::item, which is that many after
  // the first of the team's block, and only if the call's range has it.
  Var slot = none;
  std::int64_t first_thread = 0;
  bool is_serial = false;  // one task for each item
  bool spread = false;     // over several teams
  // The body only copies from arguments to scratch memory, and the values may arrive as late as the next
  // barrier.
  bool is_asynchronous = false;
  Block body;
};

struct Barrier {};

struct DeviceOp;
using DeviceOps = std::vector<DeviceOp>;

// All threads go through it together; outside a launch, the host does.
struct UniformLoop {
  Var counter = none;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  DeviceOps body;
};

// With items, a team runs the body for a block of them. Without, the threads of all teams are numbered
// through, and only a launch of one team has barriers.
struct Launch {
  std::int64_t teams = 1;     // without items
  std::vector<Var> captures;  // the arguments, the workspace and the host's counters that the body uses
  DeviceOps body;
  bool is_outlined = false;  // the functor calls a function that holds the body
};

struct DeviceOp {
  std::variant<Tasks, Barrier, UniformLoop, Launch> node;
};

// Where a temporary lies. Its variable points to its start.
struct DeviceArray {
  enum class Space : std::uint8_t {
    local,     // each task has its own
    scratch,   // the team's
    workspace  // global memory; with items, the team's part of it
  };
  std::string name;
  Var pointer = none;
  ir::ScalarType scalar = ir::ScalarType::f64;
  Space space = Space::local;
  std::int64_t start = 0;  // in bytes, like the others
  std::int64_t bytes = 0;
  std::int64_t slot_stride = 0;  // from one item of the block to the next
};

struct DeviceKernel {
  std::string name;  // the function's, unless changed before emitting
  std::vector<Parameter> parameters;
  Mapping mapping = Mapping::team;
  // The items that a team runs side by side, from a multiple of this on; 0 without a group.
  std::int64_t block_items = 0;
  int threads = 1;                    // of a team, where the device has so many
  int resident_teams = 1;             // that one multiprocessor should have registers for
  std::int64_t concurrent_teams = 1;  // about so many run at once, on the whole device
  std::int64_t scratch_bytes = 0;     // aligned for the widest access
  // For each team if there are items, and a team then runs one block after another. Else for the whole call.
  std::int64_t workspace_bytes = 0;
  std::vector<DeviceArray> arrays;
  std::map<ir::ScalarType, std::vector<ir::Number>> pools;
  DeviceOps body;  // launches, and loops around them; with items, one launch
};

inline std::int64_t task_count(const Tasks& tasks) {
  std::int64_t count = 1;
  for (const Tasks::Dimension& dimension : tasks.dimensions) count *= dimension.count;
  return count;
}

// Every op, in program order.
template <class AnyOps, class Visit>
void for_each_device_op(AnyOps& ops, Visit&& visit) {
  for (auto& op : ops) {
    visit(op);
    if (auto* loop = std::get_if<UniformLoop>(&op.node)) for_each_device_op(loop->body, visit);
    if (auto* launch = std::get_if<Launch>(&op.node)) for_each_device_op(launch->body, visit);
  }
}

}  // namespace tensir::lower
