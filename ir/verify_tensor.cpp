// The constraints of the instructions that have an index map and write a tensor.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ir/function_verifier.h"
#include "ir/limits.h"

namespace tensir::ir {
namespace {

bool has(const std::string& letters, char letter) { return letters.find(letter) != std::string::npos; }

// The modes that are not in brackets; a repeated index is one mode, the diagonal.
MemrefType slice_type(const MemrefType& type, const Indices& indices) {
  MemrefType slice{type.scalar};
  std::string kept;
  for (std::size_t mode = 0; mode < indices.letters.size(); ++mode) {
    const char letter = indices.letters[mode];
    if (has(indices.looped, letter)) continue;
    if (!has(kept, letter)) {
      kept += letter;
      slice.extents.push_back(type.extents[mode]);
      slice.strides.push_back(0);
    }
    slice.strides[kept.find(letter)] += type.strides[mode];
  }
  return slice;
}

}  // namespace

void FunctionVerifier::check_map(const IndexMap& map, const std::vector<View>& inputs, const View& result,
                                 Marks marks) const {
  if (map.inputs.size() != inputs.size()) {
    fail({map.inputs.empty() ? map.result.span.begin : map.inputs.front().span.begin, map.result.span.end},
         fmt::format("the map has {} before 'to', but the instruction has {}",
                     counted(map.inputs.size(), "index list", "index lists"),
                     counted(inputs.size(), "input", "inputs")),
         "map.1");
  }
  if (!map.more_results.empty()) fail(map.more_results[0].span, "only apply has several results", "map.1");
  std::map<char, std::pair<std::int64_t, const View*>> extents;
  for (std::size_t at = 0; at <= inputs.size(); ++at) {
    const Indices& indices = at < inputs.size() ? map.inputs[at] : map.result;
    const View& operand = at < inputs.size() ? inputs[at] : result;
    if ((marks == Marks::none && !indices.looped.empty()) ||
        (marks != Marks::all && has(indices.spelling, '('))) {
      fail(indices.span,
           marks == Marks::none ? "this instruction takes no brackets around indices"
                                : "apply_along_axis takes only square brackets",
           "map.4");
    }
    if (indices.letters.size() != operand.type.extents.size()) {
      fail(indices.span,
           fmt::format("{} has {}, but this list has {}", name(operand.operand),
                       counted(operand.type.extents.size(), "mode", "modes"),
                       counted(indices.letters.size(), "index", "indices")),
           "map.1");
    }
    for (std::size_t mode = 0; mode < indices.letters.size(); ++mode) {
      const char letter = indices.letters[mode];
      if (at == inputs.size() && indices.letters.find(letter) < mode) {
        fail(indices.span, fmt::format("the index {} repeats in the result", letter), "map.3");
      }
      const std::int64_t extent = operand.type.extents[mode];
      const auto& [first_extent, first_operand] = extents.try_emplace(letter, extent, &operand).first->second;
      if (extent != first_extent) {
        fail(operand.operand.span,
             fmt::format("the index {} has extent {} in {}, but {} in {}", letter, extent,
                         name(operand.operand), first_extent, name(first_operand->operand)),
             "map.2");
      }
    }
  }
}

void FunctionVerifier::check_among(const Indices& indices, const std::string& others,
                                   std::string_view complaint, const char* rule) const {
  for (const char letter : indices.letters) {
    if (!has(others, letter)) fail(indices.span, fmt::format("the index {} {}", letter, complaint), rule);
  }
}

void FunctionVerifier::check_factor(const Operand& factor, std::string_view role, ScalarType compute) const {
  // A literal that was passed to a call has its parameter's type, and is converted like a value.
  if (std::holds_alternative<Literal>(factor.source)) {
    return check_scalar({factor.source, factor.span}, compute, "update.2");
  }
  const ScalarType type = number_value(factor, role);
  if (is_float(type) == is_float(compute)) return;
  fail(factor.span,
       fmt::format("{} is {}, but the instruction computes in {}; cast {} first", role, name_of(type),
                   name_of(compute), name(factor)),
       "update.2");
}

void FunctionVerifier::check_update(const LinearUpdate& op, std::size_t input_count, Marks marks,
                                    bool in_place) {
  if (op.inputs.size() != input_count)
    fail({}, fmt::format("this instruction takes {} inputs", input_count), "map.1");
  const std::vector<View> inputs = read_all(op.inputs, Also::sparse);
  const View result = write(op.result, Also::sparse);
  check_map(op.map, inputs, result, marks);
  ScalarType widest = result.type.scalar;
  for (const View& input : inputs) {
    if (is_float(input.type.scalar) != is_float(widest)) {
      fail(input.operand.span,
           fmt::format("{} holds {} and the result {}; integers and floats mix only through cast",
                       name(input.operand), name_of(input.type.scalar), name_of(result.type.scalar)),
           "update.1");
    }
    if (size_of(input.type.scalar) > size_of(widest)) widest = input.type.scalar;
  }
  if (op.precision && (!is_float(*op.precision) || !is_float(widest))) {
    fail({},
         is_float(widest) ? fmt::format("the precision must be f32 or f64, not {}", name_of(*op.precision))
                          : "an instruction on integers takes no precision",
         "update.3");
  }
  check_factor(op.alpha, "alpha", op.precision.value_or(widest));
  check_factor(op.beta, "beta", op.precision.value_or(widest));
  if (in_place) return check_apart_or_in_place(inputs, result, op.map);
  for (const View& input : inputs) check_apart(input, result);
}

void FunctionVerifier::check(const Log& op) {
  check_update(op, 2, Marks::all, false);
  const Indices& a = op.map.inputs[0];
  const Indices& b = op.map.inputs[1];
  const Indices& c = op.map.result;
  check_among(a, b.letters + c.letters, "occurs only in the first input; sum adds up such an index", "log.1");
  check_among(b, a.letters + c.letters, "occurs only in the second input; sum adds up such an index",
              "log.1");
  check_among(c, a.letters + b.letters, "occurs only in the result; axpby broadcasts along such an index",
              "log.1");
}

void FunctionVerifier::check(const Product& op) {
  check_update(op, 2, Marks::none, true);
  for (const Indices& input : op.map.inputs) {
    check_among(input, op.map.result.letters, "is missing from the result, but product does not sum",
                "product.1");
  }
  check_among(op.map.result, op.map.inputs[0].letters + op.map.inputs[1].letters, "occurs in neither input",
              "product.1");
}

void FunctionVerifier::check(const Sum& op) {
  check_update(op, 1, Marks::none, false);
  check_among(op.map.result, op.map.inputs[0].letters,
              "is missing from the input, but sum does not broadcast", "sum.1");
}

void FunctionVerifier::check(const Axpby& op) {
  check_update(op, 1, Marks::none, true);
  check_among(op.map.inputs[0], op.map.result.letters, "is missing from the result, but axpby does not sum",
              "axpby.1");
}

void FunctionVerifier::check(const Einsum& op) {
  if (std::ssize(op.inputs) > limits::einsum_inputs) {
    fail(op.inputs[limits::einsum_inputs].span,
         fmt::format("einsum takes at most {} inputs, but has {} here", limits::einsum_inputs,
                     op.inputs.size()),
         "einsum.1");
  }
  check_update(op, op.inputs.size(), Marks::none, false);
  std::string of_inputs;
  for (const Indices& input : op.map.inputs) of_inputs += input.letters;
  check_among(op.map.result, of_inputs, "occurs in no input; axpby broadcasts along such an index",
              "einsum.2");
}

void FunctionVerifier::check_parameter_count(const Region& body, std::size_t count, const char* rule) const {
  if (body.parameters.size() == count) return;
  fail({},
       fmt::format("the region needs {}, but has {}", counted(count, "parameter", "parameters"),
                   body.parameters.size()),
       rule);
}

void FunctionVerifier::check(Apply& op) {
  const std::vector<View> inputs = read_all(op.inputs, Also::nothing);
  std::vector<View> results;
  for (const Operand& operand : op.results) {
    const IndexMap own{op.map.inputs, result_indices(op.map, results.size())};
    const View result = write(operand, Also::nothing);
    check_map(own, inputs, result, Marks::none);
    check_apart_or_in_place(inputs, result, own);
    if (!results.empty()) {
      check_among(own.result, op.map.result.letters, "is missing from the first result", "apply.5");
      check_among(op.map.result, own.result.letters, "is missing from another result", "apply.5");
      check_map({{op.map.result}, own.result}, {results[0]}, result, Marks::none);
    }
    for (const View& earlier : results) {
      if (!overlap(earlier, result)) continue;
      fail(operand.span,
           fmt::format("the results {} and {} share entries", name(earlier.operand), name(operand)),
           "apply.5");
    }
    results.push_back(result);
  }
  check_parameter_count(op.body, inputs.size(), "apply.2");
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    check_among(op.map.inputs[at], op.map.result.letters,
                "is missing from the result, but apply does not sum", "apply.1");
    const ValueId parameter = op.body.parameters[at];
    const ScalarType scalar = inputs[at].type.scalar;
    if (contradicts(parameter, scalar)) {
      fail(value_of(function_, parameter).span,
           fmt::format("this parameter is an entry of {}, so it must be {}, not {}", name(op.inputs[at]),
                       name_of(scalar), to_string(type_of(parameter))),
           "apply.2");
    }
    define(parameter, scalar);
  }
  require_scalar_instructions(op.body, "apply", "apply.3");
  walk(op.body, [&] {
    for (std::size_t at = 0; at < results.size(); ++at)
      check_scalar(op.yielded[at], results[at].type.scalar, "apply.4");
  });
}

void FunctionVerifier::check(const Reduce& op) {
  const View input = read(op.input, Also::nothing);
  const View result = write(op.result, Also::nothing, op.fold);
  check_map(op.map, {input}, result, Marks::none);
  check_among(op.map.result, op.map.inputs[0].letters,
              "is missing from the input, but reduce does not broadcast", "reduce.1");
  require_same_scalar(input, result, "reduce.2");
  check_apart(input, result);
}

void FunctionVerifier::check(ApplyAlongAxis& op) {
  const std::vector<View> inputs = read_all(op.inputs, Also::nothing);
  const View result = write(op.result, Also::nothing);
  check_map(op.map, inputs, result, Marks::looped);
  const std::string& looped = op.map.result.looped;
  for (const Indices& input : op.map.inputs) {
    for (const char letter : input.letters) {
      if (has(input.looped, letter) && !has(looped, letter)) {
        fail(input.span, fmt::format("the result lacks the bracketed index [{}]", letter),
             "apply_along_axis.1");
      }
      if (has(looped, letter) &&
          std::ranges::count(input.looped, letter) != std::ranges::count(input.letters, letter)) {
        fail(input.span, fmt::format("the index {} is in brackets in the result, but not here", letter),
             "apply_along_axis.1");
      }
    }
  }
  for (const View& input : inputs) check_apart(input, result);
  check_parameter_count(op.body, inputs.size() + 1, "apply_along_axis.2");
  axis_results_.push_back(result);
  for (std::size_t at = 0; at <= inputs.size(); ++at) {
    const bool is_input = at < inputs.size();
    const View& whole = is_input ? inputs[at] : result;
    const Type slice = slice_type(whole.type, is_input ? op.map.inputs[at] : op.map.result);
    const ValueId parameter = op.body.parameters[at];
    if (contradicts(parameter, slice)) {
      fail(value_of(function_, parameter).span,
           fmt::format("this parameter is a view of {}, so it must be {}, not {}", name(whole.operand),
                       to_string(slice), to_string(type_of(parameter))),
           "apply_along_axis.2");
    }
    define(parameter, slice,
           {is_input ? Origin::axis_input : Origin::axis_result, parameter, 0, axis_results_.size()});
  }
  walk(op.body);
  axis_results_.pop_back();
}

}  // namespace tensir::ir
