#include "lower/expand/expand_call.h"

#include "lower/analysis/trimming.h"
#include "lower/library/libraries.h"
#include "lower/library/mapping.h"

namespace tensir::lower {
namespace {

// Stores zeros in the part of the result that is read later and that the call leaves out.
class ZeroFill {
 public:
  ZeroFill(Expansion& expansion, const Nest& nest, Block& block)
      : x_(expansion), nest_(nest), block_(block), axes_(axes_of(nest.result)) {
    std::ranges::sort(axes_, std::greater<>(),
                      [&](AxisId axis) { return stride_along(x_.program, nest.result, axis); });
  }

  void around(const std::optional<IndexBox>& called, const Mask& demand) {
    std::optional<IndexBox> rest = bounding_box(x_.program, demand, axes_);
    if (!rest) return;
    if (!called) return fill(block_, *rest, 0);
    // Cuts off what lies before and after the call, along one axis after the other.
    for (const AxisId axis : axes_) {
      const Interval whole = rest->at(axis);
      const auto clamped = [&](std::int64_t index) { return std::clamp(index, whole.begin, whole.end); };
      const Interval inner{clamped(called->at(axis).begin), clamped(called->at(axis).end)};
      for (const Interval part : {Interval{whole.begin, inner.begin}, Interval{inner.end, whole.end}}) {
        (*rest)[axis] = part;
        if (part.size() == 0) continue;
        const std::optional<IndexBox> needed =
            demand.axes().empty()
                ? rest
                : bounding_box(x_.program, demand & mask_of(x_.program, *rest, axes_), axes_);
        if (needed) fill(block_, *needed, 0);
      }
      if (inner.size() == 0) return;
      (*rest)[axis] = inner;
    }
  }

 private:
  void store(Block& block, VectorShape shape) {
    const ValueType type{x_.stored_type(nest_.result), shape.lanes};
    x_.store(block, nest_.result, shape, x_.literal(block, type, 0.0), type);
  }

  void fill(Block& block, const IndexBox& box, std::size_t depth) {
    if (depth == axes_.size()) return store(block, {});
    const AxisId axis = axes_[depth];
    const Interval range = box.at(axis);
    const bool in_vectors = depth + 1 == axes_.size() && stride_along(x_.program, nest_.result, axis) == 1;
    const int lanes = in_vectors ? x_.vector_bytes / ir::size_of(x_.stored_type(nest_.result)) : 1;
    if (range.size() >= lanes) {
      For loop{x_.fresh(), 0, range.size() / lanes};
      x_.point[axis] = range.begin;
      if (loop.end > 1) x_.counted.push_back({axis, lanes, loop.counter});
      in_vectors ? store(loop.body, {axis, lanes, lanes}) : fill(loop.body, box, depth + 1);
      if (loop.end > 1) x_.counted.pop_back();
      block.push_back({std::move(loop)});
    }
    if (const auto left = static_cast<int>(range.size() % lanes); left > 0) {
      x_.point[axis] = range.end - left;
      store(block, {axis, lanes, left});
    }
  }

  Expansion& x_;
  const Nest& nest_;
  Block& block_;
  std::vector<AxisId> axes_;  // the slowest first
};

class CallLoops {
 public:
  CallLoops(Expansion& expansion, const Nest& nest, const IndexBox& box)
      : x_(expansion),
        nest_(nest),
        call_(*nest.call),
        sum_(std::get<SumBody>(nest.body)),
        box_(box),
        operands_{&sum_.terms[0].inputs.front(), &sum_.terms[0].inputs.back(), &nest.result} {}

  void expand(Block& block, bool keeps_old) {
    State state;
    for (const auto& range : box_) x_.point[range.first] = range.second.begin;
    for (std::size_t i = 0; i < operands_.size(); ++i)
      state.addresses.at(i) = x_.address_of(*operands_.at(i));
    state.shape = whole_shape();
    state.alpha = scale(block, sum_.terms[0].alpha, state.shape.alpha);
    if (keeps_old) state.beta = scale(block, sum_.beta, state.shape.beta);
    if (!keeps_old && has_padded_rows(state.shape))
      state.shape.rows = round_up(state.shape.rows, call_.lanes);
    find_runs(state.shape);
    expand(block, state, 0);
  }

 private:
  // A loop around the call: over an axis, or over the blocks of one of the call's own sizes.
  struct Run {
    AxisId axis = none;  // the fastest, of a size
    std::int64_t extent = 1;
    std::int64_t step = 1;
    std::int64_t GemmShape::*size = nullptr;
  };
  struct State {
    std::array<Address, 3> addresses;
    GemmShape shape;
    Var alpha = none;
    Var beta = none;
  };

  [[nodiscard]] std::int64_t size_of(const std::vector<AxisId>& chain) const {
    std::int64_t size = 1;
    for (const AxisId axis : chain) size *= box_.at(axis).size();
    return size;
  }

  [[nodiscard]] GemmShape whole_shape() const {
    const auto strides = [&](const Access& access, const auto& rows, const auto& columns) {
      const auto stride = [&](const auto& chain) {
        return chain.empty() ? 1 : stride_along(x_.program, access, chain[0]);
      };
      return GemmShape::Strides{stride(rows), stride(columns)};
    };
    return {call_.library,
            sum_.type,
            size_of(call_.rows),
            size_of(call_.columns),
            size_of(call_.depth),
            strides(*operands_[0], call_.rows, call_.depth),
            strides(*operands_[1], call_.depth, call_.columns),
            strides(*operands_[2], call_.rows, call_.columns)};
  }

  // `none` for a literal, which is set instead.
  Var scale(Block& block, const Scale& factor, double& literal) {
    const auto* access = std::get_if<Access>(&factor);
    if (access != nullptr)
      return x_.convert(block, x_.load(block, *access, {}), {x_.stored_type(*access), 1}, sum_.type);
    literal = std::get<double>(std::get<ir::Number>(factor));
    return none;
  }

  // Whether the last vector of rows can be made whole: with a constant's zeros, into a temporary's padding.
  [[nodiscard]] bool has_padded_rows(const GemmShape& shape) const {
    const Buffer& first = x_.program.buffers[operands_[0]->buffer];
    const Buffer& result = x_.program.buffers[nest_.result.buffer];
    const auto is_padded = [&](const Buffer& buffer, const Access& access) {
      return buffer.strides.size() > 1 && access.coordinates[0] == along(call_.rows[0]) &&
             buffer.extents[0] == shape.rows && buffer.strides[0] == 1 &&
             buffer.strides[1] >= round_up(shape.rows, call_.lanes);
    };
    return call_.rows.size() == 1 && first.home == Home::constant && result.home == Home::temporary &&
           shape.a.row == 1 && shape.c.row == 1 && is_padded(first, *operands_[0]) &&
           is_padded(result, nest_.result);
  }

  void find_runs(const GemmShape& shape) {
    for (const Loop& loop : nest_.loops) {
      if (!contains(call_.rows, loop.axis) && !contains(call_.columns, loop.axis) &&
          !contains(call_.depth, loop.axis)) {
        runs_.push_back({loop.axis, box_.at(loop.axis).size()});
      }
    }
    const std::int64_t block = traits_of(call_.library).block;
    if (block == 0 || flops_of(shape) <= static_cast<double>(2 * block * block * block)) return;
    const auto cut = [&](const std::vector<AxisId>& chain, std::int64_t GemmShape::*size) {
      if (shape.*size > block) runs_.push_back({chain[0], shape.*size, block, size});
    };
    cut(call_.depth, &GemmShape::depth);
    cut(call_.rows, &GemmShape::rows);
    cut(call_.columns, &GemmShape::columns);
  }

  void expand(Block& block, State state, std::size_t depth) {
    if (depth == runs_.size()) return call(block, state);
    const Run& run = runs_[depth];
    const bool sums = !uses(x_.program, nest_.result, run.axis);
    for (std::int64_t done = 0; done < run.extent;) {
      // The first part of a sum applies beta, and the others add.
      const bool starts = sums && (state.beta != none || state.shape.beta != 1);
      const std::int64_t size = std::min(run.step, run.extent - done);
      For loop{x_.fresh(), 0, starts ? 1 : (run.extent - done) / size};
      State inner = state;
      if (run.size != nullptr) inner.shape.*run.size = size;
      for (std::size_t i = 0; i < operands_.size(); ++i) {
        const std::int64_t bytes =
            stride_along(x_.program, *operands_.at(i), run.axis) * ir::size_of(sum_.type);
        Index& offset = inner.addresses.at(i).bytes;
        offset.offset += done * bytes;
        if (loop.end > 1 && bytes != 0) offset.terms.emplace_back(loop.counter, size * bytes);
      }
      expand(loop.end > 1 ? loop.body : block, std::move(inner), depth + 1);
      done += loop.end * size;
      if (loop.end > 1) block.push_back({std::move(loop)});
      if (!sums) continue;
      state.beta = none;
      state.shape.beta = 1;
    }
  }

  void call(Block& block, const State& state) {
    GemmShape shape = state.shape;
    shape.a = blas_strides(shape.a, shape.rows, shape.depth).value_or(shape.a);
    shape.b = blas_strides(shape.b, shape.depth, shape.columns).value_or(shape.b);
    shape.c = blas_strides(shape.c, shape.rows, shape.columns).value_or(shape.c);
    if (shape.library == Library::eigen) choose_eigen_path(shape);
    Gemm gemm{std::make_shared<const GemmShape>(shape), {}, state.alpha, state.beta};
    for (std::size_t i = 0; i < operands_.size(); ++i)
      block.push_back({Pointer{gemm.operands.at(i) = x_.fresh(), state.addresses.at(i)}});
    block.push_back({std::move(gemm)});
  }

  Expansion& x_;
  const Nest& nest_;
  const LibraryCall& call_;
  const SumBody& sum_;
  const IndexBox& box_;
  std::array<const Access*, 3> operands_;
  std::vector<Run> runs_;
};

}  // namespace

Block expand_call(Expansion& expansion, const Nest& nest, const NestZeros& zeros) {
  Block block;
  const std::vector<std::int64_t> point = expansion.point;
  const std::optional<IndexBox> box = called_box(expansion.program, nest, zeros);
  const bool keeps_old = !zeros.old.is_empty();
  if (!keeps_old) ZeroFill(expansion, nest, block).around(box, zeros.demand);
  if (box) CallLoops(expansion, nest, *box).expand(block, keeps_old);
  expansion.point = point;
  return block;
}

}  // namespace tensir::lower
