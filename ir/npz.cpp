#include "ir/npz.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/compression.h"
#include "ir/diagnostic.h"
#include "ir/limits.h"
#include "ir/npy.h"

namespace tensir::ir {
namespace {

using Members = std::map<std::string, std::string>;

std::string file_of(const std::string& array) { return array + ".npy"; }

class SparseArchive {
 public:
  explicit SparseArchive(const Members& members)
      : members_(members), extents_(integers("shape")), data_(array("data")) {
    std::int64_t points = 1;
    for (const std::int64_t extent : extents_) {
      if (extent < 1 || extent > limits::extent || __builtin_mul_overflow(points, extent, &points))
        throw Error(fmt::format("its shape {} is empty or too large", shape_text(extents_)));
    }
    if (extents_.empty()) throw Error("its shape has no extents");
  }

  Coordinates read() {
    std::string format(npy_data(bytes_of("format")));
    std::erase(format, '\0');  // which pad the characters of a Python string
    if (format == "coo") {
      list_coordinates();
    } else if (format == "csr" || format == "csc" || format == "bsr") {
      list_compressed(format == "csc", format == "bsr");
    } else if (format == "dia") {
      list_diagonals();
    } else {
      throw Error(fmt::format("its format {} is not one of: csr, csc, coo, bsr, dia", in_quotes(format)));
    }
    return added_up();
  }

 private:
  struct Listed {
    std::int64_t position = 0;
    std::int64_t source = 0;                          // in `data_`
    auto operator<=>(const Listed&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };

  [[nodiscard]] const std::string& bytes_of(const std::string& name) const {
    const auto found = members_.find(file_of(name));
    if (found == members_.end()) throw Error(fmt::format("it lacks the array '{}' of a sparse matrix", name));
    return found->second;
  }

  [[nodiscard]] Tensor array(const std::string& name) const {
    return parse_npy(bytes_of(name), fmt::format("its array '{}'", name));
  }

  [[nodiscard]] std::vector<std::int64_t> integers(const std::string& name) const {
    const Tensor tensor = convert(array(name), ScalarType::i64, fmt::format("its array '{}'", name));
    std::vector<std::int64_t> values(entry_count(tensor));
    for (std::int64_t n = 0; n < std::ssize(values); ++n)
      values[n] = std::get<std::int64_t>(entry(tensor, n));
    return values;
  }

  void require(bool fits, std::string_view name) const {
    if (fits) return;
    throw Error(fmt::format("its array '{}' does not fit a sparse matrix of {} with data of {}", name,
                            shape_text(extents_), shape_text(data_.extents)));
  }

  void list_coordinates() {
    const std::int64_t count = entry_count(data_);
    const std::int64_t order = std::ssize(extents_);
    const bool is_joined = members_.contains(file_of("coords"));
    require(is_joined || order <= 2, "shape");
    for (std::int64_t n = 0; n < count; ++n) listed_.push_back({0, n});
    const std::vector<std::int64_t> joined = is_joined ? integers("coords") : std::vector<std::int64_t>{};
    require(!is_joined || std::ssize(joined) == count * order, "coords");
    for (std::int64_t mode = order; mode-- > 0;) {
      const std::string name = is_joined ? "coords" : (mode + 1 == order ? "col" : "row");
      const std::vector<std::int64_t> own = is_joined ? std::vector<std::int64_t>{} : integers(name);
      require(is_joined || std::ssize(own) == count, name);
      for (std::int64_t n = 0; n < count; ++n) {
        const std::int64_t index = is_joined ? joined[mode + n * order] : own[n];
        require(index >= 0 && index < extents_[mode], name);
        listed_[n].position = listed_[n].position * extents_[mode] + index;
      }
    }
  }

  // A vector counts as one row.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> rows_and_columns() const {
    require(extents_.size() <= 2, "shape");
    return {extents_.size() == 2 ? extents_[0] : 1, extents_.back()};
  }

  // CSR is BSR with blocks of one entry.
  void list_compressed(bool by_columns, bool has_blocks) {
    const auto [rows, columns] = rows_and_columns();
    require(data_.extents.size() == (has_blocks ? 3 : 1), "data");
    const std::int64_t blocks = data_.extents[0];
    const std::int64_t height = has_blocks ? data_.extents[1] : 1;
    const std::int64_t width = has_blocks ? data_.extents[2] : 1;
    require(height > 0 && width > 0 && rows % height == 0 && columns % width == 0, "data");
    const std::vector<std::int64_t> starts = integers("indptr");
    const std::vector<std::int64_t> indices = integers("indices");
    require(std::ssize(starts) == 1 + (by_columns ? columns : rows / height) && starts[0] == 0 &&
                std::ranges::is_sorted(starts) && starts.back() <= std::min(blocks, std::ssize(indices)),
            "indptr");
    for (std::int64_t line = 0; line + 1 < std::ssize(starts); ++line) {
      for (std::int64_t n = starts[line]; n < starts[line + 1]; ++n) {
        require(indices[n] >= 0 && indices[n] < (by_columns ? rows : columns / width), "indices");
        const std::int64_t corner =
            by_columns ? indices[n] + line * rows : line * height + indices[n] * width * rows;
        for (std::int64_t within = 0; within < height * width; ++within)
          listed_.push_back({corner + within % height + within / height * rows, n + within * blocks});
      }
    }
  }

  // The format must store a diagonal's zeros, so they are no entries.
  void list_diagonals() {
    const auto [rows, columns] = rows_and_columns();
    const std::vector<std::int64_t> offsets = integers("offsets");
    require(data_.extents.size() == 2 && data_.extents[0] == std::ssize(offsets), "offsets");
    for (std::int64_t n = 0; n < entry_count(data_); ++n) {
      const std::int64_t offset = offsets[n % std::ssize(offsets)];
      const std::int64_t column = n / std::ssize(offsets);
      if (column < columns && offset <= column && offset > column - rows && !is_zero(entry(data_, n)))
        listed_.push_back({column - offset + column * rows, n});
    }
  }

  // In the array's own type, as SciPy adds.
  Coordinates added_up() {
    std::ranges::sort(listed_);
    Coordinates result{extents_};
    for (const Listed& listed : listed_) {
      if (result.positions.empty() || result.positions.back() != listed.position)
        result.positions.push_back(listed.position);
    }
    result.values = zero_tensor(data_.scalar, {std::ssize(result.positions)});
    const bool is_boolean = npy_holds_booleans(bytes_of("data"));
    std::int64_t last = -1;
    for (const Listed& listed : listed_) {
      Number value = entry(data_, listed.source);
      if (last < 0 || result.positions[last] != listed.position) {
        ++last;
      } else if (auto* real = std::get_if<double>(&value)) {
        *real += std::get<double>(entry(result.values, last));
      } else {
        const auto a = static_cast<std::uint64_t>(std::get<std::int64_t>(value));
        const auto b = static_cast<std::uint64_t>(std::get<std::int64_t>(entry(result.values, last)));
        value = static_cast<std::int64_t>(is_boolean ? a | b : a + b);
      }
      set_entry(result.values, last, value);
    }
    return result;
  }

  const Members& members_;
  std::vector<std::int64_t> extents_;
  Tensor data_;
  std::vector<Listed> listed_;
};

[[noreturn]] void fail_for_members(const Members& members) {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> names;
  for (const auto& member : members) {
    if (names.size() <= most_named)
      names.push_back(names.size() < most_named ? in_quotes(member.first) : "...");
  }
  throw Error(fmt::format("it is a zip archive of {}{}{}, and not of one array or one sparse matrix",
                          counted(members.size(), "file", "files"), names.empty() ? "" : ": ",
                          fmt::join(names, ", ")));
}

}  // namespace

std::variant<Tensor, Coordinates> parse_npz(std::string_view bytes, const std::string& path) {
  try {
    const Members members = unzip(bytes, limits::archive_bytes);
    if (members.size() == 1 && is_npy(members.begin()->second))
      return parse_npy(members.begin()->second, in_quotes(members.begin()->first));
    if (!members.contains(file_of("format"))) fail_for_members(members);
    return SparseArchive(members).read();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path, error.what()));
  }
}

}  // namespace tensir::ir
