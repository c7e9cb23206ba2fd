#include "tune/timed_shape.h"

#include <algorithm>

#include "runtime/batch.h"

namespace tensir::tune {
namespace {

constexpr double mebibyte = 1024.0 * 1024;
// Past this no cache helps, and more items take the same time each.
constexpr double largest_bytes = 512 * mebibyte;
constexpr double streamed_bytes = 96 * mebibyte;
constexpr double window_bytes = 4 * mebibyte;
// A multiple of every block size has no partial block that the real call would lack.
constexpr std::int64_t whole_blocks = 64;

}  // namespace

TimedShape timed_shape(const ir::Function& function, std::int64_t items) {
  const runtime::Signature signature = runtime::signature_of(function);
  const double item_bytes =
      std::max(1.0, runtime::batch_bytes(signature, 1) - runtime::batch_bytes(signature, 0));
  const auto items_in = [&](double bytes) {
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(bytes / item_bytes) / whole_blocks) *
           whole_blocks;
  };
  TimedShape shape{.items = std::min(items, items_in(largest_bytes))};
  const bool streams = item_bytes * static_cast<double>(shape.items) > streamed_bytes;
  shape.window = streams ? std::min(shape.items, items_in(window_bytes)) : shape.items;
  shape.bytes = runtime::batch_bytes(signature, shape.items);
  return shape;
}

}  // namespace tensir::tune
