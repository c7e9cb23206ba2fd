// What every call into the library passes through.
#pragma once

#include <cfenv>
#include <string>
#include <string_view>

#include "ir/diagnostic.h"
#include "tensir/tensir.h"

namespace tensir::api {

// Needs no memory to report.
extern tir_error out_of_memory;

// The exception that is being handled.
tir_error* current_error() noexcept;

// The caller may trap on NaNs, flush subnormals or round otherwise, as Fortran and -ffast-math programs do.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&callers_); }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;

 private:
  std::fenv_t callers_{};
};

// Runs the action on the calling thread, but on a stack as large as a program's, since the caller's may be a
// fibre's. Gives the error that it throws.
tir_error* on_large_stack(void (*action)(const void* closure), const void* closure) noexcept;

template <class Action>
tir_error* guarded(const Action& action) noexcept {
  const DefaultArithmetic arithmetic;
  return on_large_stack([](const void* closure) { (*static_cast<const Action*>(closure))(); }, &action);
}

template <class T>
T* required(T* pointer, std::string_view what) {
  if (pointer == nullptr) throw ir::Error(std::string(what) + " is NULL");
  return pointer;
}

// Stores the handle that `make` returns, or NULL on an error.
template <class Handle, class Make>
tir_error* guarded_result(Handle** result, const Make& make) noexcept {
  return guarded([&] {
    *required(result, "the place for the result") = nullptr;
    *result = make();
  });
}

}  // namespace tensir::api
