// Made-up indices for gather and scatter_add, and the extents of the open memrefs that they pick from.
#pragma once

#include "interp/given.h"
#include "interp/random.h"
#include "interp/usage.h"
#include "ir/call.h"

namespace tensir::interp {

class NodeData {
 public:
  NodeData(const ir::Function& function, const Usage& usage, const Given& given, std::int64_t call_items,
           std::int64_t few_nodes);

  // Of an open memref that is not given: enough for the indices that are, and for those made here.
  [[nodiscard]] std::int64_t open_extent() const { return open_extent_; }
  // As in a mesh, an item shares about half of its nodes with the next, and a few are left out.
  [[nodiscard]] ir::ArgumentMemory indices(const ir::Value& argument, const ArgumentUsage& usage,
                                           std::int64_t items, Random& random) const;

 private:
  std::int64_t open_extent_ = 1;
  std::int64_t shortest_open_ = INT64_MAX;
  std::int64_t few_nodes_;
};

}  // namespace tensir::interp
