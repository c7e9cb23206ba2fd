#include "backends/cpu.h"

#include <fmt/format.h>

#include "backends/body_writer.h"
#include "backends/c_interface.h"
#include "backends/library_calls.h"
#include "backends/threaded_entry.h"
#include "backends/x86_builtins.h"

namespace tensir::backends {
namespace {

namespace given = lower::given;

constexpr std::int64_t alignment = 64;
constexpr std::int64_t most_stack_bytes = 384 << 10;

// The order of the statements and the shape of the loops are decided already. GCC's higher levels would undo
// some of that, spill registers, and take several times as long.
// GCC reports -Wpsabi at the end of the file, so that one stays off.
constexpr std::string_view options = R"(#pragma GCC diagnostic ignored "-Wpsabi"
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC push_options
#pragma GCC optimize("O1", "no-tree-ter", "no-tree-sink", "no-tree-reassoc", "no-ivopts")
// GCC 12 turns some addresses into null plus an index, and would then drop the whole function as undefined.
#pragma GCC optimize("no-delete-null-pointer-checks")
#if !TENSIR_GCC_X86
#pragma GCC optimize("expensive-optimizations", "fp-contract=fast")
#endif
#endif
)";

constexpr std::string_view end_of_options = R"(#ifndef __clang__
#pragma GCC pop_options
#endif
#pragma GCC diagnostic pop
)";

std::string pools_of(const lower::Kernel& kernel) {
  constexpr std::size_t per_line = 8;
  std::string text;
  for (const auto& [type, values] : kernel.pools) {
    text += fmt::format("\nalignas({}) static const {} {}_values[] = {{", alignment, ir::c_name_of(type),
                        ir::name_of(type));
    for (std::size_t i = 0; i < values.size(); ++i)
      text += (i % per_line == 0 ? "\n  " : " ") + literal(type, values[i]) + ",";
    text += "\n};\n";
  }
  return text;
}

constexpr std::string_view copy_lanes = R"(
// Copies the lanes [begin, end) of a block; the other lanes, up to `lanes`, get the nearest of those.
template <class T>
static __attribute__((noinline)) void copy_lanes(char* to, char* from, int64_t span, int64_t width, int64_t lanes,
                                                 int64_t begin, int64_t end, bool fills) {
  for (int64_t lane = fills ? 0 : begin; lane < (fills ? lanes : end); ++lane) {
    const int64_t source = lane < begin ? begin : lane < end ? lane : end - 1;
    for (int64_t o = 0; o < span * width; o += width) {
      __builtin_memcpy(to + (o + lane) * sizeof(T), from + (o + source) * sizeof(T), sizeof(T));
    }
  }
}
)";

// The loop over blocks of items. A block that the range covers only in part runs on copies, so that the body
// needs no masks, and no lane of another thread's range is touched.
std::string loop_over_blocks(const lower::Kernel& kernel, BodyWriter& writer) {
  const std::int64_t items = kernel.block_items;
  std::string text = fmt::format("  for (int64_t item = lowest{}; item <= highest; item += {}) {{\n",
                                 kernel.in_place.empty() ? "" : fmt::format(" / {0} * {0}", items), items);
  std::string copy_in;
  std::string copy_out;
  for (const lower::Kernel::InPlace& in_place : kernel.in_place) {
    const lower::Parameter& parameter = kernel.parameters[in_place.argument];
    const auto& group = std::get<ir::GroupType>(parameter.type);
    const std::string block = writer.variable(given::block(in_place.argument));
    const std::string home = writer.item_address(in_place.argument, "item");
    const auto copy = [&](const std::string& to, const std::string& from, bool fills) {
      return fmt::format("      copy_lanes<{}>({}, {}, {}, {}, {}, begin, end, {});\n",
                         ir::c_name_of(group.item.scalar), to, from, ir::span(group.item), group.parameter,
                         items, fills);
    };
    text += fmt::format("    char* {} = {};\n", block, home);
    copy_in += fmt::format("      {} = workspace + {};\n", block, in_place.copy) + copy(block, home, true);
    if (parameter.written) copy_out += copy(home, block, false);
  }
  const std::string if_partial = fmt::format("    if (end - begin < {}) {{\n", items);
  if (!copy_in.empty()) {
    text += "    const int64_t begin = item < lowest ? lowest - item : 0;\n";
    text += fmt::format("    const int64_t end = highest - item < {0} ? highest - item + 1 : {0};\n", items);
    text += if_partial + copy_in + "    }\n";
  }
  text += writer.statements(kernel.body, 2);
  if (!copy_out.empty()) text += if_partial + copy_out + "    }\n";
  return text + "  }\n";
}

std::string body_of_run(const lower::Kernel& kernel, BodyWriter& writer,
                        const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool by_value = std::holds_alternative<ir::ScalarType>(kernel.parameters[i].type);
    text += fmt::format("  char* {} = (char*){}{};\n", writer.variable(given::argument(static_cast<int>(i))),
                        by_value ? "&" : "", names[i]);
  }
  if (!kernel.pools.empty())
    text += "  // Hidden from the compiler, which would otherwise copy the values out of the tables.\n";
  for (const auto& pool : kernel.pools) {
    text += fmt::format("  char* {0} = (char*){1}_values;\n  __asm__(\"\" : \"+r\"({0}));\n",
                        writer.variable(given::pool(pool.first)), ir::name_of(pool.first));
  }
  if (kernel.block_items == 0) {
    text += writer.statements(kernel.body, 1);
  } else {
    text += "  if (count <= 0) return;\n  const int64_t lowest = first, highest = first + count - 1;\n";
    text += loop_over_blocks(kernel, writer);
  }
  return text + "#if TENSIR_GCC_X86 && defined(__AVX__)\n  __builtin_ia32_vzeroupper();\n#endif\n";
}

std::string entry_points(const lower::Kernel& kernel, const std::vector<std::string>& names) {
  const std::vector<std::string> parameters = c_parameters(kernel, names);
  std::string more_parameters;
  std::string arguments;
  for (const std::string& parameter : parameters) {
    more_parameters += ", " + parameter;
    arguments += ", " + parameter.substr(parameter.rfind(' ') + 1);
  }
  const std::int64_t bytes = kernel.workspace_bytes == 0 ? 0 : kernel.workspace_bytes + alignment - 1;
  const std::string no_threads = has_spread_loop(kernel.body) ? ", nullptr" : "";
  const std::string on_stack = fmt::format(
      "  alignas({}) char workspace[{}];\n  Tensir_{}::run(workspace{});\n  return 0;\n", alignment,
      std::max<std::int64_t>(kernel.workspace_bytes, 1), kernel.name, no_threads + arguments);
  const std::string on_heap = fmt::format(
      "  void* workspace = malloc({});\n  const int status = tensir_{}_with_workspace(workspace{});\n  "
      "free(workspace);\n  return status;\n",
      bytes, kernel.name, arguments);
  return fmt::format(R"(
extern "C" size_t tensir_{0}_workspace_bytes(void) {{ return {1}; }}

extern "C" int tensir_{0}_with_workspace(void* workspace{2}) {{
{3}  Tensir_{0}::run((char*)(((uintptr_t)workspace + {4}) & ~(uintptr_t){4}){5});
  return 0;
}}

extern "C" int tensir_{0}({6}) {{
{7}}}
)",
                     kernel.name, bytes, more_parameters, bytes == 0 ? "" : "  if (!workspace) return 1;\n",
                     alignment - 1, no_threads + arguments, fmt::join(parameters, ", "),
                     kernel.workspace_bytes <= most_stack_bytes ? on_stack : on_heap) +
         threaded_entry(kernel, parameters);
}

}  // namespace

Emitted emit_cpu(const lower::Kernel& kernel) {
  std::vector<std::string> names;
  names.reserve(kernel.parameters.size());
  for (const lower::Parameter& parameter : kernel.parameters) names.push_back("arg_" + parameter.name);
  BodyWriter writer(kernel, BodyWriter::ParallelLoops::spread);
  const std::string body = body_of_run(kernel, writer, names);
  std::vector<std::string> parameters = c_parameters(kernel, names);
  const bool spreads_loops = has_spread_loop(kernel.body);
  if (spreads_loops) parameters.insert(parameters.begin(), "const TensirThreads* threads");
  parameters.insert(parameters.begin(), "char* workspace");

  std::string source =
      fmt::format("// Generated by tensir from @{}. Build it with c++ -O3 -march=native.\n", kernel.name);
  source += fmt::format("#include <stddef.h>\n#include <stdint.h>\n{}\n",
                        kernel.workspace_bytes > most_stack_bytes ? "#include <stdlib.h>\n" : "");
  source += library_definitions(kernel);
  source += threads_type;
  source += fmt::format("{}\n{}\nnamespace Tensir_{} {{\n\n", builtin_tests(), options, kernel.name);
  if (spreads_loops || kernel.block_items > 0) source += spread_function;
  source += writer.definitions() + pools_of(kernel);
  if (!kernel.in_place.empty()) source += copy_lanes;
  source += fmt::format("\nstatic __attribute__((noinline)) void run({}) {{\n{}}}\n",
                        fmt::join(parameters, ", "), body);
  source += fmt::format("\n}}  // namespace Tensir_{}\n\n{}", kernel.name, end_of_options);
  return {c_header(kernel), source + entry_points(kernel, names), called_libraries(kernel)};
}

}  // namespace tensir::backends
