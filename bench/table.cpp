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
};

using Rows = std::span<const Workload* const>;

bool applies(double value) { return std::isfinite(value) && value > 0; }

// The time that neither memory nor the kernel's own speed in cache can beat, as a share of the time taken.
double share_of_roofline(const Workload& workload, const Limits& limits) {
  if (!workload.exceeds_cache) return 0;
  const double computing = applies(workload.seconds.in_cache)
                               ? workload.seconds.in_cache
                               : workload.useful_flops / peak_flops(workload, limits);
  return std::max(computing, workload.bytes / limits.bytes_per_second) / workload.seconds.kernel;
}

std::vector<Column> columns_for(Rows rows, const Limits& limits) {
  const auto of_peak = [&limits](const Workload& w, double flops, double seconds) {
    return flops / seconds / peak_flops(w, limits);
  };
  std::vector<Column> columns{
      {"ns/item", 1, false, [](const Workload& w) { return w.seconds.kernel * 1e9; }},
      {"GFLOP/s", 1, false, [](const Workload& w) { return w.useful_flops / w.seconds.kernel / 1e9; }},
      {"of peak", 3, true, [=](const Workload& w) { return of_peak(w, w.useful_flops, w.seconds.kernel); }},
      {"executed", 3, true,
       [=](const Workload& w) { return of_peak(w, w.executed_flops, w.seconds.kernel); }},
      {"GB/s", 1, false, [](const Workload& w) { return w.bytes / w.seconds.kernel / 1e9; }},
      {"roofline", 3, true, [&limits](const Workload& w) { return share_of_roofline(w, limits); }},
      {"baseline", 3, true,
       [=](const Workload& w) { return of_peak(w, w.useful_flops, w.seconds.baseline); }},
      {"speedup", 2, true, [](const Workload& w) { return w.seconds.baseline / w.seconds.kernel; }},
  };
  std::erase_if(columns, [&](const Column& column) {
    return std::ranges::none_of(rows, [&](const Workload* row) { return applies(column.value(*row)); });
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

std::string heading(const Limits& limits) {
  std::string text = "One core of " + runtime::cpu_name() + ".";
  if (limits.f64_flops > 0) text += fmt::format(" f64 peak {:.1f} GFLOP/s.", limits.f64_flops / 1e9);
  if (limits.f32_flops > 0) text += fmt::format(" f32 peak {:.1f} GFLOP/s.", limits.f32_flops / 1e9);
  if (limits.bytes_per_second > 0) text += fmt::format(" Memory {:.1f} GB/s.", limits.bytes_per_second / 1e9);
  return text + "\n\n";
}

}  // namespace

std::string table(const std::vector<Workload>& workloads, const Limits& limits) {
  std::vector<const Workload*> rows;
  std::size_t width = 24;
  for (const Workload& workload : workloads) {
    if (!applies(workload.seconds.kernel)) continue;
    rows.push_back(&workload);
    width = std::max(width, name_of(workload).size());
  }
  if (rows.empty()) return {};

  const std::vector<Column> columns = columns_for(rows, limits);
  std::string text = heading(limits) + fmt::format("{:{}}", "kernel", width);
  for (const Column& column : columns) text += fmt::format("{:>12}", column.title);
  text += "  schedule\n";
  const auto add_means = [&](std::string_view title, Rows part) {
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
    text +=
        fmt::format("  {}{}\n", row.is_tuned ? "tuned" : "default", row.is_verified ? "" : ", not verified");
    if (i + 1 < rows.size() && rows[i + 1]->module == row.module) continue;
    if (i > file_start) add_means("  geometric mean", Rows(rows).subspan(file_start, i + 1 - file_start));
    file_start = i + 1;
  }
  if (rows.front()->module != rows.back()->module) add_means("geometric mean of all", rows);
  return text;
}

}  // namespace tensir::bench
