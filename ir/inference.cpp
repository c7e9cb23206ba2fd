#include "ir/inference.h"

#include <fmt/format.h>

namespace tensir::ir {
namespace {

bool meets(const Type& given, const std::optional<Type>& wanted) {
  if (!wanted) return std::holds_alternative<ScalarType>(given);
  const auto* view = std::get_if<MemrefType>(&given);
  const auto* memref = std::get_if<MemrefType>(&*wanted);
  if (view == nullptr || memref == nullptr) return given == *wanted;
  if (view->is_open && !memref->is_open) return false;
  return view->scalar == memref->scalar && view->pattern == memref->pattern &&
         view->extents == closed(*memref, view->extents.empty() ? 1 : view->extents.back()).extents;
}

}  // namespace

void check_demand(const Source& source, const Demand& demand, const Type& given) {
  if (meets(given, demand.type)) return;
  throw Error(source, demand.span,
              fmt::format("{} is {}, but {} is {}", in_quotes(text_of(source, demand.span)),
                          given == Type{ScalarType::truth} ? "a truth value" : to_string(given), demand.place,
                          demand.type ? to_string(*demand.type) : "a scalar"),
              demand.rule);
}

}  // namespace tensir::ir
