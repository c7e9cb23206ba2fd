#include "conformance/implementation.h"

#include <fmt/format.h>

#include "conformance/shims.h"
#include "plan/planner.h"
#include "runtime/process.h"

namespace tensir::conformance {
namespace {

constexpr int refused_status = 1;
constexpr int unsupported_status = 77;

// Whether it exited with 0, if it may refuse at all.
bool ask(const std::vector<std::string>& command, bool may_refuse) {
  const runtime::ProcessResult result = runtime::run_process(command);
  if (result.exit_status == unsupported_status) throw Unsupported("the adapter does not cover this program");
  if (result.exit_status == 0) return true;
  if (may_refuse && result.exit_status == refused_status) return false;
  throw ir::Error(
      fmt::format("`{} {}` {}\n{}", command[0], command[1], result.ending, result.errors.substr(0, 2000)));
}

}  // namespace

Implementation backend(const backends::Backend& chosen, const lower::Target& target) {
  const auto source = [chosen, target](const Program& program, const std::string& name) {
    const lower::Schedule schedule =
        chosen.default_schedule(*program.module, *program.function, target, plan::default_items);
    return callable_source(chosen.emit(*program.module, *program.function, schedule, target, name));
  };
  return {.source = source, .packages = chosen.packages, .variants = chosen.variants};
}

Implementation adapter(const std::string& command) {
  return {[command](const std::filesystem::path& program) {
            return ask({command, "check", program}, true);
          },
          [command](const Program& program, const std::string& name) {
            const std::filesystem::path library = program.path.parent_path() / (name + ".so");
            ask({command, "build", program.path, program.function->name, library}, false);
            if (!std::filesystem::exists(library)) throw ir::Error("the adapter wrote no library");
            return forwarding_shim(*program.function, name, library);
          }};
}

}  // namespace tensir::conformance
