#pragma once

#include <cstdint>
#include <functional>

namespace tensir::interp {

struct Options {
  bool find_first_nan = false;
  bool record_reads = false;
  // Where the caller has a byte of an argument's buffer. Without it, arguments do not overlap each other.
  using AddressOf = std::function<std::uint64_t(std::size_t argument, std::int64_t byte)>;
  AddressOf address_of{};
};

}  // namespace tensir::interp
