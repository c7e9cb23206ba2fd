#include "backends/cpu.h"

#include <fmt/format.h>

#include "backends/body_writer.h"
#include "backends/c_interface.h"
#include "backends/entry_points.h"
#include "backends/float_options.h"
#include "backends/library_calls.h"
#include "backends/threaded_entry.h"
#include "backends/x86_builtins.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {
namespace {

namespace given = lower::given;

constexpr std::int64_t alignment = 64;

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
#pragma GCC optimize("O1", "no-tree-ter", "no-tree-sink", "no-tree-reassoc", "no-ivopts", "trapping-math")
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
  if (span == 1) {
    __builtin_memcpy(to + begin * sizeof(T), from + begin * sizeof(T), (size_t)(end - begin) * sizeof(T));
    if (!fills) return;
    for (int64_t lane = 0; lane < begin; ++lane) __builtin_memcpy(to + lane * sizeof(T), from + begin * sizeof(T), sizeof(T));
    for (int64_t lane = end; lane < lanes; ++lane) __builtin_memcpy(to + lane * sizeof(T), from + (end - 1) * sizeof(T), sizeof(T));
    return;
  }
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
  std::string point_to_blocks;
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
    point_to_blocks += fmt::format("        {} = {};\n", block, home);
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
  if (kernel.middle) {
    const std::string goes_on = fmt::format("highest - item >= {}", 2 * items);
    text += fmt::format("    if ({}) {{\n{}", goes_on, writer.statements(kernel.middle->before, 3));
    text += fmt::format("      do {{\n        item += {};\n{}", items, point_to_blocks);
    text += writer.statements(kernel.middle->body, 4);
    text +=
        fmt::format("      }} while ({});\n{}    }}\n", goes_on, writer.statements(kernel.middle->after, 3));
  }
  return text + "  }\n";
}

std::string body_of_run(const lower::Kernel& kernel, BodyWriter& writer) {
  std::string text;
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const bool by_value = std::holds_alternative<ir::ScalarType>(kernel.parameters[i].type);
    text += fmt::format("  char* {} = (char*){}{};\n", writer.variable(given::argument(static_cast<int>(i))),
                        by_value ? "&" : "", c_argument(i));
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

// Sums of products raise nothing that the source does not, however they are compiled.
bool has_more_than_sums(const lower::Kernel& kernel) {
  bool found = false;
  lower::for_each_op(kernel.body, [&](const lower::Op& op) {
    using enum ir::ScalarOp;
    const auto* compute = std::get_if<lower::Compute>(&op.node);
    if (compute == nullptr) return;
    const bool is_of_sum = compute->op == add || compute->op == mul || compute->op == cast;
    found = found || (ir::is_float(compute->type.scalar) ? !is_of_sum : compute->type.lanes > 1);
  });
  return found;
}

}  // namespace

std::string host_source(const lower::Kernel& kernel) {
  const StackPlan stack(kernel);
  const SharedFolds folds(kernel);
  BodyWriter writer(kernel, stack, folds);
  const std::string body = folds.locals(kernel.body) + body_of_run(kernel, writer);
  const bool spreads_loops = has_spread_loop(kernel.body);
  const std::string opening = fmt::format("\nnamespace Tensir_{} {{\n", kernel.name);
  const std::string closing = fmt::format("\n}}  // namespace Tensir_{}\n", kernel.name);

  std::string source = fmt::format("#include <stddef.h>\n#include <stdint.h>\n\n{}\n{}\n{}\n{}\n",
                                   threads_type, kept_workspaces, stack.prelude(), exact_math);
  source += folds.prelude() + library_definitions(kernel);
  source += fmt::format("{}\n{}{}{}\n", builtin_tests(), options,
                        has_more_than_sums(kernel) ? no_speculation : "", opening);
  source += stack.definitions();
  if (spreads_loops || (kernel.block_items > 0 && folds.empty())) source += spread_function;
  source += writer.definitions() + pools_of(kernel);
  if (!kernel.in_place.empty()) source += copy_lanes;
  source += fmt::format("\nstatic __attribute__((noinline)) void run(char* workspace{}{}) {{\n{}}}\n",
                        spreads_loops ? ", const TensirThreads* threads" : "",
                        after_commas(c_parameters(kernel)), body);
  source += fmt::format("{}\n{}{}", closing, end_of_options, end_of_exact_math);
  return source + opening + entry_points(kernel, stack, folds) + closing;
}

Emitted emit_cpu(const lower::Kernel& kernel, const std::string& identity) {
  const std::string source =
      fmt::format("// Generated by tensir from @{}. Build it with c++ -O3 -march=native.\n", kernel.name);
  return {c_header(kernel, identity), source + host_source(kernel) + c_definitions(kernel, identity),
          called_libraries(kernel)};
}

}  // namespace tensir::backends
