// tensir lower
#include "lower/lower.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/lowering.h"
#include "ir/parser.h"
#include "lower/apply_steps.h"
#include "lower/device/find_race.h"
#include "lower/device/print_device_form.h"
#include "lower/lower_for_device.h"
#include "lower/vector/print_vector_form.h"
#include "plan/device/planner.h"

namespace tensir::cli {
namespace {

int lower_device_part(const LowerOptions& options, const ir::Module& module, const ir::Function& function,
                      const lower::Schedule& schedule, const lower::Device& device) {
  if (options.print_schedule) {
    fmt::print("{}", lower::to_text(schedule));
    return 0;
  }
  for (std::size_t done = 0; options.steps && done < schedule.device_steps.size(); ++done) {
    fmt::print("{}\n; after {}\n", lower::device_loops_text(module, function, schedule, done),
               lower::to_text(schedule.device_steps[done]));
  }
  const lower::DeviceKernel kernel = lower::lower_for_device(module, function, schedule, device);
  const std::optional<std::string> race = lower::find_race(kernel);
  fmt::print("{}\n{}; {}\n", lower::device_loops_text(module, function, schedule),
             lower::print_device_form(kernel), race.value_or("the race checker finds nothing"));
  return race ? 1 : 0;
}

}  // namespace

int lower(const LowerOptions& options) {
  const ir::Module module = ir::load_module(options.file, options.settings);
  const ir::Function& function = ir::find_function(module, options.function);
  const backends::Backend& backend = backends::find_backend(options.backend);
  const lower::Target target = lower::target_named(options.target);
  const lower::Schedule schedule =
      schedule_from(options.schedule, backend, module, function, target, options.items);
  if (options.device || !backend.has_host_code) {
    const lower::Device& device =
        device_for(backend.device != nullptr ? backend : backends::find_backend("kokkos"), target);
    return lower_device_part(options, module, function,
                             plan::with_device_part(schedule, module, function, device), device);
  }
  if (options.print_schedule) {
    fmt::print("{}", lower::to_text(schedule));
    return 0;
  }
  for (std::size_t done = 0; options.steps && done < schedule.steps.size(); ++done) {
    const auto text = lower::as_rewrite(schedule.steps[done]) ? lower::algebra_text : lower::loops_text;
    fmt::print("{}\n; after {}\n", text(module, function, schedule, done),
               lower::to_text(schedule.steps[done]));
  }
  const lower::Kernel kernel = lower::lower(module, function, schedule, target);
  fmt::print("{}", options.algebra  ? lower::algebra_text(module, function, schedule)
                   : options.vector ? lower::print_vector_form(kernel)
                                    : lower::loops_text(module, function, schedule));
  fmt::print("; {} useful flops and {:.0f} executed{}\n", lower::useful_flops(module, function),
             lower::executed_flops(kernel), ir::has_group(function) ? ", for each item" : "");
  return 0;
}

}  // namespace tensir::cli
