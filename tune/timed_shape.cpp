#include "tune/timed_shape.h"

#include <algorithm>

#include "runtime/batch.h"

namespace tensir::tune {
namespace {

constexpr double streamed_bytes = 96 << 20;

// A multiple of this has no partial block that the real call would lack. Items that are so large are not put
// side by side unless their layout does.
std::int64_t whole_blocks(const runtime::Signature& signature, double item_bytes, int threads) {
  constexpr std::int64_t any_block = 64;
  if (item_bytes < window_bytes / 4.0) return any_block;
  std::int64_t widest = 1;
  for (const runtime::Parameter& parameter : signature) {
    if (parameter.kind == runtime::Parameter::Kind::interleaved) widest = std::max(widest, parameter.layout);
  }
  return widest * threads;
}

}  // namespace

TimedShape timed_shape(const ir::Function& function, std::int64_t items, int threads) {
  const runtime::Signature signature = runtime::signature_of(function);
  const double item_bytes =
      std::max(1.0, runtime::batch_bytes(signature, 1) - runtime::batch_bytes(signature, 0));
  const std::int64_t block = whole_blocks(signature, item_bytes, threads);
  const auto items_in = [&](std::int64_t bytes) {
    return std::max<std::int64_t>(1, bytes / static_cast<std::int64_t>(item_bytes) / block) * block;
  };
  TimedShape shape{.items = std::min(items, items_in(largest_timed_bytes))};
  const bool streams = item_bytes * static_cast<double>(shape.items) > streamed_bytes;
  shape.window = streams ? std::min(shape.items, items_in(window_bytes * threads)) : shape.items;
  shape.bytes = runtime::batch_bytes(signature, shape.items);
  return shape;
}

ir::ScalarType peak_type_of(const ir::Function& function) {
  bool has_f32 = false;
  for (const ir::Value& value : function.values) {
    if (std::holds_alternative<ir::ScalarType>(value.type)) continue;
    if (ir::scalar_of(value.type) == ir::ScalarType::f64) return ir::ScalarType::f64;
    has_f32 = has_f32 || ir::scalar_of(value.type) == ir::ScalarType::f32;
  }
  return has_f32 ? ir::ScalarType::f32 : ir::ScalarType::f64;
}

}  // namespace tensir::tune
