#include "runtime/host.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <map>

namespace tensir::runtime {
namespace {

// A field of the first core in /proc/cpuinfo, or nothing.
std::string cpu_field(const std::string& name) {
  static const std::map<std::string, std::string> fields = [] {
    std::map<std::string, std::string> found;
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line) && !line.empty();) {
      const std::size_t colon = line.find(": ");
      if (colon == std::string::npos) continue;
      found[line.substr(0, line.find_last_not_of(" \t:", colon) + 1)] = line.substr(colon + 2);
    }
    return found;
  }();
  const auto field = fields.find(name);
  return field == fields.end() ? "" : field->second;
}

}  // namespace

std::string cpu_name() {
  const std::string name = cpu_field("model name");
  return name.empty() ? "CPU part " + cpu_field("CPU part") : name;  // Arm gives only a number
}

std::string cpu_features() {
  std::string text;
  for (const char* name :
       {"vendor_id", "cpu family", "model", "flags", "CPU implementer", "CPU part", "Features"}) {
    text += cpu_field(name) + ";";
  }
  return text;
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::int64_t physical_memory_bytes() { return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace tensir::runtime
