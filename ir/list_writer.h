// The list of a pattern or a constant.
#pragma once

#include <string>

#include "ir/line_writer.h"
#include "ir/type.h"

namespace tensir::ir {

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

inline bool starts_column(const MemrefType& type, std::size_t position) {
  return type.extents.size() > 1 && type.extents[0] > 1 &&
         position % static_cast<std::size_t>(type.extents[0]) == 0;
}

}  // namespace tensir::ir
