// What a team does, in order: the phases, what each touches, where that lies, and the barriers between them.
#pragma once

#include "lower/analysis/lifetimes.h"
#include "lower/analysis/touches.h"
#include "lower/device/device_loops.h"

namespace tensir::lower {

// The items of a team may differ in a branch, and its threads must still meet at every barrier. So a branch
// is no phase; those inside it test its condition.
struct Guard {
  BufferId condition = none;
  bool holds = true;
  double likelihood = 1;  // for one item
};

struct Phase {
  enum class Kind : std::uint8_t {
    tiles,       // a nest, with a task for each register tile of each item
    serial,      // statements, with a task for each item
    iterations,  // a loop whose iterations are independent, with a task for each of each item
    loop,        // opens a loop that the team goes through together
    end_of_loop
  };
  Kind kind = Kind::tiles;
  std::vector<const Statement*> statements;  // what a task runs, or the loop that is opened
  std::vector<const Repeat*> repeats;        // of `iterations`, outermost first
  std::vector<Guard> guards;
  int first = 0;  // of its statements, counted as in Lifetime
  int last = 0;
  bool spread = false;  // over several teams
  std::vector<Touch> touches{};
  bool after_barrier = false;
};

struct Storage {
  struct Place {
    DeviceArray array;
    std::vector<std::int64_t> strides;
  };
  std::map<BufferId, Place> places;  // of the temporaries that are touched
  std::int64_t scratch_bytes = 0;
  std::int64_t workspace_bytes = 0;
  bool is_private = false;  // no two items of a team ever use the same byte
};

// It points into the loops, which must outlive it.
struct TeamPlan {
  Zeros zeros;
  std::vector<Lifetime> lifetimes;
  std::vector<Phase> phases;
  std::set<BufferId> locals;  // temporaries that one task keeps to itself
  Storage storage;
};

// Encloses the body in its parallel region, and plans that.
TeamPlan plan_team(DeviceLoops& loops);

// Its parts, each in the file of its name.
void find_phases(const DeviceLoops& loops, TeamPlan& plan);
std::vector<Touch> find_touches(const Program& program, const Zeros& zeros, const Phase& phase);
// Adds a barrier wherever a phase may touch what another thread has written since the last, or write what
// another has read. Temporaries that have their storage conflict by address.
void place_barriers(TeamPlan& plan);
// Temporaries share memory only across the barriers so far.
void plan_storage(const DeviceLoops& loops, TeamPlan& plan);
// Gives the constants that are read from memory strides by which neighbouring threads read neighbouring
// entries.
void lay_out_tables(Program& program, const TeamPlan& plan);

}  // namespace tensir::lower
