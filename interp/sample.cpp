#include "interp/sample.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "interp/call_data.h"
#include "interp/machine.h"
#include "interp/suspects.h"
#include "interp/sweep.h"

namespace tensir::interp {
namespace {

constexpr double work_in_a_second = 1e8;
constexpr std::size_t most_swept_entries = 1 << 16;
constexpr std::size_t suspects_at_once = 32;
// An undecided entry passes with any value, so it must not keep a wrong one from being looked at.
constexpr int most_rounds_of_suspects = 16;

std::int64_t work_in(double seconds) { return static_cast<std::int64_t>(seconds * work_in_a_second); }

}  // namespace

class Sample::State {
 public:
  State(const ir::Module& module, const ir::Function& function, ir::Call& call, SampleEffort effort,
        std::uint64_t seed)
      : function_(function),
        effort_(effort),
        run_(fresh_expectation(function, call, {.record_reads = true})),
        machine_(module, function, {.record_reads = true}, run_, &history_) {
    within_most_work([&] {
      const std::int64_t count = ir::has_group(function) ? call.count : 1;
      for (std::int64_t n = 0; n < count; ++n) machine_.run_item(call.first + n);
    });
    machine_.finish_call();
    poison_unread(function, call, run_);
    run_.read.clear();
    wanted = fresh_expectation(function, call, {});
    find_written_stretches();
    sweep(Random(seed));
    list_entries();
  }

  Verdict judge(const ir::Call& after) {
    const auto size = [](const ir::ArgumentMemory& memory) { return memory.bytes.size(); };
    const bool fits = std::ranges::equal(wanted.after.arguments, after.arguments, {}, size, size);
    if (!fits) return interp::judge(function_, wanted, after);
    add_suspects(after);
    Verdict verdict = judge_entries(after);
    if (!verdict.passed()) return verdict;
    if (reference_ && !judge_entries(*reference_).passed()) {
      ++refuted_references;
      reference_.reset();
    }
    if (!reference_) reference_ = after;
    return verdict;
  }

  Expectation wanted;
  int refuted_references = 0;

 private:
  [[nodiscard]] ir::ScalarType type_of(std::size_t argument) const {
    return ir::scalar_of(ir::argument_of(function_, argument).type);
  }

  template <class Action>
  void within_most_work(const Action& action) {
    history_.work_limit = history_.work + work_in(effort_.most_seconds);
    try {
      action();
    } catch (const History::OutOfWork&) {
      throw ir::Error(
          fmt::format("@{} is too large to verify in this time: one entry of its result takes the "
                      "interpreter over {:.0f} s",
                      function_.name, effort_.most_seconds));
    }
  }

  const Cell& add(Place place) {
    if (const auto found = cells_.find(place); found != cells_.end()) return found->second;
    const Cell cell = history_.find({.number = place.argument}, place.position).value();
    return cells_[place] = cell;
  }

  void find_written_stretches() {
    const std::vector<bool> is_written = ir::written_arguments(function_);
    for (std::size_t argument = 0; argument < is_written.size(); ++argument) {
      const ir::ScalarType type = type_of(argument);
      const std::int64_t size = std::ssize(run_.after.arguments[argument].bytes) / ir::size_of(type);
      for (std::int64_t position = 0; is_written[argument] && position < size; ++position) {
        const std::int64_t begin = position;
        while (position < size && history_.is_written(argument, position)) ++position;
        if (position > begin) written_.push_back({argument, type, begin, position});
      }
    }
  }

  // The sweep that has cost least goes on, so that one whose entries share their work gets to its end.
  void sweep(Random random) {
    std::vector<Sweep> sweeps = sweeps_over(history_.results(), random);
    if (sweeps.empty()) return;
    std::set<std::pair<std::int64_t, std::size_t>> by_work;
    for (std::size_t n = 0; n < sweeps.size(); ++n) by_work.emplace(0, n);
    const auto step = [&] {
      auto least = by_work.extract(by_work.begin());
      Sweep& chosen = sweeps[least.value().second];
      const std::int64_t before = history_.work;
      add({chosen.argument(), chosen.next(random)});
      least.value().first += 1 + history_.work - before;
      if (!chosen.is_done()) by_work.insert(std::move(least));
    };
    const std::int64_t start = history_.work;
    within_most_work(step);
    history_.work_limit =
        std::max(start + work_in(effort_.seconds), history_.work + work_in(effort_.seconds) / 2);
    try {
      while (!by_work.empty() && cells_.size() < most_swept_entries) step();
    } catch (const History::OutOfWork&) {
      // The sample is as large as the effort allows.
    }
  }

  void add_suspects(const ir::Call& after) {
    const auto is_settled = [&](Place place) { return cells_.contains(place); };
    const std::int64_t enough_work = history_.work + work_in(effort_.seconds) / 8;
    bool met_undecided = true;
    for (int round = 0; round < most_rounds_of_suspects && met_undecided; ++round) {
      met_undecided = false;
      const std::vector<Place> suspects =
          reference_ ? most_different(written_, *reference_, after, suspects_at_once, is_settled)
                     : seemingly_skipped(written_, run_.after, after, suspects_at_once, is_settled);
      for (std::size_t n = 0; n < suspects.size() && (n < 2 || history_.work < enough_work); ++n)
        within_most_work([&] { met_undecided = bound(add(suspects[n])) == infinity || met_undecided; });
      if (history_.work >= enough_work) break;
    }
    list_entries();
  }

  void list_entries() {
    for (std::vector<WrittenEntry>& entries : wanted.written) entries.clear();
    for (const auto& [place, cell] : cells_) {
      wanted.written[place.argument].push_back(
          {place.position, bound(cell), cell.is_copy, cell.or_nan, cell.or_infinite});
    }
  }

  // Outside the sample, a written entry may be whatever it is.
  Verdict judge_entries(const ir::Call& after) {
    for (const Stretch& stretch : written_) {
      const std::int64_t size = ir::size_of(stretch.type);
      std::memcpy(&wanted.after.arguments[stretch.argument].bytes[stretch.begin * size],
                  &after.arguments[stretch.argument].bytes[stretch.begin * size],
                  (stretch.end - stretch.begin) * size);
    }
    for (const auto& [place, cell] : cells_) {
      const ir::ScalarType type = type_of(place.argument);
      ir::write_scalar(type,
                       &wanted.after.arguments[place.argument].bytes[place.position * ir::size_of(type)],
                       number_of(cell, type));
    }
    return interp::judge(function_, wanted, after);
  }

  const ir::Function& function_;
  SampleEffort effort_;
  History history_;
  Expectation run_;  // its memory stays the caller's, since the machine writes only to the history
  Machine machine_;
  std::vector<Stretch> written_;
  std::map<Place, Cell> cells_;
  std::optional<ir::Call> reference_;
};

Sample::Sample(const ir::Module& module, const ir::Function& function, ir::Call& call, SampleEffort effort,
               std::uint64_t seed)
    : state_(std::make_unique<State>(module, function, call, effort, seed)) {}

Sample::~Sample() = default;

Verdict Sample::judge(const ir::Call& after) { return state_->judge(after); }

int Sample::refuted_references() const { return state_->refuted_references; }

const std::vector<std::vector<WrittenEntry>>& Sample::entries() const { return state_->wanted.written; }

}  // namespace tensir::interp
