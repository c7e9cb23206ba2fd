#include "ir/formatter.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/list_writer.h"
#include "ir/literal.h"

namespace tensir::ir {
namespace {

class Formatter {
 public:
  Formatter(const syntax::Program& program, const Module& instance)
      : source_(*program.source), instance_(instance), out_(source_.text, program.comments) {}

  void write(const syntax::Declaration& declaration, const syntax::Parameter& parameter) {
    const std::string text =
        std::visit([](const auto& value) { return value.text; }, parameter.default_value);
    out_.line(declaration.span.begin, 0, fmt::format("param {} = {}", declaration.name.text, text));
  }

  void write(const syntax::Declaration& declaration, const syntax::Alias& alias) {
    out_.line(declaration.span.begin, 0, fmt::format("{} = {}", declaration.name.text, alias.type.text));
  }

  void write(const syntax::Declaration& declaration, const syntax::Pattern& pattern) {
    const syntax::Data& data = pattern.data;
    out_.line(declaration.span.begin, 0,
              fmt::format("pattern {} : {} = ", declaration.name.text, pattern.shape_text));
    if (data.file) return file(*data.file);
    write_list(out_, pattern.entries.size(), declaration.span.end, [&](std::size_t at) {
      return ListItem{fmt::format("({},{})", number(data, 2 * at), number(data, 2 * at + 1)),
                      pattern.entries[at].begin};
    });
  }

  void write(const syntax::Declaration& declaration, const syntax::Constant& constant) {
    const syntax::Data& data = constant.data;
    const MemrefType& type = instance_.constants.at(constants_++).type;
    out_.line(declaration.span.begin, 0,
              fmt::format("constant {} : {} = ", declaration.name.text, constant.type.text));
    if (data.file) return file(*data.file);
    write_list(out_, data.numbers.size(), declaration.span.end, [&](std::size_t at) {
      return ListItem{number(data, at), data.numbers[at].begin, starts_column(type, at)};
    });
  }

  void write(const syntax::Declaration& declaration, const syntax::Function& function) {
    const std::vector<syntax::RegionParameter>& arguments = function.body.parameters;
    out_.line(declaration.span.begin, 0, fmt::format("define {}(", declaration.name.text));
    const std::size_t column = std::min(out_.column(), LineWriter::width / 2);
    for (const syntax::RegionParameter& argument : arguments) {
      const std::string text = fmt::format("{}: {}", argument.name.text, argument.type->text);
      if (&argument == &arguments.front()) {
        out_.append(text);
      } else {
        out_.append(",");
        out_.line(argument.name.span.begin, column, text);
      }
    }
    out_.append(") {");
    region(function.body, 0);
  }

  std::string finish() { return out_.finish(); }

 private:
  void file(const syntax::Name& name) { out_.append(fmt::format("file \"{}\"", name.text)); }

  // From the source and not from the data, so that digits beyond the type's precision stay.
  [[nodiscard]] std::string number(const syntax::Data& data, std::size_t at) const {
    const auto formula = data.formulas.find(at);
    if (formula != data.formulas.end()) return formula->second.text;
    return to_string(parse_literal(text_of(source_, data.numbers[at])));
  }

  void region(const syntax::Region& body, std::size_t outer_indent) {
    const std::size_t indent = outer_indent + LineWriter::indent_step;
    for (const syntax::Instruction& instruction : body.instructions) {
      out_.line(instruction.span.begin, indent, instruction.text);
      for (const syntax::Region& inner : instruction.regions) {
        out_.append(inner.opening);
        region(inner, indent);
      }
    }
    if (!body.yielded.empty()) out_.line(body.yield_span.begin, indent, body.yield_text);
    out_.closing_line(body.span.end, outer_indent, "}");
  }

  const Source& source_;
  const Module& instance_;
  LineWriter out_;
  std::size_t constants_ = 0;  // written so far
};

}  // namespace

std::string format_program(const syntax::Program& program, const Module& instance) {
  Formatter formatter(program, instance);
  for (const syntax::Declaration& declaration : program.declarations) {
    std::visit([&](const auto& declared) { formatter.write(declaration, declared); }, declaration.declared);
  }
  return formatter.finish();
}

}  // namespace tensir::ir
