// The bytes that a device's program reads, from its socket or from a file. driver.inc has the reader.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ir/call.h"
#include "runtime/signature.h"

namespace tensir::runtime {

class Record {
 public:
  Record& integer(std::int64_t value) { return append(&value, sizeof value); }
  Record& real(double value) { return append(&value, sizeof value); }
  Record& text(std::string_view value) { return list(value); }
  template <class Values>
  Record& list(const Values& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return integer(std::ssize(bytes)).append(bytes.data(), bytes.size());
  }
  Record& call(std::string_view kernel, const Signature& signature, const ir::Call& call);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  Record& append(const void* data, std::size_t size) {
    bytes_.append(static_cast<const char*>(data), size);
    return *this;
  }

  std::string bytes_;
};

}  // namespace tensir::runtime
