#include <map>
#include <stdexcept>

#include "lower/device/phases.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

class PhaseFinder {
 public:
  PhaseFinder(const DeviceLoops& loops, TeamPlan& plan)
      : loops_(loops), program_(loops.program), plan_(plan) {
    int count = 0;
    for_each_statement(program_.body, [&](const Statement& statement) {
      numbers_[statement.id] = count++;
      if (const auto* repeat = std::get_if<Repeat>(&statement.node)) counters_.insert(repeat->counter);
    });
  }

  void run() {
    add(std::get<Band>(program_.body.at(0).node).body);
    for (Phase& phase : plan_.phases) {
      if (phase.kind == Phase::Kind::loop || phase.kind == Phase::Kind::end_of_loop) continue;
      phase.touches = find_touches(program_, plan_.zeros, phase);
      // Counters are variables, and nothing writes a constant.
      std::erase_if(phase.touches, [&](const Touch& touch) {
        return counters_.contains(touch.buffer) || program_.buffers[touch.buffer].home == Home::constant;
      });
      if (phase.kind != Phase::Kind::tiles) choose_locals(phase);
    }
  }

 private:
  [[nodiscard]] int last_number(const Statement& statement) const {
    int last = 0;
    walk(statement, [&](const Statement& inner) { last = numbers_.at(inner.id); });
    return last;
  }

  // The entries of the largest result that anything reads; 0 if the statement is dead.
  [[nodiscard]] std::int64_t widest_result(const Statement& statement) const {
    std::int64_t widest = 0;
    walk(statement, [&](const Statement& inner) {
      const auto* nest = std::get_if<Nest>(&inner.node);
      if (nest != nullptr && !plan_.zeros.nests.at(inner.id).demand.is_empty())
        widest = std::max(widest, result_entries(program_, *nest));
    });
    return widest;
  }

  [[nodiscard]] bool lives_within(BufferId id, const Phase& phase) const {
    return program_.buffers[id].home == Home::temporary && plan_.lifetimes[id].first >= phase.first &&
           plan_.lifetimes[id].last <= phase.last;
  }

  [[nodiscard]] std::int64_t bytes_of(BufferId id) const {
    return entry_count(program_.buffers[id]) * ir::size_of(program_.buffers[id].scalar);
  }

  // The smallest first, as far as they fit.
  void choose_locals(const Phase& phase) {
    std::set<std::pair<std::int64_t, BufferId>> candidates;
    for (const Touch& touch : phase.touches) {
      if (lives_within(touch.buffer, phase)) candidates.emplace(bytes_of(touch.buffer), touch.buffer);
    }
    std::int64_t bytes = 0;
    for (const auto& [size, id] : candidates) {
      bytes += size;
      if (bytes <= gpu::local_bytes || phase.kind == Phase::Kind::iterations) plan_.locals.insert(id);
    }
  }

  // Whether some mode of the buffer has the counter for its index, in every access.
  static bool is_sliced_by(const Statements& body, BufferId id, BufferId counter) {
    std::vector<const Access*> accesses;
    for_each_nest(body, [&](const Nest& nest) {
      for_each_access(nest, [&](const Access& access) {
        if (access.buffer == id) accesses.push_back(&access);
      });
    });
    for (std::size_t mode = 0; mode < accesses.at(0)->coordinates.size(); ++mode) {
      const Coordinate& index = accesses[0]->coordinates[mode];
      if (index.axes.empty() && index.scalars.size() == 1 && index.scalars[0].first == counter &&
          std::ranges::all_of(accesses,
                              [&](const Access* other) { return other->coordinates[mode] == index; }))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool are_independent(const Phase& phase) const {
    const Statements& body = phase.repeats.back()->body;
    std::set<BufferId> written;
    for_each_nest(body, [&](const Nest& nest) {
      for_each_result(nest, [&](const Access& result) { written.insert(result.buffer); });
    });
    std::int64_t own_bytes = 0;
    for (const BufferId id : written) {
      const auto slices = [&](const Repeat* repeat) { return is_sliced_by(body, id, repeat->counter); };
      if (lives_within(id, phase)) {
        own_bytes += bytes_of(id);
      } else if (!std::ranges::all_of(phase.repeats, slices)) {
        return false;
      }
    }
    return own_bytes <= gpu::local_bytes;
  }

  // The most loops, from this one inward, whose iterations can be tasks, if that makes more tasks than its
  // nests.
  [[nodiscard]] std::optional<Phase> as_iterations(const Statement& statement) const {
    constexpr double most_tasks = 1e12;
    std::optional<Phase> best;
    Phase phase{Phase::Kind::iterations, {&statement}, {}, guards_, 0, last_number(statement)};
    double tasks = 1;
    while (phase.statements.size() == 1 && std::holds_alternative<Repeat>(phase.statements[0]->node)) {
      const auto& repeat = std::get<Repeat>(phase.statements[0]->node);
      tasks *= static_cast<double>(repeat.end) - static_cast<double>(repeat.begin);
      if (tasks > most_tasks || tasks < 1) break;
      phase.repeats.push_back(&repeat);
      phase.first = numbers_.at(phase.statements[0]->id) + 1;
      phase.spread = tasks >= static_cast<double>(loops_.spread_from);
      phase.statements.clear();
      for (const Statement& inner : repeat.body) phase.statements.push_back(&inner);
      if (tasks >= static_cast<double>(widest_result(statement)) && are_independent(phase)) best = phase;
    }
    return best;
  }

  // Whether any of it is worth more threads than one for each item.
  [[nodiscard]] bool is_shared(const Statement& statement) const {
    const bool is_team = loops_.mapping == Mapping::team;
    // In a loop, a nest of a few entries gains less than its barriers cost.
    const std::int64_t enough = std::holds_alternative<Repeat>(statement.node) ? 4 : 2;
    bool shared = widest_result(statement) >= (is_team ? enough : loops_.spread_from);
    if (shared || (!is_team && loops_.spread_from == INT64_MAX)) return shared;
    walk(statement, [&](const Statement& inner) {
      const std::optional<Phase> iterations = shared ? std::nullopt : as_iterations(inner);
      shared = shared || (iterations && (is_team || iterations->spread));
    });
    return shared;
  }

  void add(const Statements& statements) {
    bool follows_serial = false;
    for (const Statement& statement : statements) {
      if (widest_result(statement) == 0) continue;
      const Phase own{Phase::Kind::serial,       {&statement},          {}, guards_,
                      numbers_.at(statement.id), last_number(statement)};
      const bool shared = is_shared(statement);
      if (shared) {
        add_shared(statement, own);
      } else if (follows_serial) {
        plan_.phases.back().statements.push_back(&statement);
        plan_.phases.back().last = own.last;
      } else {
        plan_.phases.push_back(own);
      }
      follows_serial = !shared;
    }
  }

  void add_shared(const Statement& statement, Phase phase) {
    std::visit(
        Overloaded{
            [&](const Nest& nest) {
              phase.kind = Phase::Kind::tiles;
              phase.spread = result_entries(program_, nest) >= loops_.spread_from;
              plan_.phases.push_back(phase);
            },
            [&](const Repeat& repeat) {
              if (std::optional<Phase> iterations = as_iterations(statement)) {
                plan_.phases.push_back(std::move(*iterations));
                return;
              }
              plan_.phases.push_back({Phase::Kind::loop, {&statement}, {}, {}, phase.first, phase.first});
              add(repeat.body);
              plan_.phases.push_back({Phase::Kind::end_of_loop, {}, {}, {}, phase.last, phase.last});
            },
            [&](const Branch& branch) {
              guards_.push_back({branch.condition, true, branch.likelihood});
              add(branch.then_body);
              guards_.back() = {branch.condition, false, 1 - branch.likelihood};
              add(branch.else_body);
              guards_.pop_back();
            },
            [](const Band&) { throw std::logic_error("no device step makes a band"); },
            [](const Transfer&) { throw std::logic_error("no device step makes a transfer"); }},
        statement.node);
  }

  const DeviceLoops& loops_;
  const Program& program_;
  TeamPlan& plan_;
  std::map<StatementId, int> numbers_;
  std::set<BufferId> counters_;
  std::vector<Guard> guards_;
};

}  // namespace

void find_phases(const DeviceLoops& loops, TeamPlan& plan) { PhaseFinder(loops, plan).run(); }

}  // namespace tensir::lower
