#pragma once

#include <map>
#include <set>

#include "algebra/view.h"

namespace tensir::algebra {

// Makes the buffers of arguments, temporaries and constants. One that is reshaped or reached at an offset is
// flat, since its views follow memory and not its modes.
class RootBuffers {
 public:
  RootBuffers(Program& program, const ir::Module& module, const ir::Function& function);

  View argument(ir::ValueId id, int position);
  View temporary(ir::ValueId id, int region);
  View constant(ir::ConstantId id);

 private:
  using Root = std::variant<ir::ValueId, ir::ConstantId>;

  void find_flat_roots(const ir::Region& region);
  [[nodiscard]] Root root_of(const ir::Operand& operand) const;
  View add(Root root, Buffer buffer, const ir::MemrefType& type);

  Program& program_;
  const ir::Module& module_;
  const ir::Function& function_;
  std::map<ir::ValueId, Root> roots_;
  std::set<Root> flat_;
  std::map<ir::ConstantId, View> constants_;
};

}  // namespace tensir::algebra
