#include "api/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "api/boundary.h"

namespace tensir::api {
namespace {

// Without its indentation.
ir::Span span_of_line(const std::string& text, int line) {
  std::size_t begin = 0;
  while (--line > 0) begin = text.find('\n', begin) + 1;
  begin = text.find_first_not_of(" \t", begin);
  const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
  return {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end)};
}

void check_indices(const tir_kernel& kernel, const tir_threads* threads, std::int64_t first,
                   std::int64_t count, void* const* arguments, const tir_group_size* sizes) {
  const IndexChecker& checker = *kernel.checker;
  const tir_function& function = *kernel.description.get();
  std::vector<void*> all(arguments, arguments + function.argument_count);
  for (const std::size_t n : checker.measured) {
    const tir_group_size& size = required(sizes, "`sizes`")[n];
    // In place of a bad item, the check takes the first.
    if (function.arguments[n]->is_read_with_at != 0 && size.items < 1 && count > 0)
      throw ir::Error(
          fmt::format("argument %{} is read with `at`, but has no items", function.arguments[n]->name));
    all.push_back(const_cast<std::int64_t*>(&size.items));
  }
  std::int32_t status = 0;
  all.push_back(&status);
  if (tir_kernel_call_with_threads(checker.kernel.get(), threads, first, count, all.data()) != 0)
    throw std::bad_alloc();
  if (status == 0) return;
  throw ir::Error(*checker.source, span_of_line(checker.source->text, -status), "an index is out of range",
                  "fault.index");
}

}  // namespace
}  // namespace tensir::api

using namespace tensir;

tir_kernel::tir_kernel(const runtime::Binary& binary, const ir::Function& function)
    : loaded(binary), description(function) {
  std::memcpy(&about, loaded.symbol(api::about_symbol), sizeof about);
  const std::string name = "threaded_" + runtime::entry_name(function.name);
  on_threads = reinterpret_cast<decltype(on_threads)>(loaded.symbol(name.c_str()));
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

tir_error* tir_kernel_call_checked(const tir_kernel* kernel, const tir_threads* threads, std::int64_t first,
                                   std::int64_t count, void* const* arguments,
                                   const tir_group_size* sizes) try {
  const api::IndexChecker* checker = api::required(kernel, "the kernel")->checker.get();
  if (checker == nullptr)
    throw ir::Error("the function has indices, so compile it with the option `checked`");
  if (checker->kernel) {
    api::check_indices(*kernel, threads, first, count, arguments, sizes);
    if (checker->runs_instead) return nullptr;
  }
  return tir_kernel_call_with_threads(kernel, threads, first, count, arguments) == 0 ? nullptr
                                                                                     : &api::out_of_memory;
} catch (...) {
  return api::current_error();
}

const tir_function* tir_kernel_function(const tir_kernel* kernel) {
  return kernel == nullptr ? nullptr : kernel->description.get();
}

const char* tir_kernel_schedule(const tir_kernel* kernel) {
  return kernel == nullptr ? "" : kernel->about.schedule;
}

const char* tir_kernel_report(const tir_kernel* kernel) {
  return kernel == nullptr ? "" : kernel->report.c_str();
}

tir_address tir_kernel_address(const tir_kernel* kernel) {
  return kernel == nullptr ? nullptr : kernel->about.address;
}
