#include "backends/family/table.h"

#include <fmt/format.h>

#include <array>
#include <set>

#include "backends/symbols.h"

namespace tensir::backends {
namespace {

constexpr std::string_view argument_struct = R"(#include <stdint.h>
#include <string.h>

#ifndef TENSIR_ARGUMENT_DEFINED
#define TENSIR_ARGUMENT_DEFINED
/* An argument of a kernel. For a group, the shape is that of one item. Sizes count scalars. */
struct TensirArgument {
  const char* name;
  const char* scalar; /* "f64", "i32", ... */
  const char* layout; /* "scalar", "memref", or a group's "pointers", "distance" or "interleaved" */
  int written;
  int order;
  const int64_t* extents;
  const int64_t* strides; /* null for a csc matrix */
  int64_t span;           /* the memory that one tensor covers */
  int64_t distance;       /* N of distance<N>, or 0 */
  int64_t width;          /* W of interleaved<W>, or 0 */
};
#endif
)";

const char* c_type_of_value(const ir::ParameterValue& parameter) {
  return is_type(parameter) ? "const char*" : "int64_t";
}

// Initializes a TensirArgument, whose extents and strides it appends to `numbers`.
std::string described(const algebra::Parameter& argument, std::vector<std::int64_t>& numbers) {
  constexpr std::array layouts{"pointers", "distance", "interleaved"};
  const auto* group = std::get_if<ir::GroupType>(&argument.type);
  const auto* memref = group != nullptr ? &group->item : std::get_if<ir::MemrefType>(&argument.type);
  const ir::MemrefType tensor = memref != nullptr ? *memref : ir::MemrefType{};
  const auto stored = [&](const std::vector<std::int64_t>& values) {
    numbers.insert(numbers.end(), values.begin(), values.end());
    return fmt::format("numbers + {}", numbers.size() - values.size());
  };
  const auto size_for = [&](ir::GroupLayout layout) {
    return group != nullptr && group->layout == layout ? group->parameter : 0;
  };
  const char* not_a_group = memref != nullptr ? "memref" : "scalar";
  const std::string extents = stored(ir::closed(tensor, -1).extents);
  return fmt::format(R"({{"{}", "{}", "{}", {:d}, {}, {}, {}, {}, {}, {}}})", argument.name,
                     ir::name_of(ir::scalar_of(argument.type)),
                     group != nullptr ? layouts.at(static_cast<std::size_t>(group->layout)) : not_a_group,
                     argument.written, tensor.extents.size(), extents,
                     tensor.pattern ? "nullptr" : stored(tensor.strides), ir::span(tensor),
                     size_for(ir::GroupLayout::distance), size_for(ir::GroupLayout::interleaved));
}

std::string matches_keys(const Lookup& lookup) {
  std::vector<std::string> tests;
  for (const std::size_t key : lookup.keys) {
    const ir::ParameterValue& parameter = lookup.entries.front().parameters[key];
    const std::string member = c_member_name(parameter.name);
    tests.push_back(is_type(parameter) ? fmt::format("k{0} && strcmp(entry.{1}, k{0}) == 0", key, member)
                                       : fmt::format("entry.{} == k{}", member, key));
  }
  return tests.empty() ? "true" : fmt::format("{}", fmt::join(tests, " && "));
}

}  // namespace

std::string lookup_header(const Lookup& lookup, const std::string& text) {
  return fmt::format("\n{}{}\n{}#endif\n",
                     include_guard(fmt::format("TENSIR_LOOKUP_{}_H", lookup.name),
                                   fmt::format("tensir_{}_find", lookup.name), identity_of(lookup)),
                     argument_struct, without_macros(lookup, text));
}

std::string without_macros(const Lookup& lookup, const std::string& text) {
  std::set<std::string> members;
  for (const auto& parameter : lookup.entries.front().parameters)
    members.insert(c_member_name(parameter.name));
  for (const auto& argument : lookup.entries.front().arguments) members.insert(c_member_name(argument.name));
  std::string before;
  std::string after;
  for (const std::string& member : members) {
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", member);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", member);
  }
  return before + text + after;
}

std::string description_members(const Lookup& lookup) {
  const Lookup::Entry& entry = lookup.entries.front();
  std::string text;
  for (const ir::ParameterValue& parameter : entry.parameters)
    text += fmt::format("  {} {};\n", c_type_of_value(parameter), c_member_name(parameter.name));
  if (entry.arguments.empty()) return text;
  text += "  struct {\n";
  for (const algebra::Parameter& argument : entry.arguments)
    text += fmt::format("    struct TensirArgument {};\n", c_member_name(argument.name));
  return text + "  } args;\n";
}

std::string key_parameters(const Lookup& lookup) {
  std::vector<std::string> parameters;
  for (const std::size_t key : lookup.keys) {
    const ir::ParameterValue& parameter = lookup.entries.front().parameters[key];
    parameters.push_back(fmt::format("{} k{} /* {} */", c_type_of_value(parameter), key, parameter.name));
  }
  return parameters.empty() ? "void" : fmt::format("{}", fmt::join(parameters, ", "));
}

std::string table_definitions(const Lookup& lookup, std::string_view for_data, std::string_view for_functions,
                              const std::function<std::string(std::size_t entry)>& last_members) {
  std::vector<std::int64_t> numbers{0};  // an array cannot be empty
  std::string rows;
  for (std::size_t index = 0; index < lookup.entries.size(); ++index) {
    const Lookup::Entry& entry = lookup.entries[index];
    rows += "  {";
    for (const ir::ParameterValue& parameter : entry.parameters)
      rows += fmt::format("{0}{1}{0}, ", is_type(parameter) ? "\"" : "", parameter.value);
    std::vector<std::string> arguments;
    arguments.reserve(entry.arguments.size());
    for (const algebra::Parameter& argument : entry.arguments)
      arguments.push_back(described(argument, numbers));
    if (!arguments.empty()) rows += fmt::format("\n   {{{}}},", fmt::join(arguments, ",\n    "));
    rows += fmt::format("\n   {}}},\n", last_members(index));
  }
  return fmt::format(R"(
namespace Tensir_{0}__table {{
{1} int64_t numbers[] __attribute__((unused)) = {{{3}}};
{1} tensir_{0}_instance entries[] = {{
{4}}};
}}  // namespace Tensir_{0}__table

{2} const tensir_{0}_instance* tensir_{0}_find({5}) {{
  for (const tensir_{0}_instance& entry : Tensir_{0}__table::entries) {{
    if ({6}) return &entry;
  }}
  return nullptr;
}}

{2} const tensir_{0}_instance* tensir_{0}_at(int index) {{
  return index >= 0 && index < tensir_{0}_count ? Tensir_{0}__table::entries + index : nullptr;
}}
)",
                     lookup.name, for_data, for_functions, fmt::join(numbers, ", "), rows,
                     key_parameters(lookup), matches_keys(lookup));
}

}  // namespace tensir::backends
