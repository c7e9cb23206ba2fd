#include "tune/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tune/plot.h"
#include "tune/units.h"

namespace tensir::tune {
namespace {

constexpr double giga = 1e9;

struct Key {
  const char* style;
  std::string text;
};

std::string legend(const std::vector<Key>& keys) {
  std::string text = R"(<ul class="legend">)";
  for (const Key& key : keys)
    text += fmt::format(R"(<li><i class="{}"></i>{}</li>)", key.style, escaped(key.text));
  return text + "</ul>\n";
}

const Candidate* accepted_default(const Result& result) {
  const Candidate* candidate = find_candidate(result.records, result.default_id);
  return candidate != nullptr && !is_rejected(*candidate) && result.default_seconds > 0 ? candidate : nullptr;
}

struct TimeUnit {
  const char* name;
  double seconds;
};

TimeUnit time_unit_for(double seconds) {
  if (seconds < 1e-6) return {"ns", 1e-9};
  return seconds < 1e-3 ? TimeUnit{"µs", 1e-6} : TimeUnit{"ms", 1e-3};
}

// From just below the best to the slowest, but a few hopeless candidates must not flatten the rest.
Axis time_axis(const Result& result, TimeUnit unit) {
  double low = result.seconds;
  double high = result.seconds;
  for (const Candidate& candidate : result.records.candidates) {
    if (is_rejected(candidate)) continue;
    low = std::min(low, seconds_of(result, candidate));
    high = std::max(high, seconds_of(result, candidate));
  }
  high = std::max({std::min(high, 2 * low), 1.05 * low, 1.02 * result.default_seconds});
  return linear_axis(fmt::format("{} for each {}", unit.name, unit_of_work(result)),
                     0.99 * low / unit.seconds, high / unit.seconds);
}

}  // namespace

const char* unit_of_work(const Result& result) { return result.has_group ? "item" : "call"; }

double seconds_of(const Result& result, const Candidate& candidate) {
  if (candidate.id == result.winner.id) return result.seconds;
  if (candidate.id == result.default_id && result.default_seconds > 0) return result.default_seconds;
  if (candidate.id == result.existing_id && result.existing_seconds > 0) return result.existing_seconds;
  return candidate.cost / result.winner.cost * result.seconds;
}

std::string search_chart(const Result& result) {
  const std::vector<Candidate>& candidates = result.records.candidates;
  const TimeUnit unit = time_unit_for(result.seconds);
  const Axis times = time_axis(result, unit);
  const auto count = static_cast<double>(candidates.size());
  Plot plot(linear_axis("candidates, in the order tried", 0, count, 1), times);

  std::vector<Point> best;
  double number = 0;
  for (const Candidate& candidate : candidates) {
    ++number;
    // A time below the winner's did not hold up in the final timing.
    const double time = std::max(seconds_of(result, candidate), result.seconds) / unit.seconds;
    if (is_rejected(candidate) || (!best.empty() && time >= best.back().y)) continue;
    if (!best.empty()) best.push_back({number, best.back().y});
    best.push_back({number, time});
  }
  if (!best.empty()) best.push_back({count, best.back().y});
  plot.line(best, "best");

  bool has_clipped = false;
  number = 0;
  for (const Candidate& candidate : candidates) {
    ++number;
    if (is_rejected(candidate)) {
      plot.cross({number, times.high}, fmt::format("#{}: {}", number, candidate.rejection.reason));
      continue;
    }
    const double seconds = seconds_of(result, candidate);
    const bool is_clipped = seconds / unit.seconds > times.high;
    has_clipped = has_clipped || is_clipped;
    const char* style = is_clipped ? "clipped" : "candidate";
    if (candidate.id == result.default_id) style = "default";
    if (candidate.id == result.winner.id) style = "winner";
    plot.dot({number, seconds / unit.seconds}, style, fmt::format("#{}: {}", number, duration_text(seconds)));
  }
  std::vector<Key> keys{{"best", "best so far"}, {"winner", "winner"}};
  if (result.winner.id != result.default_id) keys.push_back({"default", "default"});
  keys.push_back({"candidate", "others"});
  if (has_clipped) keys.push_back({"clipped", "off the scale"});
  if (std::any_of(candidates.begin(), candidates.end(), is_rejected))
    keys.push_back({"rejected", "rejected"});
  return plot.svg("The time of each candidate, and the best so far") + legend(keys);
}

std::string roofline_chart(const Result& result) {
  if (result.useful_flops <= 0 || result.compulsory_bytes <= 0) {
    return fmt::format("<p>No products to count. The kernel moves {}; {} can stream {} from memory.</p>",
                       quantity_text(result.compulsory_bytes / result.seconds, "B/s"),
                       counted(result.cores, "core"), quantity_text(result.bandwidth.memory, "B/s"));
  }
  const double intensity = result.useful_flops / result.compulsory_bytes;
  const double rate = result.useful_flops / result.seconds;
  const double default_rate =
      accepted_default(result) != nullptr ? result.useful_flops / result.default_seconds : rate;
  const double peak = result.peak_flops;
  const double x_low = std::min(intensity, peak / result.bandwidth.working_set) / 3;
  const double x_high = std::max(intensity, peak / result.bandwidth.memory) * 4;
  const double y_low = std::min({default_rate, rate, x_low * result.bandwidth.memory}) / 1.5;
  Plot plot(logarithmic_axis("useful flops for each byte of the arguments", x_low, x_high),
            logarithmic_axis("useful GFLOP/s", y_low / giga, 1.5 * std::max(peak, rate) / giga));
  const auto roof = [&](double bandwidth, const char* style) {
    plot.line({{x_low, x_low * bandwidth / giga}, {peak / bandwidth, peak / giga}, {x_high, peak / giga}},
              style);
  };
  std::vector<Key> keys{{"roof", fmt::format("peak {}, memory {}", quantity_text(peak, "FLOP/s"),
                                             quantity_text(result.bandwidth.memory, "B/s"))}};
  if (result.bandwidth.working_set > 1.2 * result.bandwidth.memory) {
    roof(result.bandwidth.working_set, "cached");
    keys.push_back(
        {"cached", fmt::format("cache, for this call's {}: {}", quantity_text(result.timed.bytes, "B"),
                               quantity_text(result.bandwidth.working_set, "B/s"))});
  }
  roof(result.bandwidth.memory, "roof");
  if (default_rate != rate) {
    plot.dot({intensity, default_rate / giga}, "default",
             "default: " + quantity_text(default_rate, "FLOP/s"));
    keys.push_back({"default", "default"});
  }
  plot.dot({intensity, rate / giga}, "winner", "winner: " + quantity_text(rate, "FLOP/s"));
  keys.push_back({"winner", "winner"});
  return plot.svg("The kernel under the roofline of " + counted(result.cores, "core")) + legend(keys);
}

std::string flops_chart(const Result& result) {
  struct Bar {
    const char* name;
    const char* style;
    double flops;
  };
  std::vector<Bar> bars{{"useful", "candidate", result.useful_flops},
                        {"executed by the winner", "winner", result.winner.executed_flops}};
  if (const Candidate* first = accepted_default(result); first != nullptr && first->id != result.winner.id) {
    bars.push_back({"executed by the default", "default", first->executed_flops});
  }
  double longest = 1;
  for (const Bar& bar : bars) longest = std::max(longest, bar.flops);
  std::string text = R"(<div class="bars">)";
  for (const Bar& bar : bars) {
    text += fmt::format(R"(<span>{}</span><div><i class="{}" style="width:{:.1f}%"></i></div><b>{}</b>)",
                        bar.name, bar.style, 100 * bar.flops / longest, counted(bar.flops, "flop"));
  }
  return text + "</div>\n";
}

}  // namespace tensir::tune
