// The builder writes text, so a built program is checked, and its errors are placed, like any other.
#include "tensir/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <exception>
#include <functional>

#include "api/boundary.h"
#include "api/program.h"
#include "api/program_text.h"
#include "ir/literal.h"

struct tir_builder {
  tensir::api::ProgramText program;
  std::deque<std::string> returned;
  std::exception_ptr mistake;
};

namespace tensir::api {
namespace {

using Strings = std::vector<std::string>;

template <class Step>
const char* build(tir_builder* builder, const Step& step) noexcept {
  if (builder == nullptr || builder->mistake) return "";
  const DefaultArithmetic arithmetic;
  try {
    if constexpr (std::is_void_v<decltype(step(builder->program))>) {
      step(builder->program);
    } else {
      return builder->returned.emplace_back(step(builder->program)).c_str();
    }
  } catch (...) {
    builder->mistake = std::current_exception();
  }
  return "";
}

std::string word(const char* text) { return required(text, "a string for the builder"); }

template <class T>
std::vector<T> list_of(const T* values, std::int64_t count) {
  if (count < 0) throw ir::Error(fmt::format("a list cannot have {} entries", count));
  if (count > 0) required(values, "a list for the builder");
  return {values, values + count};
}

template <class Spell>
Strings spelled(const char* const* texts, std::int32_t count, const Spell& spell) {
  Strings words;
  for (const char* text : list_of(texts, count)) words.push_back(spell(word(text)));
  return words;
}

// "%a, %b, %c" and "TA, TB to TC"
std::pair<std::string, std::string> with_types(const ProgramText& p, const Strings& operands) {
  if (operands.empty()) throw ir::Error("an instruction needs a result");
  Strings types;
  for (const std::string& operand : operands) types.push_back(ir::to_string(p.memref_of(operand)));
  return {fmt::format("{}", fmt::join(operands, ", ")),
          fmt::format("{} to {}", fmt::join(types.begin(), types.end() - 1, ", "), types.back())};
}

void add_mode(ir::MemrefType& view, const ir::MemrefType& of, std::size_t mode, std::int64_t extent) {
  view.extents.push_back(extent);
  view.strides.push_back(of.strides[mode]);
}

void require_order(const std::string& value, const ir::MemrefType& type, std::size_t order) {
  if (type.extents.size() == order) return;
  throw ir::Error(fmt::format("{} is {}, but is used with {}", value, ir::to_string(type),
                              ir::counted(order, "mode", "modes")));
}

std::int64_t range_end(const std::string& text, std::int64_t left_out) {
  if (text.empty()) return left_out;
  const ir::Literal literal = ir::parse_literal(text);
  const auto* value = std::get_if<std::int64_t>(&literal.value);
  if (value == nullptr || *value < 0) throw ir::Error(ir::in_quotes(text) + " is no end of a range");
  return *value;
}

std::string add_view(ProgramText& p, const std::string& head, const std::string& of, const ir::Type& view) {
  return p.add_instruction(
      fmt::format("{} : {} to {}", head, ir::to_string(p.memref_of(of)), ir::to_string(view)), view);
}

void open_apply(tir_builder* builder, bool along_axis, const char* map_text, std::int32_t count,
                const char* const* operand_texts, const char** parameters) noexcept {
  for (std::int32_t n = 0; parameters != nullptr && n < (along_axis ? count : count - 1); ++n)
    parameters[n] = "";
  build(builder, [&](ProgramText& p) {
    const Strings operands = spelled(operand_texts, count, std::identity{});
    const auto [values, types] = with_types(p, operands);
    ir::IndexMap map = index_map_from(word(map_text));
    if (map.inputs.size() + 1 != operands.size())
      throw ir::Error(fmt::format("{{{}}} is no map for {} operands", map_text, operands.size()));
    if (along_axis) map.inputs.push_back(map.result);
    Strings declared;
    for (const ir::Indices& indices : map.inputs) {
      const std::size_t n = declared.size();
      const ir::MemrefType& of = p.memref_of(operands[n]);
      require_order(operands[n], of, indices.letters.size());
      ir::MemrefType view{of.scalar};
      for (std::size_t mode = 0; mode < of.extents.size(); ++mode) {
        if (indices.looped.find(indices.letters[mode]) == std::string::npos)
          add_mode(view, of, mode, of.extents[mode]);
      }
      const ir::Type type = along_axis ? ir::Type(view) : of.scalar;
      required(parameters, "`parameters`")[n] = builder->returned.emplace_back(p.add_value(type)).c_str();
      declared.push_back(fmt::format("{}: {}", parameters[n], ir::to_string(type)));
    }
    p.open_region(fmt::format("{} {{{}}}, {} : {} ({})", along_axis ? "apply_along_axis" : "apply", map_text,
                              values, types, fmt::join(declared, ", ")));
  });
}

}  // namespace
}  // namespace tensir::api

using namespace tensir;
using namespace tensir::api;

tir_error* tir_builder_create(tir_builder** builder) {
  return guarded_result(builder, [] { return new tir_builder; });
}

tir_error* tir_builder_finish(const tir_builder* builder, tir_program** program) {
  return guarded_result(program, [&] {
    if (required(builder, "the builder")->mistake) std::rethrow_exception(builder->mistake);
    return make_program({"<built>", builder->program.text()});
  });
}

void tir_builder_free(tir_builder* builder) { delete builder; }

const char* tir_build_memref(tir_builder* builder, const char* scalar, std::int32_t order,
                             const std::int64_t* extents, const std::int64_t* strides) {
  return build(builder, [&](ProgramText& p) {
    std::string text = "memref<" + word(scalar);
    for (const std::int64_t extent : list_of(extents, order)) {
      if (extent < 1) throw ir::Error(fmt::format("an extent must be at least 1, not {}", extent), "type.2");
      text += fmt::format("x{}", extent);
    }
    if (strides != nullptr && order > 0)
      text += fmt::format(",strided<{}>", fmt::join(list_of(strides, order), ","));
    return ir::to_string(p.type_named(text + ">"));
  });
}

const char* tir_build_sparse(tir_builder* builder, const char* scalar, std::int64_t rows,
                             std::int64_t columns, std::int64_t count, const std::int64_t* entries) {
  return build(builder, [&](ProgramText& p) {
    const std::vector<std::int64_t> numbers = list_of(entries, 2 * count);
    Strings pairs;
    for (std::size_t n = 0; n < numbers.size(); n += 2)
      pairs.push_back(fmt::format("({},{})", numbers[n], numbers[n + 1]));
    const std::string pattern =
        p.add_pattern(fmt::format("{}x{} = [{}]", rows, columns, fmt::join(pairs, ", ")));
    return ir::to_string(
        p.type_named(fmt::format("memref<{}x{}x{},csc<{}>>", word(scalar), rows, columns, pattern)));
  });
}

const char* tir_build_group(tir_builder* builder, const char* item, std::int32_t kind, std::int64_t layout) {
  return build(builder, [&](ProgramText& p) {
    const auto* memref = std::get_if<ir::MemrefType>(&p.type_named(word(item)));
    if (memref == nullptr) throw ir::Error(fmt::format("a group's items are memrefs, not {}", item));
    if (kind < TIR_POINTERS || kind > TIR_INTERLEAVED)
      throw ir::Error(fmt::format("{} is no kind of group", kind));
    const std::string how = kind == TIR_POINTERS ? "pointers"
                            : kind == TIR_DISTANCE
                                ? fmt::format("distance<{}>", layout == 0 ? ir::span(*memref) : layout)
                                : fmt::format("interleaved<{}>", layout);
    return ir::to_string(p.type_named(fmt::format("group<{},{}>", ir::to_string(*memref), how)));
  });
}

const char* tir_build_type_of(tir_builder* builder, const char* value) {
  return build(builder, [&](ProgramText& p) { return ir::to_string(p.type_of(word(value))); });
}

const char* tir_build_real(tir_builder* builder, double value) {
  return build(builder, [&](ProgramText&) { return ir::to_string(ir::Literal{value}); });
}

const char* tir_build_integer(tir_builder* builder, std::int64_t value) {
  return build(builder, [&](ProgramText&) { return std::to_string(value); });
}

const char* tir_build_range(tir_builder* builder, std::int64_t begin, std::int64_t end) {
  return build(builder, [&](ProgramText&) { return fmt::format("{}:{}", begin, end); });
}

const char* tir_build_constant(tir_builder* builder, const char* name, const char* type_text,
                               const double* values, std::int64_t count) {
  return build(builder, [&](ProgramText& p) {
    const ir::Type& type = p.type_named(word(type_text));
    Strings numbers;
    for (const double value : list_of(values, count)) {
      const bool is_integer = ir::is_integer(ir::scalar_of(type)) && value == std::trunc(value);
      numbers.push_back(is_integer ? fmt::format("{:.0f}", value) : ir::to_string(ir::Literal{value}));
    }
    return p.add_constant(word(name), type, fmt::format("{}", fmt::join(numbers, ", ")));
  });
}

void tir_build_function(tir_builder* builder, const char* name) {
  build(builder, [&](ProgramText& p) { p.add_function(word(name)); });
}

const char* tir_build_argument(tir_builder* builder, const char* name, const char* type) {
  return build(builder, [&](ProgramText& p) { return p.add_argument(word(name), p.type_named(word(type))); });
}

void tir_build_update(tir_builder* builder, const char* instruction, const char* map, const char* alpha,
                      const char* a, const char* b, const char* beta, const char* result) {
  build(builder, [&](ProgramText& p) {
    index_map_from(word(map));
    Strings operands{word(a), word(result)};
    if (b != nullptr) operands.insert(operands.begin() + 1, b);
    p.add_line(fmt::format("{} {{{}}}, {}, {}, {}, {} : {}", word(instruction), map, p.operand(word(alpha)),
                           fmt::join(operands.begin(), operands.end() - 1, ", "), p.operand(word(beta)),
                           result, with_types(p, operands).second));
  });
}

void tir_build_einsum(tir_builder* builder, const char* map, const char* alpha, std::int32_t count,
                      const char* const* inputs, const char* beta, const char* result) {
  build(builder, [&](ProgramText& p) {
    index_map_from(word(map));
    const Strings words = spelled(inputs, count, [&](const std::string& input) { return p.operand(input); });
    p.add_line(fmt::format("einsum {{{}}}, {}, {}, {}, {}", map, p.operand(word(alpha)),
                           fmt::join(words, ", "), p.operand(word(beta)), p.operand(word(result))));
  });
}

const char* tir_build_alloca(tir_builder* builder, const char* type_text) {
  return build(builder, [&](ProgramText& p) {
    const ir::Type& type = p.type_named(word(type_text));
    return p.add_instruction("alloca : " + ir::to_string(type), type);
  });
}

const char* tir_build_work_item(tir_builder* builder, const char* group, const char* at) {
  return build(builder, [&](ProgramText& p) {
    const auto* type = std::get_if<ir::GroupType>(&p.type_of(word(group)));
    if (type == nullptr) throw ir::Error(fmt::format("{} is not a group", group));
    return p.add_instruction(fmt::format("get_work_item {}{} : {}", group,
                                         at == nullptr ? "" : " at " + p.index(at), ir::to_string(*type)),
                             type->item);
  });
}

const char* tir_build_load(tir_builder* builder, const char* memref, std::int32_t count,
                           const char* const* indices) {
  return build(builder, [&](ProgramText& p) {
    const ir::MemrefType& type = p.memref_of(word(memref));
    const Strings words = spelled(indices, count, [&](const std::string& index) { return p.index(index); });
    return p.add_instruction(
        fmt::format("load {}[{}] : {}", memref, fmt::join(words, ", "), ir::to_string(type)), type.scalar);
  });
}

const char* tir_build_subview(tir_builder* builder, const char* memref, std::int32_t count,
                              const char* const* slices) {
  return build(builder, [&](ProgramText& p) {
    const ir::MemrefType& of = p.memref_of(word(memref));
    Strings words = spelled(slices, count, std::identity{});
    require_order(memref, of, words.size());
    ir::MemrefType view{of.scalar};
    for (std::size_t mode = 0; mode < words.size(); ++mode) {
      std::string& slice = words[mode];
      if (const std::size_t colon = slice.find(':'); colon == std::string::npos) {
        slice = p.index(slice);
      } else {
        const std::int64_t extent =
            range_end(slice.substr(colon + 1), of.extents[mode]) - range_end(slice.substr(0, colon), 0);
        // The verifier explains a range that is empty or too long.
        add_mode(view, of, mode, std::clamp<std::int64_t>(extent, 1, of.extents[mode]));
      }
    }
    return add_view(p, fmt::format("subview {}[{}]", memref, fmt::join(words, ", ")), memref, view);
  });
}

const char* tir_build_reshape(tir_builder* builder, const char* memref, const char* type) {
  return build(builder, [&](ProgramText& p) {
    const std::string of = word(memref);
    return add_view(p, "reshape " + of, of, p.type_named(word(type)));
  });
}

const char* tir_build_permute(tir_builder* builder, const char* map_text, const char* memref) {
  return build(builder, [&](ProgramText& p) {
    const ir::IndexMap map = index_map_from(word(map_text));
    const ir::MemrefType& of = p.memref_of(word(memref));
    if (map.inputs.size() != 1 || !std::ranges::is_permutation(map.inputs[0].letters, map.result.letters))
      throw ir::Error(fmt::format("{{{}}} is no permutation", map_text));
    require_order(memref, of, map.result.letters.size());
    ir::MemrefType view{of.scalar};
    for (const char letter : map.result.letters) {
      const std::size_t mode = map.inputs[0].letters.find(letter);
      add_mode(view, of, mode, of.extents[mode]);
    }
    return add_view(p, fmt::format("permute {{{}}}, {}", map_text, memref), memref, view);
  });
}

const char* tir_build_scalar(tir_builder* builder, const char* instruction, const char* type_text,
                             std::int32_t count, const char* const* operands) {
  return build(builder, [&](ProgramText& p) {
    const std::optional<ir::ScalarOp> op = ir::scalar_op_named(word(instruction));
    if (!op) throw ir::Error("there is no scalar instruction " + ir::in_quotes(instruction));
    const Strings words =
        spelled(operands, count, [&](const std::string& value) { return p.operand(value); });
    std::string text = fmt::format("{} {}", instruction, fmt::join(words, ", "));
    if (ir::is_logical(*op)) return p.add_instruction(text, ir::ScalarType::truth);
    if (type_text == nullptr) return p.add_inferred(text);
    const ir::Type& type = p.type_named(word(type_text));
    text += " : ";
    if (*op == ir::ScalarOp::cast && !words.empty()) text += ir::to_string(p.type_of(words[0])) + " to ";
    return p.add_instruction(text + ir::to_string(type),
                             ir::is_comparison(*op) ? ir::ScalarType::truth : type);
  });
}

const char* tir_build_value(tir_builder* builder, const char* text) {
  return build(builder, [&](ProgramText& p) { return p.add_inferred(word(text)); });
}

const char* tir_build_instruction(tir_builder* builder, const char* text, const char* type) {
  return build(builder, [&](ProgramText& p) {
    if (type != nullptr) return p.add_instruction(word(text), p.type_named(type));
    p.add_line(word(text));
    return std::string();
  });
}

const char* tir_build_for(tir_builder* builder, std::int64_t begin, std::int64_t end) {
  return build(builder, [&](ProgramText& p) {
    const ir::ScalarType type =
        begin >= INT32_MIN && end <= INT32_MAX ? ir::ScalarType::i32 : ir::ScalarType::i64;
    std::string counter = p.add_value(type);
    p.open_region(fmt::format("for {} = {} to {}", p.index(counter), begin, end));
    return counter;
  });
}

void tir_build_if(tir_builder* builder, const char* condition) {
  build(builder, [&](ProgramText& p) { p.open_region("if " + p.operand(word(condition))); });
}

void tir_build_else(tir_builder* builder) {
  build(builder, [&](ProgramText& p) {
    p.close_region();
    p.open_region("else");
  });
}

void tir_build_apply(tir_builder* builder, const char* map, std::int32_t count, const char* const* operands,
                     const char** parameters) {
  open_apply(builder, false, map, count, operands, parameters);
}

void tir_build_apply_along_axis(tir_builder* builder, const char* map, std::int32_t count,
                                const char* const* operands, const char** parameters) {
  open_apply(builder, true, map, count, operands, parameters);
}

void tir_build_end(tir_builder* builder, const char* yielded) {
  build(builder, [&](ProgramText& p) {
    if (yielded != nullptr) p.add_line("yield " + p.operand(yielded));
    p.close_region();
  });
}
