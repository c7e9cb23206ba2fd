#include "backends/family/c_lookup.h"

#include <fmt/format.h>

#include <algorithm>

#include "backends/c_interface.h"
#include "backends/family/table.h"
#include "backends/symbols.h"

namespace tensir::backends {
namespace {

// The type of the member that it initializes decides Given.
constexpr std::string_view converting_call = R"(
#ifndef TENSIR_CONVERTING
#define TENSIR_CONVERTING(function) &TensirConverting<decltype(&function), &function>::call
template <class Pointer, Pointer function>
struct TensirConverting;
template <class... Taken, int (*function)(Taken...)>
struct TensirConverting<int (*)(Taken...), function> {
  template <class... Given>
  static int call(Given... given) { return function((Taken)given...); }
};
#endif
)";

// Each after a comma.
std::string declared_parameters(const Lookup& lookup, const std::vector<std::string>& types,
                                bool has_offsets) {
  std::string text = lookup.has_group ? ", int64_t first, int64_t count" : "";
  for (std::size_t i = 0; i < types.size(); ++i) {
    const algebra::Parameter& argument = lookup.entries.front().arguments[i];
    text += fmt::format(", {} /* {} */", types[i], argument.name);
    if (has_offsets && holds_pointers(argument)) text += ", int64_t /* its offset */";
  }
  return text;
}

std::string c_lookup_declarations(const Lookup& lookup, const std::string& functions) {
  return fmt::format(R"(#ifdef __cplusplus
extern "C" {{
#endif

/* An instance: its parameters, its arguments, and the functions of its kernel. */
typedef struct tensir_{0}_instance {{
{1}{2}}} tensir_{0}_instance;

/* Null if no instance with these values was built. */
const tensir_{0}_instance* tensir_{0}_find({3}) __asm__("tensir_{0}_find__{4}");
/* Counts from 0, and gives null past the last. */
const tensir_{0}_instance* tensir_{0}_at(int index) __asm__("tensir_{0}_at__{4}");
enum {{ tensir_{0}_count = {5} }};

#ifdef __cplusplus
}}
#endif
)",
                     lookup.name, description_members(lookup), functions, key_parameters(lookup),
                     identity_of(lookup), lookup.entries.size());
}

// In `initializers`, {0} is an entry's symbol, and {1} converts the arguments of one of its functions.
Emitted lookup_with(const Lookup& lookup, const std::string& members, std::string_view initializers) {
  const std::vector<std::string> types = common_c_types(lookup);
  const auto functions = [&](std::size_t index) {
    const Lookup::Entry& entry = lookup.entries[index];
    const bool fits = std::ranges::equal(entry.arguments, types, {}, c_type_of);
    return fmt::format(fmt::runtime(initializers), entry.symbol, fits ? "" : "TENSIR_CONVERTING");
  };
  return {.header = lookup_header(lookup, c_lookup_declarations(lookup, members)),
          .source = std::string(converting_call) +
                    without_macros(lookup, table_definitions(lookup, "const", "extern \"C\"", functions)) +
                    clash_marker(fmt::format("tensir_{}_find", lookup.name))};
}

}  // namespace

Emitted emit_c_lookup(const Lookup& lookup) {
  const std::string parameters = declared_parameters(lookup, common_c_types(lookup), false);
  return lookup_with(lookup,
                     fmt::format(R"(  int (*run)({0});
  size_t (*workspace_bytes)(void);
  int (*with_workspace)(void* workspace{1});
  size_t (*workspace_bytes_with_threads)(int threads);
  int (*with_threads)(const struct TensirThreads* threads, void* workspace{1});
)",
                                 parameters.empty() ? "void" : parameters.substr(2), parameters),
                     "{1}(tensir_{0}), tensir_{0}_workspace_bytes, {1}(tensir_{0}_with_workspace),\n"
                     "   tensir_{0}_workspace_bytes_with_threads, {1}(tensir_{0}_with_threads)");
}

Emitted emit_stream_lookup(const Lookup& lookup, bool has_mask) {
  const std::vector<algebra::Parameter>& first = lookup.entries.front().arguments;
  for (const Lookup::Entry& entry : lookup.entries) {
    if (!std::ranges::equal(entry.arguments, first, {}, holds_pointers, holds_pointers))
      throw ir::Error(fmt::format(
          "the instances of @{} differ in which groups hold pointers, and so in their offsets", lookup.name));
  }
  return lookup_with(lookup,
                     fmt::format(R"(  int (*run)(void* stream, void* workspace, size_t workspace_bytes{}{});
  size_t (*workspace_bytes)({});
)",
                                 has_mask ? ", const uint32_t* mask" : "",
                                 declared_parameters(lookup, common_c_types(lookup), true),
                                 lookup.has_group ? "int64_t count" : "void"),
                     "{1}(tensir_{0}), tensir_{0}_workspace_bytes");
}

}  // namespace tensir::backends
