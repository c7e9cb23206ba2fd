#include "ir/matrix_market.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <tuple>

#include "ir/files.h"
#include "ir/limits.h"
#include "ir/literal.h"
#include "ir/module.h"

namespace tensir::ir {
namespace {

enum class Symmetry : std::uint8_t { general, symmetric, skew };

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
  Reader(const Source& source, ScalarType scalar)
      : source_(source), rest_(without_byte_order_mark(source.text)), scalar_(scalar) {}

  MatrixMarket read() {
    read_banner();
    const std::int64_t count = read_sizes();
    MatrixMarket::Entry next{symmetry_ == Symmetry::skew ? 1 : 0, 0};
    for (std::int64_t done = 0; done < count; ++done) {
      if (!next_data_line())
        fail(rest_, fmt::format("the file ends after {} of its {} entries", done, count));
      if (matrix_.lists_every_entry) {
        expect_fields(1, "one value");
        add(next.row, next.column);
        if (++next.row == matrix_.rows) next = {first_row_of(next.column + 1), next.column + 1};
      } else {
        expect_fields(has_values_ ? 3 : 2,
                      has_values_ ? "a row, a column and a value" : "a row and a column");
        const std::int64_t row = integer(0, "row", 1, matrix_.rows);
        add(row - 1, integer(1, "column", 1, matrix_.columns) - 1);
      }
    }
    if (next_data_line())
      fail(line_, fmt::format("the file has more than the {} entries that it announces", count));
    return sorted();
  }

 private:
  struct Listed {
    MatrixMarket::Entry entry;
    Span line;
  };

  [[nodiscard]] Span span_of(std::string_view part) const {
    const auto begin = static_cast<std::uint32_t>(part.data() - source_.text.data());
    return {begin, begin + static_cast<std::uint32_t>(part.size())};
  }

  [[noreturn]] void fail(std::string_view part, const std::string& message) const {
    throw Error(source_, span_of(part), message);
  }

  // Moves to the next line that is not blank, and splits it.
  bool next_line() {
    constexpr std::size_t most_fields = 6;
    fields_.clear();
    while (fields_.empty() && !rest_.empty()) {
      // Not find_first_of, which calls memchr for each character.
      line_ = {rest_.begin(), std::ranges::find_if(rest_, [](char c) { return c == '\r' || c == '\n'; })};
      rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
      const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
      auto begin = std::ranges::find_if_not(line_, is_blank);
      while (begin != line_.end() && fields_.size() < most_fields) {
        const auto end = std::find_if(begin, line_.end(), is_blank);
        fields_.emplace_back(begin, end);
        begin = std::find_if_not(end, line_.end(), is_blank);
      }
    }
    return !fields_.empty();
  }

  bool next_data_line() {
    while (next_line()) {
      fields_.erase(
          std::ranges::find_if(fields_, [](std::string_view field) { return field.starts_with('%'); }),
          fields_.end());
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
    const std::string first = lower_case(fields_[0]);
    if ((first != "%%matrixmarket" && first != "%matrixmarket") || fields_.size() != 5) {
      fail(line_, "expected a first line such as '%%MatrixMarket matrix coordinate real general'");
    }
    std::ignore = one_of(1, {"matrix"});
    matrix_.lists_every_entry = one_of(2, {"coordinate", "array"}) == "array";
    has_values_ = one_of(3, {"real", "double", "integer", "unsigned-integer", "pattern"}) != "pattern";
    if (!has_values_ && matrix_.lists_every_entry) fail(fields_[3], "a pattern needs the coordinate format");
    const std::string symmetry = one_of(4, {"general", "symmetric", "skew-symmetric", "hermitian"});
    if (symmetry != "general")
      symmetry_ = symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
  }

  // The number of lines that follow.
  std::int64_t read_sizes() {
    if (!next_data_line()) fail(rest_, "the file ends before the line with its sizes");
    const bool array = matrix_.lists_every_entry;
    expect_fields(array ? 2 : 3,
                  array ? "the numbers of rows and columns" : "the numbers of rows, columns and entries");
    const std::int64_t rows = matrix_.rows = integer(0, "number of rows", 1, limits::extent);
    const std::int64_t columns = matrix_.columns = integer(1, "number of columns", 1, limits::extent);
    if (symmetry_ != Symmetry::general && rows != columns)
      fail(line_, "a matrix with a symmetry must be square");
    if (!array) return integer(2, "number of entries", 0, rows * columns);
    if (symmetry_ == Symmetry::general) return rows * columns;
    return rows * (symmetry_ == Symmetry::skew ? rows - 1 : rows + 1) / 2;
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

  [[nodiscard]] std::optional<Number> in_scalar_type(const std::string& text) const {
    if (is_integer(scalar_)) {
      if (const auto value = whole_number<std::int64_t>(text))
        return convert(*value, ScalarType::i64, scalar_);
      if (const auto value = whole_number<std::uint64_t>(text)) {
        return convert(static_cast<std::int64_t>(*value), ScalarType::u64, scalar_);
      }
    }
    const std::optional<Literal> real = parse_real(text);
    if (!real) fail(fields_.back(), in_quotes(fields_.back()) + " is not a number within the range of f64");
    if (is_float(scalar_))
      return fits(*real, scalar_) ? std::optional(literal_as(*real, scalar_)) : std::nullopt;
    // From 2^53 on, the double need not be the integer that was written.
    if (std::fabs(std::get<double>(real->value)) >= 0x1p53) return std::nullopt;
    return convert(real->value, ScalarType::f64, scalar_);
  }

  [[nodiscard]] Number value(bool negated) const {
    std::string text = has_values_ ? lower_case(fields_.back()) : "1";
    if (text.find('x') == std::string::npos) std::ranges::replace(text, 'd', 'e');  // Fortran's exponent
    if (negated)
      text = text.starts_with('-') ? text.substr(1) : "-" + text.substr(text.starts_with('+') ? 1 : 0);
    const std::optional<Number> number = in_scalar_type(text);
    if (!number) fail(fields_.back(), fmt::format("{} does not fit {}", in_quotes(text), name_of(scalar_)));
    return *number;
  }

  void add(std::int64_t row, std::int64_t column) {
    const Number number = value(false);
    if (symmetry_ == Symmetry::skew && row == column && !is_zero(number)) {
      fail(line_, "a skew-symmetric matrix has only zeros on its diagonal");
    }
    listed_.push_back({{row, column, number}, span_of(line_)});
    if (symmetry_ != Symmetry::general && row != column) {
      listed_.push_back({{column, row, value(symmetry_ == Symmetry::skew)}, span_of(line_)});
    }
  }

  MatrixMarket sorted() {
    std::ranges::sort(listed_, {}, [](const Listed& listed) {
      return std::tuple(listed.entry.column, listed.entry.row, listed.line.begin);
    });
    std::vector<MatrixMarket::Entry>& entries = matrix_.entries;
    entries.reserve(listed_.size());
    for (const auto& [entry, line] : listed_) {
      if (!entries.empty() && entries.back().row == entry.row && entries.back().column == entry.column) {
        throw Error(
            source_, line,
            fmt::format("row {}, column {} is given twice{}", entry.row + 1, entry.column + 1,
                        symmetry_ == Symmetry::general ? "" : "; a file with a symmetry lists one half"));
      }
      entries.push_back(entry);
    }
    return std::move(matrix_);
  }

  const Source& source_;
  std::string_view rest_;
  std::string_view line_;
  std::vector<std::string_view> fields_;
  ScalarType scalar_;
  Symmetry symmetry_ = Symmetry::general;
  bool has_values_ = true;
  std::vector<Listed> listed_;
  MatrixMarket matrix_;
};

}  // namespace

MatrixMarket parse_matrix_market(const Source& source, ScalarType scalar) {
  if (std::ssize(source.text) > limits::source_bytes) {
    throw Error(
        fmt::format("cannot read {}: it is past the limit of {} bytes", source.path, limits::source_bytes));
  }
  return Reader(source, scalar).read();
}

Tensor to_tensor(const MatrixMarket& matrix, ScalarType scalar) {
  Tensor tensor = zero_tensor(scalar, {matrix.rows, matrix.columns});
  for (const auto& [row, column, value] : matrix.entries)
    set_entry(tensor, row + column * matrix.rows, value);
  return tensor;
}

Tensor read_matrix_market(const std::filesystem::path& path, ScalarType scalar) {
  return to_tensor(parse_matrix_market(read_source(path), scalar), scalar);
}

}  // namespace tensir::ir
