#include "ir/testing.h"
#include "lower/loops/canonicalize.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

Statement leaf(Program& program) { return make_statement(program, Nest{"leaf"}); }

Statement band(Program& program, std::vector<Loop> loops, Statement inner, bool structural = false) {
  return make_statement(program, Band{std::move(loops), {std::move(inner)}, structural});
}

// "B1(N)" is a band of rank 1 around a nest.
std::string shape(const Statements& statements) {
  std::string text;
  for (const Statement& statement : statements) {
    const auto* inner = std::get_if<Band>(&statement.node);
    text +=
        inner == nullptr ? "N" : "B" + std::to_string(inner->loops.size()) + "(" + shape(inner->body) + ")";
  }
  return text;
}

TEST_CASE("canonicalization removes parallel loops of rank 0 and loops of one iteration, unless structural") {
  Program program;
  const Loop once{.name = "i", .axis = add_axis(program, 4), .step = 4, .parallel = true};
  const Loop twice{.name = "j", .axis = add_axis(program, 2), .parallel = true};
  Loop needed = once;
  needed.structural = true;
  program.body = {band(program, {}, leaf(program)),
                  band(program, {once}, band(program, {once, twice}, leaf(program))),
                  band(program, {once}, leaf(program), true), band(program, {needed}, leaf(program))};
  const RewriteOutcome outcome = rewrite_function(program, canonical_rewrites());
  CHECK(shape(program.body) == "NB1(N)B0(N)B1(N)");
  CHECK(outcome.converged);
  CHECK(outcome.rewrites == 5);
  CHECK(rewrite_function(program, canonical_rewrites()).rewrites == 0);
}

TEST_CASE("each entry point rewrites only what it is given") {
  Program program;
  for (int i = 0; i < 3; ++i) program.body.push_back(band(program, {}, band(program, {}, leaf(program))));
  const StatementId first = program.body[0].id;
  const StatementId inner_of_second = std::get<Band>(program.body[1].node).body[0].id;
  const StatementId third = program.body[2].id;

  CHECK(rewrite_statement(program, first, canonical_rewrites()).rewrites == 1);
  CHECK(shape(program.body) == "B0(N)B0(B0(N))B0(B0(N))");
  CHECK(rewrite_statements(program, {inner_of_second, third}, canonical_rewrites()).rewrites == 2);
  CHECK(shape(program.body) == "B0(N)B0(N)B0(N)");
}

TEST_CASE("the driver stops at its bound, and says so") {
  const std::vector<Rewrite> endless{
      [](Program& program, const Statement&) { return Statements{leaf(program)}; }};
  Program program;
  program.body = {leaf(program)};
  // A set follows the statements that it makes; one statement does not.
  RewriteOutcome outcome = rewrite_statements(program, {program.body[0].id}, endless, 10);
  CHECK_FALSE(outcome.converged);
  CHECK(outcome.rewrites == 10);
  CHECK(shape(program.body) == "N");
  outcome = rewrite_statement(program, program.body[0].id, endless, 1);
  CHECK(outcome.converged);
  CHECK(outcome.rewrites == 1);
}

}  // namespace
}  // namespace tensir::lower
