#include "ir/parser.h"

#include <fmt/format.h>

#include <set>

#include "ir/data_file.h"
#include "ir/files.h"
#include "ir/function_parser.h"
#include "ir/layout.h"
#include "ir/limits.h"
#include "ir/literal.h"
#include "ir/verifier.h"

namespace tensir::ir {
namespace {

class ModuleParser {
 public:
  ModuleParser(const std::shared_ptr<const Source>& source, const FileReader& read)
      : lexer_(*source), read_(read), module_{source} {}

  Module parse() {
    auto layout = std::make_shared<Layout>();
    while (lexer_.peek().kind != TokenKind::end) {
      const Span first = lexer_.peek().span;
      layout->declarations.push_back(declaration());
      layout->declarations.back().span = lexer_.since(first);
    }
    layout->comments = lexer_.comments();
    module_.layout = std::move(layout);
    return std::move(module_);
  }

 private:
  Declaration declaration() {
    if (lexer_.peek().kind == TokenKind::alias) return alias();
    if (lexer_.accept("pattern")) return pattern();
    if (lexer_.accept("constant")) return constant();
    if (lexer_.accept("define")) return function();
    lexer_.fail_expected("'define', 'constant', 'pattern' or an alias such as !tile");
  }

  Token new_name(TokenKind kind) {
    const Token name = lexer_.expect(kind, "a name such as @f");
    if (globals_.names.contains(name.text) || globals_.aliases.contains(name.text)) {
      lexer_.fail(name.span, fmt::format("{} is already defined", name.text), "name.2");
    }
    return name;
  }

  Declaration alias() {
    const Token name = new_name(TokenKind::alias);
    lexer_.expect("=");
    StatedType stated = parse_type(lexer_, globals_);
    globals_.aliases.emplace(name.text, std::move(stated.type));
    return {Declaration::Kind::alias, 0, {}, name.name(), std::move(stated.spelling)};
  }

  Declaration function() {
    const Token name = new_name(TokenKind::global);
    globals_.names.emplace(name.text, Globals::FunctionName{});
    module_.functions.push_back(FunctionParser(lexer_, globals_).parse(name));
    return {Declaration::Kind::function, module_.functions.size() - 1};
  }

  void count_bytes(std::int64_t bytes, const Token& name) {
    constant_bytes_ += bytes;
    if (constant_bytes_ <= limits::constant_bytes) return;
    lexer_.fail(name.span,
                fmt::format("with {}, constants and patterns are past the limit of 2^30 bytes", name.text),
                "limit.5");
  }

  // Reads the name of a file, and has `decode` make data of the file's bytes.
  template <class Decode>
  auto from_file(Declaration& declaration, const char* shape_rule, const char* rule, Decode decode) {
    const Token name = lexer_.expect(TokenKind::string, "a file's name in double quotes");
    declaration.file = name.text.substr(1, name.text.size() - 2);
    const auto path = std::filesystem::path(module_.source->path).parent_path() / *declaration.file;
    try {
      return decode(Source{path.string(), read_(path)});
    } catch (const ShapeMismatch& error) {
      lexer_.fail(name.span, error.what(), shape_rule);
    } catch (const Error& error) {
      if (!error.has_place()) lexer_.fail(name.span, error.what(), rule);
      throw Error(*module_.source, name.span, fmt::format("{} has a mistake, shown below", name.text), rule)
          .followed_by(error);
    }
  }

  std::vector<Pattern::Entry> listed_entries(const Pattern& pattern, Declaration& declaration) {
    std::set<std::pair<std::int64_t, std::int64_t>> by_column;
    lexer_.list("[", "]", [&] {
      const Span first = lexer_.expect("(").span;
      declaration.entry_starts.push_back(first.begin);
      const std::int64_t row = lexer_.integer("a row");
      declaration.numbers.push_back(lexer_.last());
      lexer_.expect(",");
      const std::int64_t column = lexer_.integer("a column");
      declaration.numbers.push_back(lexer_.last());
      lexer_.expect(")");
      if (row < 0 || row >= pattern.rows || column < 0 || column >= pattern.columns) {
        lexer_.fail(lexer_.since(first),
                    fmt::format("({},{}) lies outside {}x{}; rows and columns count from 0", row, column,
                                pattern.rows, pattern.columns),
                    "pattern.1");
      }
      if (!by_column.emplace(column, row).second) {
        lexer_.fail(lexer_.since(first), fmt::format("({},{}) is given twice", row, column), "pattern.2");
      }
    });
    std::vector<Pattern::Entry> entries;
    entries.reserve(by_column.size());
    for (const auto& [column, row] : by_column) entries.push_back({row, column});
    return entries;
  }

  Declaration pattern() {
    Declaration result{Declaration::Kind::pattern, module_.patterns.size()};
    const Token name = new_name(TokenKind::global);
    lexer_.expect(":");
    const std::vector<std::int64_t> shape = parse_pattern_shape(lexer_);
    Pattern made{name.name(), shape[0], shape[1]};
    lexer_.expect("=");
    if (lexer_.accept("file")) {
      made.entries = from_file(result, "pattern.3", "pattern.3", [&](const Source& file) {
        return pattern_from_file(file, made.rows, made.columns);
      });
    } else {
      made.entries = listed_entries(made, result);
    }
    count_bytes(std::ssize(made.entries) * std::int64_t{sizeof(Pattern::Entry)}, name);
    module_.patterns.push_back(std::make_shared<const Pattern>(std::move(made)));
    globals_.names.emplace(name.text, module_.patterns.back());
    return result;
  }

  SparseTensor listed_values(const MemrefType& type, Declaration& declaration) {
    const Span first = lexer_.peek().span;
    Tensor data{type.scalar, type.extents};
    lexer_.list("[", "]", [&] {
      const Literal literal = lexer_.literal();
      if (!fits(literal, type.scalar)) lexer_.fail(lexer_.last(), misfit(literal, type.scalar), "type.10");
      declaration.numbers.push_back(lexer_.last());
      data.bytes.resize(data.bytes.size() + static_cast<std::size_t>(size_of(type.scalar)));
      set_entry(data, entry_count(data) - 1, literal_as(literal, type.scalar));
    });
    if (entry_count(data) != entry_count(type)) {
      lexer_.fail(lexer_.since(first),
                  fmt::format("{} has {} entries{}, but this list has {}", to_string(type), entry_count(type),
                              type.pattern ? " with its zeros" : "", entry_count(data)),
                  "constant.2");
    }
    return SparseTensor(data);
  }

  Declaration constant() {
    Declaration result{Declaration::Kind::constant, module_.constants.size()};
    const Token name = new_name(TokenKind::global);
    lexer_.expect(":");
    const StatedType stated = parse_type(lexer_, globals_);
    const auto* type = std::get_if<MemrefType>(&stated.type);
    if (type == nullptr)
      lexer_.fail(stated.span, "a constant is a memref, not " + to_string(stated.type), "constant.1");
    result.type_spelling = stated.spelling;
    count_bytes((type->pattern ? span(*type) : entry_count(*type)) * size_of(type->scalar), name);
    lexer_.expect("=");
    SparseTensor data = lexer_.accept("file")
                            ? from_file(result, "constant.2", "constant.5",
                                        [&](const Source& file) { return constant_from_file(file, *type); })
                            : listed_values(*type, result);
    globals_.names.emplace(name.text, static_cast<ConstantId>(result.index));
    module_.constants.push_back({name.name(), *type, std::move(data), name.span});
    return result;
  }

  Lexer lexer_;
  const FileReader& read_;
  Globals globals_;
  Module module_;
  std::int64_t constant_bytes_ = 0;
};

// A pipe or a device could keep the parser waiting.
std::string read_regular_file(const std::filesystem::path& path) {
  std::error_code left_to_read_file;
  if (std::filesystem::is_other(path, left_to_read_file)) {
    throw Error(fmt::format("cannot read {}: it is not a regular file", path.string()));
  }
  return read_file(path);
}

}  // namespace

Module parse_module(Source source, const FileReader& read) {
  if (std::ssize(source.text) > limits::program_bytes) {
    throw Error(
        fmt::format("cannot read {}: it is past the limit of {} bytes", source.path, limits::program_bytes));
  }
  source.text.erase(0, source.text.size() - without_byte_order_mark(source.text).size());
  return ModuleParser(std::make_shared<const Source>(std::move(source)), read).parse();
}

Module parse_module(Source source) { return parse_module(std::move(source), read_regular_file); }

Module load_module(const std::filesystem::path& path) {
  Module module = parse_module(read_source(path, limits::program_bytes));
  verify(module);
  return module;
}

}  // namespace tensir::ir
