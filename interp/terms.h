// The operands of a contraction, as the terms of each entry of its result.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>

#include "interp/cell.h"
#include "interp/indices.h"

namespace tensir::interp {

// A whole run reads all of an operand before it writes. A sample reads only what its entries depend on.
enum class Reading : bool { at_once, on_demand };

struct Factor {
  std::string letters;
  Integers extents;
  Integers strides;
  std::function<Cell(std::int64_t offset)> at;
  // If it is thinly filled: where it need not be zero by structure, in packed column-major order.
  std::optional<Integers> entries{};
  bool is_read_on_demand = false;  // even in a whole run
};

// An intermediate tensor. Of a large one, a sparse operand or result may need few entries, so they are
// computed on demand. Throws a Fault if it is too large.
Factor computed_factor(const std::string& letters, const Integers& extents, Reading reading,
                       std::function<Cell(const Integers& indices)> compute);

class Terms {
 public:
  Terms() = default;  // none for any entry
  Terms(Factor factor, const std::string& kept, const std::string& summed, Reading reading);

  // For the entry with these values of the kept indices. Valid until the next call.
  std::span<const Cell> of(const Integers& indices);

 private:
  friend struct TermPair;
  struct Listed {
    std::int64_t entry_offset = 0;  // along the kept indices
    std::int64_t term = 0;
    auto operator<=>(const Listed&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };

  void list_entries(const Factor& factor, const std::string& kept, const std::string& summed);
  // Of a thin factor, the terms that need not be zero.
  [[nodiscard]] std::span<const Listed> listed(const Integers& indices) const;
  Cell one_of(const Integers& indices, std::int64_t term);
  // The terms that show in the result even beside a zero, since they are not finite or not certain.
  const Integers& unusual(const Integers& indices);
  void append_terms_at(std::int64_t offset);

  std::function<Cell(std::int64_t offset)> read_;  // empty once all is read
  Integers strides_;  // along the kept indices: of the factor, and then of cells_
  Integers summed_extents_;
  Integers summed_strides_;
  std::size_t count_ = 0;
  std::int64_t latest_ = -1;  // the next entry often has the same terms
  std::vector<Cell> cells_;
  bool is_thin_ = false;
  std::vector<Listed> listed_;
  std::unordered_map<std::int64_t, Integers> unusual_;
};

// `b` is empty if there is one input.
struct EntryTerms {
  std::span<const Cell> a;
  std::span<const Cell> b;
  std::int64_t count = 0;  // with those that are left out
};

struct TermPair {
  // Leaves out the terms in which a thin factor is zero, as far as that changes nothing. Valid until the next
  // call.
  EntryTerms without_zeros(const Integers& indices);

  Terms a;
  Terms b;
  std::vector<Cell> kept_of_thin{};
  std::vector<Cell> kept_of_other{};
};

}  // namespace tensir::interp
