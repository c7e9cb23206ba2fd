// The body of a task as scalar C++ that device compilers and host compilers both take.
#pragma once

#include <string>

#include "backends/vector_spelling.h"
#include "lower/device/device_form.h"

namespace tensir::backends {

class TaskWriter {
 public:
  TaskWriter(const lower::DeviceKernel& kernel, bool has_offsets);

  // Expects the given variables and the arrays under the names of variable(), as pointers to bytes.
  std::string statements(const lower::Tasks& tasks, int depth);
  [[nodiscard]] std::string variable(lower::Var variable) const;
  // What the statements so far need, after the prelude.
  [[nodiscard]] std::string_view definitions() const;

 private:
  using Space = lower::DeviceArray::Space;

  std::string statements(const lower::Block& block, int depth);
  std::string statement(const lower::Fold& fold);
  [[nodiscard]] std::string spell(const lower::Index& index) const;
  [[nodiscard]] std::string spell(const lower::Address& address) const;
  [[nodiscard]] std::string entry(ir::ScalarType type, const lower::Address& address,
                                  bool is_stable = false) const;
  [[nodiscard]] std::string statement(const lower::ItemPointer& pointer) const;
  std::string value_of(const lower::Compute& compute);
  std::string statement(const lower::Op& op, int depth);

  const lower::DeviceKernel& kernel_;
  bool has_offsets_;
  std::map<lower::Var, Space> spaces_;
  // Of the current tasks. A compiler must unroll loops to keep a local array in registers, and else should
  // not.
  bool has_local_array_ = false;
  std::map<lower::Var, const lower::Address*> copied_;
  VectorSpelling spelling_;
  bool folds_ = false;
};

}  // namespace tensir::backends
