#include "ir/instantiate_function.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/expand_expression.h"
#include "ir/forms.h"
#include "ir/function_verifier.h"
#include "ir/limits.h"
#include "ir/literal.h"

namespace tensir::ir {
namespace {

// A called function has been verified by itself. So where its body is expanded, the types that it states for
// memrefs are left out: they follow anew from the arguments' strides.
class FunctionInstantiator {
 public:
  FunctionInstantiator(const Module& module, Source& source, const Globals& globals,
                       const syntax::Region& body)
      : module_(module), source_(source), globals_(globals), builder_(globals, body) {}

  Function instantiate(const syntax::Name& name, const syntax::Region& body, std::int64_t& overlap_budget) {
    Function& function = builder_.function;
    function.name = name.text.substr(1);
    function.span = name.span;
    function.body.instructions.reserve(body.instructions.size());
    add_parameters(body, function.body);
    add_instructions(body, function.body);
    if (!body.yielded.empty()) {
      check_scalar_function(function);
      scalar_results(body, function.body);
    }
    FunctionVerifier(module_, function, builder_.inference, overlap_budget).verify();
    return std::move(function);
  }

 private:
  [[nodiscard]] bool in_call() const { return builder_.frame.call != 0; }

  [[nodiscard]] std::optional<StatedType> stated(const syntax::OptionalType& written) const {
    if (!written) return std::nullopt;
    return StatedType{globals_.type(*written), written->span};
  }

  [[nodiscard]] std::optional<Type> binding_type(const syntax::OptionalType& written) const {
    if (!written) return std::nullopt;
    Type type = globals_.type(*written);
    if (in_call() && std::holds_alternative<MemrefType>(type)) return std::nullopt;
    return type;
  }

  [[nodiscard]] std::optional<ScalarType> scalar_type(const syntax::OptionalType& written) const {
    return written ? std::optional(globals_.scalar_type(*written)) : std::nullopt;
  }

  void state(Operand& operand, const Type& type, Span span) const {
    if (operand.stated)
      check_demand(source_, {operand.span, "its stated type", type, "type.1"}, operand.stated->type);
    operand.stated = {type, span};
  }

  [[nodiscard]] Operand operand(const syntax::Operand& written) const {
    Operand result = builder_.operand(globals_.parameters.fold(written.value).back());
    if (const std::optional<Type> type = binding_type(written.type)) state(result, *type, written.type->span);
    return result;
  }

  [[nodiscard]] Operand index(const syntax::Operand& written) const {
    std::ignore = scalar_type(written.type);
    return operand(written);
  }

  // A literal gets the type that is demanded, and is rounded to it.
  Operand passed_on(Operand operand, const Demand& demand) {
    auto* literal = std::get_if<Literal>(&operand.source);
    if (const auto* id = std::get_if<ValueId>(&operand.source)) {
      if (!in_call()) builder_.inference.demands.emplace(*id, demand);
    } else if (literal == nullptr) {
      check_demand(source_, demand, constant_of(module_, std::get<ConstantId>(operand.source)).type);
    } else if (operand.stated) {
      check_demand(source_, demand, operand.stated->type);
    } else if (demand.type) {
      const auto* type = std::get_if<ScalarType>(&*demand.type);
      if (type == nullptr) {
        globals_.fail(operand.span,
                      fmt::format("this is a number, but {} is {}", demand.place, to_string(*demand.type)),
                      demand.rule);
      }
      if (!fits(*literal, *type)) globals_.fail(operand.span, misfit(*literal, *type), "type.10");
      *literal = {literal_as(*literal, *type)};
      operand.stated = {*type};
    }
    return operand;
  }

  void add_parameters(const syntax::Region& written, Region& region) {
    for (const auto& [name, type] : written.parameters) {
      region.parameters.push_back(
          builder_.add_value(builder_.value_name(name), name.span, binding_type(type)));
      builder_.bind(name, {region.parameters.back()});
    }
  }

  void add_instructions(const syntax::Region& written, Region& region) {
    using Kind = syntax::Instruction::Kind;
    for (const syntax::Instruction& instruction : written.instructions) {
      if (instruction.kind == Kind::call) {
        expand_call(instruction, region);
      } else if (instruction.kind == Kind::expression) {
        add_expression(instruction, region);
      } else {
        add_form(instruction, region);
      }
    }
  }

  // What a yielded value is for: a parameter of the next pass, or one of the instruction's last operands.
  static TypedLike destination(const Form& form, const Clauses& clauses, std::size_t position) {
    if (form.gives == Form::Gives::values) return {{clauses.regions.back().parameters[position]}};
    return {clauses.operands[clauses.operands.size() - 1 - clauses.map.more_results.size() + position], true};
  }

  void check_yield_count(const Form& form, const syntax::Region& written, const Clauses& clauses) const {
    const bool repeats = form.gives == Form::Gives::values;
    const std::size_t wanted = repeats ? written.parameters.size() : 1 + clauses.map.more_results.size();
    if (written.yielded.empty() || written.yielded.size() == wanted) return;
    globals_.fail(
        builder_.in_frame(written.yield_span),
        fmt::format(
            "the region yields {}, but has {}", counted(written.yielded.size(), "value", "values"),
            repeats ? counted(wanted, "parameter", "parameters") : counted(wanted, "result", "results")),
        repeats ? "repeat.2" : "apply.4");
  }

  void add_region(const Form& form, const syntax::Region& written, Clauses& clauses) {
    if (++depth_ > limits::nesting) {
      globals_.fail(builder_.in_frame(written.span),
                    fmt::format("regions nest past the limit of {}", limits::nesting), "limit.1");
    }
    const std::size_t outer_names = builder_.frame.definitions.size();
    Region& region = clauses.regions.emplace_back();
    region.instructions.reserve(written.instructions.size());
    add_parameters(written, region);
    add_instructions(written, region);
    check_yield_count(form, written, clauses);
    for (std::size_t at = 0; at < written.yielded.size(); ++at) {
      const auto& [value, type] = written.yielded[at];
      const ExpressionContext context{.wanted = destination(form, clauses, at), .span = value.span};
      Operand& yielded =
          clauses.yielded.emplace_back(expand_expression(globals_, builder_, value, context, region));
      if (type) state(yielded, globals_.scalar_type(*type), type->span);
    }
    if (written.until)
      clauses.until =
          expand_expression(globals_, builder_, *written.until, {.span = written.until->span}, region);
    builder_.unbind_down_to(outer_names);
    --depth_;
  }

  // The values that `repeat` starts from are expressions, whose instructions go before it.
  std::vector<Operand> operands_of(const Form& form, const syntax::Instruction& written, Region& region) {
    std::vector<Operand> operands;
    operands.reserve(written.operands.size());
    for (const syntax::Operand& one : written.operands) {
      if (form.gives != Form::Gives::values) {
        operands.push_back(operand(one));
        continue;
      }
      const std::optional<ScalarType> type = scalar_type(written.regions[0].parameters[operands.size()].type);
      const ExpressionContext context{.wanted = type ? TypeOrigin{*type} : TypeOrigin{},
                                      .span = one.value.span};
      operands.push_back(expand_expression(globals_, builder_, one.value, context, region));
    }
    return operands;
  }

  [[nodiscard]] Clauses resolve(const syntax::Instruction& written, std::vector<Operand> operands) const {
    Clauses clauses{.fold = written.fold, .map = written.map};
    clauses.operands = std::move(operands);
    for (const auto& [name, attribute] : written.attributes) {
      clauses.attributes[name].span = attribute.span;
      for (const syntax::Operand& one : attribute.operands)
        clauses.attributes[name].operands.push_back(index(one));
    }
    const auto bound = [&](const std::optional<syntax::Expression>& number) {
      return number ? std::optional(globals_.parameters.integer(*number)) : std::nullopt;
    };
    for (const auto& subscript : written.subscripts) {
      if (const auto* range = std::get_if<syntax::Range>(&subscript)) {
        clauses.subscripts.emplace_back(Subview::Range{bound(range->begin), bound(range->end), range->span});
      } else {
        clauses.subscripts.emplace_back(index(std::get<syntax::Operand>(subscript)));
      }
    }
    clauses.type = stated(written.type);
    return clauses;
  }

  void add_form(const syntax::Instruction& written, Region& region) {
    const Form& form = *find_form(written.word.text);
    for (const Clause clause : form.clauses) {
      if (clause == Clause::precision) std::ignore = scalar_type(written.type);
      if (clause == Clause::counter) std::ignore = scalar_type(written.regions[0].parameters[0].type);
    }
    Clauses clauses = resolve(written, operands_of(form, written, region));
    std::string label = builder_.label(written.label);
    for (const syntax::Region& inner : written.regions) add_region(form, inner, clauses);
    for (const syntax::Name& name : written.results) {
      clauses.result =
          builder_.add_value(builder_.value_name(name), name.span,
                             form.gives == Form::Gives::view ? binding_type(written.type) : std::nullopt);
      builder_.bind(name, {clauses.results.emplace_back(clauses.result)});
    }
    region.instructions.push_back({form.build(clauses), std::move(label), builder_.in_frame(written.span)});
  }

  void add_expression(const syntax::Instruction& written, Region& region) {
    const syntax::Name& name = written.results[0];
    const std::optional<ScalarType> type = scalar_type(written.type);
    const std::size_t count = region.instructions.size();
    Operand value = expand_expression(globals_, builder_, written.operands[0].value,
                                      {&name, type, {}, written.span}, region);
    if (region.instructions.size() > count) {
      region.instructions.back().label = builder_.label(written.label);
    } else {
      value = passed_on(value, {value.span, std::string(name.text), type, type ? "type.1" : "type.9"});
    }
    builder_.bind(name, std::move(value));
  }

  void check_scalar_function(const Function& function) const {
    for (const ValueId id : function.body.parameters) {
      const Value& parameter = value_of(function, id);
      if (std::holds_alternative<ScalarType>(parameter.type)) continue;
      globals_.fail(parameter.span,
                    "a function that yields takes only scalars, not " + to_string(parameter.type),
                    "define.2");
    }
    for (const Instruction& instruction : function.body.instructions) {
      if (is_scalar(instruction)) continue;
      globals_.fail(instruction.span, "a function that yields holds only scalar instructions", "define.2");
    }
  }

  std::vector<Operand> scalar_results(const syntax::Region& body, Region& region) {
    std::vector<Operand> results;
    for (const auto& [value, written_type] : body.yielded) {
      const std::optional<ScalarType> type = scalar_type(written_type);
      const ExpressionContext context{.wanted = type ? TypeOrigin{*type} : TypeOrigin{}, .span = value.span};
      results.push_back(passed_on(expand_expression(globals_, builder_, value, context, region),
                                  {value.span, "this result", type, type ? "type.1" : "type.9"}));
    }
    return results;
  }

  [[nodiscard]] const Globals::Callee& callee_of(const syntax::Instruction& call) const {
    const syntax::Name& name = call.word;
    const auto* callee = std::get_if<Globals::Callee>(&globals_.look_up(name));
    if (callee == nullptr) globals_.fail(name.span, fmt::format("{} is not a function", name.text), "name.4");
    if (callee->body == nullptr) {
      globals_.fail(name.span, fmt::format("{} calls itself, but there is no recursion", name.text),
                    "call.1");
    }
    const std::vector<Type>& types = callee->parameter_types;
    if (std::ranges::any_of(types,
                            [](const Type& type) { return std::holds_alternative<GroupType>(type); })) {
      globals_.fail(name.span, fmt::format("{} has a group, so only the host can call it", name.text),
                    "call.2");
    }
    if (call.operands.size() != types.size()) {
      globals_.fail(call.span,
                    fmt::format("{} takes {}, not {}", name.text,
                                counted(types.size(), "argument", "arguments"), call.operands.size()),
                    "call.3");
    }
    if (const std::size_t count = callee->body->yielded.size(); call.results.size() != count) {
      globals_.fail(call.span,
                    fmt::format("{} gives {}, but the call names {}", name.text,
                                counted(count, "value", "values"), call.results.size()),
                    "call.4");
    }
    return *callee;
  }

  void expand_call(const syntax::Instruction& call, Region& region) {
    const Globals::Callee& callee = callee_of(call);
    const std::string_view stem = call.label.text.empty() ? call.word.text.substr(1) : call.label.text;
    Frame inner{.prefix = fmt::format("{:.100}{:.100}_", builder_.frame.prefix, stem)};
    for (std::size_t at = 0; at < call.operands.size(); ++at) {
      const std::string_view name = callee.body->parameters[at].name.text;
      const Demand demand{call.operands[at].value.span, fmt::format("{} of {:.100}", name, call.word.text),
                          callee.parameter_types[at], "call.3"};
      inner.visible.emplace(name, passed_on(operand(call.operands[at]), demand));
    }
    source_.calls.push_back(builder_.in_frame(call.span));
    inner.call = static_cast<std::uint32_t>(source_.calls.size());

    const std::size_t first_value = builder_.function.values.size();
    Frame outer = std::exchange(builder_.frame, std::move(inner));
    add_instructions(*callee.body, region);
    const std::vector<Operand> results = scalar_results(*callee.body, region);
    builder_.frame = std::move(outer);
    for (std::size_t at = 0; at < results.size(); ++at) {
      const auto* id = std::get_if<ValueId>(&results[at].source);
      if (id != nullptr && static_cast<std::size_t>(*id) >= first_value) {
        builder_.function.values[static_cast<std::size_t>(*id)].name = builder_.value_name(call.results[at]);
      }
      builder_.bind(call.results[at], results[at]);
    }
  }

  const Module& module_;
  Source& source_;
  const Globals& globals_;
  FunctionBuilder builder_;
  int depth_ = 0;
};

}  // namespace

Function instantiate_function(const Module& module, Source& source, const Globals& globals,
                              const syntax::Name& name, const syntax::Region& body,
                              std::int64_t& overlap_budget) {
  return FunctionInstantiator(module, source, globals, body).instantiate(name, body, overlap_budget);
}

}  // namespace tensir::ir
