#include "ir/expand_expression.h"

#include <fmt/format.h>

namespace tensir::ir {
namespace {

bool gives_truth(ScalarOp op) { return is_comparison(op) || is_logical(op); }

bool takes_truth(ScalarOp op, std::size_t position) {
  return is_logical(op) || (op == ScalarOp::select && position == 0);
}

bool is_known(const TypeOrigin& origin) { return !std::holds_alternative<std::monostate>(origin); }

// Types go up from the values to the operations on them, and then down to the operations on literals alone.
class ExpressionExpander {
 public:
  ExpressionExpander(const Globals& globals, FunctionBuilder& builder, const syntax::Expression& expression,
                     const ExpressionContext& context)
      : globals_(globals),
        builder_(builder),
        context_(context),
        terms_(globals.parameters.fold(expression)) {}

  Operand expand(Region& region) {
    pass_types_up();
    pass_types_down();
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
      if (is_operation(at)) emit(at, region);
    }
    return nodes_.back().value;
  }

 private:
  struct Node {
    Operand value;
    std::vector<std::size_t> operands;
    TypeOrigin type;          // of an operation's operands
    bool has_floats = false;  // among the literals and functions below it
  };

  [[nodiscard]] bool is_operation(std::size_t at) const {
    return terms_[at].kind == syntax::Term::Kind::operation;
  }

  [[nodiscard]] TypeOrigin result_type(std::size_t at) const {
    const Node& node = nodes_[at];
    const syntax::Term& term = terms_[at];
    if (!is_operation(at)) {
      if (!std::holds_alternative<Literal>(node.value.source)) return TypedLike{node.value};
      return node.value.stated ? TypeOrigin{scalar_of(node.value.stated->type)} : TypeOrigin{};
    }
    if (gives_truth(term.op)) {
      globals_.fail(term.span, "this is a truth value; select turns one into a number", "type.11");
    }
    return term.op == ScalarOp::cast ? TypeOrigin{globals_.scalar_type(term.name)} : node.type;
  }

  void pass_types_up() {
    std::vector<std::size_t> stack;
    nodes_.reserve(terms_.size());
    for (const syntax::Term& term : terms_) {
      const std::size_t at = nodes_.size();
      Node& node = nodes_.emplace_back();
      node.operands.assign(stack.end() - term.arity, stack.end());
      stack.resize(stack.size() - term.arity);
      stack.push_back(at);
      if (!is_operation(at)) {
        node.value = builder_.operand(term);
        const auto* literal = std::get_if<Literal>(&node.value.source);
        node.has_floats = literal != nullptr && std::holds_alternative<double>(literal->value);
        continue;
      }
      if (is_logical(term.op)) node.type = ScalarType::truth;
      if (at + 1 == terms_.size() && context_.stated) node.type = *context_.stated;
      node.has_floats = is_math_function(term.op);
      for (std::size_t position = 0; position < term.arity; ++position) {
        if (takes_truth(term.op, position)) continue;
        TypeOrigin type = result_type(node.operands[position]);
        if (!is_known(node.type)) node.type = std::move(type);
        node.has_floats |= nodes_[node.operands[position]].has_floats;
      }
    }
  }

  // A float that is cast to a float type is rounded once, to that type.
  [[nodiscard]] ScalarType type_of_cast_literals(std::size_t at) const {
    const ScalarType target = globals_.scalar_type(terms_[at].name);
    if (!nodes_[at].has_floats) return ScalarType::i64;
    return is_float(target) ? target : ScalarType::f64;
  }

  void offer_type(std::size_t at, const TypeOrigin& type) {
    if (!is_operation(at) || is_known(nodes_[at].type) || is_comparison(terms_[at].op)) return;
    nodes_[at].type = terms_[at].op == ScalarOp::cast ? TypeOrigin{type_of_cast_literals(at)} : type;
  }

  void pass_types_down() {
    offer_type(nodes_.size() - 1, context_.wanted);
    for (std::size_t at = nodes_.size(); at-- > 0;) {
      if (!is_operation(at)) continue;
      const Node& node = nodes_[at];
      if (!is_known(node.type)) {
        globals_.fail(terms_[at].span,
                      at + 1 == nodes_.size()
                          ? "literals alone do not decide the type here; state it at the end, as in ': f64'"
                          : "literals alone do not decide the type here; cast one, as in 'cast(1.0 to f64)'",
                      "scalar.3");
      }
      for (std::size_t position = 0; position < node.operands.size(); ++position) {
        offer_type(node.operands[position], takes_truth(terms_[at].op, position) ? TypeOrigin{} : node.type);
      }
    }
  }

  ValueId add_result(std::size_t at) {
    const syntax::Term& term = terms_[at];
    const syntax::Name* name = context_.result;
    std::optional<Type> type;
    if (term.op == ScalarOp::cast) type = globals_.scalar_type(term.name);
    if (name != nullptr && at + 1 == terms_.size()) {
      return builder_.add_value(builder_.value_name(*name), name->span, type);
    }
    const std::string wish = name != nullptr ? fmt::format("{:.100}_part", name->text.substr(1)) : "yield";
    return builder_.add_value(builder_.new_name(wish), term.span, type);
  }

  void emit(std::size_t at, Region& region) {
    const syntax::Term& term = terms_[at];
    Node& node = nodes_[at];
    Scalar op{add_result(at), term.op};
    for (const std::size_t operand : node.operands) op.operands.push_back(std::move(nodes_[operand].value));
    if (const auto* like = std::get_if<TypedLike>(&node.type)) {
      builder_.inference.typed_like.emplace(op.result, *like);
    } else {
      op.type = std::get<ScalarType>(node.type);
    }
    node.value = {op.result, term.span};
    const Span span = at + 1 == terms_.size() ? context_.span : term.span;
    region.instructions.push_back({std::move(op), {}, builder_.in_frame(span)});
  }

  const Globals& globals_;
  FunctionBuilder& builder_;
  const ExpressionContext& context_;
  std::vector<syntax::Term> terms_;
  std::vector<Node> nodes_;  // one for each term
};

}  // namespace

Operand expand_expression(const Globals& globals, FunctionBuilder& builder,
                          const syntax::Expression& expression, const ExpressionContext& context,
                          Region& region) {
  return ExpressionExpander(globals, builder, expression, context).expand(region);
}

}  // namespace tensir::ir
