// Any text is refused, or gives sorted entries within the matrix.
#include "ir/matrix_market.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tensir::ir;
  const Source source{"fuzz.mtx", std::string(data, data + size)};
  for (const ScalarType scalar : {ScalarType::f32, ScalarType::f64, ScalarType::i8, ScalarType::u64}) {
    std::variant<Tensor, Coordinates> matrix;
    try {
      matrix = parse_matrix_market(source, scalar);
    } catch (const Error&) {
      continue;
    }
    const auto* listed = std::get_if<Coordinates>(&matrix);
    if (listed == nullptr) continue;
    std::int64_t previous = -1;
    for (const std::int64_t position : listed->positions) {
      if (position <= previous || position >= listed->extents[0] * listed->extents[1])
        throw std::logic_error("an entry is out of range or out of order");
      previous = position;
    }
  }
  return 0;
}
