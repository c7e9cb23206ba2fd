// The steps of a schedule that change what is computed. They come before those on loops.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "algebra/pairs.h"

namespace tensir::algebra {

struct Program;

struct Inline {
  std::string producer;
  std::string consumer;
  bool operator==(const Inline&) const = default;
};

struct Order {
  std::string product;
  Pairs pairs;  // each operand is in one
  bool operator==(const Order&) const = default;
};

struct Stack {
  std::vector<std::string> products;  // two or more
  bool operator==(const Stack&) const = default;
};

struct Compress {
  std::string matrix;
  bool operator==(const Compress&) const = default;
};

using Step = std::variant<Compress, Inline, Order, Stack>;

// Why the step is not legal, if it is not.
std::optional<std::string> check(const Program& program, const Step& step);
// It must be legal.
void apply(Program& program, const Step& step);

}  // namespace tensir::algebra
