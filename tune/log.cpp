#include "tune/log.h"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>
#include <sstream>

#include "ir/files.h"
#include "runtime/cache.h"
#include "runtime/host.h"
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
    // A node that goes down can leave zeros where it had appended.
    if (!opening.starts_with(line.substr(0, line.find_last_not_of('\0') + 1))) return false;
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

LoggedRun run_in(const Json& header) {
  LoggedRun run{.context = {.function = header.value("function", ""),
                            .program = header.value("program", ""),
                            .target = header.at("target").get<std::string>(),
                            .cpu = header.value("cpu", ""),
                            .cpu_features = header.value("cpu_features", ""),
                            .compiler = header.value("compiler", ""),
                            .items = header.at("items").get<std::int64_t>(),
                            .threads = header.value("threads", 1),
                            .libraries = header.value("libraries", std::vector<std::string>{})},
                .context_id = header.at("context").get<std::string>(),
                .host = header.value("host", "")};
  const Share share{{header.value("shard", 0), header.value("shards", 0)}, header.value("kernels", 0)};
  if (is_valid(share.shard) && share.kernels > 0) run.share = share;
  return run;
}

// Parses only the lines that hold `word`.
void for_each_record(const std::string& text, std::string_view word,
                     const std::function<void(const Json&)>& take) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(word) == std::string::npos) continue;
    try {
      take(Json::parse(line));
    } catch (const Json::exception&) {
      continue;  // torn by a kill or a full disk
    }
  }
}

Records read_records(const std::string& text, const std::string& context_id) {
  Records records;
  for_each_record(text, context_id, [&](const Json& record) {
    if (record.at("context") == context_id) replay(record, records);
  });
  return records;
}

}  // namespace

std::string id_of(const Context& context) {
  return runtime::digest(line_of(header_of(context))).substr(0, 16);
}

void require_log(const std::filesystem::path& path) {
  ir::require_replaceable(path, [&](std::string_view) { return is_log(ir::read_file(path)); });
}

std::vector<LoggedRun> read_runs(const std::filesystem::path& path) {
  std::vector<LoggedRun> runs;
  for_each_record(ir::read_file(path), "", [&](const Json& record) {
    const auto known =
        std::ranges::find(runs, record.at("context").get<std::string>(), &LoggedRun::context_id);
    if (record.at("type") == "run") {
      LoggedRun run = run_in(record);
      if (known != runs.end()) {
        run.records = std::move(known->records);
        runs.erase(known);
      }
      runs.push_back(std::move(run));
    } else if (known != runs.end()) {
      replay(record, known->records);
      known->is_finished = record.at("type") == "result";
    }
  });
  return runs;
}

LoggedRun read_latest_run(const std::filesystem::path& path) {
  std::vector<LoggedRun> runs = read_runs(path);
  if (runs.empty()) throw ir::Error(fmt::format("{} is not a tuning log", path.string()));
  return std::move(runs.back());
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
  context_id_ = id_of(context);
  records_ = read_records(text, context_id_);
  header.update({{"context", context_id_},
                 {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
                 {"strategy", facts.strategy},
                 {"seed", facts.seed},
                 {"budget", facts.budget}});
  if (facts.share) {
    header.update({{"shard", facts.share->shard.number},
                   {"shards", facts.share->shard.count},
                   {"kernels", facts.share->kernels},
                   {"host", runtime::host_name()}});
  }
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
