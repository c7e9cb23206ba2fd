// The one driver that applies local rewrites to the loop form until none applies.
#pragma once

#include <functional>
#include <set>
#include <span>

#include "lower/loops/loops.h"

namespace tensir::lower {

// Gives what replaces the statement, or nothing where it does not apply.
using Rewrite = std::function<std::optional<Statements>(Program&, const Statement&)>;

struct RewriteOutcome {
  std::int64_t rewrites = 0;
  bool converged = true;  // false if a rewrite still applied when the bound was reached
};

constexpr std::int64_t default_rewrite_bound = 1 << 20;

// Every statement, the inner ones first.
RewriteOutcome rewrite_function(Program& program, std::span<const Rewrite> rewrites,
                                std::int64_t bound = default_rewrite_bound);
// Only these, and the new statements that rewriting them makes.
RewriteOutcome rewrite_statements(Program& program, const std::set<StatementId>& ids,
                                  std::span<const Rewrite> rewrites,
                                  std::int64_t bound = default_rewrite_bound);
// Only this one, for as long as it exists.
RewriteOutcome rewrite_statement(Program& program, StatementId id, std::span<const Rewrite> rewrites,
                                 std::int64_t bound = default_rewrite_bound);

}  // namespace tensir::lower
