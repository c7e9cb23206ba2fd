#include "plan/prediction.h"

#include "lower/analysis/analyze_zeros.h"
#include "lower/analysis/invariants.h"
#include "lower/expand/expand.h"
#include "lower/loops/canonicalize.h"
#include "lower/lower.h"
#include "plan/cache_trace.h"
#include "plan/sparse_factors.h"

namespace tensir::plan {
namespace {

void count_runs(const Program& program, const Statements& statements, double runs,
                std::map<StatementId, double>& counted) {
  constexpr double share_of_invariant = 0.1;
  for (const Statement& statement : statements) {
    const auto* nest = std::get_if<Nest>(&statement.node);
    const bool once = nest != nullptr && program.buffers[nest->result.buffer].is_invariant;
    counted[statement.id] = once ? share_of_invariant : runs;
    if (const auto* band = std::get_if<Band>(&statement.node)) count_runs(program, band->body, runs, counted);
    if (const auto* repeat = std::get_if<Repeat>(&statement.node)) {
      const double trips = static_cast<double>(repeat->end) - static_cast<double>(repeat->begin);
      count_runs(program, repeat->body, runs * std::max(trips, 0.0), counted);
    }
    if (const auto* branch = std::get_if<Branch>(&statement.node)) {
      count_runs(program, branch->then_body, runs * branch->likelihood, counted);
      count_runs(program, branch->else_body, runs * (1 - branch->likelihood), counted);
    }
  }
}

// Nests, transfers and whole bands.
void collect_parts(const Statements& statements, std::vector<const Statement*>& parts) {
  for (const Statement& statement : statements) {
    if (std::holds_alternative<Repeat>(statement.node) || std::holds_alternative<Branch>(statement.node)) {
      for_each_body(statement, [&](const Statements& body) { collect_parts(body, parts); });
    } else {
      parts.push_back(&statement);
    }
  }
}

// The sections of a band are compiled apart.
double longest_section_penalty(const Program& program, const Statement& part, const Block& code,
                               const Target& target) {
  bool has_large_matrix = false;
  const std::span alone(&part, 1);
  for_each_nest(alone, [&](const Nest& nest) {
    has_large_matrix = has_large_matrix || has_large_sparse_factor(program, nest);
  });
  double penalty = 1;
  for_each_op(code, [&](const Op& op) {
    if (const auto* section = std::get_if<Section>(&op.node))
      penalty = std::max(penalty, penalty_for_length(section->body, target, has_large_matrix));
  });
  return penalty;
}

}  // namespace

std::map<StatementId, double> runs_of_statements(const Program& program) {
  std::map<StatementId, double> runs;
  count_runs(program, program.body, 1, runs);
  return runs;
}

Prediction predict(Program program, const Target& target, std::int64_t items) {
  rewrite_function(program, canonical_rewrites());
  mark_invariants(program);
  const Zeros zeros = analyze_zeros(program);
  const Memory memory = plan_memory(program, touched_extents(program, zeros));
  Expansion expansion(program, zeros, memory, target.vector_bytes, target.vector_registers);
  Block pointers;
  expansion.point_to_items(pointers, none);
  const std::map<StatementId, double> runs = runs_of_statements(program);
  std::vector<const Statement*> parts;
  collect_parts(program.body, parts);

  Prediction prediction;
  std::vector<Events> events;
  std::vector<Block> code;
  std::int64_t ops = 0;
  for (const Statement* part : parts) {
    expansion.start_anew(*part);
    optimize_ops(code.emplace_back(expand_statement(expansion, *part)), expansion.next_variable);
    events.push_back(core_events(code.back(), target));
    ops += op_count(code.back());
    prediction.penalty =
        std::max(prediction.penalty, longest_section_penalty(program, *part, code.back(), target));
  }
  CacheTrace trace(target);
  trace.moved_lines(pointers);
  // The first block only leaves in the cache what every later one finds there.
  for (const Block& part : code) trace.moved_lines(part);
  trace.go_to_next_block(program.parameters);
  trace.moved_lines(pointers);
  const auto blocks = static_cast<double>(ceil_div(items, block_items(program)));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    add_moved_lines(events[i], trace.moved_lines(code[i]));
    prediction.events.add(events[i], blocks * runs.at(parts[i]->id));
  }
  if (ops <= target.decoded_instructions) prediction.events[Event::decoded_op] = 0;
  return prediction;
}

}  // namespace tensir::plan
