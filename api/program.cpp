#include "api/program.h"

#include <fmt/format.h>

#include "api/boundary.h"
#include "interp/usage.h"
#include "ir/files.h"
#include "ir/parser.h"
#include "runtime/signature.h"

namespace tensir::api {
namespace {

using Kind = runtime::Parameter::Kind;

// The public numbers never change, so the internal ones must keep their order.
template <class Enum>
constexpr bool counts_from_zero(std::initializer_list<Enum> values) {
  int next = 0;
  for (const Enum value : values) {
    if (static_cast<int>(value) != next++) return false;
  }
  return true;
}
using Scalar = ir::ScalarType;
static_assert(counts_from_zero({Scalar::f32, Scalar::f64, Scalar::i8, Scalar::i16, Scalar::i32, Scalar::i64,
                                Scalar::u8, Scalar::u16, Scalar::u32, Scalar::u64}));
static_assert(counts_from_zero({Kind::scalar, Kind::memref, Kind::pointers, Kind::distance,
                                Kind::interleaved}));

ir::MemrefType shape_of(const ir::Type& type) {
  if (const auto* group = std::get_if<ir::GroupType>(&type)) return group->item;
  const auto* memref = std::get_if<ir::MemrefType>(&type);
  return memref != nullptr ? *memref : ir::MemrefType{};
}

const std::int64_t* pairs_of(const ir::Pattern* pattern) {
  static_assert(sizeof(ir::Pattern::Entry) == 2 * sizeof(std::int64_t));
  return pattern == nullptr ? nullptr : reinterpret_cast<const std::int64_t*>(pattern->entries.data());
}

tir_parameter describe(const ir::ParameterValue& parameter) {
  const std::optional<ir::ScalarType> type = ir::scalar_type_named(parameter.value);
  return {.name = parameter.name.c_str(),
          .value = parameter.value.c_str(),
          .is_type = type ? 1 : 0,
          .number = type ? static_cast<std::int64_t>(*type) : std::stoll(parameter.value)};
}

ir::Settings settings_from(const char* const* texts, std::int32_t count) {
  if (count < 0) throw ir::Error(fmt::format("there cannot be {} settings", count));
  std::vector<std::string> words(count);
  for (std::int32_t i = 0; i < count; ++i) words[i] = required(required(texts, "`settings`")[i], "a setting");
  return ir::parse_settings(words);
}

}  // namespace

Description::Description(const ir::Function& function) {
  const interp::Usage usage = interp::usage_of(function);
  for (const runtime::Parameter& parameter : runtime::signature_of(function)) {
    const interp::ArgumentUsage& used = usage.arguments[arguments_.size()];
    const ir::Type& type = ir::value_of(function, function.body.parameters[arguments_.size()]).type;
    const ir::MemrefType& shape = shapes_.emplace_back(shape_of(type));
    arguments_.push_back({.name = texts_.emplace_back(parameter.name).c_str(),
                          .type = texts_.emplace_back(ir::to_string(type)).c_str(),
                          .scalar = static_cast<std::int32_t>(parameter.scalar),
                          .kind = static_cast<std::int32_t>(parameter.kind),
                          .written = parameter.written ? 1 : 0,
                          .span = parameter.span,
                          .layout = parameter.layout,
                          .order = static_cast<std::int32_t>(shape.extents.size()),
                          .extents = shape.extents.data(),
                          .strides = shape.pattern ? nullptr : shape.strides.data(),
                          .pattern = pairs_of(shape.pattern.get()),
                          .is_open = shape.is_open ? 1 : 0,
                          .has_own_items = used.as_current_item ? 1 : 0,
                          .is_read_with_at = used.with_at ? 1 : 0,
                          .has_offset = used.with_offset ? 1 : 0});
    addresses_.push_back(&arguments_.back());
  }
  function_ = {.name = texts_.emplace_back(function.name).c_str(),
               .has_group = ir::has_group(function) ? 1 : 0,
               .argument_count = static_cast<std::int32_t>(addresses_.size()),
               .arguments = addresses_.data()};
}

tir_program* make_program(ir::Source source, const ir::Settings& settings) {
  auto program = std::make_unique<tir_program>();
  program->module = ir::parse_module(std::move(source), settings);
  for (const ir::ParameterValue& parameter : program->module.parameters)
    program->parameters.push_back(describe(parameter));
  for (const ir::Function& function : program->module.functions) program->functions.emplace_back(function);
  return program.release();
}

const ir::Function& function_named(const tir_program* program, const char* name) {
  const ir::Module& module = required(program, "the program")->module;
  const std::string_view wanted = name == nullptr ? "" : name;
  if (wanted.empty() && module.functions.size() > 1) {
    throw ir::Error(fmt::format("{} has several functions; name one, such as {}", module.source->path,
                                module.functions[0].name));
  }
  return ir::find_function(module, wanted);
}

}  // namespace tensir::api

using namespace tensir;

tir_error* tir_program_parse(const char* text, const char* path, tir_program** program) {
  return tir_program_parse_with(text, path, 0, nullptr, program);
}

tir_error* tir_program_parse_with(const char* text, const char* path, std::int32_t count,
                                  const char* const* settings, tir_program** program) {
  return api::guarded_result(program, [&] {
    return api::make_program(
        {path == nullptr || *path == '\0' ? "<text>" : path, api::required(text, "the text")},
        api::settings_from(settings, count));
  });
}

tir_error* tir_program_load(const char* path, tir_program** program) {
  return tir_program_load_with(path, 0, nullptr, program);
}

tir_error* tir_program_load_with(const char* path, std::int32_t count, const char* const* settings,
                                 tir_program** program) {
  return api::guarded_result(program, [&] {
    return api::make_program(ir::read_source(api::required(path, "the path"), ir::limits::program_bytes),
                             api::settings_from(settings, count));
  });
}

void tir_program_free(tir_program* program) { delete program; }

const char* tir_program_text(const tir_program* program) {
  return program == nullptr ? "" : program->module.source->text.c_str();
}

const tir_parameter* tir_program_parameter(const tir_program* program, std::int32_t index) {
  if (program == nullptr || index < 0 || index >= std::ssize(program->parameters)) return nullptr;
  return &program->parameters[index];
}

const tir_function* tir_program_function(const tir_program* program, std::int32_t index) {
  if (program == nullptr || index < 0 || index >= std::ssize(program->functions)) return nullptr;
  return program->functions[index].get();
}

tir_error* tir_program_find(const tir_program* program, const char* name, const tir_function** function) {
  return api::guarded_result(function, [&] {
    const ir::Function& found = api::function_named(program, name);
    return program->functions[&found - program->module.functions.data()].get();
  });
}
