#include "interp/integer_module.h"

#include <cmath>
#include <type_traits>

#include "interp/random.h"
#include "interp/usage.h"

namespace tensir::interp {
namespace {

bool is_short(double value) { return std::abs(value) <= 8 && 4 * value == std::round(4 * value); }

bool shorten(ir::SparseTensor& data, Random& random) {
  if (!ir::is_float(data.scalar())) return false;
  bool all_short = true;
  std::vector<std::int64_t> positions;
  data.for_each_entry([&](std::int64_t position, ir::Number value) {
    all_short = all_short && is_short(std::get<double>(value));
    positions.push_back(position);
  });
  if (all_short) return false;
  ir::Tensor values = ir::zero_tensor(data.scalar(), {std::ssize(positions)});
  std::int64_t n = 0;
  data.for_each_entry([&](std::int64_t /*position*/, ir::Number value) {
    ir::set_entry(values, n++, ir::is_zero(value) ? value : random.pick({1.0, -1.0, 2.0, -2.0}));
  });
  data = {data.extents(), positions, values};
  return true;
}

bool shorten(ir::Operand& scale, ir::ScalarType type) {
  const auto* literal = std::get_if<ir::Literal>(&scale.source);
  if (literal == nullptr || !ir::is_float(type)) return false;
  const double value = std::get<double>(ir::literal_as(*literal, type));
  if (is_short(value)) return false;
  scale.source = ir::Literal{std::copysign(2.0, value)};
  return true;
}

bool shorten(ir::Region& region) {
  bool changed = false;
  const auto visit = [&]<class Operation>(Operation& operation) {
    if constexpr (std::is_base_of_v<ir::LinearUpdate, Operation>) {
      changed |= shorten(operation.alpha, ir::compute_type(operation));
      changed |= shorten(operation.beta, ir::compute_type(operation));
    } else if constexpr (std::is_same_v<Operation, ir::If>) {
      changed |= shorten(operation.then_region);
      if (operation.else_region) changed |= shorten(*operation.else_region);
    } else if constexpr (requires { operation.body; }) {
      changed |= shorten(operation.body);
    }
  };
  for (ir::Instruction& instruction : region.instructions) std::visit(visit, instruction.operation);
  return changed;
}

}  // namespace

std::shared_ptr<const ir::Module> integer_module(const ir::Module& module, const ir::Function& function,
                                                 std::uint64_t seed) {
  auto copy = std::make_shared<ir::Module>(module);
  bool changed = false;
  const std::vector<bool> is_read = usage_of(function).constants;
  for (std::size_t n = 0; n < is_read.size(); ++n) {
    Random random(~seed, n);
    if (is_read[n]) changed |= shorten(copy->constants[n].data, random);
  }
  for (ir::Function& candidate : copy->functions) {
    if (candidate.name == function.name) changed |= shorten(candidate.body);
  }
  return changed ? copy : nullptr;
}

}  // namespace tensir::interp
