// Values and operations of the vector form as C++ with the vector extensions of GCC and Clang.
#pragma once

#include <set>
#include <string>

#include "lower/vector/vector_form.h"

namespace tensir::backends {

std::string literal(ir::ScalarType type, const ir::Number& value);

// Spells expressions, and collects the types and helpers that they need. All of it compiles for any CPU; an
// instruction of a particular one stands behind a test for it.
class VectorSpelling {
 public:
  using Type = lower::ValueType;
  using Operands = std::array<std::string, 3>;

  std::string name(Type type);
  std::string constant(Type type, const ir::Number& value);
  // `address` is a char*.
  std::string load(Type type, const std::string& address, const lower::Lanes& lanes);
  std::string store(Type type, const std::string& address, const lower::Lanes& lanes,
                    const std::string& value);
  // A statement after which the compiler no longer knows where the value came from.
  std::string keep(Type type, const std::string& value);
  // A statement without effect, for long straight-line code.
  std::string jump();
  std::string shuffle(Type type, const std::string& a, const std::string& b, const std::vector<int>& picks);
  std::string accumulate(Type type, const std::string& sum, const std::string& a, const std::string& b,
                         bool subtracts);
  // Whether any lane of a truth value is set.
  std::string any(Type type, const std::string& value);
  // `from` is the first operand's type.
  std::string compute(ir::ScalarOp op, Type type, Type from, const Operands& x);

  [[nodiscard]] const std::string& definitions() const { return definitions_; }

 private:
  bool is_new(const std::string& key) { return defined_.insert(key).second; }
  std::string broadcast(Type type, const std::string& scalar);
  std::string in_memory(Type type, const std::string& address);
  std::string wrapping(Type type, const std::string& a, char op, const std::string& b);
  std::string load_first(Type type, int count);
  std::string store_first(Type type, int count);
  std::string pieces(Type type, int lanes_each);
  std::string join(Type type);
  std::string convert(lower::ValueType from, lower::ValueType to, const std::string& value);
  std::string call(ir::ScalarOp op, Type type, const Operands& x);

  std::set<std::string> defined_;
  std::string definitions_;
};

}  // namespace tensir::backends
