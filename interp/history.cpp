#include "interp/history.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "ir/offsets.h"

namespace tensir::interp {
namespace {

constexpr std::size_t few_writes = 8;
constexpr std::int64_t work_of_an_entry = 30;
// A loop can make a chain of dependences longer than the stack allows.
constexpr int deepest = 200;

std::size_t storage_of(const View& view) {
  return view.root == View::Root::argument ? view.number : view.life;
}

template <class Visit>
void for_each_position(const View& view, Visit visit) {
  const auto at_offset = [&](std::int64_t /*entry*/, std::int64_t offset) {
    visit(view.start + view.step * offset);
  };
  if (!view.type->pattern) return ir::for_each_offset(view.type->extents, view.type->strides, at_offset);
  for (std::int64_t offset = 0; offset < ir::span(*view.type); ++offset) at_offset(offset, offset);
}

}  // namespace

std::size_t History::add_storage(std::int64_t scalars) {
  storages_.push_back({scalars});
  return storages_.size() - 1;
}

void History::record(const View& result, Compute compute) {
  Write& write = writes_.emplace_back(Write{result, std::move(compute), ir::span(*result.type)});
  for (std::size_t mode = 0; mode < result.type->extents.size(); ++mode) {
    if (result.type->extents[mode] > 1) write.modes.push_back(mode);
  }
  std::ranges::sort(write.modes, std::greater{},
                    [&](std::size_t mode) { return result.type->strides[mode]; });

  Storage& storage = storages_[storage_of(result)];
  storage.writes.push_back(static_cast<Time>(writes_.size() - 1));
  if (result.root != View::Root::argument && storage.writes.size() <= few_writes) return;
  const auto unmarked = storage.last_write.empty() ? storage.writes.begin() : storage.writes.end() - 1;
  storage.last_write.resize(storage.scalars, never);
  std::for_each(unmarked, storage.writes.end(), [&](Time time) {
    for_each_position(writes_[time].result,
                      [&](std::int64_t position) { storage.last_write[position] = time; });
  });
}

void History::note_reads(const View& input, std::vector<bool>& read) const {
  for_each_position(input, [&](std::int64_t position) {
    if (!is_written(input.number, position)) read[position] = true;
  });
}

bool History::is_written(std::size_t argument, std::int64_t position) const {
  const std::vector<Time>& last_write = storages_[argument].last_write;
  return !last_write.empty() && last_write[position] != never;
}

std::vector<View> History::results() const {
  std::vector<View> views;
  std::set<std::tuple<std::size_t, std::int64_t, Integers, Integers>> seen;
  for (const Write& write : writes_) {
    const View& view = write.result;
    if (view.root != View::Root::argument) continue;
    if (seen.emplace(view.number, view.start, view.type->extents, view.type->strides).second)
      views.push_back(view);
  }
  return views;
}

// Whether the position is an entry of the result. Each stride exceeds all that the smaller ones reach.
bool History::locate(const Write& write, std::int64_t position, Integers* indices) {
  const ir::MemrefType& type = *write.result.type;
  std::int64_t offset = position - write.result.start;
  if (offset < 0 || offset % write.result.step != 0) return false;
  offset /= write.result.step;
  if (offset >= write.span) return false;
  if (type.pattern) {
    if (indices != nullptr)
      *indices = {type.pattern->entries[offset].row, type.pattern->entries[offset].column};
    return true;
  }
  for (const std::size_t mode : write.modes) {
    const std::int64_t index = offset / type.strides[mode];
    if (index >= type.extents[mode]) return false;
    if (indices != nullptr) (*indices)[mode] = index;
    offset %= type.strides[mode];
  }
  return offset == 0;
}

std::optional<Cell> History::find(const View& root, std::int64_t position) {
  ++work;
  const Storage& storage = storages_[storage_of(root)];
  const Time before = storage.last_write.empty() ? now_ : std::min(now_, storage.last_write[position] + 1);
  for (auto time = std::ranges::lower_bound(storage.writes, before); time != storage.writes.begin();) {
    ++work;
    if (locate(writes_[*--time], position, nullptr)) return value_of({*time, position});
  }
  return std::nullopt;
}

// An entry that lies too deep is thrown to the outermost call, which computes it first and tries again.
Cell History::value_of(Entry entry) {
  const auto& known = writes_[entry.time].known;
  if (const auto found = known.find(entry.position); found != known.end()) return found->second;
  if (depth_ == deepest) throw Entry{entry};
  if (depth_ > 0) return evaluate(entry);
  for (std::vector<Entry> waiting{entry};;) {
    try {
      const Cell cell = evaluate(waiting.back());
      waiting.pop_back();
      if (waiting.empty()) return cell;
    } catch (const Entry& deep) {
      waiting.push_back(deep);
    }
  }
}

Cell History::evaluate(Entry entry) {
  struct Visit {
    History& history;
    Time from;
    ~Visit() {
      history.now_ = from;
      --history.depth_;
    }
  };
  spend(work_of_an_entry);
  ++depth_;
  const Visit visit{*this, std::exchange(now_, entry.time)};
  Write& write = writes_[entry.time];
  Integers indices(write.result.type->extents.size());
  locate(write, entry.position, &indices);
  const Cell cell = write.compute(indices);
  write.known.emplace(entry.position, cell);
  return cell;
}

}  // namespace tensir::interp
