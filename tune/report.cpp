#include "tune/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tune/charts.h"
#include "tune/fusion_variant.h"
#include "tune/plot.h"
#include "tune/report_style.h"
#include "tune/units.h"

namespace tensir::tune {
namespace {

constexpr std::size_t listed_candidates = 200;

std::string section(std::string_view title, std::string_view body) {
  return fmt::format("<section><h2>{}</h2>\n{}</section>\n", title, body);
}

std::string code(std::string_view text) {
  return fmt::format(R"(<pre tabindex="0">{}</pre>)", escaped(text));
}

std::string table(std::string_view rows) {
  return fmt::format(R"(<div class="scroll"><table>{}</table></div>)", rows);
}

std::string figures(const Result& result) {
  std::string text = R"(<div class="figures">)";
  const auto add = [&](const std::string& value, const std::string& meaning) {
    text += fmt::format(R"(<div class="figure"><b>{}</b><span>{}</span></div>)", value, escaped(meaning));
  };
  add(duration_text(result.seconds), fmt::format("for each {}", unit_of_work(result)));
  if (result.default_seconds > 0) {
    add(fmt::format("{:.2f}×", result.default_seconds / result.seconds),
        result.winner.id == result.default_id ? "the default schedule won" : "the default's speed");
  }
  if (result.existing_seconds > 0) {
    add(fmt::format("{:.2f}×", result.existing_seconds / result.seconds),
        result.winner.id == result.existing_id ? "the existing schedule won"
                                               : "the existing schedule's speed");
  }
  if (const double rate = result.useful_flops / result.seconds; rate > 0) {
    add(quantity_text(rate, "FLOP/s"), "of useful work");
    add(fmt::format("{:.0f}%", 100 * rate / result.peak_flops),
        fmt::format("of the {} FMA peak of {}", ir::name_of(result.peak_type),
                    result.space.empty() ? counted(result.cores, "core") : result.space));
  } else {
    add(quantity_text(result.compulsory_bytes / result.seconds, "B/s"), "of arguments read and written");
  }
  return text + "</div>\n";
}

std::string rejections(const Result& result) {
  std::map<std::string, int> counts;
  std::string rows;
  std::size_t listed = 0;
  for (std::size_t index = 0; index < result.records.candidates.size(); ++index) {
    const Rejection& rejection = result.records.candidates[index].rejection;
    if (rejection.reason.empty()) continue;
    ++counts[rejection.reason];
    if (++listed > listed_candidates) continue;
    rows += fmt::format(R"(<tr><td>{}</td><td class="word">{}</td><td>{}</td></tr>)", index + 1,
                        escaped(rejection.reason), code(rejection.detail));
  }
  if (counts.empty())
    return "<p>None. Every candidate compiled, and agreed with the interpreter in guarded memory.</p>";
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [reason, count] : counts) parts.push_back(fmt::format("{}: {}", escaped(reason), count));
  return table("<tr><th>#</th><th>reason</th><th>what happened</th></tr>" + rows) +
         fmt::format("<p>{}</p>", fmt::join(parts, " · "));
}

std::string fusion_variants(const Result& result) {
  struct Variant {
    std::string name;
    int tried = 0;
    double seconds = INFINITY;  // of its best candidate
  };
  std::vector<Variant> variants;
  for (const Candidate& candidate : result.records.candidates) {
    const std::string name = fusion_variant(candidate.schedule);
    const auto known = std::ranges::find(variants, name, &Variant::name);
    Variant& variant = known != variants.end() ? *known : variants.emplace_back(Variant{name});
    ++variant.tried;
    if (!is_rejected(candidate)) variant.seconds = std::min(variant.seconds, seconds_of(result, candidate));
  }
  std::ranges::stable_sort(variants, {}, &Variant::seconds);
  variants.resize(std::min(variants.size(), listed_candidates));
  std::string rows =
      "<tr><th>what is fused</th><th>tried</th><th>best time</th><th>against the fastest</th></tr>";
  for (const Variant& variant : variants) {
    const bool is_timed = std::isfinite(variant.seconds);
    rows += fmt::format(
        R"(<tr><td>{}</td><td>{}</td><td class="word">{}</td><td class="word">{}</td></tr>)",
        escaped(variant.name), variant.tried, is_timed ? duration_text(variant.seconds) : "rejected",
        is_timed ? fmt::format("+{:.1f}%", 100 * (variant.seconds / variants[0].seconds - 1)) : "");
  }
  return table(rows);
}

std::string ranking(const Result& result) {
  std::vector<const Candidate*> accepted;
  for (const Candidate& candidate : result.records.candidates) {
    if (!is_rejected(candidate)) accepted.push_back(&candidate);
  }
  std::stable_sort(accepted.begin(), accepted.end(), [&](const Candidate* a, const Candidate* b) {
    return seconds_of(result, *a) < seconds_of(result, *b);
  });
  accepted.resize(std::min(accepted.size(), listed_candidates));
  std::string rows = "<tr><th>#</th><th>time</th><th>executed</th><th>built in</th><th>schedule</th></tr>";
  for (const Candidate* candidate : accepted) {
    rows += fmt::format(
        R"(<tr><td>{}</td><td class="word">{}</td><td class="word">{}</td><td class="word">{:.1f} s</td>)"
        R"(<td style="width:60%"><details><summary>{}{}{}</summary>{}</details></td></tr>)"
        "\n",
        candidate - result.records.candidates.data() + 1, duration_text(seconds_of(result, *candidate)),
        counted(candidate->executed_flops, "flop"), candidate->build_seconds,
        candidate->plan.sketch == no_sketch ? "from a file"
                                            : fmt::format("sketch {}", candidate->plan.sketch),
        candidate->id == result.default_id ? ", default" : "",
        candidate->id == result.winner.id ? ", winner" : "", code(candidate->schedule));
  }
  return fmt::format(
      "<section><details><summary><h2>Accepted candidates, fastest "
      "first</h2></summary>{}</details></section>\n",
      table(rows));
}

std::string shards_table(const Result& result) {
  std::string rows =
      "<tr><th>shard</th><th>host</th><th>tried</th><th>its best, timed here</th><th></th></tr>";
  for (const MergedShard& shard : result.shards) {
    rows += fmt::format(R"(<tr><td>{}</td><td>{}</td><td>{}</td><td class="word">{}{}</td><td>{}</td></tr>)",
                        name_of(shard.shard), escaped(shard.host), shard.candidates,
                        shard.seconds > 0 ? duration_text(shard.seconds) : "",
                        shard.winner_id == result.winner.id ? ", winner" : "",
                        escaped(fmt::format("{}", fmt::join(shard.remarks, "; "))));
  }
  return table(rows);
}

// One for each remark, since a thousand shards may have the same.
std::vector<std::string> shard_warnings(const Result& result) {
  std::map<std::string, std::vector<std::string>> names;
  for (const MergedShard& shard : result.shards) {
    for (const std::string& remark : shard.remarks)
      names[remark].push_back(name_of(shard.shard) + (shard.host.empty() ? "" : " on " + shard.host));
  }
  std::vector<std::string> found;
  found.reserve(names.size());
  for (const auto& [remark, shards] : names)
    found.push_back(
        fmt::format("shard{} {} {}", shards.size() > 1 ? "s" : "", fmt::join(shards, ", "), remark));
  return found;
}

std::string facts(const Result& result, const std::string& program) {
  std::string rows;
  const auto add = [&](std::string_view name, const std::string& value) {
    rows += fmt::format("<tr><th>{}</th><td>{}</td></tr>", name, escaped(value));
  };
  add("program", program);
  add("CPU", fmt::format("{}, with code for {}", result.context.cpu, result.context.target));
  add("compiler", result.context.compiler);
  add("search", fmt::format("{}, seed {}, a budget of {:g} s", result.facts.strategy, result.facts.seed,
                            result.facts.budget));
  add("verified",
      result.is_sampled ? "on a sample of each result, and against the other candidates" : "on every entry");
  const TimedShape& timed = result.timed;
  std::string data = quantity_text(timed.bytes, "B");
  if (result.has_group) data += " in " + counted(static_cast<double>(timed.items), "item");
  if (timed.window < timed.items) data += fmt::format(", {} at a time", timed.window);
  add("timed on", data);
  add("timing",
      !result.space.empty()
          ? "the device part, on the execution space " + result.space + "; the minimum of many calls"
          : (result.context.threads == 1 ? "one pinned core" : counted(result.context.threads, "thread")) +
                "; the minimum of rounds in turn with the other finalists and the peak probe");
  return table(rows);
}

}  // namespace

std::string search_summary(const Result& result) {
  const std::vector<Candidate>& candidates = result.records.candidates;
  std::string text =
      fmt::format("{} ({} rejected", counted(static_cast<double>(candidates.size()), "candidate"),
                  std::count_if(candidates.begin(), candidates.end(), is_rejected));
  if (result.resumed > 0) text += fmt::format(", {} resumed from the log", result.resumed);
  text += ")";
  if (result.is_merged)
    text += " of " + counted(static_cast<double>(result.shards.size()), "shard") + ", merged";
  return text + fmt::format(" in {:.1f} s{}", result.elapsed, result.exhausted ? "; there are no more" : "");
}

std::vector<std::string> warnings(const Result& result) {
  std::vector<std::string> found = shard_warnings(result);
  const auto is_miscompiled = [](const Candidate& candidate) {
    const std::string& why = candidate.rejection.reason;
    return is_rejected(candidate) && why != reason::compile_time && why != reason::compile_error &&
           why != reason::not_lowered;
  };
  const std::vector<Candidate>& candidates = result.records.candidates;
  if (const auto count = std::count_if(candidates.begin(), candidates.end(), is_miscompiled); count > 0) {
    found.push_back(
        fmt::format("{} failed verification, which points to a fault in tensir or in the compiler; the "
                    "winner passed",
                    counted(static_cast<double>(count), "candidate")));
  }
  if (const Candidate* first = find_candidate(result.records, result.default_id);
      first != nullptr && is_rejected(*first)) {
    found.push_back(
        fmt::format("the default schedule was rejected ({} {}), so use @{} only with this schedule",
                    first->rejection.reason, first->rejection.detail, result.context.function));
  }
  if (const Candidate* existing = find_candidate(result.records, result.existing_id);
      existing != nullptr && is_rejected(*existing)) {
    found.push_back(fmt::format("the existing schedule was rejected ({} {})", existing->rejection.reason,
                                existing->rejection.detail));
  }
  if (!result.is_merged && result.elapsed > 1.1 * result.facts.budget) {
    found.push_back(
        fmt::format("the budget of {:g} s was too short to build and verify a kernel, which took {:.1f} s",
                    result.facts.budget, result.elapsed));
  }
  return found;
}

std::string report_html(const Result& result, const std::string& program) {
  const std::string name = escaped(result.context.function);
  std::string page = fmt::format(
      R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>@{0}: tensir tuning report</title>
<style>{1}</style></head>
<body><main>
<header><h1>@{0}</h1><p>Tuned by tensir{2}: {3}.</p></header>
)",
      name, report_style,
      result.has_group ? " for calls on " + counted(static_cast<double>(result.context.items), "item") : "",
      search_summary(result));
  for (const std::string& warning : warnings(result)) {
    page += fmt::format(R"(<section class="warning"><b>Warning:</b> {}</section>)", escaped(warning));
  }
  page += figures(result);
  page += R"(<div class="pair">)" + section("Best time against candidates", search_chart(result)) +
          section("Roofline", roofline_chart(result)) + "</div>\n";
  page += section(
      "Useful against executed flops",
      flops_chart(result) + fmt::format("<p>For one {}. A product is useful if it is not zero by structure "
                                        "and its result is read. The rest is padding, zeros, scaling and "
                                        "entrywise work.</p>",
                                        unit_of_work(result)));
  page += R"(<div class="pair code">)" + section("The winning schedule", code(result.winner.schedule)) +
          section("Its loops", code(result.loops)) + "</div>\n";
  if (result.is_merged) page += section("Shards", shards_table(result));
  page += section("Fusion variants", fusion_variants(result));
  page += section("Rejected candidates", rejections(result));
  page += ranking(result);
  page += section("This run", facts(result, program));
  return page + "</main></body></html>\n";
}

}  // namespace tensir::tune
