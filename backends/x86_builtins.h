// The x86 instructions that GCC does not reliably find from plain vector code.
#pragma once

#include <optional>
#include <string>

#include "backends/builtin.h"
#include "lower/vector/vector_form.h"

namespace tensir::backends {

// Defines TENSIR_GCC_X86 and TENSIR_LIBMVEC, on which the conditions build.
std::string_view builtin_tests();

// When the type fits one vector register.
std::optional<std::string> register_condition(lower::ValueType type);
// c + a * b or c - a * b, of floats.
std::optional<Builtin> builtin_multiply_add(lower::ValueType type, bool subtracts);
// `vector` is the name of the type.
std::optional<Builtin> builtin_for(ir::ScalarOp op, lower::ValueType type, const std::string& vector);
std::optional<Builtin> builtin_convert(lower::ValueType from, lower::ValueType to, const std::string& vector);
// Of two halves into 64 bytes, which it moves as the named vectors of doubles.
Builtin builtin_join(const std::string& vector, const std::string& four, const std::string& eight);
std::optional<Builtin> builtin_load_first(lower::ValueType type, int count, const std::string& vector);
// Whether any lane of the truth value `a` is set.
std::optional<Builtin> builtin_any(lower::ValueType type);
std::optional<Builtin> builtin_store_first(lower::ValueType type, int count);

}  // namespace tensir::backends
