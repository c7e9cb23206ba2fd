// A worker that is cross-compiled and runs under qemu. It runs kernels in guarded memory, and times nothing.
#include <dlfcn.h>

#include "runtime/channel.h"
#include "runtime/guarded_call.h"
#include "runtime/worker_process.h"

using namespace tensir;
using namespace tensir::runtime;

int main() try {
  Channel channel{Descriptor(worker_socket)};
  while (true) {
    Request request{};
    Binary binary;
    Signature signature;
    ir::Call call;
    Placement placement{};
    channel.receive(request, binary, signature, call, placement);
    void* library = dlopen(binary.library.c_str(), RTLD_NOW | RTLD_LOCAL);
    const auto entry =
        reinterpret_cast<Entry>(library ? dlsym(library, entry_name(binary.name).c_str()) : nullptr);
    const GuardedCall memory(signature, call, placement);
    Outcome outcome;
    if (entry == nullptr) {
      outcome = {Outcome::Kind::failed, dlerror()};
    } else if (entry(call.first, call.count, memory.arguments()) != 0) {
      outcome = {Outcome::Kind::failed, "returned non-zero"};
    } else if (const auto damage = memory.find_damaged_canary()) {
      outcome = {Outcome::Kind::stray_access, *damage};
    }
    channel.send(outcome);
    for (std::size_t index = 0; ok(outcome) && index < signature.size(); ++index) {
      if (signature[index].written)
        channel.send_bytes(memory.bytes_of(index), call.arguments[index].bytes.size());
    }
  }
} catch (const ChannelBroken&) {
  return 0;
}
