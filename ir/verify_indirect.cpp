// The constraints of `gather` and `scatter_add`.
#include <fmt/format.h>

#include "ir/function_verifier.h"

namespace tensir::ir {

void FunctionVerifier::require_same_scalar(const View& input, const View& result, const char* rule) const {
  if (input.type.scalar == result.type.scalar) return;
  fail(result.operand.span,
       fmt::format("{} holds {}, but {} holds {}; axpby converts", name(result.operand),
                   name_of(result.type.scalar), name(input.operand), name_of(input.type.scalar)),
       rule);
}

void FunctionVerifier::check_indirect(const View& global, const View& indices, const View& local,
                                      const char* word) const {
  if (!is_signed_integer(indices.type.scalar)) {
    fail(indices.operand.span,
         fmt::format("the indices of {} are signed integers, but {} holds {}", word, name(indices.operand),
                     name_of(indices.type.scalar)),
         "gather.1");
  }
  if (global.type.extents.empty())
    fail(global.operand.span, name(global.operand) + " has no mode that the indices could pick from",
         "gather.2");
  std::vector<std::int64_t> extents(global.type.extents.begin(), global.type.extents.end() - 1);
  extents.insert(extents.end(), indices.type.extents.begin(), indices.type.extents.end());
  if (local.type.extents != extents) {
    fail(local.operand.span,
         fmt::format("{} is {}, but {}[{}] is {}", name(local.operand), shape_text(local.type.extents),
                     name(global.operand), name(indices.operand), shape_text(extents)),
         "gather.2");
  }
  require_same_scalar(global, local, "gather.3");
}

void FunctionVerifier::check(const Gather& op) {
  const View source = read(op.source, Also::open);
  const View indices = read(op.indices, Also::nothing);
  const View result = write(op.result, Also::nothing);
  check_indirect(source, indices, result, "gather");
  check_apart(source, result);
  check_apart(indices, result);
}

void FunctionVerifier::check(const ScatterAdd& op) {
  const View input = read(op.input, Also::nothing);
  const View indices = read(op.indices, Also::nothing);
  const View result = write(op.result, Also::open, Fold::add);
  check_indirect(result, indices, input, "scatter_add");
  check_apart(input, result);
  check_apart(indices, result);
}

}  // namespace tensir::ir
