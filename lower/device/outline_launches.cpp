#include <span>

#include "lower/device/expand_phases.h"
#include "lower/loops/queries.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

struct Needs {
  std::int64_t threads = 0;  // for what is spread over teams; 0 if nothing is
  bool barriers = false;
};

Needs needs_of(std::span<const DeviceOp> ops) {
  Needs needs;
  for_each_device_op(ops, [&](const DeviceOp& op) {
    needs.barriers = needs.barriers || std::holds_alternative<Barrier>(op.node);
    const auto* tasks = std::get_if<Tasks>(&op.node);
    if (tasks != nullptr && tasks->spread)
      needs.threads = std::max(needs.threads, tasks->first_thread + task_count(*tasks));
  });
  return needs;
}

class LaunchOutliner {
 public:
  LaunchOutliner(const DeviceKernel& kernel, std::set<Var> on_host)
      : kernel_(kernel), on_host_(std::move(on_host)) {}

  DeviceOps outline(DeviceOps ops) {
    for (DeviceOp& op : ops) {
      const Needs needs = needs_of({&op, 1});
      auto* loop = std::get_if<UniformLoop>(&op.node);
      if (std::holds_alternative<Barrier>(op.node)) {
        end_stretch();
      } else if (loop != nullptr && needs.barriers && needs.threads > 0) {
        end_stretch();
        end_team();
        std::set<Var> on_host = on_host_;
        on_host.insert(loop->counter);
        loop->body = LaunchOutliner(kernel_, std::move(on_host)).outline(std::move(loop->body));
        host_.push_back(std::move(op));
      } else {
        if ((needs.barriers && needs_.threads > 0) || (needs.threads > 0 && needs_.barriers)) end_stretch();
        needs_ = {std::max(needs_.threads, needs.threads), needs_.barriers || needs.barriers};
        stretch_.push_back(std::move(op));
      }
    }
    end_stretch();
    end_team();
    return std::move(host_);
  }

  [[nodiscard]] DeviceOp launch(DeviceOps body, std::int64_t teams) const {
    // nvcc 12 inlines a functor of about 10,000. A larger one it calls, with a copy of it on the stack.
    constexpr std::int64_t most_inline_ops = 6000;
    std::int64_t ops = 0;
    std::set<Var> used;
    for_each_device_op(body, [&](const DeviceOp& device_op) {
      const auto* tasks = std::get_if<Tasks>(&device_op.node);
      if (tasks == nullptr) return;
      ops += op_count(tasks->body);
      for_each_op(tasks->body, [&](const Op& op) {
        for_each_use(op, [&](Var variable) { used.insert(variable); });
        if (const auto* item = std::get_if<ItemPointer>(&op.node))
          used.insert(given::argument(item->argument));
      });
    });
    for (const DeviceArray& array : kernel_.arrays) {
      if (array.space == DeviceArray::Space::workspace && used.contains(array.pointer))
        used.insert(given::workspace);
    }
    std::erase_if(used, [&](Var variable) { return !on_host_.contains(variable); });
    return {Launch{teams, {used.begin(), used.end()}, std::move(body), ops > most_inline_ops}};
  }

 private:
  // What lies between two barriers gets a launch of its own if any of it is spread.
  void end_stretch() {
    constexpr std::int64_t most_teams = 1 << 16;
    if (stretch_.empty()) return;
    if (needs_.threads > 0) {
      end_team();
      host_.push_back(
          launch(std::move(stretch_), std::min(ceil_div(needs_.threads, kernel_.threads), most_teams)));
    } else {
      if (!team_.empty()) team_.push_back({Barrier{}});
      std::ranges::move(stretch_, std::back_inserter(team_));
    }
    stretch_.clear();
    needs_ = {};
  }

  void end_team() {
    if (!team_.empty()) host_.push_back(launch(std::exchange(team_, {}), 1));
  }

  const DeviceKernel& kernel_;
  std::set<Var> on_host_;
  DeviceOps host_;
  DeviceOps team_;  // for the next launch of one team
  DeviceOps stretch_;
  Needs needs_;  // of the stretch
};

}  // namespace

void outline_launches(DeviceKernel& kernel) {
  std::set<Var> on_host{given::workspace};
  for (int position = 0; position < std::ssize(kernel.parameters); ++position)
    on_host.insert(given::argument(position));
  LaunchOutliner outliner(kernel, std::move(on_host));
  DeviceOps region = std::exchange(kernel.body, {});
  if (needs_of(region).threads > 0) {
    kernel.body = outliner.outline(std::move(region));
  } else {
    kernel.body.push_back(outliner.launch(std::move(region), 1));
  }
}

}  // namespace tensir::lower
