#include "ir/printer.h"

#include <fmt/format.h>

#include <limits>

#include "ir/function_printer.h"
#include "ir/layout.h"
#include "ir/literal.h"

namespace tensir::ir {
namespace {

struct ListItem {
  std::string text;
  std::uint32_t position = 0;  // in the source
  bool starts_column = false;
};

// On the current line if it fits there, else on lines of its own.
template <class ItemAt>
void write_list(LineWriter& out, std::size_t count, std::uint32_t end, ItemAt item_at) {
  std::string short_form;
  for (std::size_t at = 0; at < count && short_form.size() < LineWriter::width; ++at) {
    short_form += (at == 0 ? "" : ", ") + item_at(at).text;
  }
  if (out.column() + short_form.size() + 2 <= LineWriter::width && !out.has_comment_before(end)) {
    return out.append("[" + short_form + "]");
  }
  out.append("[");
  for (std::size_t at = 0; at < count; ++at) {
    const ListItem item = item_at(at);
    const std::string text = item.text + (at + 1 < count ? "," : "");
    if (at == 0 || item.starts_column || out.has_comment_before(item.position) ||
        out.column() + 1 + text.size() > LineWriter::width) {
      out.line(item.position, LineWriter::indent_step, text);
    } else {
      out.append(" " + text);
    }
  }
  out.closing_line(end, 0, "]");
}

bool starts_column(const MemrefType& type, std::size_t position) {
  return type.extents.size() > 1 && type.extents[0] > 1 &&
         position % static_cast<std::size_t>(type.extents[0]) == 0;
}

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

std::string print_from_data(const Module& module) {
  LineWriter out;
  for (const auto& pattern : module.patterns) {
    out.line(0, 0, head(*pattern));
    write_list(out, pattern->entries.size(), 0, [&](std::size_t at) {
      return ListItem{fmt::format("({},{})", pattern->entries[at].row, pattern->entries[at].column)};
    });
  }
  for (const Constant& constant : module.constants) {
    out.line(0, 0, fmt::format("constant @{} : {} = ", constant.name, to_string(constant.type)));
    write_list(out, static_cast<std::size_t>(entry_count(constant.type)), 0, [&](std::size_t at) {
      return ListItem{entry_text(constant, static_cast<std::int64_t>(at)), 0,
                      starts_column(constant.type, at)};
    });
  }
  for (const Function& function : module.functions) {
    out.blank_line();
    write_function(out, module, function, 0, Aliases::expanded);
  }
  return out.finish();
}

void write_declaration(LineWriter& out, const Module& module, const Declaration& declaration) {
  const Span span = declaration.span;
  const std::vector<Span>& numbers = declaration.numbers;
  // From the source and not from the data, so that digits beyond the type's precision stay.
  const auto number = [&](std::size_t at) {
    return to_string(parse_literal(std::string_view(module.source->text)
                                       .substr(numbers[at].begin, numbers[at].end - numbers[at].begin)));
  };
  switch (declaration.kind) {
    case Declaration::Kind::alias:
      return out.line(span.begin, 0, fmt::format("!{} = {}", declaration.alias, declaration.type_spelling));
    case Declaration::Kind::function:
      return write_function(out, module, module.functions.at(declaration.index), span.begin, Aliases::kept);
    case Declaration::Kind::pattern:
      out.line(span.begin, 0, head(*module.patterns.at(declaration.index)));
      if (declaration.file) break;
      return write_list(out, numbers.size() / 2, span.end, [&](std::size_t at) {
        return ListItem{fmt::format("({},{})", number(2 * at), number(2 * at + 1)),
                        declaration.entry_starts[at]};
      });
    case Declaration::Kind::constant:
      const Constant& constant = module.constants.at(declaration.index);
      out.line(span.begin, 0, fmt::format("constant @{} : {} = ", constant.name, declaration.type_spelling));
      if (declaration.file) break;
      return write_list(out, numbers.size(), span.end, [&](std::size_t at) {
        return ListItem{number(at), numbers[at].begin, starts_column(constant.type, at)};
      });
  }
  out.append(fmt::format("file \"{}\"", declaration.file.value_or("")));
}

}  // namespace

std::string print_module(const Module& module) {
  if (!module.layout || !module.source) return print_from_data(module);
  LineWriter out(module.source->text, module.layout->comments);
  for (const Declaration& declaration : module.layout->declarations)
    write_declaration(out, module, declaration);
  return out.finish();
}

std::string print_function(const Module& module, const Function& function) {
  LineWriter out;
  write_function(out, module, function, 0, Aliases::expanded);
  return out.finish();
}

}  // namespace tensir::ir
