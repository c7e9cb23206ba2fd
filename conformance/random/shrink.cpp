#include "conformance/random/shrink.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace tensir::conformance {
namespace {

using Lines = std::vector<std::string>;
using Names = std::set<std::string>;

bool mentions(const std::string& line, const Names& names) {
  return std::ranges::any_of(names_in(line), [&](const std::string& name) { return names.contains(name); });
}

// Drops the definitions that nothing uses, last first, so that whole chains go.
void drop_unused(RandomProgram& program) {
  Names used;
  const auto sweep = [&](Lines& lines, bool all_define) {
    for (auto line = lines.end(); line != lines.begin();) {
      const Lines names = names_in(*--line);
      const bool defines = all_define || (line->starts_with('%') && !line->ends_with('{'));
      if (defines && !used.contains(names.front())) {
        program.given.erase(names.front().substr(1));
        line = lines.erase(line);
      } else {
        used.insert(names.begin(), names.end());
      }
    }
  };
  sweep(program.body, false);
  sweep(program.arguments, true);
  sweep(program.globals, true);
}

// Without the instruction, and without all that needs its value.
Lines without(const Lines& body, std::size_t first) {
  Lines kept;
  Names gone;
  for (std::size_t n = 0; n < body.size(); ++n) {
    if (n != first && !mentions(body[n], gone)) {
      kept.push_back(body[n]);
    } else {
      if (body[n].starts_with('%')) gone.insert(names_in(body[n]).front());
      n = last_line(body, n);
    }
  }
  return kept;
}

// With the first region of a `for` or an `if` in its place.
Lines unwrapped(Lines body, std::size_t first) {
  std::size_t end = first + 1;
  while (!body[end].starts_with('}')) end = last_line(body, end) + 1;
  const auto at = [&](std::size_t n) { return body.begin() + static_cast<std::ptrdiff_t>(n); };
  body.erase(at(end), at(last_line(body, first) + 1));
  body.erase(at(first));
  return body;
}

// With an operand in place of a scalar instruction's result.
Lines bypassed(Lines body, std::size_t definition, const std::string& operand) {
  const std::string name = names_in(body[definition]).front();
  for (std::size_t n = definition + 1; n < body.size(); ++n) {
    std::string& line = body[n];
    for (std::size_t at = line.find(name); at != std::string::npos; at = line.find(name, at + 1)) {
      if (std::isalnum(static_cast<unsigned char>(line[at + name.size()])) == 0)
        line.replace(at, name.size(), operand);
    }
  }
  return body;
}

// With an argument in place of a temporary, which frees it from the instructions before.
RandomProgram promoted(RandomProgram program, std::size_t definition) {
  const std::string line = program.body[definition];
  const std::string name = names_in(line).front();
  const std::string type = line.substr(line.find(": ") + 2);
  const auto is_group = [](const std::string& argument) {
    return argument.find("group<") != std::string::npos;
  };
  if (std::ranges::none_of(program.arguments, is_group)) {
    program.arguments.push_back(name + ": " + type);
    program.body.erase(program.body.begin() + static_cast<std::ptrdiff_t>(definition));
    return program;
  }
  const std::string& model = *std::ranges::find_if(program.arguments, is_group);
  const std::string layout = model.substr(model.rfind(','));
  const std::string group = "group<" + type + (layout.starts_with(",interleaved") ? layout : ",pointers>");
  program.arguments.push_back(name + "g: " + group);
  program.body[definition] = name + " = get_work_item " + name + "g : " + group;
  return program;
}

std::size_t size_of(const Subject& subject) {
  return 1000 * (subject.program.body.size() + subject.steps.size()) + to_text(subject.program).size();
}

bool is_valid(const RandomProgram& program) {
  try {
    to_module(program);
    return true;
  } catch (const ir::Error&) {
    return false;
  }
}

std::vector<Subject> smaller_subjects(const Subject& subject) {
  std::vector<Subject> found;
  const auto offer = [&](RandomProgram program, Lines body) {
    Subject smaller = subject;
    smaller.program = std::move(program);
    smaller.program.body = std::move(body);
    drop_unused(smaller.program);
    if (size_of(smaller) < size_of(subject) && is_valid(smaller.program)) found.push_back(std::move(smaller));
  };
  const RandomProgram& program = subject.program;
  const Lines& body = program.body;
  for (std::size_t n = 0; n < body.size(); ++n) {
    const std::string& line = body[n];
    if (line.starts_with("for ") || line.starts_with("if ")) offer(program, unwrapped(body, n));
    if (!line.starts_with('}') && !line.starts_with("yield") && !line.starts_with("%s"))
      offer(program, without(body, n));
    const Lines names = names_in(line);
    for (std::size_t operand = 1; line.starts_with("%s") && operand < names.size(); ++operand) {
      offer(program, bypassed(body, n, names[operand]));
    }
    if (line.find("= alloca") == std::string::npos) continue;
    const RandomProgram freed = promoted(program, n);
    for (std::size_t later = n; later < freed.body.size(); ++later) {
      if (mentions(freed.body[later], {names.front()})) offer(freed, without(freed.body, later));
    }
  }
  for (std::size_t n = 0; n < subject.steps.size(); ++n) {
    found.push_back(subject);
    found.back().steps.erase(found.back().steps.begin() + static_cast<std::ptrdiff_t>(n),
                             found.back().steps.end());
    found.push_back(subject);
    found.back().steps.erase(found.back().steps.begin() + static_cast<std::ptrdiff_t>(n));
  }
  std::ranges::stable_sort(found, {}, size_of);
  return found;
}

// Takes the first subject that fails in the same way.
bool advance(Failure& failure, const std::vector<Subject>& subjects, const Comparer& compare) {
  constexpr std::size_t at_once = 6;
  for (std::size_t begin = 0; begin < subjects.size(); begin += at_once) {
    const auto some = std::span(subjects).subspan(begin, std::min(at_once, subjects.size() - begin));
    const std::vector<Comparison> comparisons = compare(some);
    for (std::size_t n = 0; n < some.size(); ++n) {
      if (comparisons[n].kind != failure.comparison.kind) continue;
      failure = {some[n], comparisons[n]};
      return true;
    }
  }
  return false;
}

}  // namespace

Failure shrink(Failure failure, const Comparer& compare) {
  if (failure.comparison.kind == Comparison::Kind::invalid_program) return failure;
  std::vector<Subject> narrower;
  for (const std::int64_t extent : {2, 3, 4, 5, 9, 17}) {
    narrower.push_back(failure.subject);
    narrower.back().program = random_program(failure.subject.seed, {.largest_extent = extent});
  }
  if (failure.subject.program.long_form) {
    narrower.push_back(failure.subject);
    narrower.back().program = *failure.subject.program.long_form;
  }
  advance(failure, narrower, compare);
  // Only the long form has an instruction on each line, so a failure that needs the short one stays whole.
  if (failure.subject.program.long_form) return failure;
  do {
    // From here on the schedule must not change with the program, unless making it is what fails.
    if (!failure.comparison.schedule.function.empty()) {
      failure.subject.scheduling = Subject::Scheduling::by_steps;
      failure.subject.steps = failure.comparison.schedule.steps;
      failure.subject.device_steps = failure.comparison.schedule.device_steps;
    }
  } while (advance(failure, smaller_subjects(failure.subject), compare));
  return failure;
}

}  // namespace tensir::conformance
