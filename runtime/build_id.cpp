#include "runtime/build_id.h"

#include <dlfcn.h>
#include <link.h>

#include "ir/diagnostic.h"
#include "runtime/cache.h"

namespace tensir::runtime {

std::string own_build_id() {
  Dl_info own{};
  if (dladdr(reinterpret_cast<void*>(&own_build_id), &own) == 0)
    throw ir::Error("tensir cannot find its own code");
  const auto* base = static_cast<const char*>(own.dli_fbase);
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(base);
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(base + header->e_phoff);
  const char* origin = header->e_type == ET_DYN ? base : nullptr;
  std::string notes;  // the build id is one of them
  for (int i = 0; i < header->e_phnum; ++i) {
    if (segments[i].p_type != PT_NOTE) continue;
    notes.append(reinterpret_cast<const char*>(reinterpret_cast<ElfW(Addr)>(origin) + segments[i].p_vaddr),
                 segments[i].p_filesz);
  }
  return digest(notes);
}

}  // namespace tensir::runtime
