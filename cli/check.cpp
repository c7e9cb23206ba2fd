#include "cli/commands.h"
#include "ir/parser.h"

namespace tensir::cli {

int check(const CheckOptions& options) {
  ir::load_module(options.file, options.settings);
  return 0;
}

}  // namespace tensir::cli
