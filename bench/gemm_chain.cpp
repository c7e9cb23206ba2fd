#include "bench/gemm_chain.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "algebra/order.h"
#include "algebra/translate.h"

namespace tensir::bench {
namespace {

using algebra::Access;
using algebra::BufferId;
using algebra::Operation;

struct NoChain {};

void require(bool holds) {
  if (!holds) throw NoChain{};
}

// Products have at most two inputs, in the best order for one item, since each call runs on all items.
std::vector<Operation> pairwise_operations(algebra::Program& program) {
  const algebra::Sparsity sparsity(program);
  algebra::Counter counter(1 << 26);
  std::vector<Operation> operations;
  for (const algebra::Statement& statement : program.body) {
    const auto* operation = std::get_if<Operation>(&statement.node);
    require(operation != nullptr);
    if (!algebra::needs_order(*operation)) {
      operations.push_back(*operation);
      continue;
    }
    const algebra::Pairs pairs = algebra::best_order(*operation, sparsity, 1, counter).pairs;
    require(!algebra::why_not_order(program, *operation, pairs));
    for (const algebra::Statement& contraction : algebra::contractions_of(program, *operation, pairs))
      operations.push_back(std::get<Operation>(contraction.node));
  }
  return operations;
}

// Without the products that are zero as a whole, for which nobody would write a call.
std::vector<Operation> needed_operations(algebra::Program& program) {
  std::vector<Operation> operations = pairwise_operations(program);
  program.body.clear();
  for (const Operation& operation : operations) program.body.push_back({operation});
  const algebra::Sparsity sparsity(program);
  std::erase_if(operations, [&](const Operation& operation) {
    if (!operation.result.beta) return false;
    const auto is_zero = [&](const Access& access) {
      return sparsity.non_zeros(operation, access).is_empty();
    };
    return is_zero(operation.result.access) || sparsity.demand(operation).is_empty() ||
           (algebra::is_literal(*operation.result.beta, 1) && std::ranges::any_of(operation.inputs, is_zero));
  });
  return operations;
}

double arithmetic(ir::ScalarOp op, double a, double b) {
  switch (op) {
    case ir::ScalarOp::neg:
      return -a;
    case ir::ScalarOp::add:
      return a + b;
    case ir::ScalarOp::sub:
      return a - b;
    case ir::ScalarOp::mul:
      return a * b;
    case ir::ScalarOp::div:
      return a / b;
    default:
      throw NoChain{};
  }
}

class ChainBuilder {
 public:
  ChainBuilder(const ir::Module& module, const ir::Function& function, std::int64_t items)
      : module_(module),
        function_(function),
        items_(items),
        call_(interp::plain_call(function, {}, items)),
        program_(algebra::translate(module, function)) {}

  GemmChain build() {
    const std::vector<Operation> operations = needed_operations(program_);
    for (std::size_t n = 0; n < operations.size(); ++n) {
      const bool is_product = std::holds_alternative<algebra::Product>(operations[n].body);
      const auto note_use = [&](const Access& access) {
        require(is_product ? is_whole_matrix(operations[n], access) : access.coordinates.empty());
        last_use_[access.buffer] = n;
      };
      std::ranges::for_each(operations[n].inputs, note_use);
      note_use(operations[n].result.access);
    }
    add_arguments();
    for (position_ = 0; position_ < operations.size(); ++position_)
      std::visit([&](const auto& body) { add_operation(operations[position_], body); },
                 operations[position_].body);
    require(!chain_.calls.empty());
    chain_.trial.name = "random data";
    chain_.trial.call.count = call_.count;
    return std::move(chain_);
  }

 private:
  // The indices of a matrix's rows and columns.
  using Axes = std::array<algebra::AxisId, 2>;
  static Axes axes_of(const Access& matrix) {
    return {matrix.coordinates[0].axes[0].first, matrix.coordinates[1].axes[0].first};
  }

  [[nodiscard]] bool is_whole_matrix(const Operation& operation, const Access& access) const {
    const algebra::Buffer& buffer = program_.buffers[access.buffer];
    return buffer.item == algebra::none && !buffer.shifted && access.coordinates.size() == 2 &&
           algebra::is_whole(program_, operation, access);
  }

  // `bounds` has one for each entry, or none where the tensor must not change.
  std::int64_t add(const std::string& name, bool per_item, const ir::Tensor& before, const ir::Tensor& after,
                   const std::vector<double>& bounds) {
    if (!precision_) precision_ = before.scalar;
    require(before.scalar == precision_ && ir::is_float(before.scalar));
    const ir::MemrefType tensor =
        ir::packed_memref(before.scalar, {before.extents.begin(), before.extents.end() - (per_item ? 1 : 0)});
    ir::Function& function = chain_.function;
    function.body.parameters.push_back(static_cast<ir::ValueId>(function.values.size()));
    function.values.push_back(
        {name,
         per_item ? ir::Type(ir::GroupType{tensor, ir::GroupLayout::distance, ir::span(tensor)}) : tensor});
    chain_.trial.call.arguments.push_back({before.bytes, per_item ? items_ : 0});
    chain_.trial.expectation.after.arguments.push_back({after.bytes});
    auto& written = chain_.trial.expectation.written.emplace_back();
    for (std::int64_t n = 0; n < std::ssize(bounds); ++n) written.push_back({n, bounds[n]});
    return std::ssize(function.values) - 1;
  }

  void add_arguments() {
    const interp::Expectation expected = interp::interpret(module_, function_, call_);
    for (std::size_t n = 0; n < call_.arguments.size(); ++n) {
      const ir::Value& argument = ir::argument_of(function_, n);
      const ir::ScalarType scalar = ir::scalar_of(argument.type);
      if (std::holds_alternative<ir::ScalarType>(argument.type)) continue;
      require(ir::is_float(scalar));
      // The bounds go through the same change of layout as the values.
      ir::ArgumentMemory image = call_.arguments[n];
      std::ranges::fill(image.bytes, std::byte{});
      for (const interp::WrittenEntry& entry : expected.written[n])
        ir::write_scalar(scalar, &image.bytes[entry.position * ir::size_of(scalar)], entry.bound);
      const ir::Tensor dense = ir::from_memory(argument, image);
      std::vector<double> bounds(expected.written[n].empty() ? 0 : ir::entry_count(dense));
      for (std::int64_t at = 0; at < std::ssize(bounds); ++at)
        bounds[at] = std::get<double>(ir::entry(dense, at));
      arguments_[n] = add(argument.name, std::holds_alternative<ir::GroupType>(argument.type),
                          ir::from_memory(argument, call_.arguments[n]),
                          ir::from_memory(argument, expected.after.arguments[n]), bounds);
    }
  }

  // Takes the place of a dead one where it can, since each holds all the items.
  std::int64_t add_temporary(BufferId id) {
    const algebra::Buffer& buffer = program_.buffers[id];
    for (BufferId& holder : temporaries_) {
      const algebra::Buffer& held = program_.buffers[holder];
      if (last_use_.at(holder) < position_ && held.scalar == buffer.scalar && held.extents == buffer.extents)
        return tensors_.at(std::exchange(holder, id));
    }
    temporaries_.push_back(id);
    std::vector<std::int64_t> extents = buffer.extents;
    extents.push_back(items_);
    const ir::Tensor zeros = ir::zero_tensor(buffer.scalar, extents);
    return add(buffer.name.substr(1), true, zeros, zeros,
               std::vector<double>(ir::entry_count(zeros), INFINITY));
  }

  std::int64_t tensor_of(BufferId id, bool is_read) {
    const algebra::Buffer& buffer = program_.buffers[id];
    if (buffer.home == algebra::Home::argument) return arguments_.at(buffer.argument);
    if (tensors_.contains(id)) return tensors_[id];
    if (buffer.data)
      return tensors_[id] = add(buffer.name.substr(1), false, buffer.data->dense(), buffer.data->dense(), {});
    require(!is_read);
    return tensors_[id] = add_temporary(id);
  }

  BatchedCall::Matrix matrix(const Access& access, bool transposed, bool is_read = true) {
    const algebra::Buffer& buffer = program_.buffers[access.buffer];
    const std::int64_t argument = tensor_of(access.buffer, is_read);
    const bool per_item = chain_.trial.call.arguments[argument].items > 0;
    return {argument, transposed ? 1 : 0, buffer.extents[0], per_item ? algebra::entry_count(buffer) : 0};
  }

  // A literal, a scalar argument, or what the host computes from those.
  [[nodiscard]] double factor(const algebra::Scale& scale) const {
    if (const auto* number = std::get_if<ir::Number>(&scale)) {
      require(std::holds_alternative<double>(*number));
      return std::get<double>(*number);
    }
    const BufferId id = std::get<Access>(scale).buffer;
    if (scalars_.contains(id)) return scalars_.at(id);
    const algebra::Buffer& buffer = program_.buffers[id];
    require(buffer.home == algebra::Home::argument &&
            std::holds_alternative<ir::ScalarType>(ir::argument_of(function_, buffer.argument).type));
    return factor(ir::read_scalar(buffer.scalar, call_.arguments[buffer.argument].bytes.data()));
  }

  using Formula = algebra::Formula<algebra::InputId>;
  void add_operation(const Operation& operation, const Formula& formula) {
    require(program_.buffers[operation.result.access.buffer].home == algebra::Home::temporary);
    std::vector<double> values;
    for (const Formula::Value& value : formula.values) {
      if (const auto* computed = std::get_if<Formula::Operation>(&value.source)) {
        values.push_back(
            arithmetic(computed->op, values[computed->operands.front()], values[computed->operands.back()]));
      } else if (const auto* input = std::get_if<algebra::InputId>(&value.source)) {
        values.push_back(factor(operation.inputs[static_cast<int>(*input)]));
      } else {
        values.push_back(factor(std::get<ir::Number>(value.source)));
      }
    }
    scalars_[operation.result.access.buffer] = values.back();
  }

  void add_operation(const Operation& operation, const algebra::Product& product) {
    const Axes c = axes_of(operation.result.access);
    require(!program_.buffers[operation.result.access.buffer].pattern);
    BatchedCall call{.c = matrix(operation.result.access, false, algebra::reads_result(operation)),
                     .m = operation.indices[c[0]].extent,
                     .n = operation.indices[c[1]].extent,
                     .alpha = 1,
                     .beta = factor(operation.result.beta.value())};
    for (const algebra::Scale& scale : product.scales) call.alpha *= factor(scale);
    if (operation.inputs.size() == 1) {
      call.a = matrix(operation.inputs[0], false);
      require(axes_of(operation.inputs[0]) == c && call.a.distance == call.c.distance);
    } else {
      const std::size_t left = algebra::contains(axes_of(operation.inputs[0]), c[0]) ? 0 : 1;
      const Axes a = axes_of(operation.inputs[left]);
      const Axes b = axes_of(operation.inputs[1 - left]);
      const std::size_t inner = a[0] == c[0] ? 1 : 0;
      const algebra::AxisId k = a[inner];
      require(a[1 - inner] == c[0] && !algebra::contains(c, k) && (b == Axes{k, c[1]} || b == Axes{c[1], k}));
      call.a = matrix(operation.inputs[left], inner == 0);
      call.b = matrix(operation.inputs[1 - left], b[0] != k);
      call.k = operation.indices[k].extent;
    }
    chain_.calls.push_back(call);
  }

  const ir::Module& module_;
  const ir::Function& function_;
  const std::int64_t items_;
  const ir::Call call_;
  algebra::Program program_;
  GemmChain chain_;
  std::optional<ir::ScalarType> precision_;
  std::size_t position_ = 0;  // of the operation at hand
  std::map<BufferId, std::size_t> last_use_;
  std::map<BufferId, double> scalars_;
  // Positions among the chain's arguments.
  std::map<std::size_t, std::int64_t> arguments_;
  std::map<BufferId, std::int64_t> tensors_;
  std::vector<BufferId> temporaries_;  // the latest holder of each tensor
};

}  // namespace

std::optional<GemmChain> gemm_chain(const ir::Module& module, const ir::Function& function,
                                    std::int64_t items) try {
  return ChainBuilder(module, function, items).build();
} catch (const NoChain&) {
  return std::nullopt;
}

}  // namespace tensir::bench
