#include "bench/page.h"

#include <fmt/format.h>

#include <algorithm>

#include "bench/table.h"
#include "tune/plot.h"
#include "tune/report_style.h"
#include "tune/units.h"

namespace tensir::bench {
namespace {

using tune::escaped;

// The colours can be told apart with any common colour blindness.
constexpr std::string_view bar_style = R"css(
.bar0 { --mark: #0072b2 } .bar1 { --mark: #e69f00 } .bar2 { --mark: #009e73 } .bar3 { --mark: #cc79a7 }
.bar4 { --mark: #56b4e9 } .bar5 { --mark: #d55e00 } .memcpy { --mark: var(--other) } .baseline { --mark: var(--ink) }
svg polyline { stroke-width: 9 } svg text.label { font-size: 9px } pre { max-height: none }
.pair { align-items: start } h2 { overflow-wrap: anywhere }
)css";
constexpr std::size_t colours = 6;

struct Bar {
  std::string name;
  std::string style;
  double rate = 0;  // 0 where the kernel failed
};

std::vector<Bar> bars_of(const Workload& workload) {
  std::vector<Bar> bars;
  for (const Variant& variant : workload.variants)
    bars.push_back(
        {variant.backend, fmt::format("bar{}", bars.size() % colours), rate_of(workload, variant.seconds)});
  if (const double rate = rate_of(workload, workload.memcpy_seconds); rate > 0)
    bars.push_back({"memcpy", "memcpy", rate});
  if (const double rate = rate_of(workload, workload.baseline_seconds); rate > 0)
    bars.push_back({"baseline", "baseline", rate});
  return bars;
}

// The workloads are of one file, and have one unit. The y axis counts bars, downwards.
std::string chart(const std::vector<const Workload*>& workloads) {
  constexpr double bar_pixels = 11;
  constexpr double letter_pixels = 7;
  constexpr std::size_t most_letters = 26;
  tune::Axis rows{.low = -1, .high = 0};
  double fastest = 0;
  std::size_t letters = 0;
  for (const Workload* workload : workloads) {
    const std::vector<Bar> bars = bars_of(*workload);
    const auto count = static_cast<double>(bars.size());
    std::string name = workload->function->name;
    if (name.size() > most_letters) name = name.substr(0, most_letters - 3) + "...";
    letters = std::max(letters, name.size());
    rows.ticks.push_back({rows.low - (count - 1) / 2, name});
    rows.low -= count + 1;
    for (const Bar& bar : bars) fastest = std::max(fastest, bar.rate);
  }
  rows.low += 1;
  rows.has_grid = false;
  const std::string unit = only_moves_data(*workloads.front()) ? "GB/s read and written" : "useful GFLOP/s";
  tune::Plot plot(
      tune::linear_axis(unit, 0, 1.2 * fastest), rows,
      {.height = 58 - bar_pixels * rows.low, .left = 16 + letter_pixels * static_cast<double>(letters)});
  double y = 0;
  for (const Workload* workload : workloads) {
    for (const Bar& bar : bars_of(*workload)) {
      y -= 1;
      plot.line({{0, y}, {bar.rate, y}}, bar.style);
      plot.label({bar.rate, y}, (bar.rate > 0 ? tune::rounded(bar.rate) : "failed:") + " " + bar.name);
    }
    y -= 1;
  }
  const std::string title = workloads.front()->file.filename().string();
  return fmt::format("<section><h2>{}</h2>{}</section>\n", escaped(title), plot.svg(title + ", in " + unit));
}

}  // namespace

std::string page(const std::vector<Workload>& workloads, const Limits& limits,
                 const std::vector<std::string>& notes) {
  std::string charts;
  for (auto first = workloads.begin(); first != workloads.end();) {
    const auto end =
        std::find_if(first, workloads.end(), [&](const Workload& w) { return w.module != first->module; });
    for (const bool moves_data : {false, true}) {
      std::vector<const Workload*> alike;
      std::for_each(first, end, [&](const Workload& w) {
        if (was_timed(w) && only_moves_data(w) == moves_data && rate_of(w, 1) > 0) alike.push_back(&w);
      });
      if (!alike.empty()) charts += chart(alike);
    }
    first = end;
  }
  std::string paragraphs;
  for (const std::string& note : notes) paragraphs += "<p>" + escaped(note) + "</p>";
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>tensir benchmarks</title>
<style>{}{}</style></head>
<body><main>
<header><h1>tensir benchmarks</h1>{}</header>
<div class="pair">
{}</div>
<section><h2>All figures</h2><pre>{}</pre></section>
</main></body></html>
)",
                     tune::report_style, bar_style, paragraphs, charts, escaped(table(workloads, limits)));
}

}  // namespace tensir::bench
