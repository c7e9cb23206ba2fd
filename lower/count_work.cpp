// The counts that lower.h declares.
#include <cmath>

#include "algebra/translate.h"
#include "lower/analysis/analyze_zeros.h"
#include "lower/analysis/invariants.h"
#include "lower/library/gemm_shape.h"
#include "lower/loops/build_loops.h"
#include "lower/loops/queries.h"
#include "lower/lower.h"
#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

double useful_flops(const Program& program, const Nest& nest, const NestZeros& zeros) {
  double entries = 1;
  for (const AxisId axis : nest.tile_order) entries *= static_cast<double>(program.extents[axis]);
  if (const auto* map = std::get_if<MapBody>(&nest.body)) {
    const auto computes = [&](const MapBody::Value& value) {
      const auto* operation = std::get_if<MapBody::Operation>(&value.source);
      return ir::is_float(value.type) && operation != nullptr &&
             (operation->op != ir::ScalarOp::cast || map->values[operation->operands[0]].type != value.type);
    };
    if (nest.fold) {
      for (const Loop& loop : nest.loops)
        entries *= contains(nest.tile_order, loop.axis) ? 1 : static_cast<double>(program.extents[loop.axis]);
      return ir::is_float(map->values.back().type) ? entries * zeros.demand.share() : 0;
    }
    double flops = 0;
    for (int n = 0; n < std::ssize(map->values); ++n) {
      // A loop that may end early is sure of one pass.
      double passes = 1;
      for (const MapBody::Passes& loop : map->loops)
        passes *=
            loop.first <= n && n < loop.end && loop.until == none ? static_cast<double>(loop.passes) : 1;
      flops += computes(map->values[n]) ? passes : 0;
    }
    return entries * zeros.demand.share() * flops;
  }
  const auto& sum = std::get<SumBody>(nest.body);
  double flops = 0;
  for (std::size_t t = 0; t < sum.terms.size(); ++t) {
    double products = entries * live_products(zeros, t).share();
    for (const Loop& loop : nest.loops) {
      if (is_reduction(program, nest, loop.axis)) products *= static_cast<double>(program.extents[loop.axis]);
    }
    const bool only_adds = sum.terms[t].inputs.size() == 1 && is_literal(sum.terms[t].alpha, 1);
    flops += products * (only_adds ? 1 : 2);
  }
  if (is_literal(sum.beta, 0)) flops -= entries * (zeros.result & zeros.demand).share();
  return std::max(flops, 0.0);
}

double useful_flops(const Program& program, const Statements& statements, const Zeros& zeros) {
  double flops = 0;
  for (const Statement& statement : statements) {
    flops += std::visit(Overloaded{[&](const Nest& nest) {
                                     return program.buffers[nest.result.buffer].is_invariant
                                                ? 0
                                                : useful_flops(program, nest, zeros.nests.at(statement.id));
                                   },
                                   [&](const Band& band) { return useful_flops(program, band.body, zeros); },
                                   [&](const Repeat& repeat) {
                                     const double count =
                                         static_cast<double>(repeat.end) - static_cast<double>(repeat.begin);
                                     return std::max(count, 0.0) * useful_flops(program, repeat.body, zeros);
                                   },
                                   [&](const Branch& branch) {
                                     return std::max(useful_flops(program, branch.then_body, zeros),
                                                     useful_flops(program, branch.else_body, zeros));
                                   },
                                   [](const Transfer&) { return 0.0; }},
                        statement.node);
  }
  return flops;
}

double executed_flops(const Block& block) {
  double flops = 0;
  for (const Op& op : block) {
    if (const auto* section = std::get_if<Section>(&op.node); section != nullptr && section->once) continue;
    double own = 0;
    for_each_block(op, [&](const Block& inner) { own = std::max(own, executed_flops(inner)); });
    if (const auto* loop = std::get_if<For>(&op.node)) own *= static_cast<double>(trips(*loop));
    if (const auto* sum = std::get_if<Accumulate>(&op.node))
      own = sum->type.lanes * (sum->replaces ? 0 : sum->b == none ? 1 : 2);
    if (std::holds_alternative<Fold>(op.node)) own = 1;
    if (const auto* gemm = std::get_if<Gemm>(&op.node)) own = flops_of(*gemm->shape);
    const auto* compute = std::get_if<Compute>(&op.node);
    if (compute != nullptr && compute->op != ir::ScalarOp::cast && ir::is_float(compute->type.scalar))
      own = compute->type.lanes;
    flops += own;
  }
  return flops;
}

}  // namespace

std::int64_t useful_flops(const ir::Module& module, const ir::Function& function) {
  return useful_flops(algebra::translate(module, function));
}

std::int64_t useful_flops(const algebra::Program& operations) {
  Program program = build_loops(operations);
  mark_invariants(program);
  return std::llround(std::min(useful_flops(program, program.body, analyze_zeros(program)), 1e18));
}

std::int64_t compulsory_bytes(const ir::Module& module, const ir::Function& function) {
  const Program program = build_loops(algebra::translate(module, function));
  const Zeros zeros = analyze_zeros(program);
  std::int64_t bytes = 0;
  for (const Buffer& buffer : program.buffers) {
    // With a group, the other arguments are shared by all items and stay in the cache.
    if (buffer.home != Home::argument || (ir::has_group(function) && !buffer.varies)) continue;
    const auto* memref = std::get_if<ir::MemrefType>(&program.parameters[buffer.argument].type);
    if (memref != nullptr && memref->is_open) continue;
    const Footprint footprint =
        buffer.item == none ? zeros.arguments[buffer.argument] : Footprint{std::nullopt};
    const std::int64_t all = buffer.pattern ? std::ssize(buffer.pattern->entries) : entry_count(buffer);
    for (const Offsets* part : {&footprint.read, &footprint.written}) {
      bytes += (*part ? std::ssize(**part) : all) * ir::size_of(buffer.scalar);
    }
  }
  return bytes;
}

double executed_flops(const Kernel& kernel) {
  return executed_flops(kernel.body) / static_cast<double>(std::max<std::int64_t>(kernel.block_items, 1));
}

}  // namespace tensir::lower
