#include "backends/shared_folds.h"

#include <fmt/format.h>

#include "backends/c_interface.h"
#include "lower/loops/queries.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {
namespace {

constexpr std::string_view shared_folds_text =
#include "backends/shared_folds.inc"
    ;

constexpr std::int64_t bytes_of_share = 64;
constexpr std::int64_t bytes_of_log = 4096;
constexpr std::int64_t bytes_of_update = 16;
// A block that may make more updates than this is not shared, since its logs would take too much memory.
constexpr std::int64_t most_updates = 1 << 22;

// At the char* `p`.
std::string fold_at_once(VectorSpelling& spelling, const lower::Fold& fold, const std::string& value) {
  const lower::ValueType type = fold.type;
  const std::string old = spelling.load(type, "p", {});
  const bool is_min = fold.fold == ir::Fold::min;
  const ir::ScalarOp op = fold.fold == ir::Fold::add ? ir::ScalarOp::add
                          : is_min                   ? ir::ScalarOp::min
                                                     : ir::ScalarOp::max;
  std::string folded = spelling.compute(op, type, type, {old, value, ""});
  // The neutral value is a NaN, for which no exception is due.
  if (op != ir::ScalarOp::add && ir::is_float(type.scalar))
    folded = fmt::format("{1} != {1} || __builtin_is{2}({0}, {1}) ? {0} : {1}", old, value,
                         is_min ? "less" : "greater");
  return spelling.store(type, "p", {}, folded);
}

}  // namespace

SharedFolds::SharedFolds(const lower::Kernel& kernel) : workspace_bytes_(kernel.workspace_bytes) {
  count(kernel.body, 1, false);
  for (Target& target : targets_) {
    target.share = workspace_bytes_;
    workspace_bytes_ += bytes_of_share;
  }
  bytes_with_logs_ = workspace_bytes_;
  if (std::ranges::any_of(targets_,
                          [](const Target& any) { return any.of_block + any.at_end > most_updates; }))
    return;
  for (Target& target : targets_) {
    // A run is as long as the log has room for, and its last block prefetches no nodes.
    const std::int64_t for_long_runs = std::clamp<std::int64_t>(32 * target.of_block, 1 << 15, 1 << 17);
    target.capacity =
        std::max(target.of_block > 0 ? for_long_runs : 1 << 8, 3 * (target.of_block + target.at_end));
    target.log = bytes_with_logs_;
    bytes_with_logs_ += bytes_of_log + 2 * target.capacity * bytes_of_update;
  }
}

void SharedFolds::count(const lower::Block& block, double runs, bool at_end) {
  for (const lower::Op& op : block) {
    const auto* loop = std::get_if<lower::For>(&op.node);
    const auto* section = std::get_if<lower::Section>(&op.node);
    lower::for_each_block(op, [&](const lower::Block& inner) {
      count(inner, runs * static_cast<double>(loop != nullptr ? lower::trips(*loop) : 1),
            at_end || (section != nullptr && section->is_last));
    });
    const auto* fold = std::get_if<lower::Fold>(&op.node);
    if (fold == nullptr || fold->shared_result == lower::none) continue;
    auto target = std::ranges::find(targets_, fold->shared_result, &Target::argument);
    if (target == targets_.end()) target = targets_.insert(target, {fold->shared_result, *fold});
    (at_end ? target->at_end : target->of_block) +=
        static_cast<std::int64_t>(std::clamp(runs, 0.0, 2.0 * most_updates));
  }
}

std::string SharedFolds::prelude() const { return empty() ? "" : std::string(shared_folds_text); }

std::string SharedFolds::definitions(VectorSpelling& spelling) const {
  std::string text;
  for (const Target& target : targets_) {
    text += fmt::format(R"(
static inline void apply_updates{0}(const TensirFolds1::Update* update, const TensirFolds1::Update* end) {{
  for (; update < end; ++update) {{
    char* p = update->address;
    {1} value;
    __builtin_memcpy(&value, &update->bits, sizeof value);
    {2}
  }}
}}
)",
                        target.argument, spelling.name(target.fold.type),
                        fold_at_once(spelling, target.fold, "value"));
  }
  return text;
}

std::string SharedFolds::locals(const lower::Block& body) const {
  std::set<int> used;
  lower::for_each_op(body, [&](const lower::Op& op) {
    if (const auto* fold = std::get_if<lower::Fold>(&op.node)) used.insert(fold->shared_result);
  });
  std::string text;
  for (const Target& target : targets_) {
    if (!used.contains(target.argument)) continue;
    text += fmt::format(R"(  TensirFolds1::Share* share{0} = (TensirFolds1::Share*)(workspace + {1});
  const uint64_t low{0} = share{0}->low, owned{0} = share{0}->bytes;
)",
                        target.argument, target.share);
  }
  return text;
}

std::string SharedFolds::own_everything() const {
  std::string text;
  for (const Target& target : targets_)
    text +=
        fmt::format("  *(TensirFolds1::Share*)(memory + {}) = {{0, UINT64_MAX, nullptr}};\n", target.share);
  return text;
}

std::string SharedFolds::on_threads(const std::string& work) const {
  if (targets_.front().capacity == 0) return "";
  std::string rows;
  for (const Target& target : targets_) {
    rows += fmt::format("\n        {{(char*){}, apply_updates{}, {}, {}, {}, {}, {}}},",
                        c_argument(target.argument), target.argument, target.of_block, target.at_end,
                        target.capacity, target.share, target.log);
  }
  return fmt::format(R"(const TensirFolds1::Target targets[] = {{{}}};
    if (!TensirFolds1::spread(threads, blocks, targets, {}, memory, per_thread, {})))",
                     rows, targets_.size(), work);
}

std::string fold_statement(VectorSpelling& spelling, const lower::Fold& fold, const std::string& address,
                           const std::string& value) {
  const std::string at_once = fold_at_once(spelling, fold, value);
  if (fold.shared_result == lower::none) return fmt::format("{{ char* p = {}; {} }}", address, at_once);
  return fmt::format(
      "{{ char* p = {0}; if (__builtin_expect((uintptr_t)p - low{1} < owned{1}, 1)) {{ {2} }} "
      "else {{ TensirFolds1::Update* later = share{1}->next++; later->address = p; {3} }} }}",
      address, fold.shared_result, at_once, spelling.store(fold.type, "&later->bits", {}, value));
}

}  // namespace tensir::backends
