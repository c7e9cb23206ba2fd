// The function as a whole, its regions and its control flow.
#include "conformance/random/generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tensir::conformance {

using ir::ScalarType;

Generator::Generator(std::uint64_t seed, const ProgramOptions& options) : random_(seed) {
  main_scalar_ = random_.chance(0.1) ? integer_type() : random_.pick({ScalarType::f32, ScalarType::f64});
  main_scalar_ = options.scalar.value_or(main_scalar_);
  extents_ = {random_.between(1, 3), random_.between(2, 6), random_.pick({3, 4, 5, 7, 8, 9}),
              random_.pick({4, 6, 7, 8, 9, 10, 12, 15, 16, 17, 20, 31, 32, 33})};
  for (std::int64_t& extent : extents_) extent = std::min(extent, options.largest_extent);
  using enum ir::GroupLayout;
  if (random_.chance(0.8))
    layout_ = random_.pick({interleaved, interleaved, interleaved, distance, distance, pointers});
  block_width_ = random_.pick({1, 2, 3, 4, 4, 5, 8, 8, 8, 16, 16, 32});
  type_mixing_ = random_.pick({0.0, 0.0, 0.0, 0.25});
  layout_mixing_ = random_.pick({0.0, 0.0, 0.3});
  oddity_ = random_.pick({0.0, 0.1, 0.25, 0.4});
  is_one_einsum_ = options.is_one_einsum;
  share_of_operators_ = options.has_operators ? 0.5 : random_.pick({0.0, 0.0, 0.25});
  if (options.is_large) {
    extents_ = {random_.between(1, 3), random_.between(17, 70), random_.between(257, 300),
                random_.between(257, 300)};
    most_terms_ = 300'000;
    layout_.reset();
  }
}

RandomProgram Generator::generate() {
  scope([&] {
    is_one_einsum_ ? einsum() : statements(random_.between(1, 4));
    if (share_of_operators_ >= 0.5) random_.chance(0.6) ? scatter_add() : reduce();
  });
  return program_;
}

RandomProgram random_program(std::uint64_t seed, const ProgramOptions& options) {
  return Generator(seed, options).generate();
}

std::string Generator::name(const char* prefix) { return prefix + std::to_string(++names_); }

void Generator::statements(std::int64_t count) {
  for (std::int64_t n = 0; n < count; ++n) statement();
}

void Generator::statement() {
  if (depth_ < 2 && random_.chance(oddity_)) {
    const auto kind = random_.pick({&Generator::loop, &Generator::loop_over_slices, &Generator::branch,
                                    &Generator::branch, &Generator::guarded_branch,
                                    &Generator::apply_along_axis, &Generator::apply_along_axis});
    return (this->*kind)();
  }
  if (random_.chance(share_of_operators_)) {
    if (random_.chance(0.3)) return apply_with(random_.between(1, 3));
    return (this->*random_.pick({&Generator::gather, &Generator::scatter_add, &Generator::reduce}))();
  }
  const std::int64_t choice = random_.between(0, 99);
  if (choice < 6) {
    einsum();
  } else if (choice < 14) {
    chain_of_matrices();
  } else if (choice < 40) {
    update_from(any_input(true));
  } else if (choice < 65) {
    Memref result = any_result(true);
    for (std::int64_t n = random_.between(1, 3); n > 0; --n, result.is_blank = false) update_into(result);
  } else if (choice < 71) {
    update_in_place();
  } else if (choice < 75) {
    update_between_halves();
  } else if (choice < 93) {
    apply();
  } else {
    pack();
  }
  if (random_.chance(0.1)) stop_temporary();
  if (random_.chance(0.02)) line("barrier");
}

void Generator::scope(const std::function<void()>& fill) {
  const std::size_t outer_start = std::exchange(scope_start_, memrefs_.size());
  const std::size_t scalars = scalars_.size();
  const int outer_region = std::exchange(region_, ++regions_);
  fill();
  for (std::size_t n = scope_start_; n < memrefs_.size(); ++n) {
    if (unread_.contains(memrefs_[n].root)) expose(Memref(memrefs_[n]));
  }
  memrefs_.resize(scope_start_);
  scalars_.resize(scalars);
  scope_start_ = outer_start;
  region_ = outer_region;
}

// Lets a temporary that nothing has read reach a result, so that its instructions are put to the test.
void Generator::expose(const Memref& temporary) {
  const auto is_outer = [&](const Memref& memref) { return memref.root == temporary.root; };
  if (std::any_of(memrefs_.begin(), memrefs_.begin() + static_cast<std::ptrdiff_t>(scope_start_), is_outer))
    return;
  Letters letters;
  const std::string indices = letters_of(temporary, letters, false);
  if (axis_results_.empty()) {
    const Memref result = argument(layout(temporary.type.scalar, temporary.type.extents), true);
    return write_update(Update::axpby, {{temporary, indices}}, {result, indices});
  }
  const std::optional<Memref> result = recent([&](const Memref& memref) {
    return memref.writable_at == std::ssize(axis_results_) && !unread_.contains(memref.root) &&
           memref.root != temporary.root &&
           ir::is_float(memref.type.scalar) == ir::is_float(temporary.type.scalar);
  });
  if (!result) return;
  Memref total = this->temporary(ir::packed_memref(temporary.type.scalar, {}));
  write_update(Update::sum, {{temporary, indices}}, {total, ""});
  write_update(Update::axpby, {{total, ""}}, {*result, letters_of(*result, letters, false)});
  note_read(*result);
}

void Generator::stop_temporary() {
  for (std::size_t n = scope_start_; n < memrefs_.size(); ++n) {
    const Memref memref = memrefs_[n];
    if (memref.allocated_in != region_ || unread_.contains(memref.root)) continue;
    line("lifetime_stop " + memref.name);
    std::erase_if(memrefs_, [&](const Memref& other) { return other.root == memref.root; });
    return;
  }
}

void Generator::loop() {
  const Scalar counter{name("%i"), integer_type()};
  const std::int64_t begin = random_.pick({0, 0, 0, 1, 2});
  const std::int64_t end = begin + random_.pick({0, 1, 2, 2, 3, 3, 4});
  if (random_.chance(0.7)) update_into(any_result(false));  // something to carry from pass to pass
  line(fmt::format("for {} {} = {} to {} {{", ir::name_of(counter.type), counter.name, begin, end));
  counters_.push_back({counter, end});
  ++depth_;
  scope([&] {
    scalars_.push_back(counter);
    statements(random_.between(1, 2));
  });
  --depth_;
  counters_.pop_back();
  line("}");
}

void Generator::loop_over_slices() {
  const Memref result = any_result(false);
  if (result.type.extents.empty()) return update_into(result);
  const std::size_t mode = random_.between(0, std::ssize(result.type.extents) - 1);
  const Counter counter{{name("%i"), integer_type()}, result.type.extents[mode]};
  if (counter.end > 100) return update_into(result);  // the counter may be an i8
  const std::string type(ir::name_of(counter.value.type));
  line(fmt::format("for {} {} = 0 to {} {{", type, counter.value.name, counter.end));
  counters_.push_back(counter);
  ++depth_;
  scope([&] {
    update_into(slice(result, mode, type + " " + counter.value.name));
    note_read(result);
  });
  --depth_;
  counters_.pop_back();
  line("}");
  note_written(result);
}

void Generator::branch() {
  const Scalar tested = random_.chance(0.75) ? load(any_input(false)) : value(main_scalar_);
  const std::string truth = condition(tested);
  const Memref result = any_result(false);
  const auto region = [&] {
    ++depth_;
    scope([&] {
      if (result.is_blank || random_.chance(0.6)) update_into(result);
      note_read(result);
      statements(random_.between(0, 1));
    });
    --depth_;
  };
  line(fmt::format("if {} {{", truth));
  region();
  if (result.is_blank || random_.chance(0.4)) {
    line("} else {");
    region();
  }
  line("}");
  note_written(result);
}

// The items that skip the region would fault in it.
void Generator::guarded_branch() {
  const std::int64_t end = extent();
  const Scalar guarded = given_integer(ScalarType::i32, [&] {
    return random_.chance(0.6) ? random_.between(1, end) : random_.pick({0, 0, -(1 << 30)});
  });
  line(fmt::format("if {} {{", define("cmp gt", guarded.type, {guarded.name, "0"}).name));
  ++depth_;
  scope([&] {
    const Scalar position = define("sub", guarded.type, {guarded.name, "1"});
    const Scalar quotient = define("div", guarded.type, {"7", guarded.name});
    scalars_.push_back(cast(quotient, main_scalar_));
    Need need{.extents = {extent(), end}, .scalar = main_scalar_};
    if (layout_ && random_.chance(0.4)) {
      const ir::GroupType group = group_of(layout(main_scalar_, {need.extents[0]}));
      const std::string neighbours = declare(group);
      const Memref item{name("%m"), group.item, ++roots_};
      line(fmt::format("{} = get_work_item {} at i32 {} : {}", item.name, neighbours, position.name,
                       ir::to_string(group)));
      return update_from(item);
    }
    update_from(slice(operand(need), 1, "i32 " + position.name));
  });
  --depth_;
  line("}");
}

void Generator::apply_along_axis() {
  const Memref result = any_result(false);
  Letters letters;
  const std::string indices = letters_of(result, letters, false);
  const std::string axes = some_of(indices, 0.6);
  std::vector<Indexed> operands;
  for (std::int64_t n = random_.between(0, 2); n > 0; --n) {
    const std::string shared = some_of(indices, 0.7);
    const std::string distinct = shared + new_letters(letters, random_.between(0, 1));
    // A diagonal beside other modes may have strides that no type can state.
    const std::string own = jumbled(distinct, interp::letters_where(distinct, false, axes).size() < 2);
    operands.push_back(
        {operand({extents_of(own, letters), result.type.scalar, true, false, false, {result.root}}), own});
    note_read(operands.back().memref);
  }
  operands.push_back({result, indices});

  std::vector<std::string> lists;
  std::vector<std::string> names;
  std::vector<std::string> types;
  std::vector<std::string> parameters;
  std::vector<Memref> views;
  for (const auto& [memref, own] : operands) {
    const std::string kept = interp::letters_where(own, false, axes);
    const Memref view{name("%x"),
                      {memref.type.scalar, extents_of(kept, letters),
                       interp::strides_along(kept, own, memref.type.strides)},
                      ++roots_};
    lists.push_back(spell(own, axes));
    names.push_back(memref.name);
    types.push_back(ir::to_string(memref.type));
    parameters.push_back(view.name + ": " + ir::to_string(view.type));
    views.push_back(view);
  }
  const auto inputs = [](const std::vector<std::string>& all) {
    return fmt::join(all.begin(), all.end() - 1, ", ");
  };
  line(fmt::format("apply_along_axis {{{} to {}}}, {} : {} to {} ({}) {{", inputs(lists), lists.back(),
                   fmt::join(names, ", "), inputs(types), types.back(), fmt::join(parameters, ", ")));
  axis_results_.push_back(result.root);
  ++depth_;
  Memref written = views.back();
  written.writable_at = static_cast<int>(axis_results_.size());
  written.is_blank = result.is_blank;
  scope([&] {
    memrefs_.insert(memrefs_.end(), views.begin(), views.end() - 1);
    update_into(written);
    statements(random_.between(0, 2));
  });
  --depth_;
  axis_results_.pop_back();
  line("}");
  note_written(result);
}

}  // namespace tensir::conformance
