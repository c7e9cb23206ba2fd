// What a tir_program holds.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "ir/module.h"
#include "ir/settings.h"
#include "tensir/tensir.h"

namespace tensir::api {

// A function as the C structs describe it. They point into this object.
class Description {
 public:
  explicit Description(const ir::Function& function);
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;

  [[nodiscard]] const tir_function* get() const { return &function_; }

 private:
  std::deque<std::string> texts_;
  std::deque<ir::MemrefType> shapes_;
  std::deque<tir_argument> arguments_;
  std::vector<const tir_argument*> addresses_;
  tir_function function_{};
};

// Parses and verifies.
tir_program* make_program(ir::Source source, const ir::Settings& settings = {});

const ir::Function& function_named(const tir_program* program, const char* name);

}  // namespace tensir::api

struct tir_program {
  tensir::ir::Module module;
  std::deque<tensir::api::Description> functions;
  std::vector<tir_parameter> parameters;  // they point into the module
};
