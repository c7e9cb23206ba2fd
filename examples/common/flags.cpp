#include "flags.h"

#include <filesystem>
#include <vector>

#include "ranks.h"

namespace common {

void for_each_flag(int argc, char** argv, const option* flags,
                   const std::function<void(int letter, const char* value)>& take) {
  std::vector<char*> words;
  for (int i = 0; i < argc; ++i) {
    if (std::string_view(argv[i]).rfind("--kokkos-", 0) != 0) words.push_back(argv[i]);
  }
  const int count = static_cast<int>(words.size());
  words.push_back(nullptr);
  opterr = rank() == 0 ? 1 : 0;
  optind = 0;  // MPI may have used getopt
  for (int letter; (letter = getopt_long(count, words.data(), "h", flags, nullptr)) != -1;) {
    if (letter == '?') throw UsageError("");  // getopt_long has said why
    take(letter, optarg);
  }
  if (optind < count) throw UsageError(std::string("'") + words[optind] + "' is not a flag");
}

std::string vtk_path(const std::string& text) {
  const std::filesystem::path ending = std::filesystem::path(text).extension();
  if (ending != ".vtu" && ending != ".pvtu")
    throw UsageError("--vtk takes a file name that ends in .vtu or .pvtu, not '" + text + "'");
  return text;
}

}  // namespace common
