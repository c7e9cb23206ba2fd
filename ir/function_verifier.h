// The checks of one function, which also fill in the types that were left out. function_verifier.cpp has the
// walk and what all instructions share; the verify_*.cpp files have the constraints of each instruction.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/inference.h"
#include "ir/module.h"

namespace tensir::ir {

class FunctionVerifier {
 public:
  FunctionVerifier(const Module& module, Function& function, const Inference& inference,
                   std::int64_t& overlap_budget);
  void verify();

 private:
  enum class Origin : std::uint8_t {
    argument,
    current_item,
    other_item,
    temporary,
    constant,
    axis_input,
    axis_result
  };

  // Where the entries of a memref live.
  struct Place {
    Origin origin = Origin::argument;
    ValueId root{};                          // the argument, group, temporary or region parameter
    std::optional<std::int64_t> offset = 0;  // from the root; empty where it depends on a value
    std::size_t axis_depth = 0;              // the regions of apply_along_axis around the root
  };

  // A memref operand whose type has been checked.
  struct View {
    const Operand& operand;
    const MemrefType& type;
    Place place;
  };

  // Which memrefs an operand may be besides the dense ones of fixed extents.
  enum class Also : std::uint8_t { nothing, sparse, open };
  enum class Marks : std::uint8_t { none, looped, all };

  [[noreturn]] void fail(Span span, const std::string& message, std::string rule) const;
  [[nodiscard]] std::string name(const Operand& operand) const;
  [[nodiscard]] const Type& type_of(ValueId id) const;
  // Checks that any stated type is its own.
  [[nodiscard]] const Type& type_of_value(const Operand& operand, ValueId id) const;
  void check_stated(const Operand& operand, const Type& type) const;
  // Whether the value was stated to have another type.
  [[nodiscard]] bool contradicts(ValueId id, const Type& type) const;
  void define(ValueId id, const Type& type, const Place& place);
  void define(ValueId id, const Type& type) { define(id, type, Place{}); }
  // `check_end` sees the region's values.
  void walk(Region& region, const std::function<void()>& check_end = {});

  [[nodiscard]] View view(const Operand& operand, Also also) const;
  View read(const Operand& operand, Also also);
  View write(const Operand& operand, Also also, std::optional<Fold> fold = {});
  void note_use_by_all_items(const View& memref, std::optional<Fold> fold);
  std::vector<View> read_all(const std::vector<Operand>& operands, Also also);
  bool overlap(const View& a, const View& b);
  void check_apart(const View& input, const View& result);
  void check_apart_or_in_place(const std::vector<View>& inputs, const View& result, const IndexMap& map);
  void require_scalar_instructions(const Region& body, std::string_view of, const char* rule) const;
  void require_same_scalar(const View& input, const View& result, const char* rule) const;
  void check_indirect(const View& global, const View& indices, const View& local, const char* word) const;
  [[nodiscard]] ScalarType type_of_start(const Repeat& op, std::size_t position) const;

  [[nodiscard]] ScalarType number_value(const Operand& operand, std::string_view role) const;
  void check_scalar(const Operand& operand, ScalarType type, const char* mismatch_rule) const;
  void check_truth(const Operand& operand) const;
  // Its value, if it is a literal.
  [[nodiscard]] std::optional<std::int64_t> integer(const Operand& operand, std::string_view role) const;
  [[nodiscard]] std::optional<std::int64_t> index(const Operand& operand, const View& memref,
                                                  std::size_t mode) const;

  void check_map(const IndexMap& map, const std::vector<View>& inputs, const View& result, Marks marks) const;
  void check_among(const Indices& indices, const std::string& others, std::string_view complaint,
                   const char* rule) const;
  void check_factor(const Operand& factor, std::string_view role, ScalarType compute) const;
  void check_update(const LinearUpdate& op, std::size_t input_count, Marks marks, bool in_place);
  void check_parameter_count(const Region& body, std::size_t count, const char* rule) const;
  void check_tiling(const Tiling& tiling, const View& plain, const View& tiled) const;
  void check_index_count(const View& memref, std::size_t count) const;
  void define_view(ValueId id, StatedType& stated, const MemrefType& type, const Place& place,
                   const char* rule);
  [[nodiscard]] const MemrefType& stated_memref(const StatedType& stated, const char* rule) const;

  void check(const Log& op);
  void check(const Product& op);
  void check(const Sum& op);
  void check(const Axpby& op);
  void check(const Einsum& op);
  void check(Apply& op);
  void check(ApplyAlongAxis& op);
  void check(const Reduce& op);
  void check(const Gather& op);
  void check(const ScatterAdd& op);
  void check(const Pack& op);
  void check(const Unpack& op);
  void check(const Alloca& op);
  void check(const LifetimeStop& op);
  void check(const GetWorkItem& op);
  void check(const Load& op);
  void check(Subview& op);
  void check(Reshape& op);
  void check(Permute& op);
  void check(For& op);
  void check(If& op);
  void check(const Barrier& /*op*/) {}
  void check(Scalar& op);
  void check(Repeat& op);

  const Module& module_;
  Function& function_;
  const Inference& inference_;
  std::int64_t& overlap_budget_;
  bool has_group_;
  Span instruction_;                          // the one being checked
  std::vector<std::optional<Place>> places_;  // for each value; empty where it is not visible
  std::vector<ValueId> visible_;              // oldest first
  std::vector<bool> written_roots_;
  std::map<ValueId, std::optional<Fold>> shared_uses_;  // of memref arguments; empty for one that is read
  std::vector<const GetWorkItem*> other_items_;
  std::vector<View> axis_results_;  // of the enclosing apply_along_axis instructions
  std::int64_t temporary_bytes_ = 0;
};

}  // namespace tensir::ir
