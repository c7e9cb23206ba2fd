// tir_interpret: the caller's memory is copied in, and the entries that were written are copied back.
#include "interp/interpret.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "api/boundary.h"
#include "api/program.h"
#include "interp/usage.h"
#include "ir/limits.h"
#include "runtime/signature.h"

namespace tensir::api {
namespace {

// One argument, and the way between the caller's memory and the interpreter's copy.
class CallersMemory {
 public:
  CallersMemory(const runtime::Parameter& parameter, const interp::ArgumentUsage& usage, const ir::Call& call,
                void* data, const tir_group_size& size)
      : parameter_(parameter),
        data_(static_cast<std::byte*>(data)),
        size_(size),
        scalar_bytes_(ir::size_of(parameter.scalar)) {
    if (parameter.kind != Kind::scalar && parameter.kind != Kind::memref) {
      if (usage.with_at && size.items <= 0)
        refuse("is read with `at`, so `sizes` must give its number of items");
      if (is_array() && usage.with_offset && size.buffer == nullptr)
        refuse("is taken with an offset, so `sizes` must give the buffer that holds its items");
      items_ = size.items > 0 ? size.items : call.first + call.count;
      begin_ = usage.with_at ? 0 : std::min(call.first, items_);
      end_ = usage.with_at ? items_ : std::min(call.first + call.count, items_);
      if (!usage.with_at && !usage.as_current_item) end_ = begin_;
      has_offset_ = usage.with_offset;
    }
    if (parameter.open_stride > 0 && size.items <= 0)
      refuse("has the extent '?', so `sizes` must give it as `items`");
    if (parameter.open_stride > 0) end_ = items_ = size.items;
    if (data == nullptr && begin_ < end_ && parameter.span > 0) refuse("is NULL");
  }

  [[nodiscard]] ir::ArgumentMemory copy_in() const {
    const std::int64_t span = parameter_.span;
    switch (parameter_.kind) {
      case Kind::scalar:
      case Kind::memref:
        return blocks(1, std::max(span, parameter_.open_stride), span);
      case Kind::distance:
        return blocks(1, parameter_.layout, has_offset_ ? parameter_.layout : span);
      case Kind::interleaved:
        return blocks(parameter_.layout, span * parameter_.layout, span * parameter_.layout);
      case Kind::pointers:
        break;
    }
    return size_.buffer == nullptr ? scattered_items() : items_in_buffer();
  }

  void copy_out(const ir::ArgumentMemory& after, const std::vector<interp::WrittenEntry>& written) const {
    for (const interp::WrittenEntry& entry : written)
      std::memcpy(home_of(entry.position), &after.bytes[entry.position * scalar_bytes_], scalar_bytes_);
  }

  [[nodiscard]] std::uint64_t address_of(std::int64_t byte) const {
    return reinterpret_cast<std::uintptr_t>(home_of(byte / scalar_bytes_));
  }

 private:
  using Kind = runtime::Parameter::Kind;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw ir::Error(fmt::format("argument %{} {}", parameter_.name, cause));
  }
  [[nodiscard]] bool is_array() const { return parameter_.kind == Kind::pointers; }
  [[nodiscard]] std::byte* item(std::int64_t n) const {
    return reinterpret_cast<std::byte* const*>(data_)[n];
  }

  [[nodiscard]] ir::ArgumentMemory zeroed(std::int64_t count, std::int64_t scalars_each) const {
    const std::int64_t each = std::max<std::int64_t>(scalars_each * scalar_bytes_, 1);
    if (count < 0 || count > ir::limits::allocation_bytes / each || items_ > ir::limits::allocation_bytes)
      refuse(fmt::format("is past the interpreter's limit of {} bytes", ir::limits::allocation_bytes));
    return {std::vector<std::byte>(count * scalars_each * scalar_bytes_), items_};
  }

  // Blocks of `width` items start `step` scalars apart, and the last one that is needed has only `used`.
  [[nodiscard]] ir::ArgumentMemory blocks(std::int64_t width, std::int64_t step, std::int64_t used) const {
    ir::ArgumentMemory memory = zeroed(items_ / width + (items_ % width == 0 ? 0 : 1), step);
    if (begin_ == end_ || used == 0) return memory;
    const std::int64_t from = begin_ / width * step * scalar_bytes_;
    const std::int64_t to = ((end_ - 1) / width * step + used) * scalar_bytes_;
    std::copy(data_ + from, data_ + to, memory.bytes.begin() + from);
    return memory;
  }

  [[nodiscard]] ir::ArgumentMemory scattered_items() const {
    ir::ArgumentMemory memory = zeroed(items_, parameter_.span);
    const std::int64_t bytes = parameter_.span * scalar_bytes_;
    for (std::int64_t n = 0; n < items_; ++n) {
      const bool is_absent = n < begin_ || n >= end_ || (bytes > 0 && item(n) == nullptr);
      // Using an absent one is then a fault.
      memory.item_starts.push_back(is_absent ? -parameter_.span - 1 : n * parameter_.span);
      if (!is_absent && bytes > 0) std::copy_n(item(n), bytes, memory.bytes.begin() + n * bytes);
    }
    return memory;
  }

  [[nodiscard]] ir::ArgumentMemory items_in_buffer() const {
    ir::ArgumentMemory memory = zeroed(size_.scalars, 1);
    const auto* buffer = static_cast<const std::byte*>(size_.buffer);
    std::copy_n(buffer, memory.bytes.size(), memory.bytes.begin());
    memory.item_starts.resize(items_);
    for (std::int64_t n = begin_; n < end_; ++n) {
      const auto offset = reinterpret_cast<std::intptr_t>(item(n)) - reinterpret_cast<std::intptr_t>(buffer);
      memory.item_starts[n] = offset / scalar_bytes_;
    }
    return memory;
  }

  [[nodiscard]] std::byte* home_of(std::int64_t position) const {
    if (!is_array()) return data_ + position * scalar_bytes_;
    if (size_.buffer != nullptr)
      return static_cast<std::byte*>(const_cast<void*>(size_.buffer)) + position * scalar_bytes_;
    return item(position / parameter_.span) + position % parameter_.span * scalar_bytes_;
  }

  runtime::Parameter parameter_;
  std::byte* data_;
  tir_group_size size_;
  std::int64_t scalar_bytes_;
  bool has_offset_ = false;
  std::int64_t items_ = 1;
  // The items that may be used. The caller need not have memory for any other.
  std::int64_t begin_ = 0;
  std::int64_t end_ = 1;
};

}  // namespace
}  // namespace tensir::api

tir_error* tir_interpret(const tir_program* program, const char* name, std::int64_t first, std::int64_t count,
                         void* const* arguments, const tir_group_size* sizes) {
  using namespace tensir;
  return api::guarded([&] {
    const ir::Function& function = api::function_named(program, name);
    ir::Call call = ir::has_group(function) ? ir::Call{first, count} : ir::Call{};
    if (call.first < 0 || call.count < 0 || call.count > INT64_MAX - call.first)
      throw ir::Error(fmt::format("there is no range of {} items from item {}", count, first));
    const interp::Usage usage = interp::usage_of(function);
    std::vector<api::CallersMemory> memories;
    for (const runtime::Parameter& parameter : runtime::signature_of(function)) {
      const std::size_t n = memories.size();
      memories.emplace_back(parameter, usage.arguments[n], call, api::required(arguments, "`arguments`")[n],
                            sizes == nullptr ? tir_group_size{} : sizes[n]);
      call.arguments.push_back(memories.back().copy_in());
    }
    const auto address_of = [&](std::size_t n, std::int64_t byte) { return memories[n].address_of(byte); };
    const interp::Expectation result =
        interp::interpret(program->module, function, call, {.address_of = address_of});
    for (std::size_t n = 0; n < memories.size(); ++n)
      memories[n].copy_out(result.after.arguments[n], result.written[n]);
  });
}
