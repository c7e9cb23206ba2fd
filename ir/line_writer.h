// Lines of output, with the source's comments and blank lines put back between them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/diagnostic.h"

namespace tensir::ir {

class LineWriter {
 public:
  LineWriter() = default;
  LineWriter(std::string_view source, std::span<const Span> comments)
      : source_(source), comments_(comments) {}

  void line(std::size_t indent, std::string_view text) { line(0, indent, text); }
  // A line that stands for the source from `position` on.
  void line(std::uint32_t position, std::size_t indent, std::string_view text);
  // The same for a closing bracket, whose comments belong to what it closes.
  void closing_line(std::uint32_t position, std::size_t indent, std::string_view text);
  void append(std::string_view text);
  void blank_line();
  [[nodiscard]] std::size_t column() const { return output_.size() - line_start_; }
  [[nodiscard]] bool has_comment_before(std::uint32_t position) const;
  void write_comments_before(std::uint32_t position, std::size_t indent);
  std::string finish();

  static constexpr std::size_t indent_step = 2;
  static constexpr std::size_t width = 110;

 private:
  [[nodiscard]] int line_breaks_before(std::uint32_t position) const;
  void start_line(std::size_t indent, bool after_blank);

  std::string_view source_;
  std::span<const Span> comments_;  // those not yet written
  std::string output_;
  std::size_t line_start_ = 0;
  bool line_has_comment_ = false;
  bool line_opens_ = false;
};

}  // namespace tensir::ir
