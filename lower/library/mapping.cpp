#include "lower/library/mapping.h"

#include <cmath>
#include <map>

#include "lower/library/libraries.h"
#include "lower/library/operand_copies.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

using FusedAxes = std::vector<AxisId>;

// Tries every set of copies with every way to fuse the axes that they allow.
class MappingSearch {
 public:
  MappingSearch(const Program& program, const Nest& nest, Library library, int lanes)
      : program_(program),
        nest_(nest),
        sum_(std::get<SumBody>(nest.body)),
        traits_(traits_of(library)),
        trial_{.call = {.library = library, .lanes = lanes}} {
    for_each_access(nest, [&](const Access& access) {
      fix_strides(buffers_[access.buffer] = program.buffers[access.buffer], lanes);
    });
  }

  std::optional<GemmMapping> run() {
    const std::vector<Access>& inputs = sum_.terms[0].inputs;
    for (const bool swapped : {false, true}) {
      trial_.swapped = swapped;
      operands_ = {&inputs[swapped ? 1 : 0], &inputs[swapped ? 0 : 1], &nest_.result};
      for (unsigned copies = 0; copies < 8; ++copies) {
        trial_.copied = {(copies & 1U) != 0, (copies & 2U) != 0, (copies & 4U) != 0};
        if (copies_suffice() && place_scales()) try_chains();
      }
    }
    return best_;
  }

 private:
  static constexpr int a = 0;
  static constexpr int b = 1;
  static constexpr int c = 2;

  [[nodiscard]] std::int64_t stride_of(const Access& access, AxisId axis) const {
    return stride_along(program_, buffers_.at(access.buffer), access, axis);
  }

  [[nodiscard]] bool copies_suffice() const {
    return std::ranges::all_of(std::array{a, b, c}, [&](int operand) {
      const Buffer& buffer = buffers_.at(operands_.at(operand)->buffer);
      return trial_.copied.at(operand) ||
             (!buffer.pattern && buffer.scalar == sum_.type && !buffer.strides.empty() &&
              !is_foldable(program_, *operands_.at(operand)));
    });
  }

  bool place_scales() {
    trial_.scaled = trial_.copied[c] ? c : none;
    if (traits_.scales || trial_.copied[c]) return true;
    if (!is_literal(sum_.beta, 0) && !is_literal(sum_.beta, 1)) return false;
    if (is_literal(sum_.terms[0].alpha, 1)) return true;
    for (const int operand : {a, b}) {
      if (trial_.copied.at(operand) && (trial_.scaled == none || is_free_to_scale(operand)))
        trial_.scaled = operand;
    }
    return trial_.scaled != none;
  }

  [[nodiscard]] bool is_free_to_scale(int operand) const {
    return !is_foldable(program_, *operands_.at(operand)) ||
           std::holds_alternative<ir::Number>(sum_.terms[0].alpha);
  }

  [[nodiscard]] double size_of(const FusedAxes& axes) const {
    double size = 1;
    for (const AxisId axis : axes) size *= static_cast<double>(program_.extents[axis]);
    return size;
  }

  // The ways to fuse the axes that just these two operands have.
  [[nodiscard]] std::vector<FusedAxes> chains(int first, int second) const {
    FusedAxes axes = axes_of(*operands_.at(first));
    std::erase_if(axes, [&](AxisId axis) {
      return program_.extents[axis] == 1 || !uses(program_, *operands_.at(second), axis) ||
             uses(program_, *operands_.at(a + b + c - first - second), axis);
    });
    if (trial_.copied.at(first) && trial_.copied.at(second)) return {axes};
    std::vector<FusedAxes> found;
    for (const AxisId start : axes) {
      FusedAxes chain{start};
      const auto continues = [&](AxisId next) {
        return std::ranges::all_of(std::array{first, second}, [&](int operand) {
          const Access& access = *operands_.at(operand);
          return trial_.copied.at(operand) ||
                 stride_of(access, next) == stride_of(access, chain.back()) * program_.extents[chain.back()];
        });
      };
      for (auto next = std::ranges::find_if(axes, continues); next != axes.end();
           next = std::ranges::find_if(axes, continues)) {
        chain.push_back(*next);
      }
      found.push_back(std::move(chain));
    }
    found.emplace_back();
    return found;
  }

  // Nothing if the library cannot take the matrix.
  [[nodiscard]] std::optional<GemmShape::Strides> layout(int operand, const FusedAxes& rows,
                                                         const FusedAxes& columns) const {
    const auto height = static_cast<std::int64_t>(size_of(rows));
    const auto width = static_cast<std::int64_t>(size_of(columns));
    const auto stride = [&](const FusedAxes& chain) {
      return chain.empty() ? 1 : stride_of(*operands_.at(operand), chain[0]);
    };
    const auto strides = trial_.copied.at(operand)
                             ? GemmShape::Strides{1, height}
                             : blas_strides({stride(rows), stride(columns)}, height, width);
    if (!strides) return std::nullopt;
    const double span = static_cast<double>(strides->row) * static_cast<double>(height - 1) +
                        static_cast<double>(strides->column) * static_cast<double>(width - 1);
    return span * ir::size_of(sum_.type) < static_cast<double>(traits_.most_bytes) ? strides : std::nullopt;
  }

  [[nodiscard]] double copy_cycles() const {
    double cycles = 0;
    for (const int operand : {a, b, c}) {
      const Access& access = *operands_.at(operand);
      const bool is_folded =
          is_foldable(program_, access) && (trial_.scaled != operand || is_free_to_scale(operand));
      if (trial_.copied.at(operand) && !is_folded) cycles += 10 + size_of(axes_of(access));
    }
    return cycles;
  }

  void consider() {
    const LibraryCall& call = trial_.call;
    const auto first = layout(a, call.rows, call.depth);
    const auto result = layout(c, call.rows, call.columns);
    if (!first || !layout(b, call.depth, call.columns) || !result || result->row != 1) return;
    const double slowdown = first->row == 1 ? 1 : traits_.row_major_slowdown;
    if (slowdown == 0) return;
    const double vectors = std::ceil(size_of(call.rows) / call.lanes);
    const double columns = size_of(call.columns);
    const double depth = size_of(call.depth);
    double calls = 1 / (size_of(call.rows) * columns * depth);
    for (const Loop& loop : nest_.loops) calls *= static_cast<double>(program_.extents[loop.axis]);
    // Two products in each cycle, and two loads or stores.
    const double own = (vectors * columns * depth + (vectors + columns) * depth + 2 * vectors * columns) / 2;
    const double cycles = calls * (traits_.call_cycles + own * slowdown) + copy_cycles();
    if (cycles >= best_cycles_) return;
    best_cycles_ = cycles;
    best_ = trial_;
  }

  void try_chains() {
    const std::vector<FusedAxes> all_columns = chains(c, b);
    const std::vector<FusedAxes> all_depths = chains(b, a);
    for (const FusedAxes& rows : chains(c, a)) {
      trial_.call.rows = rows;
      for (const FusedAxes& columns : all_columns) {
        trial_.call.columns = columns;
        for (const FusedAxes& depth : all_depths) {
          trial_.call.depth = depth;
          consider();
        }
      }
    }
  }

  const Program& program_;
  const Nest& nest_;
  const SumBody& sum_;
  const LibraryTraits& traits_;
  std::map<BufferId, Buffer> buffers_;  // the operands', with their layouts settled
  std::array<const Access*, 3> operands_{};
  GemmMapping trial_;
  std::optional<GemmMapping> best_;
  double best_cycles_ = INFINITY;
};

}  // namespace

std::optional<GemmMapping> best_mapping(const Program& program, const Nest& nest, Library library,
                                        int lanes) {
  return MappingSearch(program, nest, library, lanes).run();
}

bool is_foldable(const Program& program, const Access& access) {
  return program.buffers[access.buffer].data &&
         std::ranges::all_of(access.coordinates, [](const Coordinate& coordinate) {
           return coordinate.scalars.empty() || coordinate.axes.empty();
         });
}

std::optional<GemmShape::Strides> blas_strides(GemmShape::Strides strides, std::int64_t rows,
                                               std::int64_t columns) {
  if (rows == 1) strides.row = 1;
  if (columns == 1) strides.column = strides.row == 1 ? rows : 1;
  const bool fits = strides.row == 1 ? strides.column >= rows : strides.column == 1 && strides.row >= columns;
  return fits ? std::optional(strides) : std::nullopt;
}

}  // namespace tensir::lower
