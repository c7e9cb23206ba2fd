#include "cli/lowering.h"

#include "ir/files.h"

namespace tensir::cli {

lower::Schedule schedule_from(const std::string& path, const backends::Backend& backend,
                              const ir::Module& module, const ir::Function& function,
                              const lower::Target& target, std::int64_t items) {
  return path.empty() ? backend.default_schedule(module, function, target, items)
                      : lower::parse_schedule(ir::read_source(path));
}

}  // namespace tensir::cli
