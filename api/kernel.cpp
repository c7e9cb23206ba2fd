// tir_compile, tir_tune, and the kernels that they give.
#include "runtime/kernel.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "api/boundary.h"
#include "api/options.h"
#include "api/program.h"
#include "ir/files.h"
#include "ir/printer.h"
#include "runtime/build_id.h"
#include "runtime/cache.h"
#include "runtime/host.h"
#include "runtime/packages.h"
#include "runtime/scratch_folder.h"
#include "runtime/threads.h"
#include "runtime/worker.h"
#include "tune/tuner.h"

namespace tensir::api {

// What a library tells of itself, so that loading it takes no planning.
struct About {
  const char* schedule;
  tir_address address;
};
constexpr const char* about_symbol = "about_tensir_kernel";

}  // namespace tensir::api

struct tir_kernel {
  tir_kernel(const tensir::runtime::Binary& binary, const tensir::ir::Function& function)
      : loaded(binary), description(function) {
    std::memcpy(&about, loaded.symbol(tensir::api::about_symbol), sizeof about);
    const std::string name = "threaded_" + tensir::runtime::entry_name(function.name);
    on_threads = reinterpret_cast<decltype(on_threads)>(loaded.symbol(name.c_str()));
  }

  tensir::runtime::LoadedKernel loaded;
  tensir::api::Description description;
  tensir::api::About about{};
  int (*on_threads)(const tensir::runtime::ThreadsInC*, std::int64_t, std::int64_t, void* const*) = nullptr;
};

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
tir_kernel* load_kernel(const ir::Module& module, const ir::Function& function, const tir_options& options) {
  const auto build = [&] { return build_library(module, function, options); };
  const auto load = [&](const fs::path& library) {
    return new tir_kernel({library, function.name}, function);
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
      const std::int64_t items = group != nullptr ? std::ssize(values) / ir::entry_count(*item) : 1;
      if (items * ir::entry_count(*item) != std::ssize(values)) continue;
      tensor.extents = item->extents;
      if (group != nullptr) tensor.extents.push_back(items);
    }
    given.emplace(name, std::move(tensor));
  }
  return given;
}

std::string tuned_schedule(const ir::Module& module, const ir::Function& function,
                           const tir_options& options) {
  tune::Settings settings = options.settings;
  settings.backend = backends::allowing(settings.backend, options.libraries);
  settings.given = given_of(function, options);
  std::optional<runtime::ScratchFolder> scratch;
  if (settings.log.empty()) settings.log = scratch.emplace().path() / "log.jsonl";
  runtime::set_worker_program((own_library.parent_path() / TENSIR_PROGRAM_FROM_LIBRARY).lexically_normal());
  const std::optional<tune::Result> result = tune::tune(module, function, settings);
  if (!result)
    throw ir::Error(fmt::format("tuning was stopped before @{} had a verified kernel", function.name));
  return result->winner.schedule;
}

}  // namespace
}  // namespace tensir::api

using namespace tensir;

tir_error* tir_compile(const tir_program* program, const char* name, const tir_options* options,
                       tir_kernel** kernel) {
  return api::guarded_result(kernel, [&] {
    const ir::Function& function = api::function_named(program, name);
    return api::load_kernel(program->module, function, options != nullptr ? *options : tir_options{});
  });
}

tir_error* tir_tune(const tir_program* program, const char* name, const tir_options* options,
                    tir_kernel** kernel) {
  return api::guarded_result(kernel, [&] {
    const ir::Function& function = api::function_named(program, name);
    tir_options tuned = options != nullptr ? *options : tir_options{};
    tuned.schedule = api::tuned_schedule(program->module, function, tuned);
    return api::load_kernel(program->module, function, tuned);
  });
}

void tir_kernel_free(tir_kernel* kernel) { delete kernel; }

int tir_kernel_call(const tir_kernel* kernel, std::int64_t first, std::int64_t count,
                    void* const* arguments) {
  return kernel == nullptr ? 1 : kernel->loaded.entry()(first, count, arguments);
}

int tir_kernel_call_with_threads(const tir_kernel* kernel, const tir_threads* threads, std::int64_t first,
                                 std::int64_t count, void* const* arguments) try {
  if (kernel == nullptr || threads == nullptr || threads->count < 2)
    return tir_kernel_call(kernel, first, count, arguments);
  const runtime::ThreadsInC chosen =
      threads->parallel_for != nullptr
          ? runtime::ThreadsInC{threads->count, threads->parallel_for, threads->context}
          : runtime::threads_in_c(std::min(threads->count, runtime::most_threads));
  return kernel->on_threads(&chosen, first, count, arguments);
} catch (const std::exception&) {
  return 1;
}

const tir_function* tir_kernel_function(const tir_kernel* kernel) {
  return kernel == nullptr ? nullptr : kernel->description.get();
}

const char* tir_kernel_schedule(const tir_kernel* kernel) {
  return kernel == nullptr ? "" : kernel->about.schedule;
}

tir_address tir_kernel_address(const tir_kernel* kernel) {
  return kernel == nullptr ? nullptr : kernel->about.address;
}
