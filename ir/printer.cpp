#include "ir/printer.h"

#include <fmt/format.h>

#include <limits>

#include "ir/function_printer.h"
#include "ir/list_writer.h"

namespace tensir::ir {
namespace {

std::string head(const Pattern& pattern) {
  return fmt::format("pattern @{} : {}x{} = ", pattern.name, pattern.rows, pattern.columns);
}

std::string entry_text(const Constant& constant, std::int64_t position) {
  const Number value = constant.data.at(position);
  std::string text = to_string(value, constant.type.scalar);
  const auto* integer = std::get_if<std::int64_t>(&value);
  if (integer != nullptr && (*integer == std::numeric_limits<std::int64_t>::min() ||
                             (*integer < 0 && constant.type.scalar == ScalarType::u64))) {
    throw Error(
        fmt::format("@{} holds {}, which no literal can spell; keep it in a file", constant.name, text));
  }
  return text;
}

}  // namespace

std::string print_module(const Module& module) {
  LineWriter out;
  for (const auto& pattern : module.patterns) {
    out.line(0, head(*pattern));
    write_list(out, pattern->entries.size(), 0, [&](std::size_t at) {
      return ListItem{fmt::format("({},{})", pattern->entries[at].row, pattern->entries[at].column)};
    });
  }
  for (const Constant& constant : module.constants) {
    out.line(0, fmt::format("constant @{} : {} = ", constant.name, to_string(constant.type)));
    write_list(out, static_cast<std::size_t>(entry_count(constant.type)), 0, [&](std::size_t at) {
      return ListItem{entry_text(constant, static_cast<std::int64_t>(at)), 0,
                      starts_column(constant.type, at)};
    });
  }
  for (const Function& function : module.functions) {
    out.blank_line();
    write_function(out, module, function);
  }
  return out.finish();
}

std::string print_function(const Module& module, const Function& function) {
  LineWriter out;
  write_function(out, module, function);
  return out.finish();
}

}  // namespace tensir::ir
