#include "api/program_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "ir/index_map_parser.h"
#include "ir/literal.h"
#include "ir/parser.h"

namespace tensir::api {
namespace {

bool continues_name(char c) { return ir::is_letter(c) || ir::is_digit(c) || c == '_'; }

// A letter first, since the builder's own values have numbers.
std::string with_sigil(char sigil, const std::string& name) {
  if (name.empty() || !ir::is_letter(name[0]) || !std::ranges::all_of(name, continues_name))
    throw ir::Error(
        fmt::format("a name is a letter, then letters, digits and _, not {}", ir::in_quotes(name)));
  return sigil + name;
}

bool names_a_value(const std::string& text) { return text.starts_with('%') || text.starts_with('@'); }

std::set<std::string> local_names_in(const std::string& text) {
  std::set<std::string> names;
  for (std::size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1))
    names.emplace(
        text.begin() + static_cast<std::ptrdiff_t>(at),
        std::find_if_not(text.begin() + static_cast<std::ptrdiff_t>(at) + 1, text.end(), continues_name));
  return names;
}

}  // namespace

const ir::Type& ProgramText::type_named(const std::string& spelling) {
  if (const auto known = types_.find(spelling); known != types_.end()) return known->second;
  const bool has_pattern = spelling.find('@') != std::string::npos;
  const ir::Module module = ir::parse_module(
      {"<built>", fmt::format("{}define @f(%x:\n{}\n) {{}}", has_pattern ? patterns_ : "", spelling)});
  if (module.functions.size() != 1 || module.functions[0].values.size() != 1)
    throw ir::Error(ir::in_quotes(spelling) + " is not one type");
  return types_[spelling] = module.functions[0].values[0].type;
}

const ir::Type& ProgramText::type_of(const std::string& value) const {
  const auto known = values_.find(value);
  if (known == values_.end()) throw ir::Error("this function has no value " + ir::in_quotes(value));
  return known->second;
}

const ir::MemrefType& ProgramText::memref_of(const std::string& value) const {
  const ir::Type& type = type_of(value);
  if (const auto* memref = std::get_if<ir::MemrefType>(&type)) return *memref;
  throw ir::Error(fmt::format("{} is {}, not a memref", value, ir::to_string(type)));
}

std::string ProgramText::operand(const std::string& value) const {
  if (names_a_value(value)) {
    type_of(value);
  } else {
    ir::parse_literal(value);
  }
  return value;
}

std::string ProgramText::index(const std::string& value) const {
  return names_a_value(value) ? ir::to_string(type_of(value)) + " " + value : operand(value);
}

std::string ProgramText::add_pattern(const std::string& definition) {
  std::string name = fmt::format("@{}", pattern_count_++);
  patterns_ += fmt::format("pattern {} : {}\n", name, definition);
  return name;
}

std::string ProgramText::add_constant(const std::string& name, const ir::Type& type,
                                      const std::string& values) {
  std::string value = with_sigil('@', name);
  constants_ += fmt::format("constant {} : {} = [{}]\n", value, ir::to_string(type), values);
  values_[value] = type;
  return value;
}

void ProgramText::add_function(const std::string& name) {
  if (depth_ > 0) throw ir::Error(fmt::format("a region of {} was not ended", current().name));
  functions_.push_back({with_sigil('@', name)});
  std::erase_if(values_, [](const auto& named) { return named.first.starts_with('%'); });
  value_count_ = 0;
}

std::string ProgramText::add_argument(const std::string& name, const ir::Type& type) {
  std::string value = with_sigil('%', name);
  current().arguments.push_back(value + ": " + ir::to_string(type));
  values_[value] = type;
  return value;
}

std::string ProgramText::add_value(const ir::Type& type) {
  std::string value = fmt::format("%{}", value_count_++);
  values_[value] = type;
  return value;
}

std::string ProgramText::add_instruction(const std::string& text, const ir::Type& result) {
  std::string value = add_value(result);
  add_line(value + " = " + text);
  return value;
}

// The verifier sees the instruction alone, with its operands as arguments, so a long function costs no more.
std::string ProgramText::add_inferred(const std::string& text) {
  const Function& function = current();
  const std::string result = fmt::format("{}", value_count_);
  std::vector<std::string> arguments;
  std::string truths;  // which no argument can be
  bool has_pattern = false;
  for (const std::string& name : local_names_in(text)) {
    const ir::Type& type = type_of(name);
    if (type == ir::Type(ir::ScalarType::truth)) {
      truths += name + " = cmp eq 0, 0 : i32 ";
    } else {
      arguments.push_back(name + ": " + ir::to_string(type));
      has_pattern = has_pattern || arguments.back().find('@') != std::string::npos;
    }
  }
  std::string globals = has_pattern ? patterns_ : "";
  if (text.find('@') != std::string::npos) globals = text_before(functions_.size() - 1);
  const ir::Module module =
      ir::parse_module({"<built>", fmt::format("{}define {}({}) {{ {}\n%{} = {}\n}}", globals, function.name,
                                               fmt::join(arguments, ", "), truths, result, text)});
  const std::vector<ir::Value>& values = module.functions.back().values;
  const auto found = std::ranges::find(values, result, &ir::Value::name);
  if (found != values.end()) return add_instruction(text, found->type);
  std::string lone = text;
  std::erase_if(lone, [](char c) { return c == '(' || c == ')' || c == ' '; });
  return operand(lone);
}

void ProgramText::add_line(const std::string& text) {
  current().body += std::string(2 * (depth_ + 1), ' ') + text + "\n";
}

void ProgramText::open_region(const std::string& head) {
  add_line(head + " {");
  ++depth_;
}

void ProgramText::close_region() {
  if (depth_ == 0) throw ir::Error("there is no region to end");
  --depth_;
  add_line("}");
}

std::string ProgramText::text() const {
  if (depth_ > 0) throw ir::Error(fmt::format("a region of {} was not ended", functions_.back().name));
  return text_before(functions_.size());
}

std::string ProgramText::text_before(std::size_t end) const {
  std::string text = patterns_ + constants_;
  for (const Function& function : std::span(functions_).first(end))
    text += fmt::format("define {}({}) {{\n{}}}\n", function.name, fmt::join(function.arguments, ", "),
                        function.body);
  return text;
}

ProgramText::Function& ProgramText::current() {
  if (functions_.empty()) throw ir::Error("no function has been started");
  return functions_.back();
}

ir::IndexMap index_map_from(const std::string& text) {
  const ir::Source source{"<built>", "{" + text + "}"};
  ir::Lexer lexer(source);
  ir::IndexMap map = ir::parse_index_map(lexer);
  lexer.expect(ir::TokenKind::end, "the end of the index map");
  return map;
}

}  // namespace tensir::api
