#include "lower/loops/rewriter.h"

#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

struct Driver {
  Program& program;
  std::span<const Rewrite> rewrites;
  std::int64_t bound;
  std::function<bool(StatementId)> in_scope;
  RewriteOutcome outcome{};

  std::optional<Statements> replacement(const Statement& statement) {
    if (!outcome.converged || !in_scope(statement.id)) return std::nullopt;
    for (const Rewrite& rewrite : rewrites) {
      std::optional<Statements> result = rewrite(program, statement);
      if (!result) continue;
      outcome.converged = outcome.rewrites < bound;
      if (!outcome.converged) break;
      ++outcome.rewrites;
      return result;
    }
    return std::nullopt;
  }

  RewriteOutcome run(Statements& statements) {
    Statements pending(std::make_move_iterator(statements.rbegin()),
                       std::make_move_iterator(statements.rend()));
    statements.clear();
    while (!pending.empty()) {
      Statement statement = std::move(pending.back());
      pending.pop_back();
      for_each_body(statement, [&](Statements& body) { run(body); });
      if (std::optional<Statements> result = replacement(statement)) {
        std::move(result->rbegin(), result->rend(), std::back_inserter(pending));
      } else {
        statements.push_back(std::move(statement));
      }
    }
    return outcome;
  }
};

}  // namespace

RewriteOutcome rewrite_function(Program& program, std::span<const Rewrite> rewrites, std::int64_t bound) {
  return Driver{program, rewrites, bound, [](StatementId) { return true; }}.run(program.body);
}

RewriteOutcome rewrite_statements(Program& program, const std::set<StatementId>& ids,
                                  std::span<const Rewrite> rewrites, std::int64_t bound) {
  const StatementId first_new = program.next_statement;
  return Driver{program, rewrites, bound, [&](StatementId id) { return id >= first_new || ids.contains(id); }}
      .run(program.body);
}

RewriteOutcome rewrite_statement(Program& program, StatementId id, std::span<const Rewrite> rewrites,
                                 std::int64_t bound) {
  return Driver{program, rewrites, bound, [&](StatementId other) { return other == id; }}.run(program.body);
}

}  // namespace tensir::lower
