#include "lower/schedule.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/printer.h"

namespace tensir::lower {
namespace {

constexpr std::string_view format_version = "1";

std::vector<Step> split_lines(std::string_view text) {
  std::vector<Step> lines;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    const std::string_view code =
        text.substr(0, begin + std::min(text.substr(begin, end - begin).find(';'), end - begin));
    Step line;
    constexpr std::string_view blank = " \t";
    for (std::size_t at = code.find_first_not_of(blank, begin); at < code.size();) {
      const std::size_t stop = std::min(code.find_first_of(blank, at), code.size());
      if (line.words.empty()) line.span.begin = static_cast<std::uint32_t>(at);
      line.span.end = static_cast<std::uint32_t>(stop);
      line.words.emplace_back(code.substr(at, stop - at));
      at = code.find_first_not_of(blank, stop);
    }
    if (!line.words.empty()) lines.push_back(std::move(line));
    begin = end + 1;
  }
  return lines;
}

}  // namespace

std::string fingerprint_of(const ir::Module& module, const ir::Function& function) {
  // FNV-1a, since stored schedules need a hash that never changes.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : ir::print_function(module, function)) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash);
}

void require_made_for(const Schedule& schedule, const ir::Module& module, const ir::Function& function) {
  const std::string fingerprint = fingerprint_of(module, function);
  if (schedule.fingerprint != fingerprint) {
    throw ir::Error(
        fmt::format("{}: this schedule was made for @{} with the fingerprint {}, but @{} has {}. "
                    "Tune again, or put in the new fingerprint to try the same steps",
                    schedule.source ? schedule.source->path : "schedule", schedule.function,
                    schedule.fingerprint, function.name, fingerprint));
  }
}

void report_refusal(const Schedule& schedule, const Step& step, const std::string& reason) {
  if (schedule.source && step.span.end > 0) throw ir::Error(*schedule.source, step.span, reason);
  throw ir::Error(fmt::format("the step '{}' is refused: {}", fmt::join(step.words, " "), reason));
}

Schedule parse_schedule(ir::Source source) {
  Schedule schedule;
  schedule.source = std::make_shared<const ir::Source>(std::move(source));
  std::vector<Step> lines = split_lines(schedule.source->text);
  const auto expect = [&](std::size_t line, std::string_view form, std::size_t words) -> const Step& {
    const std::string_view keyword = form.substr(0, form.find(' '));
    if (line < lines.size() && lines[line].words.size() == words && lines[line].words[0] == keyword) {
      return lines[line];
    }
    const auto end = static_cast<std::uint32_t>(schedule.source->text.size());
    throw ir::Error(*schedule.source, line < lines.size() ? lines[line].span : ir::Span{end, end},
                    fmt::format("expected '{}'", form));
  };
  const Step& version = expect(0, "tensir-schedule VERSION", 2);
  if (version.words[1] != format_version) {
    throw ir::Error(*schedule.source, version.span,
                    fmt::format("this tensir reads schedules of version {} only", format_version));
  }
  const Step& function = expect(1, "function @NAME FINGERPRINT", 3);
  schedule.function = function.words[1].substr(function.words[1].starts_with('@') ? 1 : 0);
  schedule.fingerprint = function.words[2];
  const Step& width = expect(2, "vector-bits BITS", 2);
  if (width.words[1] != "128" && width.words[1] != "256" && width.words[1] != "512") {
    throw ir::Error(*schedule.source, width.span, "vectors have 128, 256 or 512 bits");
  }
  schedule.vector_bytes = std::stoi(width.words[1]) / 8;
  const auto device = std::find_if(lines.begin() + 3, lines.end(),
                                   [](const Step& line) { return line.words[0] == "device"; });
  schedule.steps.assign(lines.begin() + 3, device);
  if (device != lines.end()) {
    expect(static_cast<std::size_t>(device - lines.begin()), "device", 1);
    schedule.device_steps.assign(device + 1, lines.end());
  }
  return schedule;
}

std::string to_text(const Schedule& schedule) {
  std::string text = fmt::format("tensir-schedule {}\nfunction @{} {}\nvector-bits {}\n\n", format_version,
                                 schedule.function, schedule.fingerprint, schedule.vector_bytes * 8);
  for (const Step& step : schedule.steps) text += fmt::format("{}\n", fmt::join(step.words, " "));
  if (!schedule.device_steps.empty()) text += schedule.steps.empty() ? "device\n" : "\ndevice\n";
  for (const Step& step : schedule.device_steps) text += fmt::format("{}\n", fmt::join(step.words, " "));
  return text;
}

}  // namespace tensir::lower
