#include <fmt/format.h>

#include "cli/commands.h"
#include "ir/files.h"
#include "ir/parser.h"

namespace tensir::cli {

int format(const FmtOptions& options) {
  const ir::Source source = ir::read_source(options.file, ir::limits::program_bytes);
  const std::string text = ir::format_source(source, options.settings);
  if (!options.in_place) {
    fmt::print("{}", text);
  } else if (text != source.text) {
    // Only then, so that a build does not take the file for changed.
    ir::write_files({{options.file, text}});
  }
  return 0;
}

}  // namespace tensir::cli
