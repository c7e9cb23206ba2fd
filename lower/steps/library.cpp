// Hands one product to a library, with copies of the operands that it cannot take as they are.
#include "lower/library/libraries.h"
#include "lower/library/mapping.h"
#include "lower/library/operand_copies.h"
#include "lower/steps/kinds.h"

namespace tensir::lower {
namespace {

void require_plain_product(const Program& program, const ConstSite& site) {
  const Nest& nest = site.nest();
  const auto* sum = std::get_if<SumBody>(&nest.body);
  if (sum != nullptr && sum->terms.size() > 1)
    refuse("{} has several terms; put this step before 'accumulate'", nest.name);
  const auto is_summed = [&](const Loop& loop) { return is_reduction(program, nest, loop.axis); };
  if (sum == nullptr || sum->terms.empty() || sum->terms[0].inputs.size() != 2 ||
      std::ranges::none_of(nest.loops, is_summed)) {
    refuse("{} is no sum over the products of two tensors", nest.name);
  }
  if (!ir::is_float(sum->type)) refuse("{} computes in integers, which no library takes", nest.name);
  if (program.item_axis != none) refuse("a library call takes one item, but the items are vectorized");
  site.require_unshared();
  std::set<AxisId> axes;
  for (const Loop& loop : nest.loops) {
    if (loop.step != 1 || !axes.insert(loop.axis).second || nest.vector_axis != none ||
        nest.clustered != none)
      refuse("{} is tiled or vectorized already; put this step first", nest.name);
    int holders = uses(program, nest.result, loop.axis) ? 1 : 0;
    for (const Access& input : sum->terms[0].inputs) holders += uses(program, input, loop.axis) ? 1 : 0;
    if (holders < 2) refuse("only one operand of {} has the index {}", nest.name, loop.name);
  }
  if (has_packed_operand(program, nest)) refuse("{} has a packed operand", nest.name);
}

int lanes_of(const ScheduledLoops& loops, const Nest& product) {
  return loops.vector_bytes / ir::size_of(std::get<SumBody>(product.body).type);
}

class CallBuilder {
 public:
  CallBuilder(Program& program, const Site& site)
      : program_(program), nest_(site.nest()), region_(site.region()) {
    for (const Site::Place& place : site.path) {
      for (std::size_t i = 0; i < place.index; ++i) earlier_.push_back(&(*place.list)[i]);
    }
  }

  // Rewrites the nest, and gives the copies to put before it.
  Statements copy_factors(const GemmMapping& mapping) {
    Term& term = sum().terms[0];
    if (mapping.swapped) std::swap(term.inputs[0], term.inputs[1]);
    const LibraryCall& call = mapping.call;
    const std::array<MatrixLayout, 2> layouts{
        {{sum().type, call.rows, call.depth, call.lanes}, {sum().type, call.depth, call.columns, 1}}};
    Statements copies;
    for (int i = 0; i < 2; ++i) {
      if (!mapping.copied.at(i)) continue;
      const Scale factor = mapping.scaled == i ? std::exchange(term.alpha, one()) : one();
      term.inputs[i] = copy_factor(term.inputs[i], layouts.at(i), factor, copies);
    }
    return copies;
  }

  // The call gets a temporary for its result. Gives the nest that adds that to the real one.
  Statement copy_result(const LibraryCall& call) {
    const MatrixLayout layout{sum().type, call.rows, call.columns, call.lanes};
    const Access product =
        add_temporary_like(program_, nest_.result, layout, nest_.name + "/product", region_);
    SumBody added{sum().type,
                  std::exchange(sum().beta, number_of(sum().type, 0)),
                  {{std::exchange(sum().terms[0].alpha, one()), {product}}}};
    return nest_over(nest_.name + "/result", std::exchange(nest_.result, product), std::move(added));
  }

 private:
  SumBody& sum() { return std::get<SumBody>(nest_.body); }
  Scale one() { return number_of(sum().type, 1); }

  Access copy_factor(const Access& input, const MatrixLayout& layout, const Scale& factor,
                     Statements& copies) {
    const std::string name = fmt::format("{}/{}", nest_.name, program_.buffers[input.buffer].name);
    const auto* literal = std::get_if<ir::Number>(&factor);
    if (literal != nullptr && is_foldable(program_, input))
      return add_constant_like(program_, input, layout, std::get<double>(*literal), name);
    if (is_literal(factor, 1)) {
      if (const std::optional<Access> copy = earlier_copy(program_, earlier_, input, layout)) return *copy;
    }
    Access copy = add_temporary_like(program_, input, layout, name, region_);
    SumBody body = copy_of(input, layout.scalar);
    body.terms[0].alpha = factor;
    copies.push_back(nest_over(program_.buffers[copy.buffer].name, copy, std::move(body)));
    return copy;
  }

  // With axes of its own, and the product's names for them.
  Statement nest_over(const std::string& name, const Access& result, SumBody body) {
    std::vector<AxisId> axes = axes_of(result);
    std::ranges::reverse(axes);
    std::vector<std::string> names;
    names.reserve(axes.size());
    for (const AxisId axis : axes) names.push_back(std::ranges::find(nest_.loops, axis, &Loop::axis)->name);
    Nest nest = make_nest(name, result, std::move(body), axes, names);
    for (const AxisId axis : axes) replace_axis(nest, axis, add_axis(program_, program_.extents[axis]));
    return make_statement(program_, std::move(nest));
  }

  Program& program_;
  Nest& nest_;
  int region_;
  std::vector<const Statement*> earlier_;  // those that have always run before the nest
};

}  // namespace

void check(const ScheduledLoops& loops, const step::CallLibrary& step) {
  const ConstSite site = find_loop_nest(loops, step.nest);
  require_plain_product(loops.program, site);
  if (!best_mapping(loops.program, site.nest(), step.library, lanes_of(loops, site.nest())))
    refuse("the operands of {} are too large for {}", step.nest, traits_of(step.library).name);
}

void apply(ScheduledLoops& loops, const step::CallLibrary& step) {
  Program& program = loops.program;
  const Site site = find_nest(loops, step.nest);
  Nest& nest = site.nest();
  const int lanes = lanes_of(loops, nest);
  const GemmMapping mapping = best_mapping(program, nest, step.library, lanes).value();
  for_each_access(nest, [&](const Access& access) { fix_strides(program.buffers[access.buffer], lanes); });
  CallBuilder builder(program, site);
  const Statements before = builder.copy_factors(mapping);
  Statements after;
  if (mapping.copied[2]) after.push_back(builder.copy_result(mapping.call));
  nest.call = mapping.call;
  const Site::Place place = site.path.back();
  place.list->insert(place.iterator() + 1, after.begin(), after.end());
  place.list->insert(place.iterator(), before.begin(), before.end());
}

}  // namespace tensir::lower
