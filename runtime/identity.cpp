#include "runtime/identity.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/stat.h>

#include <cstdlib>
#include <sstream>

#include "runtime/cache.h"

namespace tensir::runtime {
namespace {

std::string stamp_of(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) return "";
  return fmt::format("{} {} {}.{}\n", path, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
}

}  // namespace

std::string identity_of(const Compiler& compiler) {
  std::string text =
      fmt::format("{}\n\n{}\n\n", fmt::join(compiler.command, "\n"), fmt::join(compiler.flags, "\n"));
  const char* search_path = std::getenv("PATH");
  for (const std::string& word : compiler.command) {
    if (word.find('/') != std::string::npos) {
      text += stamp_of(word);
      continue;
    }
    // Not only the first match, which may be a wrapper such as ccache's.
    std::istringstream folders(search_path == nullptr ? "/bin:/usr/bin" : search_path);
    for (std::string folder; std::getline(folders, folder, ':');)
      text += stamp_of(std::filesystem::path(folder) / word);
  }
  return text;
}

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
