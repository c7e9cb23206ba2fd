#include "backends/family/lookup.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/c_interface.h"
#include "backends/symbols.h"

namespace tensir::backends {
namespace {

std::string common_c_type(const Lookup& lookup, std::size_t position) {
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(lookup.entries,
                               [&](const Lookup::Entry& entry) { return holds(entry.arguments[position]); });
  };
  const algebra::Parameter& first = lookup.entries.front().arguments[position];
  if (!any([&](const auto& other) { return c_type_of(other) != c_type_of(first); })) return c_type_of(first);
  if (!std::holds_alternative<ir::ScalarType>(first.type)) {
    const auto* group = std::get_if<ir::GroupType>(&first.type);
    const bool is_array = group != nullptr && group->layout == ir::GroupLayout::pointers;
    return first.written && !is_array ? "void*" : "const void*";
  }
  if (!any([](const auto& one) { return ir::is_float(ir::scalar_of(one.type)); })) return "int64_t";
  const bool exceeds_double = any([](const auto& one) {
    return ir::scalar_of(one.type) == ir::ScalarType::i64 || ir::scalar_of(one.type) == ir::ScalarType::u64;
  });
  return exceeds_double ? "long double" : "double";
}

}  // namespace

std::string suffix_for(const ir::Settings& settings) {
  std::string suffix;
  for (const auto& [name, value] : settings) suffix += fmt::format("_{}{}", name, value);
  std::ranges::replace(suffix, '-', 'm');
  return suffix;
}

bool is_type(const ir::ParameterValue& parameter) {
  return ir::scalar_type_named(parameter.value).has_value();
}

Lookup::Entry entry_for(const ir::Module& module, const ir::Function& function, std::string symbol,
                        std::vector<ir::ParameterValue> set) {
  Lookup::Entry entry{std::move(symbol), identity_of(module, function), std::move(set)};
  for (const ir::ParameterValue& parameter : module.parameters) {
    if (std::ranges::count(entry.parameters, parameter.name, &ir::ParameterValue::name) == 0)
      entry.parameters.push_back(parameter);
  }
  const std::vector<bool> written = ir::written_arguments(function);
  for (std::size_t i = 0; i < written.size(); ++i) {
    const ir::Value& argument = ir::argument_of(function, i);
    entry.arguments.push_back({argument.name, argument.type, written[i]});
  }
  return entry;
}

std::vector<Lookup> with_one_for_each_type(const Lookup& whole) {
  std::vector<std::size_t> types;
  std::vector<std::size_t> numbers;
  for (const std::size_t key : whole.keys)
    (is_type(whole.entries.front().parameters[key]) ? types : numbers).push_back(key);
  std::vector<Lookup> lookups{whole};
  if (types.empty()) return lookups;
  for (const Lookup::Entry& entry : whole.entries) {
    ir::Settings fixed;
    for (const std::size_t key : types)
      fixed.emplace(entry.parameters[key].name, entry.parameters[key].value);
    const std::string name = whole.name + suffix_for(fixed);
    auto part = std::ranges::find(lookups, name, &Lookup::name);
    if (part == lookups.end()) part = lookups.insert(part, {name, numbers, whole.has_group});
    part->entries.push_back(entry);
  }
  return lookups;
}

std::vector<std::string> names_of(const Lookup& lookup) {
  return {lookup.name + "_instance", lookup.name + "_find", lookup.name + "_count", lookup.name + "_at"};
}

std::string identity_of(const Lookup& lookup) {
  std::string text = fmt::format("{}", fmt::join(lookup.keys, " "));
  for (const Lookup::Entry& entry : lookup.entries) {
    text += "\n" + entry.identity;
    for (const auto& [name, value] : entry.parameters) text += fmt::format(" {}={}", name, value);
  }
  return identity_of(text);
}

std::vector<std::string> common_c_types(const Lookup& lookup) {
  std::vector<std::string> types;
  for (std::size_t i = 0; i < lookup.entries.front().arguments.size(); ++i)
    types.push_back(common_c_type(lookup, i));
  return types;
}

}  // namespace tensir::backends
