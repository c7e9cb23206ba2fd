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

std::string c_lookup_declarations(const Lookup& lookup, const std::vector<std::string>& types) {
  std::vector<std::string> parameters;
  if (lookup.has_group) parameters = {"int64_t first", "int64_t count"};
  for (std::size_t i = 0; i < types.size(); ++i)
    parameters.push_back(fmt::format("{} /* {} */", types[i], lookup.entries.front().arguments[i].name));
  return fmt::format(R"(#ifdef __cplusplus
extern "C" {{
#endif

/* An instance: its parameters, its arguments, and the functions of its kernel. */
typedef struct tensir_{0}_instance {{
{1}  int (*run)({2});
  size_t (*workspace_bytes)(void);
  int (*with_workspace)(void* workspace{3});
  size_t (*workspace_bytes_with_threads)(int threads);
  int (*with_threads)(const struct TensirThreads* threads, void* workspace{3});
}} tensir_{0}_instance;

/* Null if no instance with these values was built. */
const tensir_{0}_instance* tensir_{0}_find({4}) __asm__("tensir_{0}_find__{5}");
/* Counts from 0, and gives null past the last. */
const tensir_{0}_instance* tensir_{0}_at(int index) __asm__("tensir_{0}_at__{5}");
enum {{ tensir_{0}_count = {6} }};

#ifdef __cplusplus
}}
#endif
)",
                     lookup.name, description_members(lookup),
                     parameters.empty() ? "void" : fmt::format("{}", fmt::join(parameters, ", ")),
                     after_commas(parameters), key_parameters(lookup), identity_of(lookup),
                     lookup.entries.size());
}

}  // namespace

Emitted emit_c_lookup(const Lookup& lookup) {
  const std::vector<std::string> types = common_c_types(lookup);
  const auto functions = [&](std::size_t index) {
    const Lookup::Entry& entry = lookup.entries[index];
    const bool fits = std::ranges::equal(entry.arguments, types, {}, c_type_of);
    return fmt::format(
        "{1}(tensir_{0}), tensir_{0}_workspace_bytes, {1}(tensir_{0}_with_workspace),\n"
        "   tensir_{0}_workspace_bytes_with_threads, {1}(tensir_{0}_with_threads)",
        entry.symbol, fits ? "" : "TENSIR_CONVERTING");
  };
  return {.header = lookup_header(lookup, c_lookup_declarations(lookup, types)),
          .source = std::string(converting_call) +
                    without_macros(lookup, table_definitions(lookup, "const", "extern \"C\"", functions)) +
                    clash_marker(fmt::format("tensir_{}_find", lookup.name))};
}

}  // namespace tensir::backends
