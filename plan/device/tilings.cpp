#include "plan/device/tilings.h"

#include <cmath>

#include "lower/analysis/memory.h"
#include "lower/device/team_zeros.h"
#include "lower/loops/queries.h"

namespace tensir::plan {
namespace {

// In registers of 4 bytes. With the operands in flight, more would spill.
constexpr std::int64_t most_accumulator_registers = 42;
// In one nest. More take too long to compile.
constexpr double most_written_products = 4096;

double real(std::int64_t value) { return static_cast<double>(value); }

class TilingPricer {
 public:
  TilingPricer(const Program& program, const Nest& nest, const NestZeros& zeros, const TeamShape& team)
      : program_(program), nest_(nest), team_(team), words_(std::max(widest_scalar(program, nest) / 4, 1)) {
    double entries = real(result_entries(program, nest));
    const auto* sum = std::get_if<SumBody>(&nest.body);
    std::vector<Mask> live;
    double written_out = 0;
    for (std::size_t t = 0; sum != nullptr && t < sum->terms.size(); ++t) {
      const Term& term = sum->terms[t];
      live.push_back(live_products(zeros, t));
      double summed = 1;
      for (std::size_t i = first_register_loop(program, nest); i < nest.loops.size(); ++i) {
        if (uses(program, term, nest.loops[i].axis)) summed *= real(program.extents[nest.loops[i].axis]);
      }
      const double products = entries * summed * live.back().share();
      arithmetic_ += products;
      double copies = products;
      for (const Loop& loop : nest.loops) {
        const bool is_looped = contains(nest.tile_order, loop.axis) || uses(program, term, loop.axis);
        if (is_looped && !is_irregular(program, nest, loop.axis)) copies /= real(program.extents[loop.axis]);
      }
      written_out += copies;
      for (const Access& input : term.inputs) {
        if (!is_inlined(program, term, input)) {
          operands_.push_back({&input, summed, products});
        } else if (words_ > 1) {
          literal_moves_ += products * real(words_);
        }
      }
    }
    rolls_ = written_out > most_written_products;
    if (sum == nullptr || !is_literal(sum->beta, 1)) live.push_back(zeros.demand);
    entries *= zeros.demand.share();
    if (sum == nullptr) {
      arithmetic_ = entries * real(std::ssize(std::get<MapBody>(nest.body).values) - 1);
      for_each_input(nest, [&](const Access& input) { operands_.push_back({&input, 1, entries}); });
    } else if (!zeros.old.is_empty()) {
      operands_.push_back({&nest.result, 1, entries});
    }
    operands_.push_back({&nest.result, 1, entries});
    for (std::size_t i = 0; i < first_register_loop(program, nest); ++i) {
      if (!contains(nest.tile_order, nest.loops[i].axis)) continue;
      Side side{&nest.loops[i], 1, is_irregular(program, nest, nest.loops[i].axis)};
      for (const Mask& mask : live)
        side.live = std::max(side.live, hull_along(program, mask, side.loop->axis).second);
      sides_.push_back(side);
    }
  }

  std::vector<DeviceTiling> all() {
    // The loops as they are, and with each of the others as the threads' fastest.
    for (std::size_t fastest = sides_.size(); fastest-- > 0;) {
      const bool as_given = fastest + 1 == sides_.size();
      if (!as_given && (team_.serial || sides_[fastest].irregular || sides_[fastest].live == 1)) continue;
      const std::vector<Side> given = sides_;
      const auto moved = sides_.begin() + static_cast<std::ptrdiff_t>(fastest);
      std::rotate(moved, moved + 1, sides_.end());
      choose_sizes(0, most_accumulator_registers / words_, 2);
      sides_ = given;
    }
    if (sides_.empty()) found_.push_back(price());
    return std::move(found_);
  }

 private:
  struct Side {
    const Loop* loop = nullptr;
    std::int64_t live = 1;  // the indices up to the last that has work
    bool irregular = false;
    std::int64_t size = 1;
  };
  struct Operand {
    const Access* access = nullptr;
    double summed = 1;
    double uses = 0;  // for one item
  };

  // At most `free_sides` of the regular sides get more than one index, and none beside an irregular one,
  // whose code that would repeat.
  void choose_sizes(std::size_t position, std::int64_t room, int free_sides) {
    if (position == sides_.size()) {
      found_.push_back(price());
      return;
    }
    Side& side = sides_[position];
    std::set<std::int64_t> sizes;
    const bool repeats_code = std::ranges::any_of(sides_, &Side::irregular) || free_sides == 0;
    if (side.irregular && !rolls_) {
      for (std::int64_t more = 0; more < 4; ++more)
        sizes.insert(ceil_div(side.live, ceil_div(side.live, room) + more));
    } else if (repeats_code || side.live <= 1) {
      sizes.insert(1);
    } else {
      sizes = {1, ceil_div(side.live, 2), ceil_div(side.live, 3), side.live};
      for (std::int64_t size = 2; size < side.live && size <= 16; size *= 2) sizes.insert(size);
    }
    for (const std::int64_t size : sizes) {
      if (size > room) break;
      side.size = size;
      choose_sizes(position + 1, room / size, free_sides - (size > 1 ? 1 : 0));
    }
  }

  // In bytes, from one index of the axis to the next; `none` for the slot.
  [[nodiscard]] std::int64_t stride_of(const Access& access, AxisId axis) const {
    const Buffer& buffer = program_.buffers[access.buffer];
    const std::int64_t size = ir::size_of(buffer.scalar);
    if (axis != none) return stride_along(program_, access, axis) * size;
    const ir::GroupType* group = group_of(program_, buffer);
    if (group == nullptr) return 0;
    if (buffer.item != none || group->layout == ir::GroupLayout::pointers) return INT32_MAX;
    const bool interleaved = group->layout == ir::GroupLayout::interleaved;
    return interleaved ? size : ir::span(group->item) * size;
  }

  // The cache lines, or the rounds through the banks of scratch memory, of one access by a warp.
  [[nodiscard]] double lines_of(const Access& access) const {
    const Buffer& buffer = program_.buffers[access.buffer];
    if (buffer.home == Home::temporary && !team_.spread) return access.coordinates.empty() ? 1 : real(words_);
    std::vector<std::pair<std::int64_t, std::int64_t>> dimensions;  // count and stride, the fastest first
    for (auto side = sides_.rbegin(); side != sides_.rend() && !team_.serial; ++side) {
      if (!side->irregular)
        dimensions.emplace_back(ceil_div(side->live, side->size),
                                stride_of(access, side->loop->axis) * side->size);
    }
    dimensions.insert(team_.slots_first ? dimensions.begin() : dimensions.end(),
                      {team_.slots, stride_of(access, none)});
    double lanes = gpu::warp;
    double pieces = 1;
    double span = ir::size_of(buffer.scalar);
    for (const auto& [count, stride] : dimensions) {
      const double taken = std::min(real(count), lanes);
      lanes /= taken;
      if (real(stride) <= std::max(span, real(gpu::line_bytes))) {
        span += (taken - 1) * real(stride);
      } else {
        pieces *= taken;
      }
    }
    return pieces * std::ceil(span / gpu::line_bytes);
  }

  [[nodiscard]] DeviceTiling price() const {
    constexpr double setup = 24;        // instructions that find a task's indices
    constexpr double issue_cycles = 3;  // from one instruction of a warp to its next
    DeviceTiling tiling;
    tiling.rolls = rolls_;
    double pieces = 1;  // of code
    double alike = 1;   // tiles that share one
    for (const Side& side : sides_) {
      tiling.sizes.emplace_back(side.loop, side.size);
      (side.irregular && !rolls_ ? pieces : alike) *= real(ceil_div(side.live, side.size));
    }
    const double tiles = pieces * alike;
    const double arithmetic = arithmetic_ / tiles;
    double instructions = arithmetic + literal_moves_ / tiles + (team_.serial ? 2 : setup);
    double lines = 0;
    for (const Operand& operand : operands_) {
      double accesses = operand.summed;
      for (const Side& side : sides_)
        accesses *= uses(program_, *operand.access, side.loop->axis) ? real(side.size) : 1;
      accesses = std::min(accesses, operand.uses / tiles);
      const bool in_memory = program_.buffers[operand.access->buffer].home == Home::argument;
      // A store goes through to L2.
      const double weight = in_memory && operand.access == &nest_.result ? 2 : 1;
      instructions += accesses;
      lines += accesses * weight * lines_of(*operand.access);
    }
    const double warps = team_.serial ? tiles * std::ceil(real(team_.slots) / gpu::warp)
                                      : pieces * std::ceil(alike * real(team_.slots) / gpu::warp);
    tiling.busy = warps * std::max({arithmetic * real(words_) / 4, lines, instructions / 4});
    tiling.latency = std::ceil(warps / team_.warps) * std::max(instructions * issue_cycles, lines);
    return tiling;
  }

  const Program& program_;
  const Nest& nest_;
  const TeamShape& team_;
  std::int64_t words_;  // registers for one value
  bool rolls_ = false;
  double arithmetic_ = 0;
  double literal_moves_ = 0;  // an instruction has no room for a double
  std::vector<Operand> operands_;
  std::vector<Side> sides_;
  std::vector<DeviceTiling> found_;
};

}  // namespace

std::vector<DeviceTiling> device_tilings(const Program& program, const Nest& nest, const NestZeros& zeros,
                                         const TeamShape& team) {
  constexpr std::size_t most = 4;
  // Other teams fill the waits of one, and a nest that is spread has all multiprocessors.
  const double waits = team.spread ? gpu::multiprocessors : 0.25;
  std::vector<DeviceTiling> tilings = TilingPricer(program, nest, zeros, team).all();
  std::ranges::stable_sort(tilings, {},
                           [&](const DeviceTiling& tiling) { return tiling.busy + waits * tiling.latency; });
  tilings.resize(std::min(tilings.size(), most));
  return tilings;
}

std::vector<DeviceStep> steps_for(const DeviceTiling& tiling, const Nest& nest) {
  step::Interchange order{nest.name, {}};
  step::Registers registers{nest.name, {}};
  bool reordered = false;
  for (std::size_t i = 0; i < tiling.sizes.size(); ++i) {
    const auto& [loop, size] = tiling.sizes[i];
    reordered = reordered || loop->name != nest.loops[i].name;
    order.loops.push_back(loop->name);
    if (size > 1) registers.sizes.emplace_back(loop->name, size);
  }
  std::vector<DeviceStep> steps;
  if (reordered) steps.emplace_back(order);
  if (!registers.sizes.empty()) steps.emplace_back(registers);
  if (tiling.rolls) steps.emplace_back(step::Roll{nest.name, 2});
  return steps;
}

}  // namespace tensir::plan
