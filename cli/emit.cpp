// tensir emit
#include "cli/commands.h"
#include "cli/lowering.h"
#include "ir/files.h"
#include "ir/parser.h"

namespace tensir::cli {

int emit(const EmitOptions& options) {
  const ir::Module module = ir::load_module(options.file);
  const ir::Function& function = ir::find_function(module, options.function);
  const backends::Backend& backend = backends::find_backend(options.backend);
  const lower::Target& target = target_named(options.target);
  const lower::Schedule schedule =
      schedule_from(options.schedule, backend, module, function, target, options.items);
  const backends::Emitted emitted = backend.emit(module, function, schedule, target, function.name);
  const std::filesystem::path directory = options.directory;
  ir::write_files({{directory / (function.name + ".h"), emitted.header},
                   {directory / (function.name + ".cpp"), emitted.source}});
  return 0;
}

}  // namespace tensir::cli
