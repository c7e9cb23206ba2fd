R"tensir(
// What follows the Platform in every program of tensir: calls, as record.h writes them, and their memory.
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace TensirProgram {

int variant = 0;  // of the kernel that is called
int (*other_main)(int argc, char** argv) = nullptr;

struct Entry {
  using Caller = void (*)(int64_t first, int64_t count, void* const* arguments, const int64_t* items);
  Caller call;
  bool (*is_for_device)();  // the current variant
  bool is_library;          // which says nothing of what it writes
  int64_t skip = 0;         // the items of a call lie so many further on, and its pointers as many before

  Entry(const char* name, Caller caller, bool (*test)() = [] { return true; }, bool library = false)
      : call(caller), is_for_device(test), is_library(library) {
    all()[name] = this;
  }
  Entry(const char* name, const Entry& near, int64_t items) : Entry(name, near.call, near.is_for_device) { skip = items; }
  static std::map<std::string, const Entry*>& all() {
    static std::map<std::string, const Entry*> entries;
    return entries;
  }
};

struct Reader {
  FILE* file;
  void bytes(void* to, size_t size) {
    if (size > 0 && fread(to, size, 1, file) != 1) throw std::runtime_error("the recorded calls end too early");
  }
  bool at_end() { return ungetc(getc(file), file) == EOF; }
  int64_t integer() { int64_t value; return bytes(&value, sizeof value), value; }
  double real() { double value; return bytes(&value, sizeof value), value; }
  std::string text() { std::string value(integer(), 0); return bytes(&value[0], value.size()), value; }
  template <class T>
  std::vector<T> list() {
    std::vector<T> values(integer() / sizeof(T));
    return bytes(values.data(), values.size() * sizeof(T)), values;
  }
};

struct Argument {
  enum Kind { scalar, memref, pointers, distance, interleaved };
  std::string name;
  int64_t kind, scalar_bytes, is_float, written, items, item_bytes, layout;
  std::string bytes;
  std::vector<int64_t> item_starts;

  explicit Argument(Reader& in)
      : name(in.text()), kind(in.integer()), scalar_bytes(in.integer()), is_float(in.integer()), written(in.integer()),
        items(in.integer()), item_bytes(in.integer()), layout(in.integer()), bytes(in.text()),
        item_starts(in.list<int64_t>()) {}

  // The same items as often as it takes to end with a whole block, so that copies of the bytes can be joined.
  Argument joinable() const {
    Argument whole = *this;
    if (kind == interleaved) whole.items = std::lcm(items, layout);
    if (kind != pointers) whole.bytes.resize(whole.items * item_bytes);
    const auto place = [&](int64_t item, int64_t offset) {
      return (item / layout * item_bytes + offset) * layout + item % layout * scalar_bytes;
    };
    for (int64_t item = items; item < whole.items; ++item) {
      for (int64_t offset = 0; offset < item_bytes; offset += scalar_bytes)
        memcpy(&whole.bytes[place(item, offset)], &bytes[place(item % items, offset)], scalar_bytes);
    }
    return whole;
  }
};

struct Call {
  const Entry* entry;
  int64_t first, count;
  std::vector<Argument> arguments;

  explicit Call(Reader& in) : entry(Entry::all().at(in.text())), first(in.integer()), count(in.integer()) {
    for (int64_t n = in.integer(); n > 0; --n) arguments.emplace_back(in);
  }
};

enum Placement { ends_at_guard, starts_at_guard, off_by_one_scalar };

// Whole pages between unmapped ones, with canaries around the data. A device gets a copy of those pages.
class Buffer {
 public:
  Buffer(const std::string& period, size_t copies, size_t scalar_bytes, int placement, bool writable, bool on_device)
      : size_(period.size() * copies) {
    const size_t page = sysconf(_SC_PAGESIZE), shift = placement == off_by_one_scalar ? scalar_bytes : 0;
    open_bytes_ = (size_ + shift) / page * page + page;
    offset_ = placement == ends_at_guard ? open_bytes_ - size_ : shift;
    void* mapping = mmap(nullptr, open_bytes_ + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    open_ = static_cast<char*>(mapping) + guard;
    if (mapping == MAP_FAILED || mprotect(open_, open_bytes_, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
    memset(open_, canary, open_bytes_);
    for (size_t n = 0; n < copies; ++n) memcpy(open_ + offset_ + n * period.size(), period.data(), period.size());
    if (on_device) {
      copy_.reset(Platform::allocate(open_bytes_));
      Platform::copy_in(copy_.get(), open_, open_bytes_);
    } else if (!writable) {
      mprotect(open_, open_bytes_, PROT_READ);
    }
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { munmap(open_ - guard, open_bytes_ + 2 * guard); }

  char* data() const { return (copy_ ? copy_.get() : open_) + offset_; }
  // False if a canary has changed.
  bool read_back(std::string& bytes) const {
    if (copy_) Platform::copy_out(open_, copy_.get(), open_bytes_);
    bytes.assign(open_ + offset_, size_);
    for (size_t at = 0; at < open_bytes_; ++at) {
      if (at - offset_ >= size_ && open_[at] != canary) return false;
    }
    return true;
  }

 private:
  static constexpr size_t guard = 1 << 22;
  static constexpr char canary = -1;  // a NaN

  char* open_;
  size_t size_, open_bytes_, offset_;
  std::unique_ptr<char, void (*)(char*)> copy_{nullptr, Platform::release};
};

// For kernels that take their workspace from the caller. It starts as NaNs.
struct Workspace {
  std::optional<Buffer> buffer;
  size_t bytes = 0;
  bool is_scarce = false;  // so that a team runs several blocks
} workspace;

inline std::pair<void*, size_t> take_workspace(size_t wanted, size_t least) {
  const size_t bytes = workspace.is_scarce ? least : wanted;
  if (bytes > workspace.bytes) workspace.buffer.emplace(std::string(8, char(-1)), (workspace.bytes = bytes) / 8, 8, ends_at_guard, true, true);
  return {bytes > 0 ? workspace.buffer->data() : nullptr, bytes};
}

// A call in the memory of the space that the current variant runs on. With `items`, each group is repeated until
// it holds so many, and all of those are run.
class PlacedCall {
 public:
  PlacedCall(const Call& call, int placement, int64_t items = 0)
      : entry_(*call.entry), first_(items > 0 ? 0 : call.first), count_(items > 0 ? items : call.count) {
    const bool on_device = entry_.is_for_device() && Platform::has_own_memory;
    for (const Argument& given : call.arguments) {
      const bool repeats = given.items > 0 && given.items < items;
      const Argument argument = repeats ? given.joinable() : given;
      const int64_t copies = repeats ? (items + argument.items - 1) / argument.items : 1;
      const std::string& period = argument.bytes;
      const Buffer* buffer = &buffers_.emplace_back(period, copies, argument.scalar_bytes, placement,
                                                    argument.written || entry_.is_library,
                                                    on_device && argument.kind != Argument::scalar);
      if (argument.kind == Argument::pointers) {
        std::string array;
        for (int64_t n = 0; n < copies * argument.items; ++n) {
          const char* item = buffer->data() + n / argument.items * period.size() +
                             (argument.item_starts[n % argument.items] - Platform::pointer_offset) * argument.scalar_bytes;
          array.append(reinterpret_cast<const char*>(&item), sizeof item);
        }
        buffer = &arrays_.emplace_back(array, 1, sizeof(void*), placement, false, on_device);
      }
      arguments_.push_back(reinterpret_cast<void*>(uintptr_t(buffer->data()) - entry_.skip * argument.item_bytes));
      items_.push_back(copies * argument.items + entry_.skip);
    }
  }
  PlacedCall(const PlacedCall&) = delete;
  ~PlacedCall() { workspace.buffer.reset(), workspace.bytes = 0, workspace.is_scarce = false; }

  void launch() const { entry_.call(first_ + entry_.skip, count_, arguments_.data(), items_.data()); }

  // Each argument's bytes.
  std::vector<std::string> results(const Call& call) const {
    Platform::fence();
    std::vector<std::string> all;
    for (const Buffer& buffer : buffers_) {
      if (!buffer.read_back(all.emplace_back()))
        throw std::runtime_error("wrote outside %" + call.arguments[all.size() - 1].name);
    }
    if (std::string ignored; workspace.buffer && !workspace.buffer->read_back(ignored))
      throw std::runtime_error("wrote outside its workspace");
    return all;
  }

 private:
  const Entry& entry_;
  int64_t first_, count_;
  std::list<Buffer> buffers_, arrays_;
  std::vector<void*> arguments_;
  std::vector<int64_t> items_;
};

std::vector<std::string> run(const Call& call, int placement) {
  const PlacedCall placed(call, placement);
  workspace.is_scarce = placement == off_by_one_scalar;
  placed.launch();
  return placed.results(call);
}

// The least seconds for one run of each, taken in turn, round after round.
std::vector<double> time_in_turn(const std::vector<std::function<void()>>& cases, double seconds) {
  const auto now = [] { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); };
  constexpr double sample_seconds = 1e-3;
  std::vector<double> least(cases.size(), INFINITY);
  const double end = now() + seconds;
  for (int round = 0; round < 3 || now() < end; ++round) {
    for (size_t n = 0; n < cases.size(); ++n) {
      const int64_t repeats = 1 + int64_t(sample_seconds / least[n]);
      const double start = now();
      for (int64_t repeat = 0; repeat < repeats; ++repeat) cases[n]();
      Platform::fence();
      least[n] = std::fmin(least[n], std::fmax(now() - start, 1e-9) / repeats);
    }
  }
  return least;
}

}  // namespace TensirProgram
)tensir"
