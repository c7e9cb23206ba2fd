#include "plan/vector_axes.h"

#include "lower/vector/lane_pieces.h"
#include "plan/large_nests.h"
#include "plan/merge_modes.h"
#include "plan/sparse_factors.h"
#include "plan/strides.h"

namespace tensir::plan {
namespace {

// One way to vectorize a nest.
struct AxisChoice {
  // A temporary whose layout is open, and what it costs if it does not lie along this mode.
  struct Wish {
    BufferId temporary = none;
    int mode = none;
    double cycles_if_across = 0;
  };

  AxisId axis = none;
  std::int64_t extent = 1;
  double cycles = 0;
  std::vector<Wish> wishes{};
};

// Prices a nest's vectors along one axis, with two loads, two operations or one store in a cycle.
class AxisPricer {
 public:
  AxisPricer(const Program& program, const Nest& nest, AxisId axis, int vector_bytes)
      : program_(program),
        nest_(nest),
        choice_{axis, axis == none ? 1 : program.extents[axis]},
        lanes_(axis == none ? 1 : lanes_along(program, nest, axis, vector_bytes)) {}

  AxisChoice price() {
    const double results = vectors_over(nest_.tile_order);
    move(nest_.result, results, results, true);
    const auto* sum = std::get_if<SumBody>(&nest_.body);
    if (sum == nullptr) {
      choice_.cycles += results * static_cast<double>(std::get<MapBody>(nest_.body).values.size()) / 4;
      for_each_input(nest_, [&](const Access& input) { move(input, results, results, false); });
      return choice_;
    }
    if (!is_literal(sum->beta, 0)) move(nest_.result, results, results, false);
    for (const Term& term : sum->terms) {
      std::vector<AxisId> axes = nest_.tile_order;
      for (const Loop& loop : nest_.loops) {
        if (!contains(axes, loop.axis) && uses(program_, term, loop.axis)) axes.push_back(loop.axis);
      }
      const double products = vectors_over(axes);
      choice_.cycles += products / 2;
      for (const Access& input : term.inputs) move(input, vectors_over(axes_of(input)), products, false);
    }
    return choice_;
  }

 private:
  [[nodiscard]] double vectors_over(const std::vector<AxisId>& axes) const {
    double vectors = 1;
    for (const AxisId axis : axes)
      vectors *= static_cast<double>(ceil_div(program_.extents[axis], axis == choice_.axis ? lanes_ : 1));
    return vectors;
  }

  // For a vector that is moved in pieces, and turned together with its neighbours.
  [[nodiscard]] double cycles_to_transpose(const Buffer& buffer) const {
    return 0.75 * lanes_ * ir::size_of(buffer.scalar) / piece_bytes;
  }

  // Beyond those of a whole vector that lies adjacent.
  [[nodiscard]] double cycles_to_gather(const Access& access) const {
    constexpr std::int64_t most_permuted = 5;
    const Buffer& buffer = program_.buffers[access.buffer];
    if (buffer.pattern) return lanes_;
    const Strides strides(program_, access);
    if (!strides.has(choice_.axis)) return 0;
    if (strides.is_adjacent(choice_.axis)) return choice_.extent < lanes_ ? 0.5 : 0;
    if (strides.adjacent == none) return 0.6 * lanes_;
    const std::int64_t stride = strides.scalars.at(choice_.axis);
    return stride <= most_permuted && lanes_ * strides.scalar_bytes == 64 ? 0.4 * static_cast<double>(stride)
                                                                          : cycles_to_transpose(buffer);
  }

  void move(const Access& access, double vectors, double uses_in_all, bool stores) {
    constexpr double reuse_in_tile = 5;
    constexpr double worth_a_copy = 24;
    const Buffer& buffer = program_.buffers[access.buffer];
    const double moves = std::max(vectors, uses_in_all / reuse_in_tile);
    // Loads run beside the arithmetic.
    choice_.cycles += moves * (stores ? 0.7 : 0.3);
    if (choice_.axis == none || !uses(program_, access, choice_.axis) ||
        (buffer.data && !buffer.stored_dense))
      return;
    const double gathers = uses_in_all >= worth_a_copy * vectors ? 1.5 * vectors : moves * (stores ? 1.6 : 1);
    if (!buffer.strides.empty() || buffer.pattern) {
      choice_.cycles += gathers * cycles_to_gather(access);
    } else if (const int mode = mode_along(access, choice_.axis); mode != none) {
      choice_.wishes.push_back({access.buffer, mode, gathers * cycles_to_transpose(buffer)});
    } else {
      choice_.cycles += gathers * lanes_;
    }
  }

  const Program& program_;
  const Nest& nest_;
  AxisChoice choice_;
  int lanes_;
};

bool is_open_to_choice(const Program& program, const Nest& nest, int vector_bytes) {
  // Vectors along so few indices are seldom the best, wherever the zeros lie.
  constexpr std::int64_t tiny = 25;
  bool is_open = !nest.call && ruled_vector_axis(program, nest, vector_bytes) == none;
  for_each_access(nest, [&](const Access& access) {
    const Buffer& buffer = program.buffers[access.buffer];
    is_open = is_open && (!skips_zeros(buffer) || entry_count(buffer) <= tiny);
  });
  return is_open;
}

// For each nest, its choices and the one that is taken.
class AxisSearch {
 public:
  explicit AxisSearch(const ScheduleBuilder& builder) : buffers_(builder.program().buffers.size()) {
    const Program& program = builder.program();
    const int bytes = builder.vector_bytes();
    for_each_nest(program.body, [&](const Nest& nest) {
      Slot& slot = slots_.emplace_back(Slot{nest.name, is_open_to_choice(program, nest, bytes)});
      if (nest.vector_axis != none) {
        slot.choices = {AxisPricer(program, nest, nest.vector_axis, bytes).price()};
      } else if (slot.is_open) {
        slot.choices = {AxisPricer(program, nest, none, bytes).price()};
        for (auto axis = nest.tile_order.rbegin(); axis != nest.tile_order.rend(); ++axis) {
          if (lanes_along(program, nest, *axis, bytes) > 1)
            slot.choices.push_back(AxisPricer(program, nest, *axis, bytes).price());
        }
      } else {
        const AxisId ruled = ruled_vector_axis(program, nest, bytes);
        const AxisId likely = ruled != none || nest.tile_order.empty() ? ruled : nest.tile_order.back();
        slot.choices = {AxisPricer(program, nest, likely, bytes).price()};
      }
      if (!slot.is_open) slot.choices[0].cycles = 0;
    });
  }

  [[nodiscard]] double cycles() const {
    std::vector<int> fast_modes(buffers_, none);
    double total = 0;
    for (const Slot& slot : slots_) {
      const AxisChoice& choice = slot.choices[slot.taken];
      total += choice.cycles;
      for (const AxisChoice::Wish& wish : choice.wishes) {
        int& fast = fast_modes[wish.temporary];
        if (fast == none) fast = wish.mode;
        total += fast == wish.mode ? 0 : wish.cycles_if_across;
      }
    }
    return total;
  }

  // A chain of nests gains only if all change together. So each extent is a start, with all nests that have
  // it running along it.
  double minimize() {
    std::set<std::int64_t> extents;
    for (const Slot& slot : slots_) {
      for (const AxisChoice& choice : slot.choices) extents.insert(choice.extent);
    }
    std::optional<AxisSearch> best;
    for (const std::int64_t extent : extents) {
      for (Slot& slot : slots_) {
        const auto rank = [&](const AxisChoice& choice) {
          return std::pair(choice.extent != extent || choice.axis == none, choice.cycles);
        };
        slot.taken = std::ranges::min_element(slot.choices, {}, rank) - slot.choices.begin();
      }
      while (improve()) {
      }
      if (!best || cycles() < best->cycles()) best = *this;
    }
    if (best) *this = std::move(*best);
    return cycles();
  }

  [[nodiscard]] VectorAxes axes() const {
    VectorAxes all;
    for (const Slot& slot : slots_) {
      if (slot.is_open) all[slot.nest] = slot.choices[slot.taken].axis;
    }
    return all;
  }

 private:
  struct Slot {
    std::string nest;
    bool is_open = false;
    std::vector<AxisChoice> choices{};
    std::size_t taken = 0;
  };

  // Changes one nest at a time; whether any gained.
  bool improve() {
    const double before = cycles();
    double least = before;
    for (Slot& slot : slots_) {
      std::size_t best = slot.taken;
      for (slot.taken = 0; slot.taken < slot.choices.size(); ++slot.taken) {
        if (const double now = cycles(); now < least) std::tie(least, best) = std::pair(now, slot.taken);
      }
      slot.taken = best;
    }
    return least < before;
  }

  std::size_t buffers_;
  std::vector<Slot> slots_;
};

}  // namespace

VectorAxes choose_vector_axes(ScheduleBuilder& builder) {
  // The search takes time with the cube of their number.
  constexpr std::size_t most_nests = 128;
  const std::vector<Nest> nests = builder.nests();
  if (nests.size() > most_nests) return {};
  AxisSearch search(builder);
  search.minimize();
  for (const Nest& nest : nests) {
    ScheduleBuilder merged = builder;
    if (!merge_modes(merged, nest.name)) continue;
    AxisSearch other(merged);
    if (other.minimize() >= search.cycles()) continue;
    builder = std::move(merged);
    search = std::move(other);
  }
  return search.axes();
}

double cycles_along_vectors(const ScheduleBuilder& builder) { return AxisSearch(builder).cycles(); }

}  // namespace tensir::plan
