#include "ir/line_writer.h"

#include <limits>

namespace tensir::ir {
namespace {
constexpr std::string_view white_space = " \t\r\n\f\v";
}  // namespace

int LineWriter::line_breaks_before(std::uint32_t position) const {
  int breaks = 0;
  if (position >= source_.size()) return breaks;
  for (; position > 0 && white_space.find(source_[position - 1]) != std::string_view::npos; --position) {
    const char c = source_[position - 1];
    if (c == '\n' || (c == '\r' && source_[position] != '\n')) ++breaks;
  }
  return breaks;
}

void LineWriter::start_line(std::size_t indent, bool after_blank) {
  if (!output_.empty()) output_ += after_blank && !line_opens_ ? "\n\n" : "\n";
  line_start_ = output_.size();
  output_.append(indent, ' ');
  line_has_comment_ = false;
  line_opens_ = false;
}

bool LineWriter::has_comment_before(std::uint32_t position) const {
  return !comments_.empty() && comments_.front().begin < position;
}

void LineWriter::write_comments_before(std::uint32_t position, std::size_t indent) {
  for (; has_comment_before(position); comments_ = comments_.subspan(1)) {
    const Span span = comments_.front();
    const std::string_view comment = source_.substr(span.begin, span.end - span.begin);
    const int breaks = line_breaks_before(span.begin);
    if (breaks == 0 && !line_has_comment_ && !output_.empty()) {
      output_ += "  ";
    } else {
      start_line(indent, breaks > 1);
    }
    output_ += comment.substr(0, comment.find_last_not_of(white_space) + 1);
    line_has_comment_ = true;
  }
}

void LineWriter::line(std::uint32_t position, std::size_t indent, std::string_view text) {
  write_comments_before(position, indent);
  start_line(indent, line_breaks_before(position) > 1);
  append(text);
}

void LineWriter::closing_line(std::uint32_t position, std::size_t indent, std::string_view text) {
  write_comments_before(position, indent + indent_step);
  start_line(indent, false);
  append(text);
}

void LineWriter::append(std::string_view text) {
  output_ += text;
  line_opens_ = text.ends_with('{') || text.ends_with('[');
}

void LineWriter::blank_line() {
  if (!output_.empty()) output_ += '\n';
}

std::string LineWriter::finish() {
  write_comments_before(std::numeric_limits<std::uint32_t>::max(), 0);
  blank_line();
  return std::move(output_);
}

}  // namespace tensir::ir
