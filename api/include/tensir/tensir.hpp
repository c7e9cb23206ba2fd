// tensir as a library, for C++17 and later: owners and exceptions around tensir.h. Copies share one object.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <locale>
#include <memory>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tensir.h"

namespace tensir {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(message) {}
  explicit Error(const tir_error& error)
      : std::runtime_error(error.message),
        file_(error.file),
        line_(error.line),
        column_(error.column),
        rule_(error.rule) {}

  // Empty and 0 where the error has no place, or breaks no rule of the specification.
  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] int line() const { return line_; }
  [[nodiscard]] int column() const { return column_; }
  [[nodiscard]] const std::string& rule() const { return rule_; }

 private:
  std::string file_;
  int line_ = 0;
  int column_ = 0;
  std::string rule_;
};

// The items `first` to `first + count - 1`.
struct Items {
  std::int64_t first = 0;
  std::int64_t count = 1;
};

// A parameter's value in place of its default: {"P", 4} or {"T", "f32"}.
class ParameterSetting {
 public:
  ParameterSetting(const std::string& name, const std::string& value) : text_(name + "=" + value) {}
  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  ParameterSetting(const std::string& name, Integer value) : ParameterSetting(name, std::to_string(value)) {}

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

namespace detail {

inline std::vector<const char*> texts_of(const std::vector<ParameterSetting>& settings) {
  std::vector<const char*> texts;
  texts.reserve(settings.size());
  for (const ParameterSetting& setting : settings) texts.push_back(setting.text().c_str());
  return texts;
}

inline void check(tir_error* error) {
  const std::unique_ptr<tir_error, void (*)(tir_error*)> owner(error, tir_error_free);
  if (owner) throw Error(*owner);
}

template <class T>
constexpr int scalar_code() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "a tensor holds floats, doubles or integers");
  constexpr int step = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? TIR_F32 : TIR_F64;
  return (std::is_signed_v<T> ? TIR_I8 : TIR_U8) + step;
}

[[noreturn]] inline void refuse(const tir_argument& argument, const char* cause) {
  throw Error(std::string("argument %") + argument.name + " is " + argument.type + ", and " + cause);
}

template <class To, class From>
void store(From value, std::uint64_t& slot) {
  const auto converted = static_cast<To>(value);
  std::memcpy(&slot, &converted, sizeof converted);
}

template <class T>
bool fits(T integer, std::int32_t scalar) {
  const bool is_signed = scalar < TIR_U8;
  const int bits = 8 << (scalar - (is_signed ? TIR_I8 : TIR_U8));
  const std::uint64_t highest = UINT64_MAX >> (64 - bits + (is_signed ? 1 : 0));
  if constexpr (std::is_signed_v<T>) {
    if (integer < 0) return is_signed && static_cast<std::uint64_t>(-(integer + 1)) <= highest;
  }
  return static_cast<std::uint64_t>(integer) <= highest;
}

template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
void* pass(const tir_argument& argument, T value, std::uint64_t& slot) {
  if (argument.kind != TIR_SCALAR) refuse(argument, "takes a pointer");
  if (argument.scalar == TIR_F32) {
    store<float>(value, slot);
  } else if (argument.scalar == TIR_F64) {
    store<double>(value, slot);
  } else if constexpr (std::is_integral_v<T>) {
    if (!fits(value, argument.scalar)) refuse(argument, "cannot hold the number that was given");
    store<std::uint64_t>(value, slot);  // its low bytes come first
  } else {
    refuse(argument, "takes an integer");
  }
  return &slot;
}

template <class T>
void* pass(const tir_argument& argument, T* pointer, std::uint64_t& /*slot*/) {
  using Scalar = std::remove_pointer_t<T>;
  if (argument.kind == TIR_SCALAR) refuse(argument, "takes a number");
  if ((argument.kind == TIR_POINTERS) != std::is_pointer_v<T>)
    refuse(argument, std::is_pointer_v<T> ? "takes a pointer to scalars" : "takes an array of pointers");
  if (argument.scalar != scalar_code<Scalar>()) refuse(argument, "was given another scalar type");
  if (argument.written != 0 && std::is_const_v<Scalar>)
    refuse(argument, "is written, but was given as const");
  return const_cast<void*>(static_cast<const void*>(pointer));
}

// Hands `run` the array that the C functions take.
template <class Run, class... Values>
void with_arguments(const tir_function& function, bool has_items, const Run& run, Values... values) {
  if (has_items != (function.has_group != 0) || function.argument_count != sizeof...(Values)) {
    throw Error(std::string("@") + function.name + " takes " + (function.has_group != 0 ? "Items and " : "") +
                std::to_string(function.argument_count) + " arguments");
  }
  [[maybe_unused]] std::array<std::uint64_t, sizeof...(Values)> slots;
  std::array<void*, sizeof...(Values)> arguments;
  [[maybe_unused]] std::size_t i = 0;
  ((arguments[i] = pass(*function.arguments[i], values, slots[i]), ++i), ...);
  run(arguments.data());
}

}  // namespace detail

class Options {
 public:
  Options& backend(const std::string& name) { return set("backend", name); }
  Options& schedule(const std::string& text) { return set("schedule", text); }
  Options& items(std::int64_t count) { return set("items", std::to_string(count)); }
  Options& threads(int count) { return set("threads", std::to_string(count)); }
  Options& budget(double seconds) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text << seconds;
    return set("budget", text.str());
  }
  Options& set(const std::string& name, const std::string& value) {
    settings_.emplace_back(name, value);
    return *this;
  }
  Options& data(const std::string& argument, std::vector<double> values) {
    data_.emplace_back(argument, std::move(values));
    return *this;
  }
  // It must be thread-safe, and not throw.
  Options& stop(std::function<bool()> asked) {
    stop_ = std::move(asked);
    return *this;
  }

 private:
  friend class Program;

  [[nodiscard]] std::shared_ptr<tir_options> make() const {
    tir_options* made = nullptr;
    detail::check(tir_options_create(&made));
    std::shared_ptr<tir_options> owner(made, tir_options_free);
    for (const auto& [name, value] : settings_)
      detail::check(tir_options_set(made, name.c_str(), value.c_str()));
    for (const auto& [name, values] : data_) {
      detail::check(
          tir_options_set_data(made, name.c_str(), values.data(), static_cast<std::int64_t>(values.size())));
    }
    const auto ask = [](void* self) { return static_cast<const Options*>(self)->stop_() ? 1 : 0; };
    if (stop_) tir_options_set_stop(made, ask, const_cast<Options*>(this));
    return owner;
  }

  std::vector<std::pair<std::string, std::string>> settings_;
  std::vector<std::pair<std::string, std::vector<double>>> data_;
  std::function<bool()> stop_;
};

class Kernel {
 public:
  // Takes over the handle.
  explicit Kernel(tir_kernel* handle)
      : handle_(handle, tir_kernel_free), function_(tir_kernel_function(handle)) {}

  // Scalars are numbers, and the rest are pointers, as for the emitted C function. Their types are checked.
  template <class... Values>
  void operator()(Items items, Values... values) const {
    if (items.first < 0 || items.count < 0) throw Error("Items must not be negative");
    call(true, items, values...);
  }
  template <class... Values>
  void operator()(Values... values) const {
    call(false, {}, values...);
  }

  // This kernel, with each call shared among the library's own threads, or among the caller's.
  [[nodiscard]] Kernel with_threads(int count) const { return with_threads({count, nullptr, nullptr}); }
  [[nodiscard]] Kernel with_threads(const tir_threads& threads) const {
    Kernel shared = *this;
    shared.threads_ = threads;
    return shared;
  }

  [[nodiscard]] const tir_argument& argument(const std::string& name) const {
    for (std::int32_t i = 0; i < function_->argument_count; ++i) {
      if (function_->arguments[i]->name == name) return *function_->arguments[i];
    }
    throw Error(std::string("@") + function_->name + " has no argument %" + name);
  }
  [[nodiscard]] std::string schedule() const { return tir_kernel_schedule(handle()); }
  [[nodiscard]] const tir_function& function() const { return *function_; }
  [[nodiscard]] const tir_kernel* handle() const { return handle_.get(); }

 private:
  template <class... Values>
  void call(bool has_items, Items items, Values... values) const {
    const auto run = [&](void* const* arguments) {
      if (tir_kernel_call_with_threads(handle(), &threads_, items.first, items.count, arguments) != 0)
        throw std::bad_alloc();
    };
    detail::with_arguments(*function_, has_items, run, values...);
  }

  std::shared_ptr<tir_kernel> handle_;
  const tir_function* function_;
  tir_threads threads_{1, nullptr, nullptr};
};

// Wherever a function is named, "" picks the only one.
class Program {
 public:
  // Takes over the handle.
  explicit Program(tir_program* handle) : handle_(handle, tir_program_free) {}

  // `path` names the text in errors, and matrix files are relative to it.
  static Program parse(const std::string& text, const std::string& path = "",
                       const std::vector<ParameterSetting>& settings = {}) {
    tir_program* made = nullptr;
    detail::check(tir_program_parse_with(text.c_str(), path.c_str(),
                                         static_cast<std::int32_t>(settings.size()),
                                         detail::texts_of(settings).data(), &made));
    return Program(made);
  }
  static Program load(const std::string& path, const std::vector<ParameterSetting>& settings = {}) {
    tir_program* made = nullptr;
    detail::check(tir_program_load_with(path.c_str(), static_cast<std::int32_t>(settings.size()),
                                        detail::texts_of(settings).data(), &made));
    return Program(made);
  }

  [[nodiscard]] Kernel compile(const std::string& name = "", const Options& options = {}) const {
    tir_kernel* made = nullptr;
    detail::check(tir_compile(handle(), name.c_str(), options.make().get(), &made));
    return Kernel(made);
  }
  [[nodiscard]] Kernel tune(const std::string& name = "", const Options& options = {}) const {
    tir_kernel* made = nullptr;
    detail::check(tir_tune(handle(), name.c_str(), options.make().get(), &made));
    return Kernel(made);
  }

  // With arguments as for a Kernel.
  template <class... Values>
  void interpret(const std::string& name, Values... values) const {
    run_interpreter(name, false, {}, {}, values...);
  }
  template <class... Values>
  void interpret(const std::string& name, Items items, Values... values) const {
    run_interpreter(name, true, items, {}, values...);
  }
  // `sizes` starts at the first argument, and may end early.
  template <class... Values>
  void interpret(const std::string& name, Items items, std::vector<tir_group_size> sizes,
                 Values... values) const {
    run_interpreter(name, true, items, std::move(sizes), values...);
  }

  [[nodiscard]] std::string text() const { return tir_program_text(handle()); }
  [[nodiscard]] std::vector<std::string> functions() const {
    std::vector<std::string> names;
    while (const tir_function* next = tir_program_function(handle(), static_cast<std::int32_t>(names.size())))
      names.emplace_back(next->name);
    return names;
  }
  // Their texts live as long as the program.
  [[nodiscard]] std::vector<tir_parameter> parameters() const {
    std::vector<tir_parameter> all;
    while (const tir_parameter* next = tir_program_parameter(handle(), static_cast<std::int32_t>(all.size())))
      all.push_back(*next);
    return all;
  }
  [[nodiscard]] const tir_function& function(const std::string& name = "") const {
    const tir_function* found = nullptr;
    detail::check(tir_program_find(handle(), name.c_str(), &found));
    return *found;
  }
  [[nodiscard]] const tir_program* handle() const { return handle_.get(); }

 private:
  template <class... Values>
  void run_interpreter(const std::string& name, bool has_items, Items items,
                       std::vector<tir_group_size> sizes, Values... values) const {
    sizes.resize(sizeof...(Values));
    const auto run = [&](void* const* arguments) {
      detail::check(tir_interpret(handle(), name.c_str(), items.first, items.count, arguments, sizes.data()));
    };
    detail::with_arguments(function(name), has_items, run, values...);
  }

  std::shared_ptr<tir_program> handle_;
};

}  // namespace tensir
