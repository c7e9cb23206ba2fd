// The statements of a kernel's body as C++.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/shared_folds.h"
#include "backends/vector_spelling.h"
#include "backends/workspace.h"

namespace tensir::backends {

class BodyWriter {
 public:
  // Parallel loops are spread over the `const TensirThreads* threads`, with spread() of threaded_entry.h.
  BodyWriter(const lower::Kernel& kernel, const StackPlan& stack, const SharedFolds& folds)
      : kernel_(kernel), stack_(stack), folds_(folds) {}

  // Expects the given variables under the names of variable(): the items as int64_t, the others as char*.
  std::string statements(const lower::Block& block, int depth);
  // The types, helpers and outlined functions that the statements so far need.
  std::string definitions();

  [[nodiscard]] std::string variable(lower::Var variable) const;
  // Where an item of a group starts, as a char*.
  [[nodiscard]] std::string item_address(int argument, const std::string& item) const;

 private:
  [[nodiscard]] std::string spell(const lower::Index& index) const;
  [[nodiscard]] std::string spell(const lower::Address& address) const;
  std::string define(lower::Var result, lower::ValueType type, const std::string& value);
  std::string item_pointer(const lower::ItemPointer& pointer);
  struct Captures {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
  };
  // What a function with this body must be passed, besides the variables that it has already.
  Captures captures(const lower::Block& body, std::initializer_list<lower::Var> known = {});
  std::string outline(const lower::Section& section);
  std::string spread(const lower::For& loop);
  std::string statement(const lower::Op& op, int depth);

  const lower::Kernel& kernel_;
  const StackPlan& stack_;
  const SharedFolds& folds_;
  bool is_in_spread_loop_ = false;
  VectorSpelling spelling_;
  // Of all but the pointers.
  std::map<lower::Var, lower::ValueType> types_{
      {lower::given::item, {}}, {lower::given::lowest, {}}, {lower::given::highest, {}}};
  std::string functions_;
  int outlined_ = 0;
};

}  // namespace tensir::backends
