#include "backends/kokkos/device_source.h"

#include <fmt/format.h>

#include "backends/c_interface.h"
#include "backends/kokkos/device_prelude.h"
#include "backends/kokkos/task_writer.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {
namespace {

class DeviceWriter {
 public:
  explicit DeviceWriter(const lower::DeviceKernel& kernel) : kernel_(kernel), tasks_(kernel) {}

  std::string source() {
    const std::string body = spell(kernel_.body, 1);
    return fmt::format(R"({0}
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 177, 186, 549, 550
#endif
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#if (defined(__FAST_MATH__) || __FINITE_MATH_ONLY__) && !defined(__NVCC__)
#error "with -ffast-math, -Ofast or -ffinite-math-only, device code would lose NaNs and infinities: add -fno-fast-math for this file"
#endif
namespace Tensir_{1}_device {{
namespace {{
using namespace TensirDevice1;
{2}{3}
template <class Space>
size_t workspace_bytes(const Space& space, int64_t count) {{
  return {4};
}}

template <class Space>
void launch(const Space& space, void* memory{5}) {{
{6}{7}}}

}}  // namespace
}}  // namespace Tensir_{1}_device
#pragma GCC diagnostic pop
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
)",
                       fmt::format("{}{}", device_prelude, tasks_.definitions()), kernel_.name, pools(),
                       functors_, workspace_bytes(), parameters(), arguments(), body);
  }

 private:
  using Space = lower::DeviceArray::Space;

  [[nodiscard]] bool has_items() const { return kernel_.block_items > 0; }
  // Then there are fewer teams than blocks.
  [[nodiscard]] bool teams_have_workspace() const { return has_items() && kernel_.workspace_bytes > 0; }
  static std::string indent(int depth) { return std::string(2 * static_cast<std::size_t>(depth), ' '); }

  [[nodiscard]] std::string teams_for(const std::string& blocks) const {
    return fmt::format("teams_with_workspace(space, {}, {}, {})", blocks, kernel_.resident_teams,
                       kernel_.workspace_bytes);
  }

  [[nodiscard]] std::string workspace_bytes() const {
    if (!teams_have_workspace()) return std::to_string(kernel_.workspace_bytes);
    return fmt::format("(size_t){} * {}", teams_for(fmt::format("count / {} + 2", kernel_.block_items)),
                       kernel_.workspace_bytes);
  }

  // A table in a function lies in the memory of whichever side calls it, from the time that the code is
  // loaded.
  [[nodiscard]] std::string pools() const {
    constexpr std::size_t per_line = 8;
    std::string text;
    for (const auto& [type, values] : kernel_.pools) {
      text += fmt::format(
          "\n[[maybe_unused]] KOKKOS_INLINE_FUNCTION const char* {}_pool() {{\n  alignas(128) static "
          "constexpr {} values[] = "
          "{{",
          ir::name_of(type), ir::c_name_of(type));
      for (std::size_t i = 0; i < values.size(); ++i)
        text += (i % per_line == 0 ? "\n    " : " ") + literal(type, values[i]) + ",";
      text += "\n  };\n  return (const char*)values;\n}\n";
    }
    return text;
  }

  [[nodiscard]] std::string parameters() const {
    std::string text = has_items() ? ", int64_t first, int64_t count" : "";
    for (std::size_t n = 0; n < kernel_.parameters.size(); ++n)
      text += fmt::format(", {} {}", c_type_of(kernel_.parameters[n]), c_argument(n));
    return text;
  }

  [[nodiscard]] std::string type_of_capture(lower::Var variable) const {
    if (variable == lower::given::workspace) return "char*";
    const int position = (variable - lower::given::argument(0)) / 2;
    if (position >= std::ssize(kernel_.parameters)) return "int64_t";
    const lower::Parameter& parameter = kernel_.parameters[position];
    return std::holds_alternative<ir::ScalarType>(parameter.type) ? c_type_of(parameter) : "char*";
  }

  [[nodiscard]] std::string arguments() const {
    std::string text = "  char* workspace = (char*)memory;\n";
    for (int position = 0; position < std::ssize(kernel_.parameters); ++position) {
      const lower::Var variable = lower::given::argument(position);
      text += fmt::format("  {0} {1} = ({0}){2};\n", type_of_capture(variable), tasks_.variable(variable),
                          c_argument(position));
    }
    return text;
  }

  [[nodiscard]] std::string arrays_of(const lower::Tasks& tasks, int depth) const {
    std::set<lower::Var> used;
    lower::for_each_op(tasks.body, [&](const lower::Op& op) {
      lower::for_each_use(op, [&](lower::Var v) { used.insert(v); });
    });
    std::string text;
    for (const lower::DeviceArray& array : kernel_.arrays) {
      if (!used.contains(array.pointer)) continue;
      const std::string name = tasks_.variable(array.pointer);
      const std::string start =
          array.space == Space::local
              ? name + "_bytes"
              : fmt::format("{} + {}", array.space == Space::scratch ? "scratch" : "own", array.start);
      if (array.space == Space::local)
        text += fmt::format("{}alignas(8) char {}[{}];\n", indent(depth), start, array.bytes);
      text += fmt::format("{}char* {} = {};  // {}\n", indent(depth), name, start, array.name);
    }
    return text;
  }

  std::string spell(const lower::Tasks& tasks, int depth) {
    const std::int64_t count = task_count(tasks);
    // The compiler should see that a thread has one task at most, or it hoists values until they spill.
    const std::string step =
        count <= teams_ * kernel_.threads ? fmt::format("on_host<Space> ? size : {}", count) : "size";
    std::string text = fmt::format(
        "{0}// {1}\n{0}TENSIR_UNROLL(1) for ({2} task = first_task<{2}>(rank, size, {3}); task < {4}; task "
        "+= {5}) {{\n",
        indent(depth), tasks.name, tasks.first_thread + count < (1 << 30) ? "uint32_t" : "uint64_t",
        tasks.first_thread, count, step);
    std::int64_t faster = 1;
    for (const lower::Tasks::Dimension& dimension : tasks.dimensions) {
      text += fmt::format(
          "{}const int64_t {} = task / {}{};\n", indent(depth + 1), tasks_.variable(dimension.index), faster,
          &dimension == &tasks.dimensions.back() ? "" : fmt::format(" % {}", dimension.count));
      faster *= dimension.count;
    }
    if (tasks.slot != lower::none) {
      text += fmt::format(
          "{0}const int64_t item = block + {1};\n{0}if (item < lowest || item > highest) continue;\n",
          indent(depth + 1), tasks_.variable(tasks.slot));
    }
    return text + arrays_of(tasks, depth + 1) + tasks_.statements(tasks.body, depth + 1) + indent(depth) +
           "}\n";
  }

  static std::string spell(const lower::Barrier& /*barrier*/, int depth) {
    return indent(depth) + "team.team_barrier();\n";
  }

  std::string spell(const lower::UniformLoop& loop, int depth) {
    return fmt::format("{0}TENSIR_UNROLL(1) for (int64_t {1} = {2}; {1} < {3}; ++{1}) {{\n{4}{0}}}\n",
                       indent(depth), tasks_.variable(loop.counter), loop.begin, loop.end,
                       spell(loop.body, depth + 1));
  }

  std::string body_of_functor(const lower::Launch& launch) {
    std::string text = fmt::format("    const uint32_t team_size = on_host<Space> ? team.team_size() : {};\n",
                                   kernel_.threads);
    text += fmt::format(
        "    const uint32_t size = team_size * {};\n    const uint32_t rank = {}team.team_rank();\n",
        launch.teams, launch.teams > 1 ? "team.league_rank() * team_size + " : "");
    if (kernel_.scratch_bytes > 0) {
      text += fmt::format(
          "    char* scratch = (char*)team.team_scratch(int{{scratch_level<Space>}}).get_shmem({});\n",
          kernel_.scratch_bytes);
      text += "    if constexpr (!on_host<Space>) TENSIR_IS_SCRATCH(scratch);\n";
    }
    if (std::ranges::count(launch.captures, lower::given::workspace) > 0) {
      text += fmt::format(
          "    char* own = workspace{};\n",
          has_items() ? fmt::format(" + (int64_t)team.league_rank() * {}", kernel_.workspace_bytes) : "");
    }
    if (!has_items()) return text + spell(launch.body, 2);
    text +=
        fmt::format("    int64_t block = start + (int64_t)team.league_rank() * {};\n", kernel_.block_items);
    if (!teams_have_workspace()) return text + spell(launch.body, 2);
    return text +
           fmt::format(
               "    for (; block <= highest; block += (int64_t)team.league_size() * {}) {{\n{}    }}\n",
               kernel_.block_items, spell(launch.body, 3));
  }

  std::string spell(const lower::Launch& launch, int depth) {
    teams_ = launch.teams;
    const std::string functor = fmt::format("Launch{}", ++launches_);
    std::vector<std::string> members;
    std::vector<std::string> names;
    std::vector<std::string> values;
    if (has_items()) {
      members = {"int64_t start", "int64_t lowest", "int64_t highest"};
      names = {"start", "lowest", "highest"};
      values = {"start", "first", "highest"};
    }
    for (const lower::Var variable : launch.captures) {
      members.push_back(type_of_capture(variable) + " " + tasks_.variable(variable));
      names.push_back(tasks_.variable(variable));
      values.push_back(tasks_.variable(variable));
    }
    std::string fields;
    for (const std::string& member : members) fields += "  " + member + ";\n";
    members.insert(members.begin(), launch.is_outlined ? "Team<Space> team" : "const Team<Space>& team");
    names.insert(names.begin(), "team");
    functors_ += fmt::format(R"(
template <class Space>
struct {} {{
{}
  KOKKOS_INLINE_FUNCTION void operator()(const Team<Space>& team) const {{ run({}); }}

  static {} void run({}) {{
{}    if constexpr (!on_host<Space>) finish(team.league_size());
  }}
}};
)",
                             functor, fields, fmt::join(names, ", "),
                             launch.is_outlined ? "TENSIR_OUTLINED" : "KOKKOS_FORCEINLINE_FUNCTION",
                             fmt::join(members, ", "), body_of_functor(launch));
    const auto call = [&](const std::string& teams) {
      return fmt::format("launch_teams<{}, {}>(\"tensir_{}\", space, {}, {}, {}<Space>{{{}}});\n",
                         kernel_.threads, kernel_.resident_teams, kernel_.name, teams, kernel_.scratch_bytes,
                         functor, fmt::join(values, ", "));
    };
    if (!has_items()) return indent(depth) + call(std::to_string(launch.teams));
    const std::int64_t items = kernel_.block_items;
    const std::string text = fmt::format(
        "  if (count <= 0) return;\n  const int64_t highest = first + count - 1;\n  int64_t start = first / "
        "{0} * {0};\n",
        items);
    const std::string blocks = fmt::format("(highest - start) / {} + 1", items);
    if (teams_have_workspace()) return text + "  " + call(teams_for(blocks));
    // The size of a league is an int.
    return text +
           fmt::format("  for (const int64_t most = 1 << 30; start <= highest; start += most * {})\n    ",
                       items) +
           call(fmt::format("std::min({}, most)", blocks));
  }

  std::string spell(const lower::DeviceOps& ops, int depth) {
    std::string text;
    for (const lower::DeviceOp& op : ops)
      text += std::visit([&](const auto& node) { return this->spell(node, depth); }, op.node);
    return text;
  }

  const lower::DeviceKernel& kernel_;
  TaskWriter tasks_;
  std::string functors_;
  int launches_ = 0;
  std::int64_t teams_ = 1;  // of the launch that is being spelled
};

}  // namespace

std::string device_source(const lower::DeviceKernel& kernel) { return DeviceWriter(kernel).source(); }

}  // namespace tensir::backends
