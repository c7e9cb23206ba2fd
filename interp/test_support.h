// Programs and calls from text, for tests.
#pragma once

#include <string>
#include <vector>

#include "interp/judge.h"
#include "interp/trials.h"
#include "ir/parser.h"

namespace tensir::interp::testing {

inline ir::Module module_from(const std::string& text) { return ir::parse_module({"test.tir", text}); }

inline ir::Tensor tensor(std::vector<std::int64_t> extents, const std::vector<double>& values) {
  ir::Tensor result = ir::zero_tensor(ir::ScalarType::f64, std::move(extents));
  for (std::int64_t n = 0; n < std::ssize(values); ++n) ir::set_entry(result, n, values[n]);
  return result;
}

template <class T>
T* data(ir::Call& call, std::size_t argument) {
  return reinterpret_cast<T*>(call.arguments[argument].bytes.data());
}

// One call of a program with one function, interpreted.
struct Run {
  Run(const std::string& text, const Given& given, std::int64_t items = 1, std::uint64_t seed = 1)
      : module(module_from(text)),
        call(plain_call(module.functions[0], given, items, seed)),
        expectation(interpret(module, module.functions[0], call, {.find_first_nan = true})) {}

  [[nodiscard]] Verdict judge(const ir::Call& after) const {
    return interp::judge(module.functions[0], expectation, after);
  }
  // Whether the last argument may end with this first scalar.
  template <class T = double>
  [[nodiscard]] bool allows(T value) const {
    ir::Call after = expectation.after;
    *data<T>(after, after.arguments.size() - 1) = value;
    return judge(after).passed();
  }
  template <class T = double>
  T result(std::size_t position = 0) {
    return data<T>(expectation.after, call.arguments.size() - 1)[position];
  }
  [[nodiscard]] double bound() const { return expectation.written.back().at(0).bound; }

  ir::Module module;
  ir::Call call;
  Expectation expectation;
};

}  // namespace tensir::interp::testing
