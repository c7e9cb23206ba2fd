#include "ir/matrix_market.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <tuple>

#include "ir/files.h"
#include "ir/limits.h"
#include "ir/literal.h"
#include "ir/module.h"
#include "ir/sparse_tensor.h"

namespace tensir::ir {
namespace {

enum class Symmetry : std::uint8_t { general, symmetric, skew };

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

template <class Integer>
std::optional<Integer> whole_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Integer value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

class Reader {
 public:
  Reader(const Source& source, std::optional<ScalarType> scalar)
      : source_(source), rest_(without_byte_order_mark(source.text)), wanted_(scalar) {}

  std::variant<Tensor, Coordinates> read() {
    read_banner();
    const std::int64_t count = read_sizes();
    std::int64_t row = first_row_of(0);
    std::int64_t column = 0;
    for (std::int64_t done = 0; done < count; ++done) {
      if (!next_data_line())
        fail(rest_, fmt::format("the file ends after {} of its {} entries", done, count));
      if (is_array_) {
        expect_fields(1, "one value");
        add(row, column);
        if (++row == rows_) row = first_row_of(++column);
      } else {
        expect_fields(has_values_ ? 3 : 2,
                      has_values_ ? "a row, a column and a value" : "a row and a column");
        row = integer(0, "row", 1, rows_) - 1;
        add(row, integer(1, "column", 1, columns_) - 1);
      }
    }
    if (next_data_line())
      fail(line_, fmt::format("the file has more than the {} entries that it announces", count));
    const Coordinates listed = added_up();
    if (is_array_) return SparseTensor(listed.extents, listed.positions, listed.values).dense();
    return listed;
  }

 private:
  struct Listed {
    std::int64_t position = 0;
    Span line;
    Span value;  // its last field
    bool is_mirror_image = false;
  };

  [[nodiscard]] std::string_view text_of(Span span) const {
    return std::string_view(source_.text).substr(span.begin, span.end - span.begin);
  }

  [[nodiscard]] Span span_of(std::string_view part) const {
    const auto begin = static_cast<std::uint32_t>(part.data() - source_.text.data());
    return {begin, begin + static_cast<std::uint32_t>(part.size())};
  }

  [[noreturn]] void fail(std::string_view part, const std::string& message) const {
    throw Error(source_, span_of(part), message);
  }

  // Moves to the next line that is not blank.
  bool next_line() {
    while (!rest_.empty()) {
      // Not find_first_of, which calls memchr for each character.
      line_ = {rest_.begin(), std::ranges::find_if(rest_, [](char c) { return c == '\r' || c == '\n'; })};
      rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
      if (!std::ranges::all_of(line_, is_blank)) return true;
    }
    return false;
  }

  // Splits the line up to its comment, which starts no earlier than `from`.
  void split_line(std::size_t from) {
    constexpr std::size_t most_fields = 6;
    const std::string_view text = line_.substr(0, line_.find('%', from));
    fields_.clear();
    auto begin = std::ranges::find_if_not(text, is_blank);
    while (begin != text.end() && fields_.size() < most_fields) {
      const auto end = std::find_if(begin, text.end(), is_blank);
      fields_.emplace_back(begin, end);
      begin = std::find_if_not(end, text.end(), is_blank);
    }
  }

  bool next_data_line() {
    while (next_line()) {
      split_line(0);
      if (!fields_.empty()) return true;
    }
    return false;
  }

  void expect_fields(std::size_t count, std::string_view what) const {
    if (fields_.size() != count) fail(line_, fmt::format("expected {} on this line", what));
  }

  [[nodiscard]] std::string one_of(std::size_t field, std::initializer_list<std::string_view> words) const {
    std::string word = lower_case(fields_[field]);
    if (std::ranges::count(words, word) == 0) {
      fail(fields_[field], fmt::format("{} is not supported; expected one of: {}", in_quotes(fields_[field]),
                                       fmt::join(words, ", ")));
    }
    return word;
  }

  void read_banner() {
    if (!next_line()) fail(rest_, "the file is empty");
    split_line(line_.find_first_not_of(" \t%"));
    const std::string first = lower_case(fields_[0]);
    if ((first != "%%matrixmarket" && first != "%matrixmarket") || fields_.size() != 5) {
      fail(line_, "expected a first line such as '%%MatrixMarket matrix coordinate real general'");
    }
    std::ignore = one_of(1, {"matrix"});
    is_array_ = one_of(2, {"coordinate", "array"}) == "array";
    const std::string field = one_of(3, {"real", "double", "integer", "unsigned-integer", "pattern"});
    has_values_ = field != "pattern";
    if (field.ends_with("integer")) scalar_ = field == "integer" ? ScalarType::i64 : ScalarType::u64;
    scalar_ = wanted_.value_or(scalar_);
    if (!has_values_ && is_array_) fail(fields_[3], "a pattern needs the coordinate format");
    const std::string symmetry = one_of(4, {"general", "symmetric", "skew-symmetric", "hermitian"});
    if (symmetry != "general")
      symmetry_ = symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
  }

  // The number of lines that follow.
  std::int64_t read_sizes() {
    if (!next_data_line()) fail(rest_, "the file ends before the line with its sizes");
    expect_fields(is_array_ ? 2 : 3,
                  is_array_ ? "the numbers of rows and columns" : "the numbers of rows, columns and entries");
    rows_ = integer(0, "number of rows", 1, limits::extent);
    columns_ = integer(1, "number of columns", 1, limits::extent);
    if (symmetry_ != Symmetry::general && rows_ != columns_)
      fail(line_, "a matrix with a symmetry must be square");
    if (!is_array_) return integer(2, "number of entries", 0, limits::source_bytes);
    if (symmetry_ == Symmetry::general) return rows_ * columns_;
    return rows_ * (symmetry_ == Symmetry::skew ? rows_ - 1 : rows_ + 1) / 2;
  }

  [[nodiscard]] std::int64_t first_row_of(std::int64_t column) const {
    if (symmetry_ == Symmetry::general) return 0;
    return symmetry_ == Symmetry::skew ? column + 1 : column;
  }

  [[nodiscard]] std::int64_t integer(std::size_t field, std::string_view what, std::int64_t least,
                                     std::int64_t most) const {
    const std::optional<std::int64_t> value = whole_number<std::int64_t>(fields_[field]);
    if (!value || *value < least || *value > most) {
      fail(fields_[field], fmt::format("the {} must be an integer from {} to {}, not {}", what, least, most,
                                       in_quotes(fields_[field])));
    }
    return *value;
  }

  [[nodiscard]] std::optional<Number> in_type(const std::string& text, std::string_view field,
                                              ScalarType type) const {
    if (is_integer(type)) {
      if (const auto value = whole_number<std::int64_t>(text)) return convert(*value, ScalarType::i64, type);
      if (const auto value = whole_number<std::uint64_t>(text)) {
        return convert(static_cast<std::int64_t>(*value), ScalarType::u64, type);
      }
    }
    const std::optional<Literal> real = parse_real(text);
    if (!real) fail(field, in_quotes(field) + " is not a number within the range of f64");
    if (is_float(type)) return fits(*real, type) ? std::optional(literal_as(*real, type)) : std::nullopt;
    // From 2^53 on, the double need not be the integer that was written.
    if (std::fabs(std::get<double>(real->value)) >= 0x1p53) return std::nullopt;
    return convert(real->value, ScalarType::f64, type);
  }

  [[nodiscard]] Number value_of(const Listed& listed, ScalarType type) const {
    const std::string_view field = text_of(listed.value);
    std::string text = has_values_ ? lower_case(field) : "1";
    if (text.find('x') == std::string::npos) std::ranges::replace(text, 'd', 'e');  // Fortran's exponent
    if (listed.is_mirror_image && symmetry_ == Symmetry::skew)
      text = text.starts_with('-') ? text.substr(1) : "-" + text.substr(text.starts_with('+') ? 1 : 0);
    const std::optional<Number> number = in_type(text, field, type);
    if (!number) fail(field, fmt::format("{} does not fit {}", in_quotes(text), name_of(type)));
    return *number;
  }

  void add(std::int64_t row, std::int64_t column) {
    const Listed listed{row + column * rows_, span_of(line_), span_of(fields_.back())};
    if (symmetry_ == Symmetry::skew && row == column && !is_zero(value_of(listed, ScalarType::f64)))
      fail(line_, "a skew-symmetric matrix has only zeros on its diagonal");
    listed_.push_back(listed);
    if (symmetry_ != Symmetry::general && row != column)
      listed_.push_back({column + row * rows_, listed.line, listed.value, true});
  }

  // Of the lines for one entry. As in SciPy, they are added in 64 bits, in the file's order.
  [[nodiscard]] Number sum_of(std::span<const Listed> lines) const {
    if (lines.size() == 1) return value_of(lines[0], scalar_);
    const std::string entry =
        fmt::format("row {}, column {}", lines[0].position % rows_ + 1, lines[0].position / rows_ + 1);
    const ScalarType wide = is_float(scalar_) ? ScalarType::f64 : ScalarType::i64;
    Number sum = value_of(lines[0], wide);
    bool overflows = false;
    for (const Listed& listed : lines.subspan(1)) {
      if (listed.is_mirror_image != lines[0].is_mirror_image)
        fail(text_of(listed.line), entry + " is given twice; a file with a symmetry lists one half");
      const Number value = value_of(listed, wide);
      if (auto* integer = std::get_if<std::int64_t>(&sum)) {
        overflows = __builtin_add_overflow(*integer, std::get<std::int64_t>(value), integer) || overflows;
      } else {
        const bool was_finite =
            std::isfinite(std::get<double>(sum)) && std::isfinite(std::get<double>(value));
        overflows = (std::isinf(std::get<double>(sum) += std::get<double>(value)) && was_finite) || overflows;
      }
    }
    const std::optional<Number> rounded = overflows ? std::nullopt : convert(sum, wide, scalar_);
    if (!rounded) {
      fail(text_of(lines.back().line),
           fmt::format("the sum of the entries for {} does not fit {}", entry, name_of(scalar_)));
    }
    return *rounded;
  }

  Coordinates added_up() {
    std::ranges::sort(listed_, {},
                      [](const Listed& listed) { return std::pair(listed.position, listed.line.begin); });
    Coordinates result{{rows_, columns_}, {}, zero_tensor(scalar_, {std::ssize(listed_)})};
    for (auto first = listed_.begin(); first != listed_.end();) {
      const auto last = std::find_if(
          first, listed_.end(), [&](const Listed& listed) { return listed.position != first->position; });
      set_entry(result.values, std::ssize(result.positions), sum_of({first, last}));
      result.positions.push_back(first->position);
      first = last;
    }
    result.values.extents = {std::ssize(result.positions)};
    result.values.bytes.resize(result.positions.size() * size_of(scalar_));
    return result;
  }

  const Source& source_;
  std::string_view rest_;
  std::string_view line_;
  std::vector<std::string_view> fields_;
  std::optional<ScalarType> wanted_;
  ScalarType scalar_ = ScalarType::f64;
  Symmetry symmetry_ = Symmetry::general;
  bool is_array_ = false;
  bool has_values_ = true;
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::vector<Listed> listed_;
};

}  // namespace

std::variant<Tensor, Coordinates> parse_matrix_market(const Source& source,
                                                      std::optional<ScalarType> scalar) {
  if (std::ssize(source.text) > limits::source_bytes) {
    throw Error(
        fmt::format("cannot read {}: it is past the limit of {} bytes", source.path, limits::source_bytes));
  }
  return Reader(source, scalar).read();
}

}  // namespace tensir::ir
