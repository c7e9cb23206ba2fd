#include <fmt/format.h>

#include "cli/commands.h"
#include "ir/files.h"
#include "ir/parser.h"
#include "ir/printer.h"

namespace tensir::cli {

int format(const FmtOptions& options) {
  const ir::Module module = ir::load_module(options.file);
  const std::string text = ir::print_module(module);
  if (!options.in_place) {
    fmt::print("{}", text);
  } else if (text != module.source->text) {
    // Only then, so that a build does not take the file for changed.
    ir::write_files({{options.file, text}});
  }
  return 0;
}

}  // namespace tensir::cli
