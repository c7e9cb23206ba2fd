// Puts the product that fills a temporary in the place where that is read, so that both can be ordered as
// one.
#pragma once

#include <map>

#include "algebra/operation.h"

namespace tensir::algebra {

// Which statements of one list hand their results to which, by position.
class Dataflow {
 public:
  // `accesses` is from count_accesses.
  Dataflow(const Program& program, const Statements& statements, const std::vector<int>& accesses);

  // The one statement that reads what this one writes into a temporary, once, and with no other seeing it.
  [[nodiscard]] std::optional<std::size_t> only_reader(std::size_t writer) const { return readers_[writer]; }
  // Whether no statement from `from` on, up to and with `to`, writes the buffer.
  [[nodiscard]] bool is_kept(BufferId buffer, std::size_t from, std::size_t to) const;

 private:
  std::vector<std::optional<std::size_t>> readers_;
  std::map<BufferId, std::vector<std::size_t>> writers_;
};

// For each buffer, how often the operations read and write it.
std::vector<int> count_accesses(const Program& program);

// Why the two cannot be one product, apart from what lies between them. The consumer reads the producer's
// result.
std::optional<std::string> why_not_join(const Program& program, const Operation& producer,
                                        const Operation& consumer);
Operation joined(const Operation& producer, Operation consumer);

}  // namespace tensir::algebra
