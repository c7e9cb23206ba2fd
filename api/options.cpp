#include "api/options.h"

#include <fmt/format.h>

#include <charconv>

#include "api/boundary.h"
#include "ir/files.h"
#include "runtime/threads.h"
#include "tune/strategy.h"

namespace tensir::api {
namespace {

template <class Number>
Number number_from(std::string_view name, std::string_view text, Number lowest, Number highest) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size() && value >= lowest && value <= highest)
    return value;
  throw ir::Error(fmt::format("the option {} takes a number from {} to {}, not {}", name, lowest, highest,
                              ir::in_quotes(text)));
}

void set_option(tir_options& options, std::string_view name, const std::string& value) {
  tune::Settings& settings = options.settings;
  if (name == "backend") {
    if (backends::find_backend(value).device != nullptr)
      throw ir::Error("Kokkos and GPU kernels are built with the program: use tensir_add_kernels");
    settings.backend = backends::find_backend(value);
  } else if (name == "library") {
    backends::allowing(settings.backend, {value});
    options.libraries.push_back(value);
  } else if (name == "schedule") {
    options.schedule = ir::without_byte_order_mark(value);
  } else if (name == "items") {
    settings.items = number_from<std::int64_t>(name, value, 1, INT64_MAX);
  } else if (name == "threads") {
    settings.threads = number_from(name, value, 1, runtime::most_threads);
  } else if (name == "target") {
    settings.target = lower::find_target(value);
  } else if (name == "compiler") {
    settings.compiler.command = runtime::compiler_command(value);
  } else if (name == "checked") {
    options.is_checked = number_from(name, value, 0, 1) == 1;
  } else if (name == "budget") {
    settings.budget = number_from(name, value, 1e-3, 1e7);
  } else if (name == "strategy") {
    tune::find_strategy(value);
    settings.strategy = value;
  } else if (name == "seed") {
    settings.seed = number_from<std::uint64_t>(name, value, 0, UINT64_MAX);
  } else if (name == "log") {
    settings.log = value;
  } else {
    throw ir::Error(fmt::format(
        "there is no option {}; there are backend, library, schedule, items, threads, target, compiler, "
        "checked, budget, strategy, seed, log",
        ir::in_quotes(name)));
  }
}

}  // namespace
}  // namespace tensir::api

using namespace tensir;

tir_error* tir_options_create(tir_options** options) {
  return api::guarded_result(options, [] { return new tir_options; });
}

void tir_options_free(tir_options* options) { delete options; }

tir_error* tir_options_set(tir_options* options, const char* name, const char* value) {
  return api::guarded([&] {
    api::set_option(*api::required(options, "`options`"), api::required(name, "the option's name"),
                    api::required(value, "the option's value"));
  });
}

tir_error* tir_options_set_data(tir_options* options, const char* argument, const double* values,
                                std::int64_t count) {
  return api::guarded([&] {
    std::string name = api::required(argument, "the argument's name");
    name.erase(0, name.starts_with('%') ? 1 : 0);
    if (count < 1) throw ir::Error(fmt::format("the data for %{} has no values", name));
    api::required(values, "`values`");
    api::required(options, "`options`")->data[name].assign(values, values + count);
  });
}

void tir_options_set_stop(tir_options* options, int (*stop)(void* context), void* context) {
  if (options != nullptr)
    options->settings.interrupted = [=] { return stop != nullptr && stop(context) != 0; };
}

void tir_options_set_progress(tir_options* options, void (*tell)(void* context, const tir_progress* progress),
                              void* context) {
  if (options == nullptr) return;
  options->settings.on_progress = [=](const tune::Progress& now) {
    const tir_progress progress{now.activity.c_str(), now.tried, now.rejected, now.best_seconds, now.speedup};
    if (tell != nullptr) tell(context, &progress);
  };
}
