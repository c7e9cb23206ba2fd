// tir_compile and tir_tune.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "api/boundary.h"
#include "api/kernel.h"
#include "api/options.h"
#include "api/program.h"
#include "ir/files.h"
#include "ir/index_check.h"
#include "ir/printer.h"
#include "runtime/build_id.h"
#include "runtime/cache.h"
#include "runtime/host.h"
#include "runtime/packages.h"
#include "runtime/scratch_folder.h"
#include "runtime/worker.h"
#include "tune/report.h"
#include "tune/tuner.h"

namespace tensir::api {
namespace {

namespace fs = std::filesystem;

// Found as the library loads, since its path may be relative to a folder that the caller then leaves.
const fs::path own_library = [] {
  Dl_info info{};
  std::error_code ignored;
  return dladdr(&own_library, &info) == 0 ? fs::path() : fs::canonical(info.dli_fname, ignored);
}();

std::string about_source(const ir::Function& function, const lower::Schedule& schedule) {
  std::string text;
  for (const unsigned char byte : lower::to_text(schedule)) text += fmt::format("\\{:03o}", byte);
  return fmt::format(R"(
struct TensirAbout {{ const char* schedule; void (*address)(); }};
extern "C" __attribute__((visibility("default"))) const TensirAbout {} = {{"{}", (void (*)())&tensir_{}}};
)",
                     about_symbol, text, function.name);
}

// All that the source and its binary depend on, and nothing that takes long to find out.
std::string key_of(const ir::Module& module, const ir::Function& function, const tir_options& options) {
  const tune::Settings& settings = options.settings;
  const std::string text = ir::print_function(module, function);
  std::string key = fmt::format(
      "{}\n{}\n{}\n{} {} {}\n{}\n{}\n", runtime::own_build_id(), runtime::cpu_features(),
      runtime::digest(runtime::identity_of(settings.compiler)), settings.backend.name, settings.target.name,
      options.schedule.empty() ? settings.items : 0, runtime::digest(options.schedule), text);
  for (const ir::Constant& constant : module.constants) {
    if (text.find('@' + constant.name) == std::string::npos) continue;
    key += fmt::format("{} {} {}\n", constant.name, ir::to_string(constant.type),
                       runtime::digest(constant.data.bytes()));
  }
  for (const auto& pattern : module.patterns) {
    const auto* entries = reinterpret_cast<const char*>(pattern->entries.data());
    key += fmt::format("{} {}\n", pattern->name,
                       runtime::digest({entries, pattern->entries.size() * sizeof(ir::Pattern::Entry)}));
  }
  return key;
}

fs::path build_library(const ir::Module& module, const ir::Function& function, const tir_options& options) {
  const tune::Settings& settings = options.settings;
  const lower::Schedule schedule =
      options.schedule.empty()
          ? settings.backend.default_schedule(module, function, settings.target, settings.items)
          : lower::parse_schedule({"<schedule>", options.schedule});
  const backends::Emitted emitted =
      settings.backend.emit(module, function, schedule, settings.target, function.name);
  return runtime::build(callable_source(emitted) + about_source(function, schedule), function,
                        runtime::with_packages(settings.compiler, emitted.packages))
      .library;
}

// Another process may clear the cache between finding a library and using it.
template <class Find, class Use>
auto with_library(const Find& find, const Use& use) {
  for (int retries = 10;; --retries) {
    const fs::path library = find();
    try {
      return use(library);
    } catch (const std::runtime_error&) {
      if (retries == 0) throw;
    }
  }
}

// The library is stored twice: under its source, like all others, and under the key that is quick to find.
std::unique_ptr<tir_kernel> load_kernel(const ir::Module& module, const ir::Function& function,
                                        const tir_options& options) {
  const auto build = [&] { return build_library(module, function, options); };
  const auto load = [&](const fs::path& library) {
    return std::make_unique<tir_kernel>(runtime::Binary{library, function.name}, function);
  };
  // That key does not tell the versions of a library that the kernel calls apart.
  if (!options.settings.backend.packages.empty() || options.schedule.find("library") != std::string::npos)
    return with_library(build, load);
  const auto make = [&](const fs::path& folder) {
    fs::path copy = folder / "kernel.so";
    ir::write_files(
        {{copy, with_library(build, [](const fs::path& built) { return ir::read_file(built); })}});
    return copy;
  };
  const std::string key = key_of(module, function, options);
  return with_library([&] { return runtime::cached_library(key, make); }, load);
}

std::unique_ptr<IndexChecker> load_checker(const ir::Module& module, const ir::Function& function,
                                           const tir_options& options, bool has_schedule) {
  ir::IndexCheck check = ir::index_check(module, function);
  auto checker = std::make_unique<IndexChecker>();
  if (check.kind == ir::IndexCheck::Kind::needless) return checker;
  if (!options.is_checked) return nullptr;
  checker->runs_instead = check.kind == ir::IndexCheck::Kind::instead;
  if (checker->runs_instead && has_schedule) {
    throw ir::Error(
        fmt::format("@{} takes no schedule where its indices are checked: they cannot be tested beforehand, "
                    "since they depend "
                    "on floats or on what it writes, or lie within apply_along_axis",
                    function.name));
  }
  // Then the sizes and the status are arguments like any other.
  checker->measured = std::exchange(check.function.measured, std::nullopt).value();
  checker->source = module.source;
  tir_options plain;
  plain.settings.compiler = options.settings.compiler;
  checker->kernel = load_kernel(module, check.function, plain);
  return checker;
}

interp::Given given_of(const ir::Function& function, const tir_options& options) {
  interp::Given given;
  for (const auto& [name, values] : options.data) {
    ir::Tensor tensor = ir::zero_tensor(ir::ScalarType::f64, {std::ssize(values)});
    std::memcpy(tensor.bytes.data(), values.data(), tensor.bytes.size());
    // Data of a wrong name or size is left for the tuner to refuse.
    for (const ir::ValueId id : function.body.parameters) {
      const ir::Value& argument = ir::value_of(function, id);
      const auto* group = std::get_if<ir::GroupType>(&argument.type);
      const auto* item = group != nullptr ? &group->item : std::get_if<ir::MemrefType>(&argument.type);
      if (argument.name != name || item == nullptr) continue;
      const std::int64_t entries = ir::entry_count(item->is_open ? ir::closed(*item, 1) : *item);
      const std::int64_t items = group != nullptr || item->is_open ? std::ssize(values) / entries : 1;
      if (items * entries != std::ssize(values)) continue;
      tensor.extents = item->is_open ? ir::closed(*item, items).extents : item->extents;
      if (group != nullptr) tensor.extents.push_back(items);
    }
    given.emplace(name, std::move(tensor));
  }
  return given;
}

tune::Result search(const ir::Module& module, const ir::Function& function, const tir_options& options) {
  tune::Settings settings = options.settings;
  settings.backend = backends::allowing(settings.backend, options.libraries);
  settings.given = given_of(function, options);
  std::optional<runtime::ScratchFolder> scratch;
  if (settings.log.empty()) settings.log = scratch.emplace().path() / "log.jsonl";
  runtime::set_worker_program((own_library.parent_path() / TENSIR_PROGRAM_FROM_LIBRARY).lexically_normal());
  std::optional<tune::Result> result = tune::tune(module, function, settings);
  if (!result)
    throw ir::Error(fmt::format("tuning was stopped before @{} had a verified kernel", function.name));
  return std::move(*result);
}

}  // namespace
}  // namespace tensir::api

using namespace tensir;

tir_error* tir_compile(const tir_program* program, const char* name, const tir_options* options,
                       tir_kernel** kernel) {
  return api::guarded_result(kernel, [&] {
    const ir::Function& function = api::function_named(program, name);
    const tir_options given = options != nullptr ? *options : tir_options{};
    auto checker = api::load_checker(program->module, function, given, !given.schedule.empty());
    std::unique_ptr<tir_kernel> loaded = api::load_kernel(program->module, function, given);
    loaded->checker = std::move(checker);
    return loaded.release();
  });
}

tir_error* tir_tune(const tir_program* program, const char* name, const tir_options* options,
                    tir_kernel** kernel) {
  return api::guarded_result(kernel, [&] {
    const ir::Function& function = api::function_named(program, name);
    tir_options tuned = options != nullptr ? *options : tir_options{};
    auto checker = api::load_checker(program->module, function, tuned, true);
    const tune::Result result = api::search(program->module, function, tuned);
    tuned.schedule = result.winner.schedule;
    std::unique_ptr<tir_kernel> loaded = api::load_kernel(program->module, function, tuned);
    loaded->checker = std::move(checker);
    loaded->report = tune::report_html(result, program->module.source->path);
    return loaded.release();
  });
}
