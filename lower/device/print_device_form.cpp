#include "lower/device/print_device_form.h"

#include <fmt/format.h>

#include <array>

#include "lower/vector/vector_walk.h"

namespace tensir::lower {
namespace {

std::string tasks_line(const Tasks& tasks) {
  std::vector<std::string> counts;
  for (const Tasks::Dimension& dimension : tasks.dimensions)
    counts.push_back(fmt::format("{}{}", dimension.count, dimension.index == tasks.slot ? " items" : ""));
  if (counts.empty()) counts.emplace_back("1");
  return fmt::format("{}: {}, from thread {}{}", tasks.name, fmt::join(counts, " x "), tasks.first_thread,
                     tasks.is_asynchronous ? ", asynchronous" : "");
}

std::string launch_line(const DeviceKernel& kernel, const Launch& launch) {
  std::vector<std::string> captures;
  for (const Var variable : launch.captures) {
    const int position = (variable - given::argument(0)) / 2;
    captures.push_back(variable == given::workspace               ? "workspace"
                       : position < std::ssize(kernel.parameters) ? "%" + kernel.parameters[position].name
                                                                  : fmt::format("v{}", variable));
  }
  const std::string teams = kernel.block_items > 0
                                ? fmt::format("a team for every {} items", kernel.block_items)
                                : fmt::format("{} team{}", launch.teams, launch.teams == 1 ? "" : "s");
  return fmt::format("launch {}, with [{}]", teams, fmt::join(captures, ", "));
}

void print_device_ops(const DeviceKernel& kernel, const DeviceOps& ops, std::size_t depth,
                      std::string& text) {
  const auto line = [&](const std::string& words) { text += std::string(2 * depth, ' ') + words + '\n'; };
  for (const DeviceOp& op : ops) {
    std::visit(Overloaded{[&](const Tasks& tasks) { line(tasks_line(tasks)); },
                          [&](const Barrier&) { line("barrier"); },
                          [&](const UniformLoop& loop) {
                            line(fmt::format("repeat v{} from {} to {}", loop.counter, loop.begin, loop.end));
                            print_device_ops(kernel, loop.body, depth + 1, text);
                          },
                          [&](const Launch& launch) {
                            line(launch_line(kernel, launch));
                            print_device_ops(kernel, launch.body, depth + 1, text);
                          }},
               op.node);
  }
}

}  // namespace

std::string print_device_form(const DeviceKernel& kernel) {
  constexpr std::array spaces{"local", "scratch", "workspace"};
  std::string text = fmt::format("@{}, {} threads in a team, {} bytes of scratch, {} of workspace\n",
                                 kernel.name, kernel.threads, kernel.scratch_bytes, kernel.workspace_bytes);
  for (const DeviceArray& array : kernel.arrays) {
    text += fmt::format("  {} = {} {} to {}\n", array.name, spaces.at(static_cast<std::size_t>(array.space)),
                        array.start, array.start + array.bytes);
  }
  print_device_ops(kernel, kernel.body, 1, text);
  return text;
}

}  // namespace tensir::lower
