#include "backends/kokkos/header.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backends/c_interface.h"
#include "backends/library_calls.h"
#include "backends/symbols.h"
#include "backends/threaded_entry.h"
#include "ir/parts.h"

namespace tensir::backends {
namespace {

constexpr std::string_view description_text =
#include "backends/kokkos/description.inc"
    ;
constexpr std::string_view launch_text =
#include "backends/kokkos/launch.inc"
    ;
constexpr std::string_view views_text =
#include "backends/kokkos/views.inc"
    ;

constexpr std::string_view open_views_text =
#include "backends/kokkos/open_views.inc"
    ;

bool takes_current_item(const ir::Region& region, ir::ValueId group) {
  bool takes = false;
  ir::for_each_instruction(region, [&](const ir::Instruction& instruction) {
    const auto* get = std::get_if<ir::GetWorkItem>(&instruction.operation);
    takes = takes || (get != nullptr && !get->item && std::get<ir::ValueId>(get->group.source) == group);
  });
  return takes;
}

bool is_scalar(const lower::Parameter& parameter) {
  return std::holds_alternative<ir::ScalarType>(parameter.type);
}

// The lowering takes interleaved<1> for a distance, whose Views have one mode fewer.
lower::Parameter as_declared(const ir::Function& function, const lower::Kernel& kernel,
                             std::size_t position) {
  lower::Parameter parameter = kernel.parameters[position];
  parameter.type = ir::argument_of(function, position).type;
  return parameter;
}

std::string argument_type(const ir::Type& type) {
  constexpr std::array layouts{"pointers", "distance", "interleaved"};
  const auto* group = std::get_if<ir::GroupType>(&type);
  ir::MemrefType tensor = group != nullptr ? group->item : std::get<ir::MemrefType>(type);
  if (tensor.is_open) {
    const auto all_but_last = [](const auto& numbers) {
      return fmt::join(numbers.begin(), numbers.end() - 1, ", ");
    };
    return fmt::format("{0}OpenArgument<{1}, {2}, {0}List<{3}>, {0}List<{4}>>",
                       "::TensirKokkos2::", ir::c_name_of(tensor.scalar), tensor.strides.back(),
                       all_but_last(tensor.extents), all_but_last(tensor.strides));
  }
  if (tensor.pattern) tensor = {tensor.scalar, {ir::span(tensor)}, {1}};
  const std::int64_t span = ir::span(group != nullptr ? group->item : std::get<ir::MemrefType>(type));
  // So that equal types of the language are equal in C++.
  for (std::size_t mode = 0; mode < tensor.extents.size(); ++mode) {
    if (tensor.extents[mode] == 1) tensor.strides[mode] = 1;
  }
  return fmt::format("{0}Argument<{1}, {0}Layout::{2}, {3}, {4}, {0}List<{5}>, {0}List<{6}>>",
                     "::TensirKokkos2::", ir::c_name_of(tensor.scalar),
                     group != nullptr ? layouts.at(static_cast<std::size_t>(group->layout)) : "memref",
                     group != nullptr ? group->parameter : 0, span, fmt::join(tensor.extents, ", "),
                     fmt::join(tensor.strides, ", "));
}

// The last extent of an open memref, or the items of a group, as far as the View has room for them.
std::string extent_in_view(const ir::Type& type, const std::string& view) {
  const std::string last = fmt::format("TensirKokkos2::shape_of({}).last()", view);
  if (const auto* group = std::get_if<ir::GroupType>(&type))
    return fmt::format("{} * {}", last, group->layout == ir::GroupLayout::interleaved ? group->parameter : 1);
  const auto& memref = std::get<ir::MemrefType>(type);
  return fmt::format("TensirKokkos2::shape_of({}).rank == {} ? {} : {} / {}", view, memref.extents.size(),
                     last, last, memref.strides.back());
}

// An unmanaged View of the shape that `make` gives.
std::string view_of_argument(const lower::Parameter& parameter, std::size_t position) {
  const std::string_view scalar = ir::c_name_of(ir::scalar_of(parameter.type));
  if (is_scalar(parameter)) return fmt::format("*static_cast<{}*>(arguments[{}])", scalar, position);
  const auto view = [&](std::string_view value, std::string_view modes, const std::string& extents) {
    return fmt::format(
        "Kokkos::View<{0}{1}, Kokkos::LayoutLeft, typename Space::memory_space>(static_cast<{0}*>"
        "(arguments[{2}]), {3})",
        value, modes, position, extents);
  };
  const auto* group = std::get_if<ir::GroupType>(&parameter.type);
  // Whoever calls this knows no extent for an open memref, and the kernel needs none.
  if (const auto* memref = std::get_if<ir::MemrefType>(&parameter.type); memref != nullptr && memref->is_open)
    return view(scalar, "*", "size_t(1)");
  if (group == nullptr)
    return view(scalar, "*", fmt::format("size_t({})", ir::span(std::get<ir::MemrefType>(parameter.type))));
  const std::string items = fmt::format("size_t(items[{}])", position);
  switch (group->layout) {
    case ir::GroupLayout::pointers:
      return view(fmt::format("TensirKokkos2::Pointer<{}>", scalar), "*", items);
    case ir::GroupLayout::distance:
      return view(scalar, "**", fmt::format("size_t({}), {}", group->parameter, items));
    case ir::GroupLayout::interleaved:
      break;
  }
  return view(scalar, "***",
              fmt::format("size_t({0}), size_t({1}), ({2} + {0} - 1) / {0}", group->parameter,
                          ir::span(group->item), items));
}

}  // namespace

std::string kokkos_description() { return fmt::format("{}\n{}", threads_type, description_text); }

std::string kokkos_support() {
  return fmt::format("{}\n{}\n{}\n{}", kokkos_description(), launch_text, views_text, open_views_text);
}

// The inline namespace keeps the linker from merging the templates of two functions with one name.
std::string kokkos_interface(const ir::Function& function, const lower::Kernel& kernel,
                             const std::string& identity) {
  const bool has_group = ir::has_group(function);
  std::string types;
  std::string aliases;
  std::string comments;
  std::string template_parameters;
  std::string parameters = has_group ? ", int64_t first, int64_t count" : "";
  std::string arguments;
  const std::size_t declared =
      kernel.parameters.size() - (function.measured ? function.measured->size() + 1 : 0);
  for (std::size_t n = 0; n < declared; ++n) {
    const lower::Parameter parameter = as_declared(function, kernel, n);
    const std::string name = c_argument(n);
    comments += fmt::format("//   {}, %{}: {}{}\n", name, parameter.name, ir::to_string(parameter.type),
                            use_of(kernel, static_cast<int>(n)));
    if (is_scalar(parameter)) {
      parameters += fmt::format(", {} {}", c_type_of(parameter), name);
      arguments += fmt::format("      &{},\n", name);
      continue;
    }
    types += fmt::format("  using {} = {};\n", name, argument_type(parameter.type));
    // Such as `PRId64` may still be a macro.
    aliases += fmt::format(
        "#pragma push_macro(\"{0}\")\n#undef {0}\n  using {0} = {1};\n#pragma pop_macro(\"{0}\")\n",
        c_member_name(parameter.name), name);
    template_parameters += fmt::format(", class view{}", n);
    parameters += fmt::format(", const view{}& {}", n, name);
    arguments += fmt::format(
        "      tensir_{0}_args::{1}::checked<execution, {2}>(\"tensir_{0}, argument %{3}\", {1}, {4}),\n",
        kernel.name, name, parameter.written, parameter.name,
        takes_current_item(function.body, function.body.parameters[n]) ? "end" : "0");
  }
  std::string before =
      has_group ? "  [[maybe_unused]] const int64_t end = TensirKokkos2::end_of_range(name, first, count);\n"
                : "";
  std::string after;
  if (function.measured) {
    for (const std::size_t n : *function.measured) {
      before += fmt::format("  int64_t extent{} = {};\n", n,
                            extent_in_view(ir::argument_of(function, n).type, c_argument(n)));
      arguments += fmt::format("      &extent{},\n", n);
    }
    before += "  const Kokkos::View<int32_t, typename execution::memory_space> status(\"status\");\n";
    arguments += "      status.data(),\n";
    after = R"(  int32_t fault = 0;
  Kokkos::deep_copy(fault, status);
  if (fault != 0) throw std::out_of_range(name + ": an index is out of range, in line " + std::to_string(-fault));
)";
    comments.insert(
        0, "// Since it tests its indices, it does fence, and throws a std::out_of_range for a wrong one.\n");
  }
  return fmt::format(
      R"(extern "C" const TensirKokkos2::Kernel* tensir_{0}__kernel{9}();

inline namespace Tensir_{0}__kernel{9} {{

// A type for each tensor, whose members make and read its Views: make, at, from_plain, to_plain, point_to.
struct tensir_{0}_args {{
{1}}};

// Runs {2}on the space, and does not fence. Throws a std::invalid_argument for a wrong extent.
{3}template <class execution{4}>
void tensir_{0}(const execution& space{5}) {{
  static const std::string name = "tensir_{0}";
{6}  void* const arguments[] = {{
{7}      nullptr}};
  TensirKokkos2::launch(space, name, *tensir_{0}__kernel{9}(), {8}, arguments);
{10}}}

}}  // namespace
)",
      kernel.name, types + aliases, has_group ? "the items first to first + count - 1 " : "", comments,
      template_parameters, parameters, before, arguments, has_group ? "first, count" : "0, 1", identity,
      after);
}

std::string kokkos_header(const ir::Function& function, const lower::Kernel& kernel,
                          const std::string& identity) {
  const std::string libraries = library_instructions(kernel);
  return fmt::format(R"(// Generated by tensir from @{0}. Its own part is at the end.
{3}{4}
{1}
{2}
#endif
)",
                     kernel.name, kokkos_support(), kokkos_interface(function, kernel, identity),
                     libraries.empty() ? "" : "/*\n" + libraries + " */\n",
                     include_guard(fmt::format("TENSIR_KOKKOS_KERNEL_{}_H", kernel.name),
                                   "tensir_" + kernel.name, identity));
}

std::string kokkos_caller(const ir::Function& function, const lower::Kernel& kernel,
                          const std::string& identity) {
  std::string arguments = ir::has_group(function) ? ", first, count" : "";
  for (std::size_t n = 0; n < kernel.parameters.size(); ++n)
    arguments += ",\n      " + view_of_argument(as_declared(function, kernel, n), n);
  return fmt::format(R"(
namespace Tensir_{0}_caller {{
{1}
template <class Space>
void call(const Space& space, int64_t first, int64_t count, void* const* arguments, const int64_t* items) {{
  (void)first, (void)count, (void)arguments, (void)items;
  tensir_{0}(space{2});
}}
}}  // namespace Tensir_{0}_caller
)",
                     kernel.name, kokkos_interface(function, kernel, identity), arguments);
}

}  // namespace tensir::backends
