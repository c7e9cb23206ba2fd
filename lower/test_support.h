// Programs and schedules from text, for tests.
#pragma once

#include <string>

#include "ir/parser.h"
#include "ir/test_support.h"
#include "lower/lower.h"

namespace tensir::lower::testing {

// A module with one function.
class Example {
 public:
  explicit Example(const std::string& text) : module(ir::parse_module({"test.tir", text})) {}

  [[nodiscard]] const ir::Function& function() const { return module.functions.front(); }

  // For 256-bit vectors; the steps start on line 4.
  [[nodiscard]] Schedule schedule(const std::string& steps) const {
    return parse_schedule({"test.schedule", "tensir-schedule 1\nfunction @" + function().name + " " +
                                                fingerprint_of(module, function()) + "\nvector-bits 256\n" +
                                                steps});
  }
  [[nodiscard]] Kernel kernel(const std::string& steps) const {
    return lower(module, function(), schedule(steps), find_target("avx2"));
  }

  ir::Module module;
};

using ir::testing::error_of;

}  // namespace tensir::lower::testing
