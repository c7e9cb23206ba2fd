// Follows the addresses of vector code through a model of L1.
#pragma once

#include <unordered_map>

#include "lower/target.h"
#include "lower/vector/vector_form.h"
#include "plan/namespace.h"

namespace tensir::plan {

class CacheTrace {
 public:
  explicit CacheTrace(const Target& target);

  // The lines that the code fetches or writes back. Of long loops, it follows only the first trips.
  double moved_lines(const Block& block);
  // From here on, the groups have other items.
  void go_to_next_block(const std::vector<Parameter>& parameters);

 private:
  struct Line {
    std::int64_t number = -1;
    bool is_dirty = false;
  };

  double follow(const Block& block, std::int64_t most_ops);
  double follow(const For& loop, std::int64_t most_ops);
  double touch(std::int64_t address, bool writes);
  double touch(const Address& address, const Lanes& lanes, ValueType type, bool writes);
  std::int64_t& value_of(Var variable);
  std::int64_t value_of(const Index& index);

  std::vector<Line> lines_;  // set by set, the latest first
  std::vector<std::int64_t> values_;
  std::unordered_map<const void*, std::int64_t> tables_;  // where each constant's values lie
  std::int64_t end_of_tables_ = 0;
};

}  // namespace tensir::plan
