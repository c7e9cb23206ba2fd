// The schedules in the manual give the loops shown there, and right results.
#include <sstream>

#include "backends/library_calls.h"
#include "conformance/random/kernel_batch.h"
#include "ir/files.h"
#include "ir/testing.h"
#include "lower/device/print_device_form.h"
#include "lower/lower_for_device.h"
#include "lower/test_support.h"
#include "runtime/packages.h"

namespace tensir::conformance {
namespace {

struct FencedBlock {
  std::string language;
  std::string text;
};

std::vector<FencedBlock> fenced_blocks(const std::string& page) {
  std::istringstream lines(ir::read_file(TENSIR_SOURCE_DIR "/docs/" + page));
  std::vector<FencedBlock> blocks;
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      inside = !inside;
      if (inside) blocks.push_back({line.substr(3), ""});
    } else if (inside) {
      blocks.back().text += line + '\n';
    }
  }
  return blocks;
}

std::string side_of(const std::string& diff, char other_side) {
  std::istringstream lines(diff);
  std::string side;
  for (std::string line; std::getline(lines, line);)
    side += line[0] == other_side ? "" : line.substr(1) + '\n';
  return side;
}

TEST_CASE("the manual's schedules do what it shows") {
  const std::string page = GENERATE("tutorial.md", "schedules.md");
  const std::vector<FencedBlock> blocks = fenced_blocks(page);
  REQUIRE(blocks.at(0).language == "tir");
  const lower::testing::Example example(blocks[0].text);
  KernelBatch batch({});
  std::vector<std::string> schedules;
  std::string steps;
  for (const FencedBlock& block : blocks) {
    if (block.language == "schedule") steps = block.text;
    if (block.language != "loops" && block.language != "diff") continue;
    INFO(page << ":\n" << steps);
    const lower::Schedule schedule = example.schedule(steps);
    const std::string after = lower::loops_text(example.module, example.function(), schedule);
    if (block.language == "loops") {
      CHECK(after == block.text);
    } else {
      const std::string before =
          lower::loops_text(example.module, example.function(), schedule, schedule.steps.size() - 1);
      CHECK(before.find(side_of(block.text, '+')) != std::string::npos);
      CHECK(after.find(side_of(block.text, '-')) != std::string::npos);
    }
    const lower::Kernel kernel = example.kernel(steps);
    const std::string missing =
        lower::testing::error_of([&] { runtime::with_packages({}, backends::called_libraries(kernel)); });
    if (!missing.empty()) {
      WARN("skipped: " << missing);
      continue;
    }
    batch.add(kernel, example.function());
    schedules.push_back(steps);
  }
  REQUIRE(schedules.size() >= 4);

  batch.compile();
  runtime::Worker worker;
  for (const interp::Trial& trial :
       interp::make_trials(example.module, example.function(), {}, {.replace_constants = false}).trials) {
    for (std::size_t i = 0; i < schedules.size(); ++i) {
      INFO(page << ":\n" << schedules[i]);
      CHECK(run_trial(worker, batch.binary(i), example.function(), trial).message == "");
    }
  }
}

TEST_CASE("the manual's device parts give the launches that it shows") {
  const std::vector<FencedBlock> blocks = fenced_blocks("schedules.md");
  const lower::testing::Example example(blocks.at(0).text);
  int shown = 0;
  for (std::size_t i = 1; i < blocks.size(); ++i) {
    if (blocks[i].language != "launches") continue;
    ++shown;
    const lower::Schedule schedule = example.schedule(blocks[i - 1].text);
    CHECK(lower::print_device_form(lower::lower_for_device(example.module, example.function(), schedule)) ==
          blocks[i].text);
  }
  CHECK(shown >= 4);
}

}  // namespace
}  // namespace tensir::conformance
