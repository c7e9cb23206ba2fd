#include "interp/trials.h"

#include <algorithm>
#include <map>

#include "interp/call_data.h"
#include "interp/integer_module.h"
#include "interp/usage.h"

namespace tensir::interp {
namespace {

constexpr std::int64_t widest_vector = 16;          // lanes
constexpr std::int64_t widest_block = 64;           // items
constexpr std::int64_t costly_terms = 100'000'000;  // past it, a trial takes seconds

struct Range {
  std::int64_t first = 0;
  std::int64_t count = 1;
  std::int64_t spare = 2;  // items behind it; without any, reading past the range leaves the buffer
};

// It starts and ends inside a block, of every group and of every vector width.
Range long_range(const ir::Function& function, std::int64_t count) {
  std::vector<std::int64_t> widths{2};
  for (const ir::ValueId argument : function.body.parameters) {
    const auto* group = std::get_if<ir::GroupType>(&ir::value_of(function, argument).type);
    if (group != nullptr && group->layout == ir::GroupLayout::interleaved && group->parameter > 1) {
      widths.push_back(group->parameter);
    }
  }
  const auto inside_from = [&](std::int64_t item) {
    while (std::ranges::any_of(widths, [&](std::int64_t width) { return item % width == 0; })) ++item;
    return item;
  };
  const std::int64_t first = inside_from(3);
  if (count > 0) return {first, count};
  return {first, inside_from(first + 2 * std::max(widest_vector, std::ranges::max(widths)) + 1) - first};
}

double exact_share(const Trial& trial) {
  double entries = 0;
  double exact = 0;
  for (const std::vector<WrittenEntry>& written :
       trial.sample ? trial.sample->entries() : trial.expectation.written) {
    entries += static_cast<double>(written.size());
    exact += static_cast<double>(std::ranges::count(written, 0.0, &WrittenEntry::bound));
  }
  return entries == 0 ? 1 : exact / entries;
}

// Such a kernel may take its items in the widest blocks, with other code for those in the middle of a call.
bool is_light(const Trial& trial) {
  constexpr std::int64_t most_for_item = 20'000;
  std::int64_t bytes = 0;
  for (const ir::ArgumentMemory& argument : trial.call.arguments) bytes += std::ssize(argument.bytes);
  return std::max(trial.expectation.terms, bytes) <= most_for_item * trial.call.count;
}

class TrialMaker {
 public:
  TrialMaker(const ir::Module& module, const ir::Function& function, const Given& given,
             bool is_integer_module, std::optional<SampleEffort> sampling)
      : module_(module),
        function_(function),
        given_(given),
        is_integer_module_(is_integer_module),
        sampling_(sampling) {}

  [[nodiscard]] Trial make(const char* name, Range range, DataRecipe recipe) const {
    recipe.items = range.first + range.count + range.spare;
    recipe.scatter = true;
    Trial trial{name, is_integer_module_, make_call(function_, given_, recipe)};
    if (ir::has_group(function_)) {
      trial.call.first = range.first;
      trial.call.count = range.count;
    }
    if (sampling_) {
      trial.sample = std::make_shared<Sample>(module_, function_, trial.call, *sampling_, recipe.seed);
      return trial;
    }
    trial.expectation = interpret(module_, function_, trial.call, {.record_reads = true});
    poison_unread(function_, trial.call, trial.expectation);
    trial.expectation.read.clear();
    return trial;
  }

  // Data of our own choice may make a sound program fault, as when a zero is cast after a division.
  [[nodiscard]] std::optional<Trial> try_make(const char* name, Range range, const DataRecipe& recipe) const {
    try {
      return make(name, range, recipe);
    } catch (const ir::Error& error) {
      if (error.rule().empty() && !error.has_place()) throw;
      return std::nullopt;
    }
  }

  // The densest data, no larger than in `recipe`, on which nearly all results are exact.
  [[nodiscard]] std::optional<DataRecipe> exact_recipe(DataRecipe recipe) const {
    while (recipe.density > 0.01) {
      const std::optional<Trial> probe = try_make("", {0, 2}, recipe);
      if (probe && exact_share(*probe) > 0.98) return recipe;
      if (recipe.amplitude == 1) recipe.density /= 2;
      recipe.amplitude = 1;
    }
    return std::nullopt;
  }

  // A comparison or a clamp can hide a whole region from one set of data. These trials tie and hold zeros,
  // and go on until each `if` has gone each way a few times.
  void add_step_trials(std::vector<Trial>& trials, std::size_t branches, Range range,
                       std::uint64_t seed) const {
    constexpr int always = 4;
    constexpr int attempts = 60;
    constexpr int visits_wanted = 3;
    std::map<std::pair<const ir::If*, bool>, int> visits;
    std::size_t well_visited = 0;
    range.count = std::min(range.count, widest_vector + 2);
    for (int n = 0; n < always || (n < attempts && well_visited < 2 * branches); ++n) {
      const bool has_zeros = n % 2 == 1;
      std::optional<Trial> trial = try_make("integers that tie", range,
                                            {.seed = seed + n,
                                             .amplitude = n % 4 < 3 ? 3 - n % 4 : 1,
                                             .density = has_zeros ? 0.7 : 1,
                                             .thins_all = true});
      if (!trial) continue;
      bool is_wanted = n < always;
      for (const auto& branch : trial->expectation.branches) {
        const int count = ++visits[branch];
        is_wanted = is_wanted || count <= visits_wanted;
        well_visited += count == visits_wanted ? 1 : 0;
      }
      const bool is_slow = trial->expectation.terms * n > costly_terms / 100;
      if (is_wanted) trials.push_back(std::move(*trial));
      if (is_slow) return;
    }
  }

 private:
  const ir::Module& module_;
  const ir::Function& function_;
  const Given& given_;
  bool is_integer_module_;
  std::optional<SampleEffort> sampling_;
};

}  // namespace

Verdict judge(const ir::Function& function, const Trial& trial, const ir::Call& after) {
  return trial.sample ? trial.sample->judge(after) : judge(function, trial.expectation, after);
}

Trials make_trials(const ir::Module& module, const ir::Function& function, const Given& given,
                   const TrialOptions& options) {
  Trials result;
  const auto add = [&](std::optional<Trial> trial) {
    if (trial) result.trials.push_back(std::move(*trial));
    return trial.has_value();
  };
  const std::uint64_t seed = options.seed;
  Range range = long_range(function, options.count);
  if (options.sampling && options.count > 0) range = {1, options.count, 1};  // each item takes much memory
  const TrialMaker original(module, function, given, false, options.sampling);
  add(original.make("random data", range, {.seed = seed}));
  const bool is_costly = options.sampling || result.trials.front().expectation.terms > costly_terms;

  if (ir::has_group(function)) {
    add(original.try_make("a single item", {1, 1, 0}, {.seed = seed + 1}));
    add(original.try_make("an empty range", {range.first, 0}, {.seed = seed}));
    if (!is_costly) {
      add(original.try_make("whole blocks", {0, std::min(range.count, widest_vector), 0},
                            {.seed = seed + 2}));
    }
  }
  if (ir::has_group(function) && !options.sampling && is_light(result.trials.front())) {
    add(original.try_make("many blocks", long_range(function, 3 * widest_block + 1), {.seed = seed + 9}));
  }
  const Usage usage = usage_of(function);
  if (std::ranges::any_of(usage.arguments, &ArgumentUsage::is_beta)) {
    add(original.try_make("beta of zero", range, {.seed = seed + 3, .zero_betas = true}));
  }

  const bool has_nodes = std::ranges::any_of(
      usage.arguments, [](const ArgumentUsage& used) { return used.node_limit.has_value(); });
  if (has_nodes)
    add(original.try_make("colliding indices", range, {.seed = seed + 8, .amplitude = 2, .few_nodes = 3}));

  if (options.special_values) {
    const Range few{range.first, std::min<std::int64_t>(range.count, 12)};
    add(original.try_make("special values", few,
                          {.seed = seed + 6, .specials = 0.06, .extremes = options.extreme_values}));
  }

  if (options.replace_constants) result.integer_module = integer_module(module, function, seed);
  const ir::Module& exact_module = result.integer_module ? *result.integer_module : module;
  const TrialMaker exact(exact_module,
                         result.integer_module ? ir::find_function(exact_module, function.name) : function,
                         given, result.integer_module != nullptr, options.sampling);
  if (!add(exact.try_make("small integers", range, {.seed = seed + 4, .amplitude = 7}))) {
    result.integer_module = nullptr;
    return result;
  }
  const bool is_exact = exact_share(result.trials.back()) == 1;
  if (options.sampling && !(is_exact && usage.is_polynomial)) {
    // One guess, since each costs as much as a trial. The zeros also make ties.
    add(exact.try_make("sparse small integers", range, {.seed = seed + 5, .amplitude = 1, .density = 0.1}));
  }
  if (is_costly) return result;
  if (!is_exact) {
    // Over a long chain the sums outgrow the format. Smaller and sparser data keeps them exact.
    if (const std::optional<DataRecipe> recipe = exact.exact_recipe({.seed = seed + 5, .amplitude = 2})) {
      add(exact.try_make("sparse small integers", range, *recipe));
    }
    // So many zeros can hide a term in a product of many factors. Denser data shows it in the entries that
    // stay exact.
    const bool is_quick = result.trials.front().expectation.terms < costly_terms / 100;
    for (std::uint64_t n = 0; is_quick && n < 4; ++n)
      add(exact.try_make("small integers", range,
                         {.seed = seed + 70 + n, .amplitude = 1, .density = n % 2 == 0 ? 1 : 0.7}));
  }
  if (!usage.is_polynomial) exact.add_step_trials(result.trials, usage.branches, range, seed + 7);
  return result;
}

}  // namespace tensir::interp
