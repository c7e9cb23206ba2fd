#pragma once

#include <stdexcept>
#include <string>

namespace tensir::interp {

// Thrown where a fault is seen. The instruction that is running adds its place and the work item.
class Fault : public std::runtime_error {
 public:
  Fault(const char* rule, const std::string& message) : std::runtime_error(message), rule_(rule) {}
  [[nodiscard]] const char* rule() const { return rule_; }

 private:
  const char* rule_;
};

}  // namespace tensir::interp
