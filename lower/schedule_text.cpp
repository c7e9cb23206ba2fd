// The file format of schedules, which docs/schedules.md describes.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lower/library/libraries.h"
#include "lower/order_text.h"
#include "lower/schedule.h"
#include "lower/step_words.h"
#include "lower/steps/refusal.h"

namespace tensir::lower {
namespace {

constexpr std::string_view format_version = "1";

struct Line {
  std::vector<std::string> words;
  ir::Span span;
};

void syntax(Words& words, algebra::Compress& step) {
  words.verb("compress MATRIX");
  words.field(step.matrix);
}

void syntax(Words& words, algebra::Inline& step) {
  words.verb("inline PRODUCT into PRODUCT");
  words.field(step.producer);
  words.keyword("into");
  words.field(step.consumer);
}

void syntax(Words& words, algebra::Order& step) {
  words.verb("order PRODUCT INPUTS, such as: order %y 1 (2 3)");
  words.field(step.product);
  std::vector<std::string> bracketed;
  if (!words.reads()) bracketed.push_back(brackets_of(step.pairs));
  words.list(bracketed, 1);
  if (words.reads()) step.pairs = pairs_in(fmt::to_string(fmt::join(bracketed, " ")));
}

void syntax(Words& words, algebra::Stack& step) {
  words.verb("stack PRODUCT PRODUCT...");
  words.list(step.products, 2);
}

void syntax(Words& words, step::Accumulate& step) {
  words.verb("accumulate NEST NEST...");
  words.list(step.nests, 2);
}

void syntax(Words& words, step::CallLibrary& step) {
  words.verb("library NEST blis|eigen|libxsmm");
  std::string name(traits_of(step.library).name);
  words.fields(step.nest, name);
  const std::optional<Library> library = library_named(name);
  if (!library) refuse("there is no library '{}'; there are {}", name, fmt::join(library_names(), ", "));
  step.library = *library;
}

void syntax(Words& words, step::Cluster& step) {
  words.verb("cluster NEST LOOP");
  words.fields(step.nest, step.loop);
}

void syntax(Words& words, step::Collapse& step) {
  words.verb("collapse NEST LOOP LOOP");
  words.fields(step.nest, step.slow, step.fast);
}

void syntax(Words& words, step::Copy& step) {
  words.verb("copy NEST OPERAND");
  words.fields(step.nest, step.operand);
}

void syntax(Words& words, step::Factor& step) {
  words.verb("factor NEST SUMS");
  words.fields(step.nest, step.sums);
}

void syntax(Words& words, step::Fuse& step) {
  words.verb("fuse NEST into NEST at LOOP");
  words.field(step.producer);
  words.keyword("into");
  words.field(step.consumer);
  words.keyword("at");
  words.field(step.loop);
}

void syntax(Words& words, step::Hoist& step) {
  words.verb("hoist NEST LOOP");
  words.fields(step.nest, step.loop);
}

void syntax(Words& words, step::Interchange& step) {
  words.verb("interchange NEST LOOP LOOP...");
  words.field(step.nest);
  words.list(step.loops, 2);
}

void syntax(Words& words, step::Lookahead& step) {
  words.verb("lookahead NEST LOOP [TILES]");
  words.fields(step.nest, step.loop, step.tiles);
}

void syntax(Words& words, step::Map& step) {
  words.verb("map thread [threads COUNT], or map team [items COUNT] [threads COUNT] [scratch BYTES]");
  step.mapping = words.either(step.mapping, {"thread", Mapping::thread}, {"team", Mapping::team});
  const bool is_team = step.mapping == Mapping::team;
  // They are read in any order.
  for (bool read_one = true; read_one;)
    read_one = (is_team && words.option("items", step.items)) || words.option("threads", step.threads) ||
               (is_team && words.option("scratch", step.scratch_bytes));
}

void syntax(Words& words, step::Overlap& /*step*/) { words.verb("overlap"); }

void syntax(Words& words, step::Pack& step) {
  words.verb("pack NEST OPERAND [at LOOP]");
  words.fields(step.nest, step.operand);
  words.option("at", step.loop);
}

void syntax(Words& words, step::Parallel& step) {
  words.verb("parallel NEST LOOP");
  words.fields(step.nest, step.loop);
}

void syntax(Words& words, step::Prefetch& step) {
  words.verb("prefetch GROUP... [ahead BLOCKS] [into l1] [from ITEMS]");
  words.list(step.groups, 1, "%");
  words.option("ahead", step.blocks_ahead);
  step.into_l1 = words.has("into", step.into_l1);
  if (step.into_l1) words.keyword("l1");
  words.option("from", step.from_items);
}

void syntax(Words& words, step::PrefetchOwnItems& step) {
  words.verb("prefetch GROUP...");
  words.list(step.groups, 1);
}

void syntax(Words& words, step::Recompute& step) {
  words.verb("recompute NEST for NEST");
  words.field(step.producer);
  words.keyword("for");
  words.field(step.consumer);
}

void syntax(Words& words, step::Registers& step) {
  words.verb("registers NEST LOOP=SIZE...");
  words.field(step.nest);
  words.list(step.sizes, 1);
}

void syntax(Words& words, step::Reorder& step) {
  words.verb("reorder NEST before|after NEST");
  words.field(step.nest);
  step.side = words.either(step.side, {"before", step::Reorder::before}, {"after", step::Reorder::after});
  words.field(step.other);
}

void syntax(Words& words, step::Roll& step) {
  words.verb("roll NEST COUNT");
  words.fields(step.nest, step.count);
}

void syntax(Words& words, step::Share& step) {
  words.verb("share NEST LOOP COUNT");
  words.fields(step.nest, step.loop, step.count);
}

void syntax(Words& words, step::Specialize& step) {
  words.verb("specialize NEST");
  words.field(step.nest);
}

void syntax(Words& words, step::Split& step) {
  words.verb("split NEST LOOP");
  words.fields(step.nest, step.loop);
}

void syntax(Words& words, step::Spread& step) {
  words.verb("spread ENTRIES");
  words.field(step.entries);
}

void syntax(Words& words, step::Stage& step) {
  words.verb("stage ARGUMENT...");
  words.list(step.arguments, 1);
}

void syntax(Words& words, step::Store& step) {
  words.verb("store CONSTANT dense|sparse");
  words.field(step.constant);
  step.form = words.either(step.form, {"dense", step::Store::dense}, {"sparse", step::Store::sparse});
}

void syntax(Words& words, step::Structural& step) {
  words.verb("structural NEST LOOP");
  words.fields(step.nest, step.loop);
}

void syntax(Words& words, step::Tile& step) {
  words.verb("tile NEST LOOP SIZE");
  words.fields(step.nest, step.loop, step.size);
}

void syntax(Words& words, step::Unroll& step) {
  words.verb("unroll NEST LOOP [FACTOR]");
  words.fields(step.nest, step.loop, step.factor);
}

void syntax(Words& words, step::Vectorize& step) {
  words.verb("vectorize NEST LOOP [LANES], or vectorize items COUNT");
  words.fields(step.nest, step.loop, step.lanes);
}

void syntax(Words& words, step::VectorizeItems& step) {
  words.verb("vectorize items COUNT");
  words.keyword("items");
  words.field(step.count);
}

template <class Kind>
std::vector<std::string> words_of(Kind step) {
  Words words;
  syntax(words, step);
  return words.line();
}

template <class Kind>
const std::string& verb_of() {
  static const std::string verb = words_of(Kind{}).front();
  return verb;
}

template <class Kind>
bool is_line_for(const Line& line) {
  // A nest may be called `items`, but no loop has a number for a name.
  if (std::same_as<Kind, step::VectorizeItems> &&
      (line.words.size() < 3 || line.words[1] != "items" ||
       line.words[2].find_first_not_of("0123456789") != std::string::npos))
    return false;
  return line.words[0] == verb_of<Kind>();
}

// As the first kind that it is a line for. `part` words the error for a verb that none has.
template <class... Kinds>
void read_step(const Line& line, std::string_view part, std::vector<StepOf<Kinds...>>& steps) {
  const auto read_as = [&](auto step) {
    Words words(line.words);
    syntax(words, step);
    words.end();
    steps.emplace_back(std::move(step)).span = line.span;
    return true;
  };
  if (((is_line_for<Kinds>(line) && read_as(Kinds{})) || ...)) return;
  const std::set<std::string> verbs{verb_of<Kinds>()...};
  refuse("there is no step '{}'{}; there are {}", line.words[0], part, fmt::join(verbs, ", "));
}

template <class AnyStep>
std::vector<AnyStep> read_steps(const ir::Source& source, std::span<const Line> lines,
                                std::string_view part) {
  std::vector<AnyStep> steps;
  for (const Line& line : lines) {
    try {
      read_step(line, part, steps);
    } catch (const Refusal& refusal) {
      throw ir::Error(source, line.span, refusal.what());
    }
  }
  return steps;
}

template <class AnyStep>
std::string line_of(const AnyStep& step) {
  return fmt::to_string(
      fmt::join(std::visit([](const auto& kind) { return words_of(kind); }, step.kind), " "));
}

std::vector<Line> split_lines(std::string_view text) {
  std::vector<Line> lines;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    const std::string_view code =
        text.substr(0, begin + std::min(text.substr(begin, end - begin).find(';'), end - begin));
    Line line;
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

Schedule parse_schedule(ir::Source source) {
  Schedule schedule;
  schedule.source = std::make_shared<const ir::Source>(std::move(source));
  const std::vector<Line> lines = split_lines(schedule.source->text);
  const auto expect = [&](std::size_t line, std::string_view form, std::size_t words) -> const Line& {
    const std::string_view keyword = form.substr(0, form.find(' '));
    if (line < lines.size() && lines[line].words.size() == words && lines[line].words[0] == keyword) {
      return lines[line];
    }
    const auto end = static_cast<std::uint32_t>(schedule.source->text.size());
    throw ir::Error(*schedule.source, line < lines.size() ? lines[line].span : ir::Span{end, end},
                    fmt::format("expected '{}'", form));
  };
  const Line& version = expect(0, "tensir-schedule VERSION", 2);
  if (version.words[1] != format_version) {
    throw ir::Error(*schedule.source, version.span,
                    fmt::format("this tensir reads schedules of version {} only", format_version));
  }
  const Line& function = expect(1, "function @NAME FINGERPRINT", 3);
  schedule.function = function.words[1].substr(function.words[1].starts_with('@') ? 1 : 0);
  schedule.fingerprint = function.words[2];
  const Line& width = expect(2, "vector-bits BITS", 2);
  if (width.words[1] != "128" && width.words[1] != "256" && width.words[1] != "512") {
    throw ir::Error(*schedule.source, width.span, "vectors have 128, 256 or 512 bits");
  }
  schedule.vector_bytes = std::stoi(width.words[1]) / 8;
  const auto device = std::find_if(lines.begin() + 3, lines.end(),
                                   [](const Line& line) { return line.words[0] == "device"; });
  schedule.steps = read_steps<Step>(*schedule.source, {lines.begin() + 3, device}, "");
  if (device != lines.end()) {
    expect(static_cast<std::size_t>(device - lines.begin()), "device", 1);
    schedule.device_steps =
        read_steps<DeviceStep>(*schedule.source, {device + 1, lines.end()}, " for a device");
  }
  return schedule;
}

std::string to_text(const Schedule& schedule) {
  std::string text = fmt::format("tensir-schedule {}\nfunction @{} {}\nvector-bits {}\n\n", format_version,
                                 schedule.function, schedule.fingerprint, schedule.vector_bytes * 8);
  for (const Step& step : schedule.steps) text += to_text(step) + '\n';
  if (!schedule.device_steps.empty()) text += schedule.steps.empty() ? "device\n" : "\ndevice\n";
  for (const DeviceStep& step : schedule.device_steps) text += to_text(step) + '\n';
  return text;
}

std::string to_text(const Step& step) { return line_of(step); }

std::string to_text(const DeviceStep& step) { return line_of(step); }

}  // namespace tensir::lower
