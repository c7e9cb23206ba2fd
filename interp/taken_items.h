// The memory that the work items of a call take from its arguments. What one writes, no other may have.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "interp/options.h"
#include "interp/view.h"
#include "ir/call.h"

namespace tensir::interp {

// A kernel may load and store a whole item where the program uses a part, so whole items count.
class TakenItems {
 public:
  struct Overlap {
    std::string message;
    ir::Span place;
  };

  TakenItems(const ir::Function& function, const Options& options);

  // Notes a group's item, or without a work item a memref argument. Returns View::taken.
  std::size_t take(const View& view, std::optional<std::int64_t> work_item, ir::Span place);
  void note_write(const View& view);
  [[nodiscard]] std::optional<Overlap> find_overlap() const;

 private:
  struct Taken {
    View view;
    std::optional<std::int64_t> work_item;
    ir::Span place;
    bool is_written = false;
  };
  // Adjacent entries of one item.
  struct Stretch {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    const Taken* item = nullptr;
  };

  [[nodiscard]] std::vector<Stretch> stretches_of(const Taken& item) const;
  [[nodiscard]] std::string name_of(const Taken& item) const;
  [[nodiscard]] std::optional<Overlap> overlap_of(const Taken& written, const Taken& other) const;

  const ir::Function& function_;
  Options::AddressOf address_of_;
  std::vector<bool> may_overlap_;  // for each argument
  std::vector<Taken> taken_;
  // The current work item's, by argument and start, since a loop may take one many times.
  std::map<std::pair<std::size_t, std::int64_t>, std::size_t> current_;
};

}  // namespace tensir::interp
