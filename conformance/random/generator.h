// Writes a random program. Each instruction starts from a tensor that exists, and asks for operands that fit
// it; those are views of other tensors, new arguments or constants, or the results of further instructions.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "conformance/random/program.h"
#include "interp/indices.h"
#include "interp/random.h"

namespace tensir::conformance {

class Generator {
 public:
  Generator(std::uint64_t seed, const ProgramOptions& options);
  RandomProgram generate();

 private:
  using Integers = interp::Integers;
  static constexpr int read_only = -1;

  struct Memref {
    std::string name;
    ir::MemrefType type;
    int root = 0;                 // memrefs with different roots do not overlap
    int writable_at = read_only;  // the depth of apply_along_axis
    bool is_blank = false;        // a temporary that is not yet written
    int allocated_in = 0;         // the number of the region, for the result of an alloca
  };
  struct Scalar {
    std::string name;  // or a literal
    ir::ScalarType type = ir::ScalarType::f64;
  };
  struct Counter {
    Scalar value;
    std::int64_t end = 0;
  };
  struct Need {
    Integers extents;
    ir::ScalarType scalar = ir::ScalarType::f64;
    bool may_convert = false;  // another float type, or another integer type, will do
    bool may_be_sparse = false;
    bool is_result = false;
    std::vector<int> other_roots;  // which it must not overlap
  };
  using Letters = std::map<char, std::int64_t>;  // with their extents
  enum class Update : std::uint8_t { log, product, sum, axpby, einsum };
  struct Indexed {
    Memref memref;
    std::string letters;
  };

  // generator.cpp: regions and control flow
  void statements(std::int64_t count);
  void statement();
  void scope(const std::function<void()>& fill);
  void expose(const Memref& temporary);
  void loop();
  void loop_over_slices();
  void branch();
  void guarded_branch();
  void apply_along_axis();
  void stop_temporary();
  std::string name(const char* prefix);
  void line(std::string text) { program_.body.push_back(std::move(text)); }

  // instructions.cpp
  std::string letters_of(const Memref& memref, Letters& letters, bool may_repeat);
  std::string new_letters(Letters& letters, std::int64_t count);
  std::string some_of(const std::string& letters, double share);
  std::string jumbled(std::string letters, bool may_repeat);
  Update any_update();
  void update_from(const Memref& source);
  void update_into(const Memref& result);
  void update_in_place();
  void update_between_halves();
  void write_update(Update kind, std::vector<Indexed> inputs, const Indexed& result);
  std::string scale(ir::ScalarType type, bool is_signed, bool is_beta);
  void apply();
  void apply_with(std::int64_t more_results);
  void pack();
  static Integers extents_of(const std::string& indices, const Letters& letters);
  static std::string spell(const std::string& letters, const std::string& bracketed = "");

  // einsum.cpp
  void einsum();
  void chain_of_matrices();

  // folds.cpp
  void gather();
  void scatter_add();
  void reduce();
  Memref nodes(const Integers& extents, std::int64_t limit, bool is_open);
  Memref global_vector(ir::ScalarType scalar, bool is_open);
  Memref written(Memref result);
  [[nodiscard]] bool may_fold_across_items() const { return layout_ && axis_results_.empty(); }

  // operands.cpp
  std::int64_t extent() { return random_.pick(extents_); }
  Integers shape();
  ir::ScalarType similar(ir::ScalarType type);
  [[nodiscard]] bool fits(const Memref& memref, const Need& need) const;
  std::optional<Memref> recent(const std::function<bool(const Memref&)>& accept);
  Memref any_input(bool may_be_sparse);
  Memref any_result(bool may_be_sparse);
  Memref operand(const Need& need);
  Memref fresh(const Need& need);
  Memref fresh_root(const Need& need);
  std::optional<Memref> view_of(const Memref& whole, const Integers& extents);
  Memref view(const Memref& whole, const std::string& instruction, ir::MemrefType type);
  Memref slice(const Memref& whole, std::size_t mode, const std::string& index);
  Memref part(const Memref& whole, std::size_t mode, std::int64_t begin, std::int64_t end);
  void note_read(const Memref& memref) { unread_.erase(memref.root); }
  void note_written(Memref memref);

  // declarations.cpp
  ir::MemrefType layout(ir::ScalarType scalar, const Integers& extents);
  ir::MemrefType sparse_layout(ir::ScalarType scalar, const Integers& extents);
  ir::GroupType group_of(const ir::MemrefType& item);
  std::string declare(const ir::Type& type);
  std::string item_choice(const ir::GroupType& group, bool is_read_only, double probability);
  Memref argument(const ir::MemrefType& type, bool is_written);
  Memref constant(const ir::MemrefType& type);
  Memref temporary(const ir::MemrefType& type);
  Scalar given_integer(ir::ScalarType type, const std::function<std::int64_t()>& draw);

  // scalars.cpp
  ir::ScalarType integer_type();
  std::string index(std::int64_t extent);
  Scalar define(const std::string& operation, ir::ScalarType type,
                std::initializer_list<std::string> operands);
  std::string literal(ir::ScalarType type);
  Scalar value(ir::ScalarType type);
  std::string value_or_literal(ir::ScalarType type);
  Scalar load(const Memref& memref);
  Scalar cast(const Scalar& x, ir::ScalarType type);
  std::string condition(const Scalar& x);
  Scalar combine(const Scalar& x, const std::string& y);
  Scalar transform(const Scalar& x);
  Scalar math_function(Scalar x);
  Scalar repeat(const Scalar& x);

  interp::Random random_;
  RandomProgram program_;
  ir::ScalarType main_scalar_ = ir::ScalarType::f64;
  Integers extents_;                       // few, so that tensors fit together
  std::optional<ir::GroupLayout> layout_;  // of most groups; none for a function without any
  std::int64_t most_terms_ = 1500;         // of one instruction
  std::int64_t block_width_ = 1;
  double type_mixing_ = 0;
  double layout_mixing_ = 0;
  double oddity_ = 0;  // how often views, strides and control flow turn up

  std::vector<Memref> memrefs_;  // those visible whose entries are all written
  std::vector<Scalar> scalars_;
  std::vector<Counter> counters_;
  std::multimap<std::string, Memref> shared_results_;  // by how they are folded into
  std::set<int> temporary_roots_;
  std::set<int> unread_;           // those whose last write nothing has read
  std::vector<int> axis_results_;  // their roots
  std::size_t scope_start_ = 0;    // in memrefs_
  int region_ = 0;
  int regions_ = 0;
  int names_ = 0;
  int roots_ = 0;
  int depth_ = 0;                  // of regions, and of instructions that are written to make an operand
  double share_of_operators_ = 0;  // among the statements: gathers, folds, several results and `repeat`
  bool is_one_einsum_ = false;
  bool in_apply_ = false;
};

}  // namespace tensir::conformance
