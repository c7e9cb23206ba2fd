#include "tune/report.h"

#include <unistd.h>

#include <cmath>
#include <iostream>

#include "runtime/process.h"
#include "runtime/test_support.h"
#include "tune/fusion_variant.h"
#include "tune/units.h"

namespace tensir::tune {
namespace {

using runtime::testing::contains;

const std::string hostile = R"(</pre></title><img src=x onerror="document.title='hacked'"><script>&amp;')";

// 24 candidates, of which 2 are rejected, with users' text wherever it can appear.
Result sample_result() {
  Result result{.context = {"volume", "", "avx2", hostile, "", hostile, 64}, .facts = {"guided", 1, 30}};
  for (int number = 0; number < 24; ++number) {
    result.records.candidates.push_back(
        {.id = std::to_string(number),
         .schedule = hostile,
         .cost = number == 3 ? 4 : 1 - 0.008 * number + 0.1 * std::abs(std::sin(number)),
         .executed_flops = 40000.0 - 100 * number});
  }
  result.records.candidates[5].rejection = result.records.candidates[9].rejection = {"wrong result", hostile};
  result.winner = result.records.candidates[22];
  result.default_id = "0";
  result.loops = hostile + std::string(300, 'x');
  result.elapsed = 29.5;
  result.seconds = 1e-6;
  result.default_seconds = 1.2e-6;
  result.has_group = true;
  result.timed.items = result.timed.window = 64;
  result.useful_flops = 35000;
  result.compulsory_bytes = 11000;
  result.timed.bytes = 600e3;
  result.peak_flops = 50e9;
  result.bandwidth.memory = 15e9;
  result.bandwidth.working_set = 80e9;
  return result;
}

TEST_CASE("figures keep three digits") {
  CHECK(duration_text(8.504e-7) == "850 ns");
  CHECK(duration_text(9.998e-7) == "1.00 µs");
  CHECK(quantity_text(35.04e9, "FLOP/s") == "35.0 GFLOP/s");
  CHECK(counted(1, "item") == "1 item");
  CHECK(counted(1234567, "item") == "1,234,567 items");
}

TEST_CASE("the report gives each fusion variant's best time") {
  const std::string unfused = "tensir-schedule 1\nfunction @f 0123456789abcdef\nvector-bits 256\n";
  const std::string fused =
      unfused + "recompute %a for %c\nregisters %c p=3\nfuse %b into %c at p\nfuse %c/%a into %c at p\n";
  CHECK(fusion_variant(unfused) == "none");
  CHECK(fusion_variant(fused) == "recompute %a for %c; %c/%a, %b into %c at p=3");
  Result result = sample_result();
  result.records.candidates = {{.id = "0", .schedule = unfused, .cost = 1.2},
                               {.id = "1", .schedule = fused, .cost = 1.5},
                               {.id = "2", .schedule = fused, .cost = 1}};
  result.winner = result.records.candidates[2];
  const std::string page = report_html(result, "f.tir");
  CHECK(contains(page, R"(at p=3</td><td>2</td><td class="word">1.00 µs</td><td class="word">+0.0%)"));
  CHECK(contains(page, R"(none</td><td>1</td><td class="word">1.20 µs</td><td class="word">+20.0%)"));
}

TEST_CASE("the report states the result, and users' text stays text") {
  const std::string page = report_html(sample_result(), hostile);
  for (const char* part :
       {"1.00 µs", "1.20×", "35.0 GFLOP/s", "70%", "24 candidates (2 rejected)", "37,800 flops"}) {
    CHECK(contains(page, part));
  }
  for (const char* part : {"<img", "<script", "http:", "https:"}) CHECK(page.find(part) == std::string::npos);
}

TEST_CASE("the report copes with one candidate and no flops") {
  Result result = sample_result();
  result.records.candidates = {result.winner};
  result.default_seconds = result.useful_flops = result.winner.executed_flops = 0;
  const std::string page = report_html(result, "copy.tir");
  CHECK(contains(page, "11.0 GB/s"));
  for (const char* part : {"nan", "inf"}) CHECK(page.find(part) == std::string::npos);
}

// The report runs no script, so a page around it does the looking.
constexpr const char* inspector = R"(<!DOCTYPE html><body><script>
function inspect(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const inside = element => {
    const box = element.getBoundingClientRect(), svg = element.closest('svg').getBoundingClientRect();
    return box.width > 0 && box.left >= svg.left - 1 && box.right <= svg.right + 1 &&
           box.top >= svg.top - 1 && box.bottom <= svg.bottom + 1;
  };
  const style = frame.contentWindow.getComputedStyle(page.body);
  const tone = colour => colour.match(/\d+/g).slice(0, 3).every(value => value > 200) ? 'light' :
                         colour.match(/\d+/g).slice(0, 3).every(value => value < 60) ? 'dark' : 'middling';
  document.body.append(['width', frame.width, 'charts', all('svg').length, 'dots', all('circle').length,
    'crosses', all('svg .rejected').length, 'outside', all('circle, svg text').filter(e => !inside(e)).length,
    'injected', all('img, script').length, 'overflow', page.documentElement.scrollWidth > frame.width,
    tone(style.color), 'on', tone(style.backgroundColor), ''].join(' '));
}
</script>
<iframe src="report.html" width="1200" onload="inspect(this) "></iframe>
<iframe src="report.html" width="380" onload="inspect(this) "></iframe>)";

TEST_CASE("the report renders in Chromium", "[.browser]") {
  if (runtime::run_process({"sh", "-c", "command -v chromium"}).exit_status != 0) {
    std::cout << "SKIPPED: chromium is not on PATH\n";
    return;
  }
  const bool is_dark = GENERATE(false, true);
  const runtime::testing::Folder folder;
  (void)folder.file("report.html", report_html(sample_result(), hostile));
  std::vector<std::string> command{
      "chromium",
      "--headless",
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--allow-file-access-from-files",
      "--dump-dom",
      "--user-data-dir=" + (folder.path() / "profile").string(),
      std::string("--blink-settings=preferredColorScheme=") + (is_dark ? "0" : "1"),
      "file://" + folder.file("inspect.html", inspector)};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");  // it does not start as root otherwise
  const runtime::ProcessResult result = runtime::run_process(command);
  INFO(result.errors);
  for (const std::string width : {"1200", "380"}) {
    CHECK(contains(result.output, "width " + width +
                                      " charts 2 dots 24 crosses 2 outside 0 injected 0 overflow false " +
                                      (is_dark ? "light on dark" : "dark on light")));
  }
}

}  // namespace
}  // namespace tensir::tune
