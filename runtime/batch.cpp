#include "runtime/batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>
#include <string_view>

#include "runtime/host.h"
#include "runtime/stopwatch.h"

namespace tensir::runtime {

// An argument's memory: copies of `period`, one after the other.
struct BatchBuffer {
  std::vector<std::byte> period;
  std::size_t size = 0;
  std::unique_ptr<std::byte, decltype(&std::free)> memory{nullptr, std::free};
  std::vector<void*> item_pointers;
};

namespace {

constexpr std::size_t alignment = 64;

std::size_t round_up(std::size_t value, std::size_t step) { return (value + step - 1) / step * step; }

void fill(BatchBuffer& buffer) {
  for (std::size_t done = 0; done < buffer.size; done += buffer.period.size()) {
    std::memcpy(buffer.memory.get() + done, buffer.period.data(),
                std::min(buffer.period.size(), buffer.size - done));
  }
}

// The fewest whole blocks after which the repeated items fall on the same lanes again.
std::vector<std::byte> interleaved_period(const Parameter& parameter, const ir::ArgumentMemory& memory,
                                          std::int64_t items) {
  const std::int64_t width = parameter.layout;
  const std::int64_t scalar_bytes = ir::size_of(parameter.scalar);
  const std::int64_t period = std::min(std::lcm(memory.items, width), (items + width - 1) / width * width);
  const auto place = [&](std::int64_t item, std::int64_t offset) {
    return ((item / width * parameter.span + offset) * width + item % width) * scalar_bytes;
  };
  std::vector<std::byte> bytes(period * parameter.span * scalar_bytes);
  for (std::int64_t item = 0; item < period; ++item) {
    for (std::int64_t offset = 0; offset < parameter.span; ++offset) {
      std::memcpy(&bytes[place(item, offset)], &memory.bytes[place(item % memory.items, offset)],
                  scalar_bytes);
    }
  }
  return bytes;
}

void repeat_items(const Parameter& parameter, const ir::ArgumentMemory& memory, std::size_t items,
                  BatchBuffer& buffer) {
  const std::size_t scalar_bytes = ir::size_of(parameter.scalar);
  const std::size_t held = memory.items;
  switch (parameter.kind) {
    case Parameter::Kind::scalar:
    case Parameter::Kind::memref:
      break;
    case Parameter::Kind::pointers:
      buffer.period.resize(round_up(buffer.period.size(), alignment));
      buffer.size = round_up(items, held) / held * buffer.period.size();
      break;
    case Parameter::Kind::distance:
      buffer.period.resize(held * parameter.layout * scalar_bytes);
      buffer.size = items * parameter.layout * scalar_bytes;
      break;
    case Parameter::Kind::interleaved:
      buffer.period = interleaved_period(parameter, memory, static_cast<std::int64_t>(items));
      buffer.size = round_up(items, parameter.layout) * parameter.span * scalar_bytes;
      break;
  }
}

BatchBuffer lay_out(const Parameter& parameter, const ir::ArgumentMemory& memory, std::int64_t wanted_items) {
  BatchBuffer buffer{memory.bytes, memory.bytes.size()};
  const std::int64_t items = memory.items > 0 ? std::max(memory.items, wanted_items) : 0;
  if (items > memory.items) repeat_items(parameter, memory, items, buffer);
  buffer.memory.reset(
      static_cast<std::byte*>(std::aligned_alloc(alignment, round_up(buffer.size + 1, alignment))));
  if (!buffer.memory) throw std::bad_alloc();
  fill(buffer);
  for (std::int64_t item = 0; parameter.kind == Parameter::Kind::pointers && item < items; ++item) {
    buffer.item_pointers.push_back(buffer.memory.get() + item / memory.items * buffer.period.size() +
                                   memory.item_starts[item % memory.items] * ir::size_of(parameter.scalar));
  }
  if (!parameter.written) buffer.period = {};
  return buffer;
}

// Values so large or small that a product with them may leave the normal numbers, which is slow.
template <class Float>
std::int64_t count_extreme(const std::byte* bytes, std::size_t size) {
  constexpr Float margin = 1 << 24;
  std::int64_t count = 0;
  for (std::size_t offset = 0; offset + sizeof(Float) <= size; offset += sizeof(Float)) {
    Float value = 0;
    std::memcpy(&value, bytes + offset, sizeof value);
    const bool is_moderate = std::abs(value) > std::numeric_limits<Float>::min() * margin &&
                             std::abs(value) < std::numeric_limits<Float>::max() / margin;
    count += value != 0 && !is_moderate ? 1 : 0;
  }
  return count;
}

// A kernel that gives up would otherwise be the fastest.
void check_timed_status(int status) {
  if (status != 0) throw ir::Error(fmt::format("the kernel returned {}", status));
}

}  // namespace

struct Batch::State {
  Signature signature;
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::vector<BatchBuffer> buffers;
  std::vector<void*> arguments;
  std::int64_t calls_since_restore = 0;
  // For timed_window(), shared by all kernels so that none finds its items in a cache.
  std::int64_t window_start = 0;
  std::int64_t safe_laps = 0;

  State(Signature parameters, const ir::Call& call, std::int64_t items)
      : signature(std::move(parameters)), first(call.first), count(call.count) {
    buffers.reserve(signature.size());
    for (std::size_t index = 0; index < signature.size(); ++index) {
      BatchBuffer& buffer = buffers.emplace_back(lay_out(signature[index], call.arguments.at(index), items));
      const bool is_array = signature[index].kind == Parameter::Kind::pointers;
      arguments.push_back(is_array ? static_cast<void*>(buffer.item_pointers.data()) : buffer.memory.get());
    }
  }

  void restore() {
    if (calls_since_restore == 0) return;
    for (std::size_t index = 0; index < buffers.size(); ++index) {
      if (signature[index].written) fill(buffers[index]);
    }
    calls_since_restore = 0;
  }

  // For windows, which start again at item 0. Reading the batch in the order of its items leaves the caches
  // as a lap does; filling alone would leave the written arguments there.
  void restore_out_of_cache() {
    constexpr std::size_t slices = 64;
    restore();
    window_start = 0;
    for (std::size_t slice = 0; slice < slices; ++slice) {
      for (const BatchBuffer& buffer : buffers) {
        const volatile std::byte* bytes = buffer.memory.get() + slice * (buffer.size / slices);
        for (std::size_t at = 0; at < buffer.size / slices; at += alignment) {
          [[maybe_unused]] const std::byte read = bytes[at];
        }
      }
    }
  }

  [[nodiscard]] std::int64_t extreme_results() const {
    std::int64_t found = 0;
    for (std::size_t index = 0; index < buffers.size(); ++index) {
      const std::byte* bytes = buffers[index].memory.get();
      const std::size_t size = std::min(buffers[index].size, buffers[index].period.size());
      if (signature[index].scalar == ir::ScalarType::f32) found += count_extreme<float>(bytes, size);
      if (signature[index].scalar == ir::ScalarType::f64) found += count_extreme<double>(bytes, size);
    }
    return found;
  }

  [[nodiscard]] std::size_t digest_of_results() const {
    std::size_t digest = 0;
    for (const BatchBuffer& buffer : buffers) {
      const auto* bytes = reinterpret_cast<const char*>(buffer.memory.get());
      digest =
          31 * digest + std::hash<std::string_view>{}({bytes, std::min(buffer.size, buffer.period.size())});
    }
    return digest;
  }

  // How many calls in a row are known to keep the results moderate. A few items stand for all.
  std::int64_t safe_calls(const Launch& entry) {
    constexpr std::int64_t sampled_items = 16;
    constexpr std::int64_t enough_calls = 1 << 14;
    constexpr double enough_seconds = 4e-3;
    const auto run_until = [&](std::int64_t calls) {
      for (; calls_since_restore < calls; ++calls_since_restore) {
        entry(first, std::min(count, sampled_items), arguments.data());
      }
    };
    restore();
    const Stopwatch first_call;
    run_until(1);
    // Beside a call that is this long, putting the data back each time costs little.
    if (first_call.seconds() > 5 * enough_seconds) return 1;
    const std::int64_t at_start = extreme_results();
    const std::size_t after_one_call = digest_of_results();
    std::int64_t safe = 1;
    for (double seconds = 0; safe < enough_calls && seconds < enough_seconds; safe *= 2) {
      const Stopwatch watch;
      run_until(2 * safe);
      seconds += watch.seconds();
      if (extreme_results() > at_start) break;
      if (safe == 1 && digest_of_results() == after_one_call) return enough_calls;
    }
    return safe;
  }
};

Batch::Batch(Signature signature, const ir::Call& call)
    : state_(std::make_unique<State>(std::move(signature), call, 0)) {}

Batch::Batch(Signature signature, const ir::Call& call, std::int64_t items) {
  check_batch_fits(signature, items);
  state_ = std::make_unique<State>(std::move(signature), call, items);
  state_->first = 0;
  state_->count = items;
}

Batch::~Batch() = default;

int Batch::run(const Launch& entry) {
  ++state_->calls_since_restore;
  return entry(state_->first, state_->count, state_->arguments.data());
}

void Batch::copy_results_to(ir::Call& call) const {
  for (std::size_t index = 0; index < state_->buffers.size(); ++index) {
    std::vector<std::byte>& bytes = call.arguments[index].bytes;
    std::copy_n(state_->buffers[index].memory.get(), bytes.size(), bytes.begin());
  }
}

TimedCase Batch::timed_case(const Launch& entry) {
  State* state = state_.get();
  const std::int64_t safe = state->safe_calls(entry);
  const std::int64_t max_repeats = std::max<std::int64_t>(1, safe / 2);
  const auto run_repeats = [state, entry](std::int64_t repeats) {
    state->calls_since_restore += repeats;
    int status = 0;
    for (; repeats > 0; --repeats) status |= entry(state->first, state->count, state->arguments.data());
    check_timed_status(status);
  };
  const auto prepare = [state, safe, max_repeats] {
    if (state->calls_since_restore + max_repeats > safe) state->restore();
  };
  return {run_repeats, prepare, max_repeats};
}

TimedCase Batch::timed_window(const Launch& entry, std::int64_t window) {
  State* state = state_.get();
  if (window >= state->count) return timed_case(entry);
  const auto run_repeats = [state, entry, window](std::int64_t repeats) {
    for (; repeats > 0; --repeats, state->window_start += window) {
      if (state->window_start + window > state->count) {
        state->window_start = 0;
        ++state->calls_since_restore;
      }
      check_timed_status(entry(state->first + state->window_start, window, state->arguments.data()));
    }
  };
  if (state->safe_laps == 0) {
    state->safe_laps = state->safe_calls(entry);
    state->restore_out_of_cache();
  }
  const auto prepare = [state] {
    if (state->calls_since_restore > 0 && state->calls_since_restore + 1 >= state->safe_laps) {
      state->restore_out_of_cache();
    }
  };
  return {run_repeats, prepare, 1};
}

double batch_bytes(const Signature& signature, std::int64_t items) {
  double bytes = 0;
  for (const Parameter& parameter : signature) {
    const bool is_group =
        parameter.kind != Parameter::Kind::scalar && parameter.kind != Parameter::Kind::memref;
    const std::int64_t scalars =
        parameter.kind == Parameter::Kind::distance ? parameter.layout : parameter.span;
    const double pointer = parameter.kind == Parameter::Kind::pointers ? sizeof(void*) : 0;
    bytes += (static_cast<double>(scalars) * ir::size_of(parameter.scalar) + pointer) *
             static_cast<double>(is_group ? items : 1);
  }
  return bytes;
}

void check_batch_fits(const Signature& signature, std::int64_t items) {
  const double bytes = batch_bytes(signature, items);
  const auto limit = static_cast<double>(physical_memory_bytes()) / 2;
  if (bytes > limit) {
    throw ir::Error(
        fmt::format("a call on {} items takes {:.1f} GiB; the limit is half of the memory, {:.1f} GiB", items,
                    std::ldexp(bytes, -30), std::ldexp(limit, -30)));
  }
}

void launch(const Binary& binary, const ir::Function& function, ir::Call& call) {
  const LoadedKernel kernel(binary);
  Batch batch(signature_of(function), call);
  if (const int status = batch.run(kernel.launcher()); status != 0) {
    throw ir::Error(
        fmt::format("@{} could not allocate its temporaries: the kernel returned {}", function.name, status));
  }
  batch.copy_results_to(call);
}

}  // namespace tensir::runtime
