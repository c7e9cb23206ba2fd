// Runs a function for one work item at a time. Each instruction has an execute(): update.cpp has the linear
// updates, folds.cpp `reduce`, `gather` and `scatter_add`, entrywise.cpp the other instructions on tensors,
// views.cpp those that make views, repeat.cpp `repeat`, and machine.cpp the rest. An instruction on tensors
// says how to compute one entry of its result, and a History keeps that for later.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "interp/arithmetic.h"
#include "interp/contraction_order.h"
#include "interp/fault.h"
#include "interp/memory.h"
#include "interp/taken_items.h"
#include "interp/terms.h"

namespace tensir::interp {

// What is expected of a call before anything has run. Throws an ir::Error if the call lacks memory.
Expectation fresh_expectation(const ir::Function& function, const ir::Call& call, const Options& options);

class Machine {
 public:
  Machine(const ir::Module& module, const ir::Function& function, const Options& options,
          Expectation& expectation, History* history = nullptr);

  void run_item(std::int64_t item);
  // After the last work item.
  void finish_call();

 private:
  void run(const ir::Region& region);
  void run(const ir::Instruction& instruction);
  [[noreturn]] void report(const Fault& fault, ir::Span place, std::int64_t item) const;

  void execute(const ir::Log& log);
  void execute(const ir::Product& product);
  void execute(const ir::Sum& sum);
  void execute(const ir::Axpby& axpby);
  void execute(const ir::Einsum& einsum);
  void execute(const ir::Apply& apply);
  void execute(const ir::ApplyAlongAxis& apply);
  void execute(const ir::Reduce& reduce);
  void execute(const ir::Gather& gather);
  void execute(const ir::ScatterAdd& scatter);
  void execute(const ir::Pack& pack);
  void execute(const ir::Unpack& unpack);
  void execute(const ir::Alloca& alloca);
  void execute(const ir::LifetimeStop& stop);
  void execute(const ir::GetWorkItem& get);
  void execute(const ir::Load& load);
  void execute(const ir::Subview& subview);
  void execute(const ir::Reshape& reshape);
  void execute(const ir::Permute& permute);
  void execute(const ir::For& loop);
  void execute(const ir::If& branch);
  void execute(const ir::Barrier& barrier);
  void execute(const ir::Scalar& scalar);
  void execute(const ir::Repeat& repeat);

  struct Pass {
    std::vector<Cell> yielded;
    Cell is_done;
  };
  Pass run_pass(const ir::Repeat& repeat, const std::vector<Cell>& starts);
  void tighten(const ir::Repeat& repeat, const std::vector<Cell>& starts, std::vector<Cell>& yielded);

  // Gives the entries of all results at the indices of the first.
  using ComputeAll = std::function<std::vector<Cell>(const Integers& indices)>;
  void write_results(const ir::IndexMap& map, const std::vector<View>& results, const ComputeAll& compute);
  // The entry of the last mode of `global` that an index picks; nothing for a negative one.
  std::optional<std::int64_t> picked(const Cell& index, const View& global);

  enum class InPlace : bool { forbidden, allowed };
  struct Scaling {
    ir::ScalarType type = ir::ScalarType::f64;  // in which the instruction computes
    Cell alpha;
    Cell beta;
    bool copies = false;  // an entry with one term is that very term
  };
  void update(const ir::LinearUpdate& update, InPlace in_place);
  using Dot = std::function<Cell(const EntryTerms& terms)>;
  // Runs all contractions but the last, each entry by `dot`, and gives the operands of the last.
  TermPair contract(std::vector<Factor> factors, const ContractionOrder& order, const Dot& dot);
  Cell updated_entry(const Scaling& scaling, const EntryTerms& terms,
                     const std::optional<OtherOrders>& other_orders, const View& result, std::int64_t offset);
  void note_first_nan(const Cell& result, std::span<const Cell> a, std::span<const Cell> b);
  Cell scale(const ir::Operand& operand, ir::ScalarType type);
  Cell add_old_result(const Cell& term, const Cell& beta, const View& result, std::int64_t offset,
                      ir::ScalarType type);

  // Computes each entry of the result now, or has the history do so when it is asked for.
  void write_entries(const View& result, History::Compute compute);
  // `weight` is the time that each takes, against that of a term of a sum.
  void count_terms(std::int64_t terms, std::int64_t weight = 1);
  void will_read(const View& view) {
    if (history_ != nullptr && ir::entry_count(*view.type) > 0) memory_.will_read(view);
  }
  [[nodiscard]] std::map<ir::ValueId, Cell> scalars_used_by(const ir::Apply& apply) const;
  // A history follows one way through the program.
  void require_decided() const;

  // A literal takes the type.
  [[nodiscard]] Cell scalar(const ir::Operand& operand, ir::ScalarType type) const;
  // Faults unless it lies from `lowest` to `highest`.
  std::int64_t index(const ir::Operand& operand, std::int64_t lowest, std::int64_t highest, const char* what);
  [[nodiscard]] View view(const ir::Operand& operand) const;
  // The view of an input, which must not overlap the result unless it `may_be_result`.
  [[nodiscard]] View input(const ir::Operand& operand, const View& result, bool may_be_result) const;
  void require_outside_axis_results(const View& view) const;

  void define(ir::ValueId value, const Cell& cell) { scalars_[static_cast<std::size_t>(value)] = cell; }
  void define(ir::ValueId value, View view);  // with the value's type
  [[nodiscard]] const ir::Type& type_of(ir::ValueId value) const {
    return ir::value_of(function_, value).type;
  }
  [[nodiscard]] std::int64_t start_of_item(std::size_t argument, std::int64_t item) const;
  [[nodiscard]] bool seeks_nan(const Cell& result) const;
  void give_up_on_item();

  const ir::Module& module_;
  const ir::Function& function_;
  Options options_;
  Expectation& expectation_;
  History* history_;
  Memory memory_;
  TakenItems taken_;
  // Those of views that no value has: open arguments with their extents, and a history's own copies.
  std::deque<ir::MemrefType> made_types_;
  std::vector<Cell> scalars_;       // by value
  std::vector<View> views_;         // by value
  std::vector<View> axis_results_;  // of the apply_along_axis instructions that are running
  std::map<const ir::LinearUpdate*, ContractionOrder> orders_;
  std::int64_t item_ = 0;
  ir::Span place_;               // of the instruction that is running
  bool is_undecided_ = false;    // an address was too close to call, so the item may end in any way
  bool is_speculating_ = false;  // in a region that only another implementation may run
};

}  // namespace tensir::interp
