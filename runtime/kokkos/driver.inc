R"tensir(// What every Kokkos program of tensir starts with: calls, as runtime/kokkos/record.h writes them, and their memory.
#include <sys/mman.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace TensirProgram {

using Host = Kokkos::DefaultHostExecutionSpace;
using Device = Kokkos::DefaultExecutionSpace;
template <class Space>
using Caller = void (*)(const Space&, int64_t first, int64_t count, void* const* arguments, const int64_t* items);

int variant = 0;  // of the kernel that is called
int (*other_main)(int argc, char** argv) = nullptr;

struct Entry {
  Caller<Host> on_host;
  Caller<Device> on_device;
  bool (*is_for_device)();  // the current variant
  int64_t skip = 0;         // the items of a call lie so many further on, and its pointers as many before

  Entry(const char* name, Caller<Host> host, Caller<Device> device, bool (*test)())
      : on_host(host), on_device(device), is_for_device(test) {
    all()[name] = this;
  }
  Entry(const char* name, const Entry& near, int64_t items) : Entry(name, near.on_host, near.on_device, near.is_for_device) {
    skip = items;
  }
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
      copy_ = decltype(copy_)(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("argument")), open_bytes_);
      Kokkos::deep_copy(copy_, pages());
    } else if (!writable) {
      mprotect(open_, open_bytes_, PROT_READ);
    }
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { munmap(open_ - guard, open_bytes_ + 2 * guard); }

  char* data() const { return (copy_.data() ? copy_.data() : open_) + offset_; }
  // False if a canary has changed.
  bool read_back(std::string& bytes) const {
    if (copy_.data()) Kokkos::deep_copy(pages(), copy_);
    bytes.assign(open_ + offset_, size_);
    for (size_t at = 0; at < open_bytes_; ++at) {
      if (at - offset_ >= size_ && open_[at] != canary) return false;
    }
    return true;
  }

 private:
  static constexpr size_t guard = 1 << 22;
  static constexpr char canary = -1;  // a NaN
  Kokkos::View<char*, Kokkos::HostSpace> pages() const { return Kokkos::View<char*, Kokkos::HostSpace>(open_, open_bytes_); }

  char* open_;
  size_t size_, open_bytes_, offset_;
  Kokkos::View<char*, Device::memory_space> copy_;
};

// A call in the memory of the space that the current variant runs on. With `items`, each group is repeated until
// it holds so many, and all of those are run.
class PlacedCall {
 public:
  PlacedCall(const Call& call, int placement, int64_t items = 0)
      : entry_(*call.entry), first_(items > 0 ? 0 : call.first), count_(items > 0 ? items : call.count) {
    const bool on_device = entry_.is_for_device() && !std::is_same<Device::memory_space, Kokkos::HostSpace>::value;
    for (const Argument& given : call.arguments) {
      const bool repeats = given.items > 0 && given.items < items;
      const Argument argument = repeats ? given.joinable() : given;
      const int64_t copies = repeats ? (items + argument.items - 1) / argument.items : 1;
      const std::string& period = argument.bytes;
      // An entry without a host form is a library's, which says nothing of what it writes.
      const Buffer* buffer = &buffers_.emplace_back(period, copies, argument.scalar_bytes, placement,
                                                    argument.written || !entry_.on_host,
                                                    on_device && argument.kind != Argument::scalar);
      if (argument.kind == Argument::pointers) {
        std::string array;
        for (int64_t n = 0; n < copies * argument.items; ++n) {
          const char* item = buffer->data() + n / argument.items * period.size() +
                             argument.item_starts[n % argument.items] * argument.scalar_bytes;
          array.append(reinterpret_cast<const char*>(&item), sizeof item);
        }
        buffer = &arrays_.emplace_back(array, 1, sizeof(void*), placement, false, on_device);
      }
      arguments_.push_back(reinterpret_cast<void*>(uintptr_t(buffer->data()) - entry_.skip * argument.item_bytes));
      items_.push_back(copies * argument.items + entry_.skip);
    }
  }

  void launch() const {
    if (entry_.is_for_device()) return entry_.on_device(device_, first_ + entry_.skip, count_, arguments_.data(), items_.data());
    entry_.on_host(host_, first_ + entry_.skip, count_, arguments_.data(), items_.data());
  }

  // Each argument's bytes.
  std::vector<std::string> results(const Call& call) const {
    Kokkos::fence();
    std::vector<std::string> all;
    for (const Buffer& buffer : buffers_) {
      if (!buffer.read_back(all.emplace_back()))
        throw std::runtime_error("wrote outside %" + call.arguments[all.size() - 1].name);
    }
    return all;
  }

 private:
  const Entry& entry_;
  int64_t first_, count_;
  std::list<Buffer> buffers_, arrays_;
  std::vector<void*> arguments_;
  std::vector<int64_t> items_;
  Host host_;
  Device device_;
};

std::vector<std::string> run(const Call& call, int placement) {
  const PlacedCall placed(call, placement);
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
      Kokkos::fence();
      least[n] = std::fmin(least[n], std::fmax(now() - start, 1e-9) / repeats);
    }
  }
  return least;
}

}  // namespace TensirProgram
)tensir"
