#include "lower/steps/steps.h"

#include <array>

#include "lower/steps/check_loops.h"
#include "lower/steps/request.h"

namespace tensir::lower {
namespace {

struct Verb {
  std::string_view usage;
  void (*apply)(Request&);
  [[nodiscard]] std::string_view name() const { return usage.substr(0, usage.find(' ')); }
};

constexpr std::array<Verb, 23> verbs{{
    {"accumulate NEST NEST...", accumulate},
    {"cluster NEST LOOP", cluster},
    {"collapse NEST LOOP LOOP", collapse},
    {"copy NEST OPERAND", copy},
    {"fuse NEST into NEST at LOOP", fuse},
    {"hoist NEST LOOP", hoist},
    {"interchange NEST LOOP LOOP...", interchange},
    {"library NEST blis|eigen|libxsmm", library},
    {"lookahead NEST LOOP [TILES]", lookahead},
    {"pack NEST OPERAND [at LOOP]", pack},
    {"parallel NEST LOOP", parallel},
    {"prefetch GROUP... [ahead BLOCKS] [into l1] [from ITEMS]", prefetch},
    {"registers NEST LOOP=SIZE...", registers},
    {"reorder NEST before|after NEST", reorder},
    {"roll NEST COUNT", roll},
    {"share NEST LOOP COUNT", share},
    {"specialize NEST", specialize},
    {"split NEST LOOP", split},
    {"store CONSTANT dense|sparse", store},
    {"structural NEST LOOP", structural},
    {"tile NEST LOOP SIZE", tile},
    {"unroll NEST LOOP [FACTOR]", unroll},
    {"vectorize NEST LOOP [LANES], or vectorize items COUNT", vectorize},
}};

}  // namespace

void apply_step(Program& program, const Step& step, int vector_bytes) {
  const auto* verb = std::ranges::find(verbs, step.words.at(0), &Verb::name);
  if (verb == verbs.end()) {
    std::vector<std::string_view> names(verbs.size());
    std::ranges::transform(verbs, names.begin(), &Verb::name);
    refuse("there is no step '{}'; there are {}", step.words[0], fmt::join(names, ", "));
  }
  Request request(program, step, verb->usage, vector_bytes);
  verb->apply(request);
  request.finish();
  check_loops(program, request.named_nests());
}

bool try_step(Program& program, const Step& step, int vector_bytes) {
  Program copy = program;
  try {
    apply_step(copy, step, vector_bytes);
  } catch (const Refusal&) {
    return false;
  }
  program = std::move(copy);
  return true;
}

}  // namespace tensir::lower
