#include "bench/model_check.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "bench/workload.h"
#include "lower/lower.h"
#include "plan/prediction.h"
#include "tune/log.h"

namespace tensir::bench {
namespace {

using Costs = decltype(plan::Events::counts);

// The accepted candidates of one run, for one item.
struct Samples {
  std::string name;
  std::vector<plan::Events> events{};
  std::vector<double> seconds{};
};

Samples samples_of(const Workload& workload, const std::filesystem::path& folder) {
  const std::string file = workload.function->name + ".jsonl";
  const std::filesystem::path own = folder / workload.file.stem() / file;
  const std::filesystem::path path = std::filesystem::exists(own) ? own : folder / file;
  const tune::LoggedRun run = tune::read_latest_run(path);
  Samples samples{name_of(workload)};
  double scale = 0;
  for (const tune::Candidate& candidate : run.records.candidates) {
    if (is_rejected(candidate)) continue;
    // Costs come from kernels that were timed in turn, and so compare better than their seconds.
    if (scale == 0) scale = candidate.seconds / candidate.cost;
    const lower::Program loops = lower::scheduled_loops(*workload.module, *workload.function,
                                                        lower::parse_schedule({path, candidate.schedule}));
    samples.events.emplace_back().add(
        plan::predict(loops, lower::find_target(run.context.target), run.context.items).events,
        1 / static_cast<double>(run.context.items));
    samples.seconds.push_back(candidate.cost * scale);
  }
  if (samples.seconds.size() < 3) throw ir::Error(path.string() + " has fewer than 3 accepted candidates");
  return samples;
}

std::vector<double> predictions(const Samples& samples, const Costs& costs) {
  std::vector<double> cycles;
  cycles.reserve(samples.events.size());
  for (const plan::Events& events : samples.events)
    cycles.push_back(std::inner_product(costs.begin(), costs.end(), events.counts.begin(), 0.0));
  return cycles;
}

// Around their mean. Equal values share theirs.
std::vector<double> ranks_of(const std::vector<double>& values) {
  std::vector<double> ranks(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const double other : values) ranks[i] += values[i] > other ? 0.5 : (values[i] < other ? -0.5 : 0);
  }
  return ranks;
}

// Spearman's.
double rank_correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto dot = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const std::vector<double> x = ranks_of(a);
  const std::vector<double> y = ranks_of(b);
  return dot(x, y) / std::max(std::sqrt(dot(x, x) * dot(y, y)), 1e-9);
}

// The root mean square of log(predicted / measured), with a clock rate of its own for each log.
double misfit(const std::vector<Samples>& logs, const Costs& costs) {
  double squares = 0;
  double count = 0;
  for (const Samples& samples : logs) {
    std::vector<double> errors = predictions(samples, costs);
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = std::log(errors[i] / samples.seconds[i]);
    const double mean =
        std::accumulate(errors.begin(), errors.end(), 0.0) / static_cast<double>(errors.size());
    for (const double error : errors) squares += (error - mean) * (error - mean);
    count += static_cast<double>(errors.size());
  }
  return std::sqrt(squares / count);
}

// One cost at a time, for as long as that helps. The first is the unit.
Costs fitted(const std::vector<Samples>& logs, Costs costs) {
  constexpr int most_sweeps = 200;
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    for (std::size_t event = 1; event < costs.size(); ++event) {
      for (const double factor : {1.05, 1 / 1.05}) {
        Costs other = costs;
        other.at(event) *= factor;
        if (misfit(logs, other) < misfit(logs, costs)) costs = other;
      }
    }
  }
  return costs;
}

std::string cost_table(const std::vector<Samples>& logs, const Costs& costs) {
  const Costs best = fitted(logs, costs);
  std::string text =
      fmt::format("{:<32} {:>8} {:>8} {:>16}\n", "event", "cycles", "fitted", "error without it");
  for (std::size_t event = 1; event < costs.size(); ++event) {
    Costs without = best;
    without.at(event) = 0;
    text += fmt::format("{:<32} {:8.3f} {:8.3f} {:15.1f}%\n", plan::event_costs.at(event).name,
                        costs.at(event), best.at(event), 100 * misfit(logs, fitted(logs, without)));
  }
  return text + fmt::format("{:<32} {:7.1f}% {:7.1f}%\n", "error", 100 * misfit(logs, costs),
                            100 * misfit(logs, best));
}

}  // namespace

std::string check_model(const Options& options) {
  Costs costs{};
  std::ranges::transform(plan::event_costs, costs.begin(), &plan::EventCost::cycles);
  std::vector<Samples> logs;
  for (const Workload& workload : load_workloads(options))
    logs.push_back(samples_of(workload, options.schedules));

  std::string text = fmt::format("{:<48} {:>16} {:>12}\n", "for one item", "predicted cycles", "measured ns");
  std::string summary = fmt::format("{:<48} {:>10} {:>16}\n", "", "candidates", "rank correlation");
  double sum = 0;
  std::vector<double> all_cycles;
  std::vector<double> all_seconds;
  for (const Samples& samples : logs) {
    const std::vector<double> cycles = predictions(samples, costs);
    for (std::size_t i = 0; i < cycles.size(); ++i) {
      text += fmt::format("{:<48} {:16.0f} {:12.1f}\n", samples.name, all_cycles.emplace_back(cycles[i]),
                          1e9 * all_seconds.emplace_back(samples.seconds[i]));
    }
    const double correlation = rank_correlation(cycles, samples.seconds);
    sum += correlation;
    summary += fmt::format("{:<48} {:10} {:16.2f}\n", samples.name, cycles.size(), correlation);
  }
  summary +=
      fmt::format("{:<48} {:10} {:16.2f}\n", "mean within a log", "", sum / static_cast<double>(logs.size()));
  summary += fmt::format("{:<48} {:10} {:16.2f}\n", "over all logs", all_cycles.size(),
                         rank_correlation(all_cycles, all_seconds));
  return text + "\n" + summary + "\n" + cost_table(logs, costs);
}

}  // namespace tensir::bench
