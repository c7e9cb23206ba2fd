// tensir run
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/devices.h"
#include "cli/item_axis.h"
#include "cli/lowering.h"
#include "cli/outputs.h"
#include "interp/interpret.h"
#include "interp/usage.h"
#include "ir/files.h"
#include "ir/npy.h"
#include "ir/parser.h"
#include "plan/planner.h"
#include "runtime/packages.h"
#include "runtime/worker.h"

namespace tensir::cli {
namespace {

struct Output {
  std::size_t argument = 0;
  std::filesystem::path path;
};

std::vector<Output> find_outputs(const ir::Function& function, const std::vector<std::string>& assignments) {
  std::vector<Output> outputs;
  for (const std::string& text : assignments) {
    const Assignment assignment = split_assignment(text, "--out");
    Output output{.path = std::filesystem::path(assignment.value).lexically_normal()};
    const std::size_t count = function.body.parameters.size();
    while (output.argument < count && argument_of(function, output.argument).name != assignment.name) {
      ++output.argument;
    }
    if (output.argument == count) {
      throw ir::Error(fmt::format("--out {0}: @{1} has no argument %{0}", assignment.name, function.name));
    }
    if (std::ranges::count(outputs, output.path, &Output::path) > 0) {
      throw ir::Error(fmt::format("--out names the file {} twice", assignment.value));
    }
    require_replaceable_npy(output.path);
    outputs.push_back(std::move(output));
  }
  return outputs;
}

ir::Call make_call(const ir::Function& function, const interp::Given& given, const RunOptions& options) {
  const std::optional<std::int64_t> held = interp::given_items(function, given);
  if (options.items && *options.items < 0) throw ir::Error("--items must not be negative");
  if (options.items && held && *options.items > *held) {
    throw ir::Error(fmt::format("--items is {}, but the given groups hold only {}", *options.items, *held));
  }
  const std::int64_t items = options.items.value_or(held.value_or(1));
  ir::Call call = interp::plain_call(function, given, held.value_or(items), options.seed);
  if (ir::has_group(function)) call.count = items;
  // plain_call() repeats a group that is too short, which suits timing only.
  const interp::Usage usage = interp::usage_of(function);
  for (std::size_t n = 0; n < call.arguments.size(); ++n) {
    const auto found = given.find(argument_of(function, n).name);
    if (found == given.end() || !usage.arguments[n].as_current_item) continue;
    if (found->second.extents.back() < call.arguments[n].items) {
      throw ir::Error(fmt::format("argument %{} has {} items, but the call has {}", found->first,
                                  found->second.extents.back(), call.arguments[n].items));
    }
  }
  return call;
}

void run_interpreted(const ir::Module& module, const ir::Function& function, const RunOptions& options,
                     ir::Call& call) {
  if (!options.schedule.empty() || !options.target.empty()) {
    throw ir::Error("the interpreter takes no --schedule or --target; add --backend cpu");
  }
  if (options.threads > 1) throw ir::Error("the interpreter runs on one thread; add --backend cpu");
  interp::Expectation expectation =
      interp::interpret(module, function, call, {.find_first_nan = options.first_nan});
  call = std::move(expectation.after);
  if (const std::optional<interp::FirstNan> nan = expectation.first_nan) {
    fmt::print("{}: the first NaN is made here{}\n", ir::place_of(*module.source, nan->span),
               ir::has_group(function) ? fmt::format(", in work item {}", nan->item) : "");
  } else if (options.first_nan) {
    fmt::print("no instruction makes a NaN from operands that hold none\n");
  }
}

void run_compiled(const ir::Module& module, const ir::Function& function, const RunOptions& options,
                  ir::Call& call) {
  if (options.first_nan) throw ir::Error("--first-nan needs --backend interp");
  const bool has_device = part_named(backends::find_backend(options.backend), "") == Part::device;
  const lower::Target target = target_to_run(options.backend, options.target);
  const backends::Backend backend =
      backend_to_run(options.backend, target, options.mappings, {has_device ? "device" : "host"});
  const lower::Schedule schedule =
      schedule_from(options.schedule, backend, module, function, target, plan::default_items);
  const backends::Emitted emitted = backend.emit(module, function, schedule, target, function.name);
  runtime::Binary binary =
      runtime::build(callable_source(emitted), function, runtime::with_packages({}, emitted.packages));
  binary.threads = options.threads;
  constexpr double one_week = 7 * 24 * 3600;
  const runtime::Outcome outcome =
      runtime::Worker().run(binary, function, call, runtime::Placement::ends_at_guard, one_week);
  if (!runtime::ok(outcome)) {
    throw ir::Error(fmt::format("the kernel for @{} {}; --backend interp reports faults with their place",
                                function.name, outcome.message));
  }
}

std::string spell(ir::Number number, ir::ScalarType type) {
  if (type == ir::ScalarType::f32) return fmt::format("{}", static_cast<float>(std::get<double>(number)));
  if (type == ir::ScalarType::u64) return ir::to_string(number, type);
  return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

void print_summary(const ir::Value& argument, const ir::SparseTensor& tensor) {
  constexpr std::int64_t shown = 8;
  const std::int64_t count = ir::entry_count(ir::packed_memref(tensor.scalar(), tensor.extents()));
  std::string text;
  for (std::int64_t n = 0; n < std::min(count, shown); ++n)
    text += " " + spell(tensor.at(n), tensor.scalar());
  if (count > shown) text += " ...";
  std::int64_t nans = 0;
  tensor.for_each_entry([&](std::int64_t /*position*/, ir::Number value) {
    nans += ir::is_float(tensor.scalar()) && std::isnan(std::get<double>(value)) ? 1 : 0;
  });
  if (nans > 0) text += fmt::format(" ({} NaN)", nans);
  fmt::print("%{} : {}{}{} ={}\n", argument.name, ir::name_of(tensor.scalar()),
             tensor.extents().empty() ? "" : "x", fmt::join(tensor.extents(), "x"), text);
}

}  // namespace

int run(const RunOptions& options) {
  const ir::Module module = ir::load_module(options.file, options.settings);
  const ir::Function& function = ir::find_function(module, options.function);
  if (options.shows_shapes) {
    fmt::print("@{}\n{}\n", function.name, expected_shapes(function));
    return 0;
  }
  const std::vector<Output> outputs = find_outputs(function, options.outputs);
  interp::Given given = read_arguments(options.arguments, &function);
  const bool has_items_first = put_items_last(given, function, options.has_items_first);
  ir::Call call = make_call(function, std::exchange(given, {}), options);
  (options.backend == "interp" ? run_interpreted : run_compiled)(module, function, options, call);

  const auto result = [&](std::size_t n) {
    const ir::Value& argument = argument_of(function, n);
    ir::Tensor tensor = ir::from_memory(argument, call.arguments[n]);
    if (has_items_first && std::holds_alternative<ir::GroupType>(argument.type))
      tensor = with_items_first(tensor);
    return tensor;
  };
  std::vector<ir::OutputFile> files;
  files.reserve(outputs.size());
  for (const Output& output : outputs) files.push_back({output.path, ir::to_npy(result(output.argument))});
  ir::write_files(files);
  const std::vector<bool> written = ir::written_arguments(function);
  for (std::size_t n = 0; outputs.empty() && n < written.size(); ++n) {
    if (written[n])
      print_summary(argument_of(function, n),
                    ir::sparse_from_memory(argument_of(function, n), call.arguments[n]));
  }
  return 0;
}

}  // namespace tensir::cli
