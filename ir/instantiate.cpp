#include "ir/instantiate.h"

#include <fmt/format.h>

#include <set>

#include "ir/data_file.h"
#include "ir/expansion_limits.h"
#include "ir/instantiate_function.h"
#include "ir/limits.h"
#include "ir/literal.h"

namespace tensir::ir {
namespace {

class Instantiator {
 public:
  Instantiator(const syntax::Program& program, const Settings& settings, const FileReader& read)
      : source_(std::make_shared<Source>(*program.source)),
        settings_(settings),
        read_(read),
        globals_(*source_),
        module_{source_} {}

  void add(const syntax::Name& name, const syntax::Parameter& parameter) {
    const Parameters::Value value = value_of(name, parameter);
    globals_.parameters.define(name, value);
    module_.parameters.push_back({std::string(name.text.substr(1)), spell_value(value)});
    source_->parameters += fmt::format("{}{} = {}", source_->parameters.empty() ? "" : ", ", name.text,
                                       module_.parameters.back().value);
  }

  void add(const syntax::Name& name, const syntax::Alias& alias) {
    globals_.define(name, globals_.type(alias.type));
  }

  void add(const syntax::Name& name, const syntax::Pattern& written) {
    Globals::Meaning& meaning = globals_.define(name, Globals::Callee{});
    const std::vector<std::int64_t> shape = globals_.extents(written.shape, ScalarType::u8);
    Pattern pattern{std::string(name.text.substr(1)), shape[0], shape[1]};
    if (written.data.file) {
      pattern.entries = from_file(*written.data.file, "pattern.3", "pattern.3", [&](const Source& file) {
        return pattern_from_file(file, pattern.rows, pattern.columns);
      });
    } else {
      pattern.entries = listed_entries(pattern, written);
    }
    count_bytes(std::ssize(pattern.entries) * std::int64_t{sizeof(Pattern::Entry)}, name);
    meaning = module_.patterns.emplace_back(std::make_shared<const Pattern>(std::move(pattern)));
  }

  void add(const syntax::Name& name, const syntax::Constant& written) {
    globals_.define(name, static_cast<ConstantId>(module_.constants.size()));
    const Type stated = globals_.type(written.type);
    const auto* type = std::get_if<MemrefType>(&stated);
    if (type == nullptr) {
      globals_.fail(written.type.span, "a constant is a memref, not " + to_string(stated), "constant.1");
    }
    if (type->is_open)
      globals_.fail(written.type.span, "only an argument can have the extent '?'", "type.13");
    count_bytes((type->pattern ? span(*type) : entry_count(*type)) * size_of(type->scalar), name);
    SparseTensor data = written.data.file
                            ? from_file(*written.data.file, "constant.2", "constant.5",
                                        [&](const Source& file) { return constant_from_file(file, *type); })
                            : listed_values(*type, written.data);
    if (const auto place = type->pattern ? non_zero_outside(data, *type->pattern) : std::nullopt) {
      globals_.fail(name.span,
                    fmt::format("{} has a non-zero at {}, outside the pattern @{}", name.text, *place,
                                type->pattern->name),
                    "constant.3");
    }
    module_.constants.push_back({std::string(name.text.substr(1)), *type, std::move(data), name.span});
  }

  void add(const syntax::Name& name, const syntax::Function& written) {
    auto& callee = std::get<Globals::Callee>(globals_.define(name, Globals::Callee{}));
    Function function =
        instantiate_function(module_, *source_, globals_, name, written.body, overlap_budget_);
    callee.body = &written.body;
    for (const ValueId id : function.body.parameters) {
      callee.parameter_types.push_back(ir::value_of(function, id).type);
    }
    if (written.body.yielded.empty()) module_.functions.push_back(std::move(function));
  }

  Module finish() { return std::move(module_); }

 private:
  // A default that is replaced is not computed, but it must name only numbers.
  [[nodiscard]] Parameters::Value value_of(const syntax::Name& name,
                                           const syntax::Parameter& parameter) const {
    const auto setting = settings_.find(std::string(name.text.substr(1)));
    const auto refuse_setting = [&](std::string_view kind) {
      globals_.fail(
          name.span,
          fmt::format("{} is {}, and cannot be set to {}", name.text, kind, in_quotes(setting->second)),
          "param.1");
    };
    if (const auto* type = std::get_if<syntax::Type>(&parameter.default_value)) {
      const ScalarType by_default = globals_.scalar_type(*type);
      if (setting == settings_.end()) return by_default;
      const std::optional<ScalarType> set = scalar_type_named(setting->second);
      if (!set) refuse_setting("a scalar type");
      return set.value_or(by_default);
    }
    const auto& formula = std::get<syntax::Expression>(parameter.default_value);
    if (setting == settings_.end()) return globals_.parameters.integer(formula);
    for (const syntax::Term& term : formula.terms) {
      if (term.kind == syntax::Term::Kind::parameter)
        std::ignore = globals_.parameters.whole_number(term.name);
    }
    const std::optional<std::int64_t> set = parse_whole_number(setting->second);
    if (!set) refuse_setting("a whole number with a magnitude below 2^63");
    return set.value_or(0);
  }

  void count_bytes(std::int64_t bytes, const syntax::Name& name) {
    constant_bytes_ += bytes;
    if (constant_bytes_ <= limits::constant_bytes) return;
    globals_.fail(name.span,
                  fmt::format("with {}, constants and patterns are past the limit of 2^30 bytes", name.text),
                  "limit.5");
  }

  // Has `decode` make data of the file's bytes.
  template <class Decode>
  std::invoke_result_t<Decode, Source> from_file(const syntax::Name& written, const char* shape_rule,
                                                 const char* rule, Decode decode) {
    const std::string name = globals_.parameters.file_name(written);
    const auto path = std::filesystem::path(source_->path).parent_path() / name;
    module_.data_files.push_back(path.string());
    try {
      return decode(Source{path.string(), read_(path)});
    } catch (const ShapeMismatch& error) {
      globals_.fail(written.span, error.what(), shape_rule);
    } catch (const Error& error) {
      if (!error.has_place()) globals_.fail(written.span, error.what(), rule);
      throw Error(*source_, written.span, fmt::format("\"{}\" has a mistake, shown below", name), rule)
          .followed_by(error);
    }
  }

  [[nodiscard]] Literal number(const syntax::Data& data, std::size_t at) const {
    const auto formula = data.formulas.find(at);
    if (formula != data.formulas.end()) return globals_.parameters.number(formula->second);
    return parse_literal(text_of(*source_, data.numbers[at]));
  }

  [[nodiscard]] std::vector<Pattern::Entry> listed_entries(const Pattern& pattern,
                                                           const syntax::Pattern& written) const {
    std::set<std::pair<std::int64_t, std::int64_t>> by_column;
    for (std::size_t at = 0; at < written.entries.size(); ++at) {
      const auto row = std::get<std::int64_t>(number(written.data, 2 * at).value);
      const auto column = std::get<std::int64_t>(number(written.data, 2 * at + 1).value);
      if (row < 0 || row >= pattern.rows || column < 0 || column >= pattern.columns) {
        globals_.fail(written.entries[at],
                      fmt::format("({},{}) lies outside {}x{}; rows and columns count from 0", row, column,
                                  pattern.rows, pattern.columns),
                      "pattern.1");
      }
      if (!by_column.emplace(column, row).second) {
        globals_.fail(written.entries[at], fmt::format("({},{}) is given twice", row, column), "pattern.2");
      }
    }
    std::vector<Pattern::Entry> entries;
    entries.reserve(by_column.size());
    for (const auto& [column, row] : by_column) entries.push_back({row, column});
    return entries;
  }

  [[nodiscard]] SparseTensor listed_values(const MemrefType& type, const syntax::Data& written) const {
    Tensor data{type.scalar, type.extents};
    data.bytes.resize(written.numbers.size() * static_cast<std::size_t>(size_of(type.scalar)));
    for (std::size_t at = 0; at < written.numbers.size(); ++at) {
      const Literal literal = number(written, at);
      if (!fits(literal, type.scalar))
        globals_.fail(written.numbers[at], misfit(literal, type.scalar), "type.10");
      set_entry(data, static_cast<std::int64_t>(at), literal_as(literal, type.scalar));
    }
    if (entry_count(data) != entry_count(type)) {
      globals_.fail(written.span,
                    fmt::format("{} has {} entries{}, but this list has {}", to_string(type),
                                entry_count(type), type.pattern ? " with its zeros" : "", entry_count(data)),
                    "constant.2");
    }
    return SparseTensor(data);
  }

  std::shared_ptr<Source> source_;
  const Settings& settings_;
  const FileReader& read_;
  Globals globals_;
  Module module_;
  std::int64_t constant_bytes_ = 0;
  std::int64_t overlap_budget_ = limits::overlap_steps;
};

}  // namespace

Module instantiate(const syntax::Program& program, const Settings& settings, const FileReader& read) {
  check_expansion_limits(program);
  Instantiator instantiator(program, settings, read);
  for (const syntax::Declaration& declaration : program.declarations) {
    std::visit([&](const auto& declared) { instantiator.add(declaration.name, declared); },
               declaration.declared);
  }
  return instantiator.finish();
}

}  // namespace tensir::ir
