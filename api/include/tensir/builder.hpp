// Building a program in C++. builder.h explains each call; finish() throws the first mistake.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "builder.h"
#include "tensir.hpp"

namespace tensir {

class Builder {
 public:
  // Both are spelled as in a program.
  using Type = std::string;
  using Value = std::string;
  using Values = std::vector<Value>;
  using Integers = std::vector<std::int64_t>;

  Builder() {
    detail::check(tir_builder_create(&b_));
    owner_.reset(b_, tir_builder_free);
  }

  [[nodiscard]] Program finish() const {
    tir_program* made = nullptr;
    detail::check(tir_builder_finish(b_, &made));
    return Program(made);
  }

  Type memref(const Type& scalar, const Integers& extents, const Integers& strides = {}) {
    if (!strides.empty() && strides.size() != extents.size())
      throw Error("a memref needs a stride for each extent");
    return tir_build_memref(b_, scalar.c_str(), count(extents), extents.data(),
                            strides.empty() ? nullptr : strides.data());
  }
  Type sparse(const Type& scalar, std::int64_t rows, std::int64_t columns,
              const std::vector<std::pair<std::int64_t, std::int64_t>>& entries) {
    Integers flat;
    for (const auto& [row, column] : entries) flat.insert(flat.end(), {row, column});
    return tir_build_sparse(b_, scalar.c_str(), rows, columns, count(entries), flat.data());
  }
  Type pointers(const Type& item) { return tir_build_group(b_, item.c_str(), TIR_POINTERS, 0); }
  Type distance(const Type& item, std::int64_t scalars = 0) {
    return tir_build_group(b_, item.c_str(), TIR_DISTANCE, scalars);
  }
  Type interleaved(const Type& item, std::int64_t width) {
    return tir_build_group(b_, item.c_str(), TIR_INTERLEAVED, width);
  }
  Type type_of(const Value& value) { return tir_build_type_of(b_, value.c_str()); }

  Value real(double value) { return tir_build_real(b_, value); }
  Value integer(std::int64_t value) { return tir_build_integer(b_, value); }
  Value range(std::int64_t begin, std::int64_t end) { return tir_build_range(b_, begin, end); }

  Value constant(const std::string& name, const Type& type, const std::vector<double>& values) {
    return tir_build_constant(b_, name.c_str(), type.c_str(), values.data(), count(values));
  }
  void function(const std::string& name) { tir_build_function(b_, name.c_str()); }
  Value argument(const std::string& name, const Type& type) {
    return tir_build_argument(b_, name.c_str(), type.c_str());
  }

  void log(const std::string& map, const Value& alpha, const Value& a, const Value& b, const Value& beta,
           const Value& c) {
    tir_build_update(b_, "log", map.c_str(), alpha.c_str(), a.c_str(), b.c_str(), beta.c_str(), c.c_str());
  }
  void product(const std::string& map, const Value& alpha, const Value& a, const Value& b, const Value& beta,
               const Value& c) {
    tir_build_update(b_, "product", map.c_str(), alpha.c_str(), a.c_str(), b.c_str(), beta.c_str(),
                     c.c_str());
  }
  void sum(const std::string& map, const Value& alpha, const Value& a, const Value& beta, const Value& b) {
    tir_build_update(b_, "sum", map.c_str(), alpha.c_str(), a.c_str(), nullptr, beta.c_str(), b.c_str());
  }
  void axpby(const std::string& map, const Value& alpha, const Value& a, const Value& beta, const Value& b) {
    tir_build_update(b_, "axpby", map.c_str(), alpha.c_str(), a.c_str(), nullptr, beta.c_str(), b.c_str());
  }
  void einsum(const std::string& map, const Value& alpha, const Values& inputs, const Value& beta,
              const Value& c) {
    tir_build_einsum(b_, map.c_str(), alpha.c_str(), count(inputs), texts(inputs).data(), beta.c_str(),
                     c.c_str());
  }
  // The instruction alloca, whose name is a macro of the C library.
  Value temporary(const Type& type) { return tir_build_alloca(b_, type.c_str()); }
  Value work_item(const Value& group) { return tir_build_work_item(b_, group.c_str(), nullptr); }
  Value work_item(const Value& group, const Value& at) {
    return tir_build_work_item(b_, group.c_str(), at.c_str());
  }
  Value load(const Value& from, const Values& indices) {
    return tir_build_load(b_, from.c_str(), count(indices), texts(indices).data());
  }
  Value subview(const Value& of, const Values& slices) {
    return tir_build_subview(b_, of.c_str(), count(slices), texts(slices).data());
  }
  Value reshape(const Value& of, const Type& type) { return tir_build_reshape(b_, of.c_str(), type.c_str()); }
  Value permute(const std::string& map, const Value& of) {
    return tir_build_permute(b_, map.c_str(), of.c_str());
  }
  Value scalar(const std::string& name, const Type& type, const Values& operands) {
    return tir_build_scalar(b_, name.c_str(), or_null(type), count(operands), texts(operands).data());
  }
  Value scalar(const std::string& name, const Values& operands) { return scalar(name, "", operands); }
  Value value(const std::string& text) { return tir_build_value(b_, text.c_str()); }
  Value instruction(const std::string& text, const Type& type = "") {
    return tir_build_instruction(b_, text.c_str(), or_null(type));
  }

  Value begin_for(std::int64_t from, std::int64_t to) { return tir_build_for(b_, from, to); }
  void begin_if(const Value& condition) { tir_build_if(b_, condition.c_str()); }
  void begin_else() { tir_build_else(b_); }
  Values begin_apply(const std::string& map, const Values& operands) {
    std::vector<const char*> parameters(operands.empty() ? 0 : operands.size() - 1);
    tir_build_apply(b_, map.c_str(), count(operands), texts(operands).data(), parameters.data());
    return Values(parameters.begin(), parameters.end());
  }
  Values begin_apply_along_axis(const std::string& map, const Values& operands) {
    std::vector<const char*> parameters(operands.size());
    tir_build_apply_along_axis(b_, map.c_str(), count(operands), texts(operands).data(), parameters.data());
    return Values(parameters.begin(), parameters.end());
  }
  void end(const Value& yielded = "") { tir_build_end(b_, or_null(yielded)); }

 private:
  template <class T>
  static std::int32_t count(const std::vector<T>& list) {
    return static_cast<std::int32_t>(list.size());
  }
  static const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }
  static std::vector<const char*> texts(const Values& values) {
    std::vector<const char*> pointers;
    for (const Value& value : values) pointers.push_back(value.c_str());
    return pointers;
  }

  tir_builder* b_ = nullptr;
  std::shared_ptr<tir_builder> owner_;
};

}  // namespace tensir
