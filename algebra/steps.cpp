#include "algebra/steps.h"

#include <fmt/format.h>

#include "algebra/inline.h"
#include "algebra/order.h"
#include "algebra/stack.h"

namespace tensir::algebra {
namespace {

template <class AnyStatements>
struct Site {
  AnyStatements* list = nullptr;
  std::size_t position = 0;

  [[nodiscard]] auto statement() const { return list->begin() + static_cast<std::ptrdiff_t>(position); }
  [[nodiscard]] auto& operation() const { return std::get<Operation>(statement()->node); }
};

template <class AnyStatements>
Site<AnyStatements> site_of(AnyStatements& body, const std::string& name) {
  Site<AnyStatements> site;
  for_each_list(body, [&](AnyStatements& list) {
    for (std::size_t position = 0; position < list.size() && site.list == nullptr; ++position) {
      const auto* operation = std::get_if<Operation>(&list[position].node);
      if (operation != nullptr && operation->name == name) site = {&list, position};
    }
  });
  return site;
}

std::string no_such_operation(const std::string& name) {
  return fmt::format("there is no operation {}; `tensir lower --algebra` shows their names",
                     ir::in_quotes(name));
}

std::optional<std::string> check_step(const Program& program, const Compress& step) {
  const auto is_it = [&](const Buffer& buffer) {
    return buffer.name == step.matrix && (buffer.data || buffer.pattern);
  };
  if (std::ranges::any_of(program.buffers, is_it)) return std::nullopt;
  return fmt::format("there is no constant or sparse operand {}", ir::in_quotes(step.matrix));
}

void apply_step(Program& program, const Compress& step) {
  for (Buffer& buffer : program.buffers) buffer.compressed = buffer.compressed || buffer.name == step.matrix;
}

std::optional<std::string> check_step(const Program& program, const Inline& step) {
  const auto producer = site_of(program.body, step.producer);
  const auto consumer = site_of(program.body, step.consumer);
  if (producer.list == nullptr) return no_such_operation(step.producer);
  if (consumer.list == nullptr) return no_such_operation(step.consumer);
  const Dataflow flow(program, *producer.list, count_accesses(program));
  if (producer.list != consumer.list || flow.only_reader(producer.position) != consumer.position) {
    return fmt::format("{} must fill a whole temporary that only {} reads, once and in the same region",
                       step.producer, step.consumer);
  }
  for (const Access& input : producer.operation().inputs) {
    if (!flow.is_kept(input.buffer, producer.position + 1, consumer.position))
      return fmt::format("{} changes before {} is done", program.buffers[input.buffer].name, step.consumer);
  }
  return why_not_join(program, producer.operation(), consumer.operation());
}

void apply_step(Program& program, const Inline& step) {
  const auto producer = site_of(program.body, step.producer);
  Operation& consumer = site_of(program.body, step.consumer).operation();
  consumer = joined(producer.operation(), consumer);
  producer.list->erase(producer.statement());
}

std::optional<std::string> check_step(const Program& program, const Order& step) {
  const auto site = site_of(program.body, step.product);
  if (site.list == nullptr) return no_such_operation(step.product);
  const Operation& product = site.operation();
  if (!std::holds_alternative<Product>(product.body)) return fmt::format("{} is no product", step.product);
  if (step.pairs.size() + 1 != product.inputs.size()) {
    return fmt::format("{} has {}, but the order names {}", step.product,
                       ir::counted(product.inputs.size(), "input", "inputs"), step.pairs.size() + 1);
  }
  return why_not_order(program, product, step.pairs);
}

void apply_step(Program& program, const Order& step) {
  const auto site = site_of(program.body, step.product);
  const Statements contractions = contractions_of(program, site.operation(), step.pairs);
  site.list->insert(site.list->erase(site.statement()), contractions.begin(), contractions.end());
}

std::vector<std::size_t> positions_of(const Program& program, const Stack& step) {
  std::vector<std::size_t> positions;
  positions.reserve(step.products.size());
  for (const std::string& name : step.products) positions.push_back(site_of(program.body, name).position);
  return positions;
}

std::optional<std::string> check_step(const Program& program, const Stack& step) {
  const Statements* list = site_of(program.body, step.products.front()).list;
  for (const std::string& name : step.products) {
    const auto site = site_of(program.body, name);
    if (site.list == nullptr) return no_such_operation(name);
    if (site.list != list)
      return fmt::format("{} and {} stand in different regions", step.products.front(), name);
  }
  const std::vector<std::size_t> positions = positions_of(program, step);
  if (std::ranges::adjacent_find(positions, std::greater_equal()) != positions.end())
    return "name each product once, in the program's order";
  return why_not_stack(program, *list, positions);
}

void apply_step(Program& program, const Stack& step) {
  stack(program, *site_of(program.body, step.products.front()).list, positions_of(program, step));
}

}  // namespace

std::optional<std::string> check(const Program& program, const Step& step) {
  return std::visit([&](const auto& typed) { return check_step(program, typed); }, step);
}

void apply(Program& program, const Step& step) {
  std::visit([&](const auto& typed) { apply_step(program, typed); }, step);
}

}  // namespace tensir::algebra
