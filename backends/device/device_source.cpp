#include "backends/device/device_source.h"

#include <fmt/format.h>

#include <bit>

#include "backends/c_interface.h"
#include "backends/device/task_writer.h"
#include "backends/symbols.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {
namespace {

constexpr std::string_view device_prelude =
#include "backends/device/prelude.inc"
    ;

// Of a number below `bound`. Compilers divide small ones in 16 bits, which takes a GPU several instructions
// more.
std::string quotient(const std::string& number, std::int64_t bound, std::int64_t divisor) {
  if (bound > (1 << 15) || std::has_single_bit(static_cast<std::uint64_t>(divisor)))
    return fmt::format("{} / {}", number, divisor);
  const auto shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(bound * divisor)));
  return fmt::format("{} * {}u >> {}", number, (std::int64_t{1} << shift) / divisor + 1, shift);
}

class DeviceWriter {
 public:
  DeviceWriter(const lower::DeviceKernel& kernel, const Dialect& dialect, Addressing addressing)
      : kernel_(kernel), dialect_(dialect), addressing_(addressing), tasks_(kernel, addressing.has_offsets) {
    lower::for_each_device_op(kernel.body, [&](const lower::DeviceOp& op) {
      const auto* tasks = std::get_if<lower::Tasks>(&op.node);
      copies_asynchronously_ = copies_asynchronously_ || (tasks != nullptr && tasks->is_asynchronous);
    });
  }

  // SYCL finds a kernel by the name of its type, even one without linkage, so that name covers the code.
  std::string source() {
    const std::string body = spell(kernel_.body, 1);
    const std::string code = pools() + functors_;
    return fmt::format(R"({0}{1}{2}{3}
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
namespace Tensir_{4}_device {{
namespace {{
inline namespace code_{5} {{
using namespace TensirDevice2;
using namespace {6};
{7}
[[maybe_unused]] size_t workspace_bytes(int64_t count, int64_t most_teams = {8}) {{
  return {9};
}}

int launch(const Queue& queue, void* memory, size_t bytes{10}) {{
{11}{12}  return 0;
}}

}}  // namespace code_{5}
}}  // namespace
}}  // namespace Tensir_{4}_device
#pragma GCC diagnostic pop
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
)",
                       dialect_.opening, device_prelude, dialect_.definitions, tasks_.definitions(),
                       kernel_.name, identity_of(code), dialect_.in_namespace, code,
                       most_teams_with_workspace(), workspace_bytes(), parameters(), arguments(), body);
  }

 private:
  using Space = lower::DeviceArray::Space;

  [[nodiscard]] bool has_items() const { return kernel_.block_items > 0; }
  // Then there are fewer teams than blocks.
  [[nodiscard]] bool teams_have_workspace() const { return has_items() && kernel_.workspace_bytes > 0; }
  static std::string indent(int depth) { return std::string(2 * static_cast<std::size_t>(depth), ' '); }

  [[nodiscard]] std::int64_t most_teams_with_workspace() const {
    constexpr std::int64_t most_bytes = std::int64_t{1} << 30;
    return std::clamp<std::int64_t>(most_bytes / std::max<std::int64_t>(kernel_.workspace_bytes, 1), 1,
                                    kernel_.concurrent_teams);
  }

  // A range that starts inside a block may end in one more.
  [[nodiscard]] std::string workspace_bytes() const {
    if (!teams_have_workspace()) return std::to_string(kernel_.workspace_bytes);
    return fmt::format("(size_t)std::min<int64_t>(std::max<int64_t>(count, 0) / {} + 2, most_teams) * {}",
                       kernel_.block_items, kernel_.workspace_bytes);
  }

  // A table in a function lies in the memory of whichever side calls it, from the time that the code is
  // loaded.
  [[nodiscard]] std::string pools() const {
    constexpr std::size_t per_line = 8;
    std::string text;
    for (const auto& [type, values] : kernel_.pools) {
      text += fmt::format(
          "\n[[maybe_unused]] TENSIR_FUNCTION const char* {}_pool() {{\n  alignas(128) static "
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
    std::string text;
    for (const LaunchParameter& parameter : launch_parameters(kernel_, addressing_))
      text += fmt::format(", {} {}", parameter.type, parameter.name);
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
    std::string text = has_items() ? "  if (count <= 0) return 0;\n" : "";
    if (kernel_.workspace_bytes > 0)
      text += fmt::format("  if (!memory || (uintptr_t)memory % 8 != 0 || bytes < {}) return -1;\n",
                          kernel_.workspace_bytes);
    text += "  char* workspace = (char*)memory;\n";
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
      text += fmt::format("{}{} {} = {};  // {}\n", indent(depth),
                          array.space == Space::scratch ? "TENSIR_SCRATCH_POINTER" : "char*", name, start,
                          array.name);
    }
    return text;
  }

  [[nodiscard]] std::string indices_of(const lower::Tasks& tasks, int depth) const {
    std::string text;
    std::string rest = "task";
    std::int64_t left = task_count(tasks);
    for (const lower::Tasks::Dimension& dimension : tasks.dimensions) {
      const std::string index = tasks_.variable(dimension.index);
      if (&dimension == &tasks.dimensions.back())
        return text + fmt::format("{}const int64_t {} = {};\n", indent(depth), index, rest);
      text += fmt::format("{0}const auto {1}_rest = {2};\n{0}const int64_t {1} = {3} - {1}_rest * {4};\n",
                          indent(depth), index, quotient(rest, left, dimension.count), rest, dimension.count);
      rest = index + "_rest";
      left /= dimension.count;
    }
    return text;
  }

  std::string spell(const lower::Tasks& tasks, int depth) {
    const std::int64_t count = task_count(tasks);
    std::string text = fmt::format(
        "{0}// {1}\n{0}TENSIR_UNROLL(1) for ({2} task = first_task<{2}>(rank, size, {3}); task < {4}; task "
        "+= size) {{\n{5}",
        indent(depth), tasks.name, tasks.first_thread + count < (1 << 30) ? "uint32_t" : "uint64_t",
        tasks.first_thread, count, indices_of(tasks, depth + 1));
    std::string condition;
    if (tasks.slot != lower::none) {
      text +=
          fmt::format("{}const int64_t item = block + {};\n", indent(depth + 1), tasks_.variable(tasks.slot));
      condition = fmt::format("if ((uint32_t){} - lowest < live{}) ", tasks_.variable(tasks.slot),
                              addressing_.has_mask ? " && (!mask || TENSIR_STABLE(u32, mask + item))" : "");
    }
    text += fmt::format("{0}{1}{{\n{2}{3}{0}}}\n", indent(depth + 1), condition, arrays_of(tasks, depth + 2),
                        tasks_.statements(tasks, depth + 2));
    // The compiler should see that a thread has one task at most, or it hoists values until they spill.
    if (count <= teams_ * kernel_.threads) text += indent(depth + 1) + "if (!on_host) break;\n";
    return text + indent(depth) + "}\n";
  }

  [[nodiscard]] std::string spell(const lower::Barrier& /*barrier*/, int depth) const {
    return indent(depth) + (copies_asynchronously_ ? "TENSIR_FINISH_COPIES(); " : "") + "team.barrier();\n";
  }

  std::string spell(const lower::UniformLoop& loop, int depth) {
    return fmt::format("{0}TENSIR_UNROLL(1) for (int64_t {1} = {2}; {1} < {3}; ++{1}) {{\n{4}{0}}}\n",
                       indent(depth), tasks_.variable(loop.counter), loop.begin, loop.end,
                       spell(loop.body, depth + 1));
  }

  // Of the block's slots, `live` from `lowest` on have items of the call.
  std::string block_of_items(const lower::Launch& launch, int depth) {
    return fmt::format(
        "{0}const uint32_t lowest = block < first ? first - block : 0;\n"
        "{0}const uint32_t live = (end - block < {1} ? end - block : {1}) - lowest;\n{2}",
        indent(depth), kernel_.block_items, spell(launch.body, depth));
  }

  std::string body_of_functor(const lower::Launch& launch) {
    std::string text = fmt::format(
        "    const uint32_t size = team.size({0}) * {1};\n    const uint32_t rank = {2}team.rank();\n",
        kernel_.threads, launch.teams,
        launch.teams > 1 ? fmt::format("team.number() * team.size({}) + ", kernel_.threads) : "");
    if (std::ranges::count(launch.captures, lower::given::workspace) > 0) {
      text += fmt::format(
          "    char* own = workspace{};\n",
          has_items() ? fmt::format(" + (int64_t)team.number() * {}", kernel_.workspace_bytes) : "");
    }
    if (!has_items()) return text + spell(launch.body, 2);
    text += fmt::format("    int64_t block = start + (int64_t)team.number() * {};\n", kernel_.block_items);
    if (!teams_have_workspace()) return text + block_of_items(launch, 2);
    return text + fmt::format("    for (; block < end; block += (int64_t)team.count() * {}) {{\n{}    }}\n",
                              kernel_.block_items, block_of_items(launch, 3));
  }

  // The types and names of the functor's members.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> members_of(
      const lower::Launch& launch) const {
    std::vector<std::pair<std::string, std::string>> members;
    if (has_items()) members = {{"int64_t", "start"}, {"int64_t", "first"}, {"int64_t", "end"}};
    if (addressing_.has_mask) members.emplace_back("const uint32_t*", "mask");
    for (const lower::Var variable : launch.captures) {
      members.emplace_back(type_of_capture(variable), tasks_.variable(variable));
      const int position = (variable - lower::given::argument(0)) / 2;
      if (addressing_.has_offsets && variable >= lower::given::argument(0) &&
          position < std::ssize(kernel_.parameters) && holds_pointers(kernel_.parameters[position]))
        members.emplace_back("int64_t", c_offset(position));
    }
    return members;
  }

  std::string spell(const lower::Launch& launch, int depth) {
    teams_ = launch.teams;
    const std::string functor = fmt::format("Launch{}", ++launches_);
    std::string fields;
    std::string parameters;
    std::vector<std::string> names;
    for (const auto& [type, name] : members_of(launch)) {
      fields += fmt::format("  {} {};\n", type, name);
      parameters += fmt::format(", {} {}", type, name);
      names.push_back(name);
    }
    functors_ += fmt::format(R"(
struct {} {{
{}
  TENSIR_FUNCTION void operator()(const Team& team, TENSIR_SCRATCH_POINTER scratch) const {{ run(team, scratch{}); }}

  static {} void run(Team team, TENSIR_SCRATCH_POINTER scratch{}) {{
{}  }}
}};
)",
                             functor, fields, after_commas(names),
                             launch.is_outlined ? "TENSIR_LONG_FUNCTION" : "TENSIR_FUNCTION", parameters,
                             body_of_functor(launch));
    const auto call = [&](const std::string& teams) {
      return fmt::format(
          "if (const int status = launch_teams<{}, {}, {}>(\"tensir_{}\", queue, {}, {}{{{}}})) return "
          "status;\n",
          kernel_.threads, kernel_.resident_teams, kernel_.scratch_bytes, kernel_.name, teams, functor,
          fmt::join(names, ", "));
    };
    if (!has_items()) return indent(depth) + call(std::to_string(launch.teams));
    const std::int64_t items = kernel_.block_items;
    const std::string text =
        fmt::format("  const int64_t end = first + count;\n  int64_t start = first / {0} * {0};\n", items);
    const auto teams = [&](const std::string& most) {
      return fmt::format("std::min<int64_t>((end - 1 - start) / {} + 1, {})", items, most);
    };
    if (teams_have_workspace()) {
      return text + "  " +
             call(teams(fmt::format("std::min<size_t>(bytes / {}, {})", kernel_.workspace_bytes,
                                    kernel_.concurrent_teams)));
    }
    // Runtimes count the threads of a launch in an int.
    return text +
           fmt::format("  for (const int64_t most = {}; start < end; start += most * {})\n    ",
                       INT32_MAX / kernel_.threads, items) +
           call(teams("most"));
  }

  std::string spell(const lower::DeviceOps& ops, int depth) {
    std::string text;
    for (const lower::DeviceOp& op : ops)
      text += std::visit([&](const auto& node) { return this->spell(node, depth); }, op.node);
    return text;
  }

  const lower::DeviceKernel& kernel_;
  const Dialect& dialect_;
  Addressing addressing_;
  TaskWriter tasks_;
  bool copies_asynchronously_ = false;
  std::string functors_;
  int launches_ = 0;
  std::int64_t teams_ = 1;  // of the launch that is being spelled
};

}  // namespace

std::string device_source(const lower::DeviceKernel& kernel, const Dialect& dialect, Addressing addressing) {
  return DeviceWriter(kernel, dialect, addressing).source();
}

std::vector<LaunchParameter> launch_parameters(const lower::DeviceKernel& kernel, Addressing addressing) {
  std::vector<LaunchParameter> parameters;
  if (addressing.has_mask) parameters.push_back({"const uint32_t*", "mask"});
  if (kernel.block_items > 0)
    parameters.insert(parameters.end(), {{"int64_t", "first"}, {"int64_t", "count"}});
  for (std::size_t n = 0; n < kernel.parameters.size(); ++n) {
    const lower::Parameter& parameter = kernel.parameters[n];
    parameters.push_back({c_type_of(parameter), c_argument(n), parameter.name});
    if (addressing.has_offsets && holds_pointers(parameter))
      parameters.push_back({"int64_t", c_offset(n), "the offset of " + parameter.name});
  }
  return parameters;
}

}  // namespace tensir::backends
