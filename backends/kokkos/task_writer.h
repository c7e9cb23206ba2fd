// The body of a task as scalar C++ that device compilers and host compilers both take.
#pragma once

#include <string>

#include "backends/vector_spelling.h"
#include "lower/device/device_form.h"

namespace tensir::backends {

class TaskWriter {
 public:
  explicit TaskWriter(const lower::DeviceKernel& kernel) : kernel_(kernel) {}

  // Expects the given variables and the arrays under the names of variable(), the pointers as char*.
  std::string statements(const lower::Block& block, int depth);
  [[nodiscard]] std::string variable(lower::Var variable) const;
  // What the statements so far need, after the prelude.
  [[nodiscard]] std::string_view definitions() const;

 private:
  std::string statement(const lower::Fold& fold);
  [[nodiscard]] std::string spell(const lower::Index& index) const;
  [[nodiscard]] std::string spell(const lower::Address& address) const;
  [[nodiscard]] std::string item_address(const lower::ItemPointer& pointer) const;
  std::string value_of(const lower::Compute& compute);
  std::string statement(const lower::Op& op, int depth);

  const lower::DeviceKernel& kernel_;
  VectorSpelling spelling_;
  bool folds_ = false;
};

}  // namespace tensir::backends
