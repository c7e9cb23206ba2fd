// Seeded random programs, with the arguments that keep them from faulting.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "interp/trials.h"

namespace tensir::conformance {

// One function, @f. It is kept as lines, in which no name is defined twice, so that it is easy to shrink.
struct RandomProgram {
  std::vector<std::string> globals;
  std::vector<std::string> arguments;  // "%a1: f64"
  std::vector<std::string> body;       // an instruction, or the line that opens or closes a region
  interp::Given given;
  std::shared_ptr<const RandomProgram> long_form;  // if this is the short form of one
};

std::string to_text(const RandomProgram& program);
ir::Module to_module(const RandomProgram& program);  // @f is its last function

// With their sigils, in the order in which they appear.
std::vector<std::string> names_in(const std::string& line);
// The last line of the instruction that starts at `first`.
std::size_t last_line(const std::vector<std::string>& body, std::size_t first);

struct ProgramOptions {
  std::int64_t largest_extent = 33;
  std::optional<ir::ScalarType> scalar;  // the main type; by default the seed picks it
  bool is_large = false;  // tensors past the sizes whose zeros the lowering tracks, and no groups
  bool has_operators =
      false;  // every program scatters or reduces, and many gather, repeat and have several results
  bool is_one_einsum = false;  // one einsum, and what makes its operands
};

RandomProgram random_program(std::uint64_t seed, const ProgramOptions& options = {});

}  // namespace tensir::conformance
