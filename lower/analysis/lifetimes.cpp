#include "lower/analysis/lifetimes.h"

#include <map>

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

using Path = std::vector<const Statement*>;

struct Extent {
  int first = 0;
  int last = 0;
  std::set<int> regions;  // those inside the statement
};

struct Survey {
  const Program& program;
  std::vector<Lifetime> lifetimes;
  std::vector<std::vector<Path>> paths;  // for each buffer, the way to each statement that touches it
  std::map<const Statement*, Extent> extents{};
  Path path{};
  std::vector<const Loop*> shared_loops{};
  int count = 0;

  void visit(const Statement& statement) {
    path.push_back(&statement);
    extents[&statement].first = count++;
    const std::size_t outer_loops = shared_loops.size();
    const auto opens = [&](int region) {
      for (const Statement* outer : path) extents[outer].regions.insert(region);
    };
    std::visit(Overloaded{[&](const Nest& nest) {
                            for_each_access(nest, [&](const Access& access) {
                              lifetimes[access.buffer].uses.push_back({&nest, &access, shared_loops});
                            });
                          },
                          [&](const Band& band) {
                            for (const Loop& loop : band.loops) shared_loops.push_back(&loop);
                          },
                          [&](const Repeat& repeat) { opens(repeat.region); },
                          [&](const Branch& branch) {
                            opens(branch.then_region);
                            opens(branch.else_region);
                          },
                          [](const Transfer&) {}},
               statement.node);
    Effects effects = own_effects(program, statement);
    effects.reads.merge(effects.writes);
    for (const BufferId id : effects.reads) paths[id].push_back(path);
    for_each_body(statement, [&](const Statements& body) {
      for (const Statement& inner : body) visit(inner);
    });
    extents[&statement].last = count - 1;
    shared_loops.resize(outer_loops);
    path.pop_back();
  }

  // Descends while one statement holds all uses and carries nothing from one iteration to the next.
  void settle(BufferId id) {
    Lifetime& lifetime = lifetimes[id];
    if (paths[id].empty()) return;
    const Path& front = paths[id].front();
    const Path& back = paths[id].back();
    std::size_t depth = 0;
    for (; depth + 1 < std::min(front.size(), back.size()) && front[depth] == back[depth]; ++depth) {
      const Statement& holder = *front[depth];
      if (std::holds_alternative<Repeat>(holder.node) &&
          !extents[&holder].regions.contains(program.buffers[id].region)) {
        break;
      }
      if (const auto* band = std::get_if<Band>(&holder.node)) {
        for (const Loop& loop : band->loops) lifetime.private_to.push_back(&loop);
      }
    }
    lifetime.first = extents[front[depth]].first;
    lifetime.last = extents[back[depth]].last;
  }
};

}  // namespace

std::vector<Lifetime> find_lifetimes(const Program& program) {
  Survey survey{program, std::vector<Lifetime>(program.buffers.size()),
                std::vector<std::vector<Path>>(program.buffers.size())};
  for (const Statement& statement : program.body) survey.visit(statement);
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) survey.settle(id);
  return std::move(survey.lifetimes);
}

}  // namespace tensir::lower
