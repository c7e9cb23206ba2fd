// tensir emit
#include "backends/cpu.h"
#include "cli/commands.h"
#include "cli/lowering.h"
#include "ir/files.h"
#include "ir/parser.h"
#include "lower/lower.h"

namespace tensir::cli {

int emit(const EmitOptions& options) {
  const ir::Module module = ir::load_module(options.file);
  const ir::Function& function = ir::find_function(module, options.function);
  const lower::Target& target = target_named(options.target);
  const lower::Schedule schedule = schedule_from(options.schedule, module, function, target, options.items);
  const backends::Emitted emitted = backends::emit_cpu(lower::lower(module, function, schedule, target));
  const std::filesystem::path directory = options.directory;
  ir::write_files({{directory / (function.name + ".h"), emitted.header},
                   {directory / (function.name + ".cpp"), emitted.source}});
  return 0;
}

}  // namespace tensir::cli
