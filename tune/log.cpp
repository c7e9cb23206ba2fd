#include "tune/log.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <ctime>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ir/files.h"
#include "runtime/cache.h"
#include "tune/fusion_variant.h"

namespace tensir::tune {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view format_name = "tensir-tune-log";
constexpr int format_version = 1;

// A compiler's output may hold any bytes.
std::string line_of(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json header_of(const Context& context) {
  Json header{
      {"format", format_name},        {"version", format_version},    {"type", "run"},
      {"tensir", TENSIR_VERSION},     {"function", context.function}, {"program", context.program},
      {"target", context.target},     {"cpu", context.cpu},           {"cpu_features", context.cpu_features},
      {"compiler", context.compiler}, {"items", context.items}};
  if (context.threads > 1) header["threads"] = context.threads;
  if (!context.libraries.empty()) header["libraries"] = context.libraries;
  return header;
}

// A log names its format, unless all its attempts to do so were cut short.
bool is_log(const std::string& text) {
  if (text.find(fmt::format("\"{}\"", format_name)) != std::string::npos) return true;
  const std::string opening = fmt::format(R"({{"format":"{}")", format_name);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!opening.starts_with(line)) return false;
  }
  return true;
}

plan::Plan plan_in(const Json& record) {
  return {record.at("outline").get<int>(), record.at("choices").get<std::vector<int>>()};
}

Candidate candidate_in(const Json& record) {
  return {.id = record.at("id").get<std::string>(),
          .plan = plan_in(record),
          .schedule = record.at("schedule").get<std::string>(),
          .rejection = {record.value("rejected", ""), record.value("detail", "")},
          .cost = record.value("cost", 0.0),
          .seconds = record.value("seconds_per_item", 0.0),
          .promoted = record.value("promoted", false),
          .build_seconds = record.value("build_seconds", 0.0),
          .executed_flops = record.value("executed_flops", 0.0)};
}

void replay(const Json& record, Records& records) {
  const auto type = record.at("type").get<std::string>();
  if (type == "duplicate")
    records.duplicates.push_back({plan_in(record), record.at("id").get<std::string>()});
  if (type == "result") records.incumbent = record.at("id").get<std::string>();
  if (type != "candidate") return;
  const Candidate candidate = candidate_in(record);
  // A compiler also fails when the disk or the memory is full, so such a candidate gets another try.
  if (candidate.rejection.reason == reason::compile_error) return;
  if (is_rejected(candidate) || candidate.cost > 0) enter(records, candidate);
}

Records read_records(const std::string& text, const std::string& context_id) {
  Records records;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(context_id) == std::string::npos) continue;
    try {
      const Json record = Json::parse(line);
      if (record.at("context") == context_id) replay(record, records);
    } catch (const Json::exception&) {
      continue;  // torn by a kill or a full disk
    }
  }
  return records;
}

}  // namespace

void require_log(const std::filesystem::path& path) {
  ir::require_replaceable(path, [&](std::string_view) { return is_log(ir::read_file(path)); });
}

LoggedRun read_latest_run(const std::filesystem::path& path) {
  const std::string text = ir::read_file(path);
  std::istringstream lines(text);
  Json header;
  for (std::string line; std::getline(lines, line);) {
    Json record = Json::parse(line, nullptr, false);
    if (record.is_object() && record["type"] == "run") header = std::move(record);
  }
  if (!header["target"].is_string() || !header["items"].is_number() || !header["context"].is_string())
    throw ir::Error(fmt::format("{} is not a tuning log", path.string()));
  return {header["target"], header["items"], read_records(text, header["context"])};
}

Log::Log(std::filesystem::path path, const Context& context, const RunFacts& facts) : path_(std::move(path)) {
  std::error_code error;
  if (path_.has_parent_path()) std::filesystem::create_directories(path_.parent_path(), error);
  if (error)
    throw runtime::system_error("cannot make the folder " + path_.parent_path().string(), error.value());
  const auto deferred = ir::defer_termination();
  file_ = runtime::Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file_.get() < 0) throw runtime::system_error("cannot write " + path_.string());
  // Some cluster file systems have no locks; the run goes on there.
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw ir::Error(
        fmt::format("another run is writing to {}; wait for it, or use another folder", path_.string()));
  }
  removal_if_empty_.emplace([this] {
    std::error_code missing;
    if (std::filesystem::file_size(path_, missing) == 0) std::filesystem::remove(path_, missing);
  });
  const std::string text = ir::read_file(path_);
  if (!is_log(text)) {
    throw ir::Error(
        fmt::format("{} is not a tuning log; move it away, or use another folder", path_.string()));
  }

  Json header = header_of(context);
  context_id_ = runtime::digest(line_of(header)).substr(0, 16);
  records_ = read_records(text, context_id_);
  header.update({{"context", context_id_},
                 {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
                 {"strategy", facts.strategy},
                 {"seed", facts.seed},
                 {"budget", facts.budget}});
  unwritten_ = (text.empty() || text.back() == '\n' ? "" : "\n") + line_of(header);
}

void Log::append(const std::string& line) {
  const std::string text = std::exchange(unwritten_, "") + line;
  for (std::size_t done = 0; done < text.size();) {
    const ssize_t count = write(file_.get(), text.data() + done, text.size() - done);
    if (count < 0) {
      throw ir::Error(fmt::format("{}\nThe same command resumes from what the log holds.",
                                  runtime::system_error("cannot write " + path_.string()).what()));
    }
    done += count;
  }
  if (fdatasync(file_.get()) != 0) throw runtime::system_error("cannot write " + path_.string());
}

void Log::add(const Candidate& candidate) {
  Json record = {{"type", "candidate"},
                 {"context", context_id_},
                 {"id", candidate.id},
                 {"outline", candidate.plan.sketch},
                 {"choices", candidate.plan.choices}};
  if (is_rejected(candidate)) {
    record["rejected"] = candidate.rejection.reason;
    record["detail"] = candidate.rejection.detail;
  } else {
    record["cost"] = candidate.cost;
    record["seconds_per_item"] = candidate.seconds;
    record["promoted"] = candidate.promoted;
  }
  record["build_seconds"] = candidate.build_seconds;
  record["executed_flops"] = candidate.executed_flops;
  record["fusion"] = fusion_variant(candidate.schedule);
  record["schedule"] = candidate.schedule;
  append(line_of(record));
  enter(records_, candidate);
}

void Log::add(const Duplicate& duplicate) {
  append(line_of({{"type", "duplicate"},
                  {"context", context_id_},
                  {"id", duplicate.id},
                  {"outline", duplicate.plan.sketch},
                  {"choices", duplicate.plan.choices}}));
  records_.duplicates.push_back(duplicate);
}

void Log::add_result(const std::string& winner, double seconds, double default_seconds) {
  append(line_of({{"type", "result"},
                  {"context", context_id_},
                  {"id", winner},
                  {"seconds_per_item", seconds},
                  {"default_seconds_per_item", default_seconds}}));
  records_.incumbent = winner;
}

}  // namespace tensir::tune
