// Any bytes are refused, or give a tensor that survives writing and reading.
#include "ir/npy.h"

#include "ir/diagnostic.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tensir::ir;
  Tensor tensor;
  try {
    tensor = parse_npy(std::string_view(reinterpret_cast<const char*>(data), size), "fuzz.npy");
  } catch (const Error&) {
    return 0;
  }
  const Tensor again = parse_npy(to_npy(tensor), "again.npy");
  if (again.scalar != tensor.scalar || again.extents != tensor.extents || again.bytes != tensor.bytes) {
    throw std::logic_error("writing and reading changed a tensor");
  }
  try {
    for (const ScalarType scalar : {ScalarType::f32, ScalarType::i64, ScalarType::u8})
      convert(tensor, scalar, "");
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
