#include "bench/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <span>

#include "runtime/host.h"

namespace tensir::bench {
namespace {

struct Column {
  std::string title;
  int decimals = 0;
  bool has_mean = false;
  std::function<double(const Workload&)> value;  // not a positive number where it does not apply
  bool always_shows = false;
};

using Rows = std::span<const Workload* const>;

bool applies(double value) { return std::isfinite(value) && value > 0; }
double seconds_of(const Workload& workload) { return workload.variants.front().seconds; }

// The time that neither memory nor the kernel's own speed in cache can beat, as a share of the time taken.
double share_of_roofline(const Workload& workload, const Limits& limits) {
  if (!workload.exceeds_cache || only_moves_data(workload)) return 0;
  const double in_cache = workload.variants.front().in_cache_seconds;
  const double computing =
      applies(in_cache) ? in_cache : workload.useful_flops / peak_flops(workload, limits);
  return std::max(computing, workload.bytes / limits.bytes_per_second) / seconds_of(workload);
}

double speedup_over_libraries(const Workload& workload) {
  double generated = INFINITY;
  double best_library = INFINITY;
  for (const Variant& variant : workload.variants) {
    if (variant.backend == "cpu") {
      generated = variant.seconds;
    } else if (variant.backend != "kokkos") {  // which runs the code of `cpu`
      best_library = std::min(best_library, variant.seconds);
    }
  }
  return best_library / generated;
}

std::vector<Column> detailed_columns(const Limits& limits) {
  const auto of_peak = [&limits](const Workload& w, double flops, double seconds) {
    return only_moves_data(w) ? 0 : flops / seconds / peak_flops(w, limits);
  };
  return {
      {"ns/item", 1, false, [](const Workload& w) { return seconds_of(w) * 1e9; }},
      {"GFLOP/s", 1, false, [](const Workload& w) { return w.useful_flops / seconds_of(w) / 1e9; }},
      {"of peak", 3, true, [=](const Workload& w) { return of_peak(w, w.useful_flops, seconds_of(w)); }},
      {"executed", 3, true,
       [=](const Workload& w) { return of_peak(w, w.variants.front().executed_flops, seconds_of(w)); }},
      {"GB/s", 1, false, [](const Workload& w) { return w.bytes / seconds_of(w) / 1e9; }},
      {"roofline", 3, true, [&limits](const Workload& w) { return share_of_roofline(w, limits); }},
      {"memcpy", 1, false, [](const Workload& w) { return rate_of(w, w.memcpy_seconds); }},
      {"of memcpy", 2, true, [](const Workload& w) { return w.memcpy_seconds / seconds_of(w); }},
      {"baseline", 3, true,
       [=](const Workload& w) { return of_peak(w, w.useful_flops, w.baseline_seconds); }},
  };
}

std::vector<Column> side_by_side_columns(const std::vector<Variant>& variants) {
  std::vector<Column> columns;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    columns.push_back({variants[i].backend, 1, false,
                       [i](const Workload& w) { return rate_of(w, w.variants[i].seconds); }, true});
  }
  columns.push_back({"memcpy", 1, false, [](const Workload& w) { return rate_of(w, w.memcpy_seconds); }});
  columns.push_back({"cpu/library", 2, true, speedup_over_libraries});
  columns.push_back({"baseline", 1, false, [](const Workload& w) { return rate_of(w, w.baseline_seconds); }});
  return columns;
}

std::vector<Column> columns_for(Rows rows, const Limits& limits) {
  const std::vector<Variant>& variants = rows.front()->variants;
  std::vector<Column> columns =
      variants.size() == 1 ? detailed_columns(limits) : side_by_side_columns(variants);
  columns.push_back(
      {"speedup", 2, true, [](const Workload& w) { return w.baseline_seconds / seconds_of(w); }});
  columns.push_back({"vs 1 thread", 2, true, [](const Workload& w) {
                       return w.variants.front().one_thread_seconds / seconds_of(w);
                     }});
  std::erase_if(columns, [&](const Column& column) {
    return !column.always_shows &&
           std::ranges::none_of(rows, [&](const Workload* row) { return applies(column.value(*row)); });
  });
  return columns;
}

double geometric_mean(Rows rows, const Column& column) {
  double logarithms = 0;
  int count = 0;
  for (const Workload* row : rows) {
    const double value = column.value(*row);
    if (!applies(value)) continue;
    logarithms += std::log(value);
    ++count;
  }
  return count == 0 ? 0 : std::exp(logarithms / count);
}

std::string cell(const Column& column, double value) {
  return fmt::format("{:>12}", applies(value) ? fmt::format("{:.{}f}", value, column.decimals) : "");
}

std::string remarks_on(const Workload& workload) {
  const bool is_alone = workload.variants.size() == 1;
  std::vector<std::string> tuned;
  std::vector<std::string> failed;
  Variant::Verified verified = Variant::Verified::wholly;
  for (const Variant& variant : workload.variants) {
    if (variant.is_tuned) tuned.push_back(variant.backend);
    if (variant.error.empty()) {
      verified = variant.verified;
    } else {
      failed.push_back(variant.backend);
    }
  }
  std::string text = is_alone ? "" : (only_moves_data(workload) ? "GB/s     " : "GFLOP/s  ");
  text +=
      tuned.empty() ? "default" : (is_alone ? "tuned" : fmt::format("{} tuned", fmt::join(tuned, " and ")));
  if (verified == Variant::Verified::no) text += ", not verified";
  if (verified == Variant::Verified::by_sample) text += ", verified by a sample";
  return failed.empty() ? text : fmt::format("{}, {} FAILED", text, fmt::join(failed, " and "));
}

}  // namespace

double rate_of(const Workload& workload, double seconds) {
  return (only_moves_data(workload) ? workload.bytes : workload.useful_flops) / seconds / 1e9;
}

bool was_timed(const Workload& workload) {
  return std::ranges::any_of(workload.variants,
                             [](const Variant& variant) { return applies(variant.seconds); });
}

std::string heading(const Limits& limits, int threads) {
  std::string text =
      fmt::format("{} of {}.", limits.cores == 1 ? "One core" : fmt::format("{} cores", limits.cores),
                  runtime::cpu_name());
  if (threads != limits.cores) text += fmt::format(" {} threads.", threads);
  if (limits.f64_flops > 0) text += fmt::format(" f64 peak {:.1f} GFLOP/s.", limits.f64_flops / 1e9);
  if (limits.f32_flops > 0) text += fmt::format(" f32 peak {:.1f} GFLOP/s.", limits.f32_flops / 1e9);
  if (limits.bytes_per_second > 0) text += fmt::format(" Memory {:.1f} GB/s.", limits.bytes_per_second / 1e9);
  return text;
}

std::string table(const std::vector<Workload>& workloads, const Limits& limits) {
  std::vector<const Workload*> rows;
  std::size_t width = 24;
  for (const Workload& workload : workloads) {
    if (!was_timed(workload)) continue;
    rows.push_back(&workload);
    width = std::max(width, name_of(workload).size());
  }
  if (rows.empty()) return {};

  const std::vector<Column> columns = columns_for(rows, limits);
  std::string text = fmt::format("{:{}}", "kernel", width);
  for (const Column& column : columns) text += fmt::format("{:>12}", column.title);
  text += rows.front()->variants.size() == 1 ? "  schedule\n" : "  unit     schedule\n";
  const auto add_means = [&](std::string_view title, Rows part) {
    if (std::ranges::none_of(columns, &Column::has_mean)) return;
    text += fmt::format("{:{}}", title, width);
    for (const Column& column : columns)
      text += cell(column, column.has_mean ? geometric_mean(part, column) : 0);
    text += '\n';
  };
  std::size_t file_start = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Workload& row = *rows[i];
    text += fmt::format("{:{}}", name_of(row), width);
    for (const Column& column : columns) text += cell(column, column.value(row));
    text += fmt::format("  {}\n", remarks_on(row));
    if (i + 1 < rows.size() && rows[i + 1]->module == row.module) continue;
    if (i > file_start) add_means("  geometric mean", Rows(rows).subspan(file_start, i + 1 - file_start));
    file_start = i + 1;
  }
  if (rows.front()->module != rows.back()->module) add_means("geometric mean of all", rows);
  return text;
}

}  // namespace tensir::bench
