#include "lower/analysis/analyze_zeros.h"

#include "lower/analysis/memory.h"
#include "lower/analysis/trimming.h"
#include "lower/analysis/window.h"
#include "lower/loops/densify.h"
#include "lower/loops/queries.h"

namespace tensir::lower {
namespace {

using Operands = std::vector<std::vector<AxisId>>;  // the axes of each

struct BufferState {
  bool tracked = true;  // if not, `nonzero` holds at all times and everything is demanded
  Bits nonzero;
  Bits written;
  Bits demand;
};

Bits bits_of(const Buffer& constant, bool keeps_negative_zero) {
  Bits bits(entry_count(constant));
  constant.data->for_each_entry([&](std::int64_t position, ir::Number value) {
    bits[position] = keeps_negative_zero || !ir::is_zero(value) ? 1 : 0;
  });
  return bits;
}

class Analysis {
 public:
  explicit Analysis(const Program& program) : program_(program), states_(program.buffers.size()) {}

  Zeros run() {
    survey_writes(program_.body, {{0}});
    for (BufferId id = 0; id < std::ssize(states_); ++id) start(id);
    std::vector<const Statement*> order;
    for_each_statement(program_.body, [&](const Statement& statement) { order.push_back(&statement); });
    for (const Statement* statement : order) {
      if (const auto* nest = std::get_if<Nest>(&statement->node)) forward(*nest, statement->id);
      if (const auto* transfer = std::get_if<Transfer>(&statement->node)) forward(*transfer, statement->id);
    }
    zeros_.arguments.resize(program_.parameters.size());
    for (BufferId id = 0; id < std::ssize(states_); ++id) {
      if (program_.buffers[id].home == Home::argument) states_[id].demand = states_[id].written;
    }
    for (auto statement = order.rbegin(); statement != order.rend(); ++statement) {
      std::visit(Overloaded{[&](const Nest& nest) { backward(nest, (*statement)->id); },
                            [&](const Branch& branch) {
                              demand({branch.condition, {}}, Mask(true));
                            },
                            [&](const Transfer& transfer) { backward(transfer, (*statement)->id); },
                            [](const Band&) {}, [](const Repeat&) {}},
                 (*statement)->node);
    }
    for (BufferId id = 0; id < std::ssize(states_); ++id) record_footprint(id);
    return std::move(zeros_);
  }

 private:
  struct Scope {
    int region = 0;
    bool repeats = false;
  };

  // A write is understood only if it happens at most once in its buffer's life, and at known entries.
  void survey_write(const Access& result, StatementId id, const std::vector<Scope>& scopes) {
    const auto own = std::find_if(scopes.rbegin(), scopes.rend(), [&](Scope scope) {
      return scope.region == program_.buffers[result.buffer].region;
    });
    if (!is_static(result) || own == scopes.rend() ||
        std::any_of(scopes.rbegin(), own, [](Scope scope) { return scope.repeats; })) {
      states_[result.buffer].tracked = false;
    }
    if (own != scopes.rbegin()) conditional_.insert(id);
  }

  void survey_writes(const Statements& statements, const std::vector<Scope>& scopes) {
    const auto descend = [&](const Statements& body, Scope scope) {
      std::vector<Scope> inner = scopes;
      inner.push_back(scope);
      survey_writes(body, inner);
    };
    for (const Statement& statement : statements) {
      std::visit(Overloaded{[&](const Nest& nest) {
                              for_each_result(nest, [&](const Access& result) {
                                survey_write(result, statement.id, scopes);
                              });
                              if (nest.fold) conditional_.insert(statement.id);
                            },
                            [&](const Band& band) { survey_writes(band.body, scopes); },
                            [&](const Repeat& repeat) {
                              states_[repeat.counter].tracked = false;
                              descend(repeat.body, {repeat.region, true});
                            },
                            [&](const Branch& branch) {
                              descend(branch.then_body, {branch.then_region});
                              descend(branch.else_body, {branch.else_region});
                            },
                            [&](const Transfer& transfer) {
                              if (transfer.direction != Transfer::Direction::in)
                                survey_write(transfer.home, statement.id, scopes);
                            }},
                 statement.node);
    }
  }

  void start(BufferId id) {
    constexpr std::int64_t most_static_entries = std::int64_t{1} << 22;
    const Buffer& buffer = program_.buffers[id];
    BufferState& state = states_[id];
    const std::int64_t entries = entry_count(buffer);
    state.tracked = state.tracked && entries <= most_tracked_entries && !buffer.shifted && !buffer.data &&
                    !buffer.spans_items;
    if (state.tracked) state.nonzero = state.written = state.demand = Bits(entries);
    if (entries > most_static_entries || buffer.stored_dense) return;
    if (buffer.data) state.nonzero = bits_of(buffer, false);
    if (buffer.home == Home::argument || (buffer.pattern && !state.tracked)) fill(id);
  }

  // Makes every entry that the buffer can hold non-zero.
  void fill(BufferId id) {
    const Buffer& buffer = program_.buffers[id];
    Bits& nonzero = states_[id].nonzero;
    std::ranges::fill(nonzero, 1);
    if (!buffer.pattern) return;
    nonzero.assign(entry_count(buffer), 0);
    for (const ir::Pattern::Entry& entry : buffer.pattern->entries) {
      nonzero[entry.row + entry.column * buffer.pattern->rows] = 1;
    }
  }

  [[nodiscard]] Mask nonzero(const Access& access) const {
    const Bits& entries = states_[access.buffer].nonzero;
    return entries.empty() ? Mask(true) : Window(program_, access).gather(entries);
  }

  // Forgets the zeros of the smallest masks until all of them can be visited together with the operands that
  // are `written_out`. Forgetting a mask on their axes saves no visit, so those go last.
  void bound(std::vector<Mask*> masks, const Operands& written_out = {}) const {
    std::ranges::stable_sort(masks, {}, &Mask::size);
    for (const Operands& given : {written_out, Operands{}}) {
      const auto is_given = [&](AxisId axis) {
        return std::ranges::any_of(given, [&](const auto& axes) { return contains(axes, axis); });
      };
      for (Mask* smallest : masks) {
        Operands operands = given;
        for (const Mask* mask : masks) operands.push_back(mask->axes());
        if (can_visit(program_, operands)) return;
        if (!std::ranges::all_of(smallest->axes(), is_given)) *smallest = Mask(true);
      }
    }
  }

  // Those whose every point expansion visits, whatever their masks say.
  [[nodiscard]] Operands written_out(const Nest& nest, const Term& term) const {
    Operands operands;
    if (program_.buffers[nest.result.buffer].pattern) operands.push_back(axes_of(nest.result));
    for (const Access& input : term.inputs) {
      if (program_.buffers[input.buffer].pattern || is_inlined(program_, term, input))
        operands.push_back(axes_of(input));
    }
    return operands;
  }

  static std::vector<Mask*> pointers_to(std::vector<Mask>& masks) {
    std::vector<Mask*> pointers(masks.size());
    std::ranges::transform(masks, pointers.begin(), [](Mask& mask) { return &mask; });
    return pointers;
  }

  void forward(const Nest& nest, StatementId id) {
    NestZeros& zeros = zeros_.nests[id];
    if (const auto* sum = std::get_if<SumBody>(&nest.body)) {
      zeros.result = zeros.old = is_literal(sum->beta, 0) ? Mask(false) : nonzero(nest.result);
      for (const Term& term : sum->terms) {
        std::vector<Mask>& inputs = zeros.inputs.emplace_back();
        for (const Access& input : term.inputs) {
          const Buffer& buffer = program_.buffers[input.buffer];
          // A copy is exact, down to the sign of a zero.
          const bool copies =
              term.inputs.size() == 1 && buffer.data && !states_[input.buffer].nonzero.empty();
          inputs.push_back(is_literal(term.alpha, 0) ? Mask(false)
                           : copies                  ? Window(program_, input).gather(bits_of(buffer, true))
                                                     : nonzero(input));
        }
        bound(pointers_to(inputs), written_out(nest, term));
        Mask products = live_products(zeros, zeros.inputs.size() - 1).onto(axes_of(nest.result));
        bound({&products, &zeros.result});
        zeros.result = zeros.result | products;
      }
    }
    for_each_result(nest, [&](const Access& result) { note_written(result, zeros.result, id); });
  }

  void note_written(const Access& result, const Mask& non_zeros, StatementId id) {
    BufferState& state = states_[result.buffer];
    if (!state.tracked) return;
    const Window window(program_, result);
    Mask held(true);
    if (program_.buffers[result.buffer].pattern) {
      fill(result.buffer);
      held = window.gather(state.nonzero);
    }
    window.scatter(non_zeros & held, state.nonzero, conditional_.contains(id));
    window.scatter(held, state.written, true);
  }

  // What later statements need of a result. Unless the write is conditional, they need nothing from before
  // it.
  Mask take_demand(const Access& result, StatementId id) {
    BufferState& state = states_[result.buffer];
    if (!state.tracked) return program_.buffers[result.buffer].pattern ? nonzero(result) : Mask(true);
    const Window window(program_, result);
    Mask demanded = window.gather(state.demand);
    if (!conditional_.contains(id)) window.scatter(Mask(false), state.demand, false);
    return demanded;
  }

  void forward(const Transfer& transfer, StatementId id) {
    const BufferState& copy = states_[transfer.copy.buffer];
    if (transfer.direction == Transfer::Direction::in) {
      fill(transfer.copy.buffer);
      if (!copy.tracked || !program_.buffers[transfer.home.buffer].data) return;
      // A copy is exact, down to the sign of a zero.
      const Buffer& constant = program_.buffers[transfer.home.buffer];
      if (states_[transfer.home.buffer].nonzero.empty()) return;
      Window(program_, transfer.copy)
          .scatter(Window(program_, transfer.home).gather(bits_of(constant, true)),
                   states_[transfer.copy.buffer].nonzero, false);
      return;
    }
    const Bits& moved = transfer.direction == Transfer::Direction::add ? copy.nonzero : copy.written;
    zeros_.moved[id] = copy.tracked ? Window(program_, transfer.copy).gather(moved) : Mask(true);
    if (BufferState& home = states_[transfer.home.buffer]; home.tracked)
      Window(program_, transfer.home).scatter(zeros_.moved[id], home.written, true);
  }

  void demand(const Access& access, const Mask& mask) {
    if (mask.is_empty()) return;
    if (const BufferId item = program_.buffers[access.buffer].item; item != none)
      demand({item, {}}, Mask(true));
    demand_indices(access);
    BufferState& state = states_[access.buffer];
    if (state.tracked) Window(program_, access).scatter(mask.onto(axes_of(access)), state.demand, true);
  }

  void demand_indices(const Access& access) {
    for (const Coordinate& coordinate : access.coordinates) {
      for (const auto& term : coordinate.scalars) demand({term.first, {}}, Mask(true));
    }
  }

  void backward(const Nest& nest, StatementId id) {
    NestZeros& zeros = zeros_.nests[id];
    zeros.demand = take_demand(nest.result, id);
    for (const Access& result : nest.more_results) zeros.demand = zeros.demand | take_demand(result, id);
    if (zeros.demand.is_empty()) return;
    for_each_result(nest, [&](const Access& result) { demand_indices(result); });
    // Lanes beside those that are demanded fold too, and must find numbers.
    if (nest.fold) demand(nest.result, widened(zeros, nest).demand);
    const auto* sum = std::get_if<SumBody>(&nest.body);
    if (sum == nullptr) {
      for_each_input(nest, [&](const Access& input) { demand(input, widened(zeros, nest).demand); });
      return;
    }
    // A block's copy may start from nothing, and then its zeros are in no memory and cannot be forgotten.
    const Buffer& result = program_.buffers[nest.result.buffer];
    const bool is_copy = result.home == Home::temporary && result.argument != none;
    for (std::size_t t = 0; t < sum->terms.size(); ++t) {
      std::vector<Mask*> masks = pointers_to(zeros.inputs[t]);
      masks.push_back(&zeros.demand);
      if (!is_copy) masks.push_back(&zeros.old);
      bound(masks, written_out(nest, sum->terms[t]));
    }
    if (nest.call) {
      for (const auto& read : library_reads(program_, nest, zeros)) demand(*read.first, read.second);
      return;
    }
    const NestZeros vectors = widened(zeros, nest);
    demand(nest.result, vectors.demand & vectors.old);
    for_each_input(nest, [&](const Access& input) {
      if (input.coordinates.empty()) demand(input, Mask(true));
    });
    for (std::size_t t = 0; t < sum->terms.size(); ++t) {
      const Mask live = live_products(vectors, t);
      for (const Access& input : sum->terms[t].inputs) demand(input, live);
    }
  }

  void backward(const Transfer& transfer, StatementId id) {
    if (transfer.direction == Transfer::Direction::in) {
      const BufferState& copy = states_[transfer.copy.buffer];
      zeros_.moved[id] = copy.tracked ? Window(program_, transfer.copy).gather(copy.demand) : Mask(true);
      demand(transfer.home, zeros_.moved[id]);
    } else {
      demand(transfer.copy, zeros_.moved[id]);
      demand_indices(transfer.home);
    }
  }

  [[nodiscard]] Offsets offsets(BufferId id, const Bits& entries) const {
    if (!states_[id].tracked) return std::nullopt;
    const Buffer& buffer = program_.buffers[id];
    std::vector<std::int64_t> result;
    for_each_point(buffer.extents, buffer.strides, 0, [&](std::size_t n, std::int64_t offset) {
      if (entries[n] == 0) return;
      if (buffer.pattern)
        offset = pattern_offset(*buffer.pattern, offset % buffer.extents[0], offset / buffer.extents[0]);
      if (offset != none) result.push_back(offset);
    });
    std::ranges::sort(result);
    return result;
  }

  void record_footprint(BufferId id) {
    const Buffer& buffer = program_.buffers[id];
    if (buffer.home != Home::argument || buffer.item != none) return;
    Footprint& footprint = zeros_.arguments[buffer.argument];
    footprint.read = offsets(id, states_[id].demand);
    if (program_.parameters[buffer.argument].written) footprint.written = offsets(id, states_[id].written);
  }

  const Program& program_;
  std::vector<BufferState> states_;
  std::set<StatementId> conditional_;  // writes that may not happen, so the old contents may stay
  Zeros zeros_;
};

}  // namespace

Zeros analyze_zeros(const Program& program) { return Analysis(program).run(); }

}  // namespace tensir::lower
