#include "ir/forms.h"

#include <algorithm>

namespace tensir::ir {
namespace {

Operand take_last(std::vector<Operand>& operands) {
  Operand last = std::move(operands.back());
  operands.pop_back();
  return last;
}

std::optional<Operand> attribute_of(Clauses& clauses, std::string_view name) {
  std::vector<Operand>& operands = clauses.attributes[name].operands;
  return operands.empty() ? std::nullopt : std::optional(take_last(operands));
}

std::vector<std::int64_t> integers_of(Clauses& clauses, std::string_view name) {
  std::vector<std::int64_t> values;
  for (const Operand& operand : clauses.attributes[name].operands) {
    values.push_back(std::get<std::int64_t>(std::get<Literal>(operand.source).value));
  }
  return values;
}

Tiling tiling_of(Clauses& clauses) {
  Tiling tiling{integers_of(clauses, "dims"), integers_of(clauses, "tiles"), integers_of(clauses, "outer")};
  tiling.span = {clauses.attributes["dims"].span.begin,
                 std::max(clauses.attributes["tiles"].span.end, clauses.attributes["outer"].span.end)};
  return tiling;
}

StatedType type_of(Clauses& clauses) { return std::move(clauses.type).value_or(StatedType{}); }

template <class Update>
Operation build_update(Clauses& clauses) {
  Update op;
  op.map = std::move(clauses.map);
  op.result = take_last(clauses.operands);
  op.beta = take_last(clauses.operands);
  op.alpha = std::move(clauses.operands.front());
  op.inputs.assign(std::move_iterator(clauses.operands.begin() + 1),
                   std::move_iterator(clauses.operands.end()));
  if (clauses.type) op.precision = scalar_of(clauses.type->type);
  return op;
}

Operation build_apply(Clauses& clauses) {
  const auto results = clauses.operands.end() - 1 - std::ssize(clauses.map.more_results);
  return Apply{std::move(clauses.map),
               {clauses.operands.begin(), results},
               {results, clauses.operands.end()},
               std::move(clauses.regions[0]),
               std::move(clauses.yielded)};
}

Operation build_reduce(Clauses& clauses) {
  return Reduce{clauses.fold, std::move(clauses.map), clauses.operands[0], clauses.operands[1]};
}

template <class Indirect>
Operation build_indirect(Clauses& clauses) {
  return Indirect{clauses.operands[0], clauses.operands[1], clauses.operands[2]};
}

Operation build_repeat(Clauses& clauses) {
  return Repeat{std::move(clauses.results),    integers_of(clauses, "passes")[0], std::move(clauses.operands),
                std::move(clauses.regions[0]), std::move(clauses.yielded),        std::move(clauses.until)};
}

Operation build_apply_along_axis(Clauses& clauses) {
  Operand result = take_last(clauses.operands);
  return ApplyAlongAxis{std::move(clauses.map), std::move(clauses.operands), std::move(result),
                        std::move(clauses.regions[0])};
}

Operation build_pack(Clauses& clauses) {
  return Pack{tiling_of(clauses), attribute_of(clauses, "pad"), clauses.operands[0], clauses.operands[1]};
}

Operation build_unpack(Clauses& clauses) {
  return Unpack{tiling_of(clauses), clauses.operands[0], clauses.operands[1]};
}

Operation build_alloca(Clauses& clauses) { return Alloca{clauses.result, type_of(clauses)}; }

Operation build_lifetime_stop(Clauses& clauses) { return LifetimeStop{clauses.operands[0]}; }

Operation build_get_work_item(Clauses& clauses) {
  return GetWorkItem{clauses.result, clauses.operands[0], attribute_of(clauses, "offset"),
                     attribute_of(clauses, "at")};
}

Operation build_load(Clauses& clauses) {
  Load op{clauses.result, clauses.operands[0]};
  for (auto& index : clauses.subscripts) op.indices.push_back(std::get<Operand>(std::move(index)));
  return op;
}

Operation build_subview(Clauses& clauses) {
  return Subview{clauses.result, clauses.operands[0], std::move(clauses.subscripts), type_of(clauses)};
}

Operation build_reshape(Clauses& clauses) {
  return Reshape{clauses.result, clauses.operands[0], type_of(clauses)};
}

Operation build_permute(Clauses& clauses) {
  return Permute{clauses.result, std::move(clauses.map), clauses.operands[0], type_of(clauses)};
}

Operation build_for(Clauses& clauses) {
  const std::vector<std::int64_t> bounds = integers_of(clauses, "bounds");
  return For{bounds[0], bounds[1], std::move(clauses.regions[0])};
}

Operation build_if(Clauses& clauses) {
  If op{clauses.operands[0], std::move(clauses.regions[0])};
  if (clauses.regions.size() > 1) op.else_region = std::move(clauses.regions[1]);
  return op;
}

Operation build_barrier(Clauses& /*clauses*/) { return Barrier{}; }

std::vector<Form> all_forms() {
  using enum Clause;
  using enum Form::Gives;
  const std::vector<Clause> update{map, comma, factors, precision};
  return {
      {"log", nothing, update, build_update<Log>, 2},
      {"product", nothing, update, build_update<Product>, 2},
      {"sum", nothing, update, build_update<Sum>, 1},
      {"axpby", nothing, update, build_update<Axpby>, 1, true},
      {"einsum", nothing, update, build_update<Einsum>},
      {"apply", nothing, {map, comma, operands, scalar_function}, build_apply},
      {"apply_along_axis", nothing, {map, comma, operands, function}, build_apply_along_axis},
      {"reduce", nothing, {fold, map, comma, two_operands}, build_reduce},
      {"gather", nothing, {gathered}, build_indirect<Gather>},
      {"scatter_add", nothing, {scattered}, build_indirect<ScatterAdd>},
      {"pack", nothing, {tiling, pad, comma, two_operands}, build_pack},
      {"unpack", nothing, {tiling, comma, two_operands}, build_unpack},
      {"alloca", value, {new_type}, build_alloca},
      {"lifetime_stop", nothing, {operand, checked_type}, build_lifetime_stop},
      {"get_work_item", value, {operand, item, operand_type}, build_get_work_item},
      {"load", value, {operand, indices, operand_type}, build_load},
      {"subview", view, {operand, slices, view_types}, build_subview},
      {"reshape", view, {operand, reshaped_types}, build_reshape},
      {"permute", view, {map, comma, operand, view_types}, build_permute},
      {"for", nothing, {counter}, build_for},
      {"if", nothing, {operand, region, else_region}, build_if},
      {"repeat", values, {passes}, build_repeat},
      {"barrier", nothing, {}, build_barrier},
  };
}

}  // namespace

const Form* find_form(std::string_view word) {
  static const std::vector<Form> forms = all_forms();
  const auto found = std::ranges::find(forms, word, &Form::word);
  return found == forms.end() ? nullptr : &*found;
}

}  // namespace tensir::ir
