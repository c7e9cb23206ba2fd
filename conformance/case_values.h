// The values of a `given`, `alias` or `expect` directive, as numbers of the argument's type.
#pragma once

#include <cstdint>
#include <vector>

#include "conformance/case.h"
#include "ir/tensor.h"

namespace tensir::conformance {

struct ListedValue {
  enum class Claim : std::uint8_t { exact, near, none };  // 7, ~7 and ?
  ir::Number number;
  Claim claim = Claim::exact;
};

inline bool lists_all(const Values& values) { return values.words[0].text == "all"; }

// `all` stands for `count` values; any other list may have another length. Throws an ir::Error with a place.
std::vector<ListedValue> list_values(const ir::Source& file, const Values& values, ir::ScalarType scalar,
                                     std::int64_t count);

}  // namespace tensir::conformance
