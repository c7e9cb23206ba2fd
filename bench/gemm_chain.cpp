#include "bench/gemm_chain.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace tensir::bench {
namespace {

struct NoChain {};

void require(bool holds) {
  if (!holds) throw NoChain{};
}

const ir::LinearUpdate* update_in(const ir::Instruction& instruction) {
  if (const auto* log = std::get_if<ir::Log>(&instruction.operation)) return log;
  return std::get_if<ir::Axpby>(&instruction.operation);
}

class ChainBuilder {
 public:
  ChainBuilder(const ir::Module& module, const ir::Function& function, std::int64_t items)
      : module_(module), function_(function), items_(items), call_(interp::plain_call(function, {}, items)) {}

  GemmChain build() {
    const std::vector<ir::Instruction>& instructions = function_.body.instructions;
    for (std::size_t n = 0; n < instructions.size(); ++n) {
      const ir::LinearUpdate* update = update_in(instructions[n]);
      const auto* get = std::get_if<ir::GetWorkItem>(&instructions[n].operation);
      require(update != nullptr || (get != nullptr && !get->item && !get->offset) ||
              std::holds_alternative<ir::Alloca>(instructions[n].operation) ||
              std::holds_alternative<ir::LifetimeStop>(instructions[n].operation));
      if (update == nullptr) continue;
      for (const ir::Operand& input : update->inputs) note_use(input, n);
      note_use(update->result, n);
    }
    add_arguments();
    for (position_ = 0; position_ < instructions.size(); ++position_) {
      if (const auto* get = std::get_if<ir::GetWorkItem>(&instructions[position_].operation))
        values_[get->result] = values_.at(std::get<ir::ValueId>(get->group.source));
      if (const ir::LinearUpdate* update = update_in(instructions[position_])) add_call(*update);
    }
    require(!chain_.calls.empty());
    chain_.trial.name = "random data";
    chain_.trial.call.count = call_.count;
    return std::move(chain_);
  }

 private:
  void note_use(const ir::Operand& operand, std::size_t position) {
    if (const auto* id = std::get_if<ir::ValueId>(&operand.source)) last_use_[*id] = position;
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
      const ir::ValueId id = function_.body.parameters[n];
      const ir::Value& argument = ir::value_of(function_, id);
      const ir::ScalarType scalar = ir::scalar_of(argument.type);
      if (std::holds_alternative<ir::ScalarType>(argument.type)) {
        scalars_[id] = ir::read_scalar(scalar, call_.arguments[n].bytes.data());
        continue;
      }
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
      values_[id] = add(argument.name, std::holds_alternative<ir::GroupType>(argument.type),
                        ir::from_memory(argument, call_.arguments[n]),
                        ir::from_memory(argument, expected.after.arguments[n]), bounds);
    }
  }

  // Takes the place of a dead one where it can, since each holds all the items.
  std::int64_t add_temporary(ir::ValueId id) {
    const ir::Value& value = ir::value_of(function_, id);
    const auto& type = std::get<ir::MemrefType>(value.type);
    for (ir::ValueId& holder : temporaries_) {
      if (last_use_.at(holder) >= position_ || !(ir::value_of(function_, holder).type == value.type))
        continue;
      return values_.at(std::exchange(holder, id));
    }
    temporaries_.push_back(id);
    std::vector<std::int64_t> extents = type.extents;
    extents.push_back(items_);
    const ir::Tensor zeros = ir::zero_tensor(type.scalar, extents);
    return add(value.name, true, zeros, zeros, std::vector<double>(ir::entry_count(zeros), INFINITY));
  }

  BatchedCall::Matrix matrix(const ir::Operand& operand, bool transposed) {
    const auto& type = std::get<ir::MemrefType>(operand.stated.value().type);
    std::int64_t argument = 0;
    if (const auto* id = std::get_if<ir::ConstantId>(&operand.source)) {
      const ir::Constant& constant = ir::constant_of(module_, *id);
      if (!constants_.contains(*id))
        constants_[*id] = add(constant.name, false, constant.data.dense(), constant.data.dense(), {});
      argument = constants_[*id];
    } else {
      const auto value = std::get<ir::ValueId>(operand.source);
      if (!values_.contains(value)) values_[value] = add_temporary(value);
      argument = values_[value];
    }
    const bool per_item = chain_.trial.call.arguments[argument].items > 0;
    return {argument, transposed ? 1 : 0, type.extents[0], per_item ? ir::entry_count(type) : 0};
  }

  [[nodiscard]] double factor(const ir::Operand& operand) const {
    const auto* literal = std::get_if<ir::Literal>(&operand.source);
    return std::get<double>(literal != nullptr ? ir::literal_as(*literal, ir::ScalarType::f64)
                                               : scalars_.at(std::get<ir::ValueId>(operand.source)));
  }

  void add_call(const ir::LinearUpdate& update) {
    const std::string& c = update.map.result.letters;
    const auto& result = std::get<ir::MemrefType>(update.result.stated.value().type);
    const auto is_matrix = [](const ir::Indices& indices) { return indices.letters.size() == 2; };
    require(c.size() == 2 && std::ranges::all_of(update.map.inputs, is_matrix) && !result.pattern);
    BatchedCall call{.c = matrix(update.result, false), .m = result.extents[0], .n = result.extents[1]};
    call.alpha = factor(update.alpha);
    call.beta = factor(update.beta);
    if (update.inputs.size() == 1) {
      call.a = matrix(update.inputs[0], false);
      require(update.map.inputs[0].letters == c && call.a.distance == call.c.distance);
    } else {
      const std::size_t left = update.map.inputs[0].letters.find(c[0]) == std::string::npos ? 1 : 0;
      const std::string& a = update.map.inputs[left].letters;
      const std::string& b = update.map.inputs[1 - left].letters;
      const std::size_t inner = a[0] == c[0] ? 1 : 0;
      const char k = a[inner];
      require(a[1 - inner] == c[0] && c.find(k) == std::string::npos &&
              (b == std::string{k, c[1]} || b == std::string{c[1], k}));
      call.a = matrix(update.inputs[left], inner == 0);
      call.b = matrix(update.inputs[1 - left], b[0] != k);
      call.k = std::get<ir::MemrefType>(update.inputs[left].stated.value().type).extents[inner];
    }
    chain_.calls.push_back(call);
  }

  const ir::Module& module_;
  const ir::Function& function_;
  const std::int64_t items_;
  const ir::Call call_;
  GemmChain chain_;
  std::optional<ir::ScalarType> precision_;
  std::size_t position_ = 0;  // of the instruction at hand
  std::map<ir::ValueId, std::size_t> last_use_;
  std::map<ir::ValueId, ir::Number> scalars_;
  // Positions among the chain's arguments.
  std::map<ir::ValueId, std::int64_t> values_;
  std::map<ir::ConstantId, std::int64_t> constants_;
  std::vector<ir::ValueId> temporaries_;  // the latest holder of each buffer
};

}  // namespace

std::optional<GemmChain> gemm_chain(const ir::Module& module, const ir::Function& function,
                                    std::int64_t items) try {
  return ChainBuilder(module, function, items).build();
} catch (const NoChain&) {
  return std::nullopt;
}

}  // namespace tensir::bench
