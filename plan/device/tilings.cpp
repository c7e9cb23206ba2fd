#include "plan/device/tilings.h"

#include <cmath>
#include <numeric>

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
      : program_(program),
        nest_(nest),
        team_(team),
        device_(*team.device),
        words_(std::max(widest_scalar(program, nest) / 4, 1)) {
    const auto* sum = std::get_if<SumBody>(&nest.body);
    std::vector<Mask> live;
    for (std::size_t t = 0; sum != nullptr && t < sum->terms.size(); ++t)
      add_term(sum->terms[t], live.emplace_back(live_products(zeros, t)));
    rolls_ = written_out_ > most_written_products;
    if (sum == nullptr || !is_literal(sum->beta, 1)) live.push_back(zeros.demand);
    const double entries = real(result_entries(program, nest)) * zeros.demand.share();
    Part& rest = parts_.emplace_back();
    if (sum == nullptr) {
      rest.arithmetic = entries * real(std::ssize(std::get<MapBody>(nest.body).values) - 1);
      for_each_input(nest, [&](const Access& input) { rest.operands.push_back({&input, entries}); });
    } else if (!zeros.old.is_empty()) {
      rest.operands.push_back({&nest.result, entries});
    }
    rest.operands.push_back({&nest.result, entries});
    for (std::size_t i = 0; i < first_register_loop(program, nest); ++i) {
      if (!contains(nest.tile_order, nest.loops[i].axis)) continue;
      Side side{&nest.loops[i], 1, is_irregular(program, nest, nest.loops[i].axis)};
      for (const Mask& mask : live)
        side.live = std::max(side.live, hull_along(program, mask, side.loop->axis).second);
      std::set<std::int64_t> changes;
      for (const Mask& mask : live)
        std::ranges::copy(mask.changes(side.loop->axis), std::inserter(changes, changes.end()));
      side.runs += std::distance(changes.begin(), changes.lower_bound(side.live));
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
    if (sides_.empty()) add_tilings();
    return std::move(found_);
  }

 private:
  struct Side {
    const Loop* loop = nullptr;
    std::int64_t live = 1;  // the indices up to the last that has work
    bool irregular = false;
    std::int64_t size = 1;
    std::int64_t runs = 1;  // of indices that have the same terms
  };
  struct Operand {
    const Access* access = nullptr;
    double uses = 0;  // for one item
  };
  // A term of a sum, or all the rest of the nest.
  struct Part {
    double arithmetic = 0;       // for one item, like the next
    double literal_moves = 0;    // an instruction has no room for a double
    double steps = 1;            // of its sum
    const Loop* loop = nullptr;  // of its sum, if there is just one, and all its steps are alike
    std::vector<Operand> operands;
  };

  void add_term(const Term& term, const Mask& live) {
    Part& part = parts_.emplace_back();
    part.arithmetic = real(result_entries(program_, nest_)) * live.share();
    int loops = 0;
    for (std::size_t i = first_register_loop(program_, nest_); i < nest_.loops.size(); ++i) {
      const Loop& loop = nest_.loops[i];
      if (!uses(program_, term, loop.axis)) continue;
      part.arithmetic *= real(program_.extents[loop.axis]);
      part.steps *= real(std::max<std::int64_t>(hull_along(program_, live, loop.axis).second, 1));
      part.loop = ++loops == 1 && !is_irregular(program_, nest_, loop.axis) ? &loop : nullptr;
    }
    double copies = part.arithmetic;
    for (const Loop& loop : nest_.loops) {
      const bool is_looped = contains(nest_.tile_order, loop.axis) || uses(program_, term, loop.axis);
      if (is_looped && !is_irregular(program_, nest_, loop.axis)) copies /= real(program_.extents[loop.axis]);
    }
    written_out_ += copies;
    for (const Access& input : term.inputs) {
      if (!is_inlined(program_, term, input)) {
        part.operands.push_back({&input, part.arithmetic});
      } else if (words_ > 1) {
        part.literal_moves += part.arithmetic * real(words_);
      }
    }
  }

  static bool stays_a_loop(const Part& part, std::int64_t unroll) {
    return unroll > 0 && part.loop != nullptr && part.steps >= real(2 * unroll);
  }

  // With the present sizes: the sums written out, and as loops of two and of four steps a trip.
  void add_tilings() {
    found_.push_back(price(0));
    for (std::int64_t unroll = 2; !team_.serial && unroll <= 4; unroll *= 2) {
      if (std::ranges::any_of(parts_, [&](const Part& part) { return stays_a_loop(part, unroll); }))
        found_.push_back(price(unroll));
    }
  }

  // At most `free_sides` of the regular sides get more than one index, and none beside an irregular one,
  // whose code that would repeat.
  void choose_sizes(std::size_t position, std::int64_t room, int free_sides) {
    if (position == sides_.size()) {
      add_tilings();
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
      for (std::int64_t size = 2; size < side.live && size <= 16; ++size) {
        if (size == 2 || size % 4 == 0 || side.live % size == 0) sizes.insert(size);
      }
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
    // A table is laid out for its threads.
    if (buffer.data && axis != none) return uses(program_, access, axis) ? size : 0;
    if (axis != none) return stride_along(program_, access, axis) * size;
    const ir::GroupType* group = group_of(program_, buffer);
    if (group == nullptr) return buffer.varies ? size : 0;
    if (buffer.item != none || group->layout == ir::GroupLayout::pointers) return INT32_MAX;
    const bool interleaved = group->layout == ir::GroupLayout::interleaved;
    return interleaved ? size : ir::span(group->item) * size;
  }

  // How many entries one instruction loads. The caller's memory need not be aligned for more than one.
  [[nodiscard]] std::int64_t entries_of_a_load(const Access& access, const Part& part,
                                               std::int64_t unroll) const {
    const Buffer& buffer = program_.buffers[access.buffer];
    const std::int64_t most = gpu::widest_access / ir::size_of(buffer.scalar);
    if (buffer.data && !sides_.empty() && uses(program_, access, sides_.back().loop->axis))
      return std::gcd(sides_.back().size, most);
    const bool runs_down_columns =
        stays_a_loop(part, unroll) && !access.coordinates.empty() &&
        contains(access.coordinates[0].axes, std::pair(part.loop->axis, std::int64_t{1}));
    return runs_down_columns && buffer.home == Home::temporary && (!team_.slots_first || team_.slots == 1)
               ? std::gcd(unroll, most)
               : 1;
  }

  // The cycles of one access by a wave: its cache lines, or its rounds through the banks of scratch memory.
  [[nodiscard]] double cycles_of(const Access& access, double bytes) const {
    constexpr double bytes_of_all_banks = 128;
    const auto line = real(device_.line_bytes);
    double lanes = real(device_.wave);
    double distinct = 1;
    double pieces = 1;
    double span = bytes;
    const auto add_dimension = [&](std::int64_t count, std::int64_t stride) {
      const double taken = std::min(real(count), lanes);
      lanes /= taken;
      distinct *= stride == 0 ? 1 : taken;
      if (real(stride) <= std::max(span, line)) {
        span += (taken - 1) * real(stride);
      } else {
        pieces *= taken;
      }
    };
    if (team_.slots_first) add_dimension(team_.slots, stride_of(access, none));
    for (auto side = sides_.rbegin(); side != sides_.rend() && !team_.serial; ++side) {
      if (!side->irregular)
        add_dimension(ceil_div(side->live, side->size), stride_of(access, side->loop->axis) * side->size);
    }
    if (!team_.slots_first) add_dimension(team_.slots, stride_of(access, none));
    const bool in_scratch = program_.buffers[access.buffer].home == Home::temporary && !team_.spread;
    return std::max({in_scratch ? distinct * bytes / bytes_of_all_banks : pieces * std::ceil(span / line),
                     real(device_.wave) * bytes / device_.broadcast_bytes, 1.0});
  }

  // The share of a sum's steps that stand in the code.
  [[nodiscard]] double written_share(const Part& part, std::int64_t unroll, double tiles) const {
    if (!stays_a_loop(part, unroll)) {
      if (part.arithmetic / tiles <= most_unrolled_products) return 1;
      unroll = unroll_of_long_sums;
      if (part.loop == nullptr && std::ranges::any_of(sides_, &Side::irregular)) return 1;
    }
    return (real(unroll) + std::fmod(part.steps, real(unroll))) / part.steps;
  }

  [[nodiscard]] DeviceTiling price(std::int64_t unroll) const {
    constexpr double setup = 30;        // instructions that find a task's indices
    constexpr double each_trip = 5;     // of a loop
    constexpr double issue_cycles = 3;  // from one instruction of a wave to its next
    DeviceTiling tiling{.unroll = unroll, .rolls = rolls_};
    double pieces = 1;    // of code
    double alike = 1;     // tiles that share one
    double versions = 1;  // for each run, and for partial tiles
    for (const Side& side : sides_) {
      tiling.sizes.emplace_back(side.loop, side.size);
      const bool has_own_code = side.irregular && !rolls_;
      (has_own_code ? pieces : alike) *= real(ceil_div(side.live, side.size));
      if (!side.irregular)
        versions *=
            real(std::min(side.runs + (side.live % side.size == 0 ? 0 : 1), ceil_div(side.live, side.size)));
    }
    const double tiles = pieces * alike;
    double arithmetic = 0;
    double instructions = team_.serial ? 2 : setup;
    double written = instructions;
    double lines = 0;
    double waits = 1;  // a compiler moves no load into the trip before
    for (const Part& part : parts_) {
      arithmetic += part.arithmetic / tiles;
      double own = (part.arithmetic + part.literal_moves) / tiles;
      for (const Operand& operand : part.operands) {
        const Buffer& buffer = program_.buffers[operand.access->buffer];
        double accesses = part.steps;
        for (const Side& side : sides_)
          accesses *= uses(program_, *operand.access, side.loop->axis) ? real(side.size) : 1;
        const auto joined = real(entries_of_a_load(*operand.access, part, unroll));
        accesses = std::min(accesses, operand.uses / tiles) / joined;
        // A store goes through to L2.
        const double weight = buffer.home == Home::argument && operand.access == &nest_.result ? 2 : 1;
        own += accesses;
        lines += accesses * weight * cycles_of(*operand.access, joined * ir::size_of(buffer.scalar));
      }
      if (stays_a_loop(part, unroll)) {
        tiling.looped.push_back(part.loop);
        own += each_trip * part.steps / real(unroll);
        waits += part.steps / real(unroll);
      }
      instructions += own;
      written += own * written_share(part, unroll, tiles);
    }
    const auto wave = real(device_.wave);
    const double waves = team_.serial ? tiles * std::ceil(real(team_.slots) / wave)
                                      : pieces * (std::ceil(alike * real(team_.slots) / wave) + versions - 1);
    const double products = words_ > 1 ? device_.f64_products : device_.f32_products;
    tiling.busy =
        waves * std::max({arithmetic * wave / products, lines, instructions / device_.instructions});
    tiling.latency = std::ceil(waves / team_.waves) *
                     (std::max(instructions * issue_cycles, lines) + waits * device_.load_latency);
    tiling.code_bytes = pieces * versions * written * real(device_.instruction_bytes);
    return tiling;
  }

  const Program& program_;
  const Nest& nest_;
  const TeamShape& team_;
  const Device& device_;
  std::int64_t words_;      // registers for one value
  double written_out_ = 0;  // products that have code of their own, whatever the tiles
  bool rolls_ = false;
  std::vector<Part> parts_;
  std::vector<Side> sides_;
  std::vector<DeviceTiling> found_;
};

}  // namespace

std::vector<DeviceTiling> device_tilings(const Program& program, const Nest& nest, const NestZeros& zeros,
                                         const TeamShape& team) {
  // Other teams fill the waits of one, and a nest that is spread has all multiprocessors.
  const double waits = team.spread ? real(team.device->multiprocessors) : 0.25;
  std::vector<DeviceTiling> tilings = TilingPricer(program, nest, zeros, team).all();
  for (DeviceTiling& tiling : tilings) tiling.cycles = tiling.busy + waits * tiling.latency;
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
  for (const Loop* loop : tiling.looped)
    steps.emplace_back(step::Unroll{nest.name, loop->name, tiling.unroll});
  if (tiling.rolls) steps.emplace_back(step::Roll{nest.name, 2});
  return steps;
}

}  // namespace tensir::plan
