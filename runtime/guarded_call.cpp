#include "runtime/guarded_call.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "runtime/descriptor.h"

namespace tensir::runtime {

// A mapping of the form: guard, canaries, data, canaries, guard.
class GuardedBuffer {
 public:
  GuardedBuffer(std::string name, std::span<const std::byte> contents, std::size_t scalar_bytes,
                std::uint64_t canary, Placement placement, bool writable)
      : name_(std::move(name)), size_(contents.size()), canary_(canary) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t shift = placement == Placement::off_by_one_scalar ? scalar_bytes : 0;
    const std::size_t open_bytes = (size_ + shift) / page * page + page;
    // Guards take no memory, so they are wide enough to catch a wrong stride too.
    const std::size_t guard_bytes = std::clamp(open_bytes, std::size_t{1} << 22, std::size_t{1} << 30);
    const std::size_t total = open_bytes + 2 * guard_bytes;
    void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw system_error("cannot map memory for " + name_);
    owner_.reset(start, [total](void* mapped) { munmap(mapped, total); });
    mapping_ = {static_cast<std::byte*>(start), total};
    open_ = mapping_.subspan(guard_bytes, open_bytes);
    offset_ = placement == Placement::ends_at_guard ? open_bytes - size_ : shift;

    protect(PROT_READ | PROT_WRITE);
    for (std::size_t at = 0; at < open_.size(); at = next_canary(at)) open_[at] = canary_byte(at);
    std::copy(contents.begin(), contents.end(), data());
    if (!writable) protect(PROT_READ);
  }

  [[nodiscard]] std::byte* data() const { return open_.data() + offset_; }

  [[nodiscard]] std::optional<std::string> explain_fault(const void* address) const {
    const auto at =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(mapping_.data());
    if (at >= mapping_.size()) return {};
    const std::int64_t place = mapping_.data() + at - data();
    if (place >= 0 && place < static_cast<std::int64_t>(size_)) {
      return fmt::format("wrote to {}, which the function only reads", name_);
    }
    return "touched " + outside(place);
  }

  [[nodiscard]] std::optional<std::string> find_damaged_canary() const {
    for (std::size_t at = offset_ == 0 ? size_ : 0; at < open_.size(); at = next_canary(at)) {
      if (open_[at] != canary_byte(at)) return "wrote to " + outside(&open_[at] - data());
    }
    return {};
  }

 private:
  void protect(int access) const {
    if (mprotect(open_.data(), open_.size(), access) != 0)
      throw system_error("cannot map memory for " + name_);
  }
  [[nodiscard]] std::size_t next_canary(std::size_t at) const {
    return at + 1 == offset_ ? offset_ + size_ : at + 1;
  }
  [[nodiscard]] std::byte canary_byte(std::size_t at) const {
    return static_cast<std::byte>(canary_ >> (at % 8 * 8));
  }
  [[nodiscard]] std::string outside(std::int64_t place) const {
    if (place < 0) return fmt::format("memory {} bytes before the start of {}", -place, name_);
    return fmt::format("byte {} past the end of {}", place - static_cast<std::int64_t>(size_), name_);
  }

  std::string name_;
  std::size_t size_;
  std::uint64_t canary_;
  std::shared_ptr<void> owner_;
  std::span<std::byte> mapping_;
  std::span<std::byte> open_;
  std::size_t offset_ = 0;  // of the data in open_
};

namespace {

// Signalling NaNs: a result that uses one is spoiled, and arithmetic on one changes its bits. Each argument
// has its own, so that a copy from one to another shows.
std::uint64_t canary_for(ir::ScalarType scalar, std::size_t argument) {
  const std::uint64_t mark = (argument + 1) % 256;
  return scalar == ir::ScalarType::f32 ? (0x7fa5a500 + mark) * 0x100000001 : 0x7ff4a5a5a5a5a500 + mark;
}

}  // namespace

GuardedCall::GuardedCall(const Signature& signature, const ir::Call& call, Placement placement) {
  for (std::size_t index = 0; index < signature.size(); ++index) {
    const Parameter& parameter = signature[index];
    buffers_.push_back(std::make_unique<GuardedBuffer>(
        "%" + parameter.name, call.arguments.at(index).bytes, ir::size_of(parameter.scalar),
        canary_for(parameter.scalar, index), placement, parameter.written));
    arguments_.push_back(buffers_.back()->data());
  }
  for (std::size_t index = 0; index < signature.size(); ++index) {
    const Parameter& parameter = signature[index];
    if (parameter.kind != Parameter::Kind::pointers) continue;
    std::vector<std::byte*> items;
    for (const std::int64_t start : call.arguments[index].item_starts) {
      items.push_back(buffers_[index]->data() + start * ir::size_of(parameter.scalar));
    }
    buffers_.push_back(std::make_unique<GuardedBuffer>(
        "the pointers of %" + parameter.name, std::as_bytes(std::span(items)), sizeof(void*),
        canary_for(ir::ScalarType::u64, index), placement, false));
    arguments_[index] = buffers_.back()->data();
  }
}

GuardedCall::~GuardedCall() = default;

const std::byte* GuardedCall::bytes_of(std::size_t argument) const { return buffers_[argument]->data(); }

std::optional<std::string> GuardedCall::explain_fault(const void* address) const {
  for (const auto& buffer : buffers_) {
    if (auto explanation = buffer->explain_fault(address)) return explanation;
  }
  return {};
}

std::optional<std::string> GuardedCall::find_damaged_canary() const {
  for (const auto& buffer : buffers_) {
    if (auto damage = buffer->find_damaged_canary()) return damage;
  }
  return {};
}

}  // namespace tensir::runtime
