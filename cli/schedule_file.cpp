#include "cli/schedule_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/backend.h"
#include "cli/outputs.h"

namespace tensir::cli {
namespace {

// The lines that hold more than a comment, without it and without blanks around them.
std::vector<std::string_view> code_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = line.substr(0, line.find(';'));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (!line.empty()) lines.push_back(line.substr(line.find_first_not_of(" \t")));
  }
  return lines;
}

// The comments above the line `device` go with it.
std::size_t device_part_start(std::string_view text) {
  const std::vector<std::string_view> lines = code_lines(text);
  const auto device = std::ranges::find(lines, "device");
  if (device == lines.end() || device == lines.begin()) return text.size();
  const std::size_t line_end = text.find_first_of("\r\n", device[-1].data() - text.data());
  return line_end + (text.substr(line_end).starts_with("\r\n") ? 2 : 1);
}

std::string text_if_any(const std::filesystem::path& path) {
  return std::filesystem::is_regular_file(path) ? ir::read_source(path).text : "";
}

}  // namespace

void require_replaceable_schedule(const std::filesystem::path& path) {
  ir::require_replaceable(path, [&](std::string_view) {
    // Any amount of comment may come first.
    const std::string text = text_if_any(path);
    return std::ranges::any_of(code_lines(text),
                               [](std::string_view line) { return line.starts_with("tensir-schedule"); });
  });
}

ScheduleFile::ScheduleFile(std::filesystem::path path, const ir::Module& module, const ir::Function& function,
                           const lower::Target& target)
    : path_(std::move(path)), original_(text_if_any(path_)) {
  if (!original_.empty()) read_parts(module, function, target);
  needs_backup_ = !problem_.empty();
}

void ScheduleFile::read_parts(const ir::Module& module, const ir::Function& function,
                              const lower::Target& target) {
  const auto applies = [&](const char* backend, const std::string& schedule) {
    try {
      backends::find_backend(backend).emit(module, function, lower::parse_schedule({path_, schedule}), target,
                                           function.name);
      return true;
    } catch (const ir::Error& error) {
      if (problem_.empty()) problem_ = error.what();
      return false;
    }
  };
  std::string whole = original_;
  const std::string fingerprint = lower::fingerprint_of(module, function);
  const std::string function_line = fmt::format("function @{} {}", function.name, fingerprint);
  if (const std::vector<std::string_view> lines = code_lines(original_);
      lines.size() > 1 && lines[1].starts_with("function") && !lines[1].ends_with(fingerprint)) {
    problem_ = fmt::format("it was made for another version of @{}", function.name);
    whole.replace(lines[1].data() - original_.data(), lines[1].size(), function_line);
  }
  const std::size_t split = device_part_start(whole);
  if (applies("cpu", whole.substr(0, split))) host_ = whole.substr(0, split);
  const std::string no_steps = lower::to_text(
      {.function = function.name, .fingerprint = fingerprint, .vector_bytes = target.vector_bytes});
  if (split < whole.size() && applies("kokkos", (host_.empty() ? no_steps : host_) + whole.substr(split)))
    device_ = whole.substr(split);
}

std::string ScheduleFile::text() const {
  const bool is_unended = !device_.empty() && !host_.ends_with('\n') && !host_.ends_with('\r');
  return host_ + (is_unended ? "\n" : "") + device_;
}

lower::Schedule ScheduleFile::host_part() const { return lower::parse_schedule({path_, host_}); }

lower::Schedule ScheduleFile::both_parts() const { return lower::parse_schedule({path_, text()}); }

void ScheduleFile::replace(Part part, const std::string& schedule) {
  std::string& held = part == Part::host ? host_ : device_;
  needs_backup_ = needs_backup_ || held.find(';') != std::string::npos;
  const std::size_t split = device_part_start(schedule);
  held = part == Part::host ? schedule.substr(0, split) : schedule.substr(split);
}

void ScheduleFile::discard(Part part) {
  (part == Part::host ? host_ : device_).clear();
  needs_backup_ = true;
}

ScheduleFile::Update ScheduleFile::update() const {
  // It may have been edited during the search.
  const std::string present = text_if_any(path_);
  if (text() == present || (text() == original_ && !present.empty())) return {};
  Update update;
  if (!present.empty() && (needs_backup_ || present != original_)) {
    ir::OutputFile copy{path_.string() + ".old", ir::read_file(path_)};
    for (int number = 2; !loses_nothing(copy); ++number)
      copy.path = fmt::format("{}.old{}", path_.string(), number);
    update.backup = copy.path;
    update.files.push_back(std::move(copy));
  }
  update.files.push_back({path_, text()});
  return update;
}

}  // namespace tensir::cli
