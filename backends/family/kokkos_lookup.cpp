#include "backends/family/kokkos_lookup.h"

#include <fmt/format.h>

#include "backends/c_interface.h"
#include "backends/family/table.h"
#include "backends/symbols.h"

namespace tensir::backends {
namespace {

// Whether the Views are of the entry's precision, which they must be for its call to compile.
std::string takes_the_views(const Lookup::Entry& entry, const std::vector<std::string>& common_types) {
  std::string test = "true";
  for (std::size_t i = 0; i < entry.arguments.size(); ++i) {
    if (!common_types[i].ends_with("void*")) continue;
    test += fmt::format(
        "\n                      && std::is_same<typename view{}::non_const_value_type,"
        " tensir_{}_args::{}::View<>::value_type>::value",
        i, entry.symbol, c_argument(i));
  }
  return test;
}

std::string run_member(const Lookup& lookup) {
  const std::vector<std::string> types = common_c_types(lookup);
  std::string views;
  std::string parameters = lookup.has_group ? ", int64_t first, int64_t count" : "";
  std::string arguments = lookup.has_group ? ", first, count" : "";
  for (std::size_t i = 0; i < types.size(); ++i) {
    const algebra::Parameter& argument = lookup.entries.front().arguments[i];
    const bool is_view = !std::holds_alternative<ir::ScalarType>(argument.type);
    if (is_view) views += fmt::format(", class view{}", i);
    parameters += fmt::format(", {} {} /* {} */", is_view ? fmt::format("const view{}&", i) : types[i],
                              c_argument(i), argument.name);
    arguments += ", " + c_argument(i);
  }
  std::string cases;
  for (std::size_t index = 0; index < lookup.entries.size(); ++index) {
    const Lookup::Entry& entry = lookup.entries[index];
    cases += fmt::format(
        "      case {}:\n        if constexpr ({}) return tensir_{}(space{});\n        else break;\n", index,
        takes_the_views(entry, types), entry.symbol, arguments);
  }
  return fmt::format(R"(  template <class execution{}>
  void run(const execution& space{}) const {{
    switch (index) {{
{}    }}
    throw std::invalid_argument("tensir_{}_instance: a View has another scalar type than this instance takes");
  }}
)",
                     views, parameters, cases, lookup.name);
}

std::string visit_member(const Lookup& lookup) {
  std::string cases;
  for (std::size_t index = 0; index < lookup.entries.size(); ++index) {
    cases +=
        fmt::format("      {}: return visit_args(tensir_{}_args{{}});\n",
                    index == 0 ? "default" : fmt::format("case {}", index), lookup.entries[index].symbol);
  }
  return fmt::format(
      R"(  // Calls visit_args with this instance's struct of argument types, which make and read Views.
  template <class visitor>
  decltype(auto) visit(visitor&& visit_args) const {{
    switch (index) {{
{}    }}
  }}
)",
      cases);
}

}  // namespace

Emitted emit_kokkos_lookup(const Lookup& lookup) {
  const std::string text = fmt::format(
      R"(inline namespace Tensir_{0}__lookup{1} {{

// An instance: its parameters, its arguments, and its kernel. _find and _at give null where there is none.
struct tensir_{0}_instance {{
{2}  int index;

{3}
{4}}};

enum {{ tensir_{0}_count = {5} }};
{6}
}}  // namespace
)",
      lookup.name, identity_of(lookup), description_members(lookup), run_member(lookup), visit_member(lookup),
      lookup.entries.size(), table_definitions(lookup, "inline constexpr", "inline", [](std::size_t index) {
        return std::to_string(index);
      }));
  return {.header = lookup_header(lookup, text),
          .source = clash_marker(fmt::format("tensir_{}_find", lookup.name))};
}

}  // namespace tensir::backends
