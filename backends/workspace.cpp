#include "backends/workspace.h"

#include <fmt/format.h>

#include <unordered_map>

#include "lower/library/gemm_shape.h"
#include "lower/loops/queries.h"
#include "lower/vector/vector_walk.h"

namespace tensir::backends {

const std::string_view kept_workspaces =
#include "backends/kept_workspaces.inc"
    ;

namespace {

constexpr std::string_view own_stack =
#include "backends/own_stack.inc"
    ;

// Half of the smallest stack. The rest is the caller's, the thread library's and a signal handler's.
constexpr std::int64_t most_stack_bytes = 32 << 10;
constexpr std::int64_t most_temporary_bytes_on_stack = 16 << 10;
// On a stack of our own: for signal handlers, and for the caller's parallel-for.
constexpr std::int64_t spare_stack_bytes = 256 << 10;

std::int64_t bytes_defined_by(const lower::Op& op) {
  if (lower::defined_by(op) == nullptr) return 0;
  return std::visit(
      [](const auto& node) -> std::int64_t {
        if constexpr (requires { node.type; })
          return std::max(8, node.type.lanes * ir::size_of(node.type.scalar));
        return 8;
      },
      op.node);
}

// Of all variables in the longest chain of calls: what frames take if no two variables share a place.
std::int64_t bytes_of_variables(const lower::Block& function) {
  std::int64_t own = 0;
  std::int64_t called = 0;
  const auto visit = [&](const auto& self, const lower::Block& block) -> void {
    for (const lower::Op& op : block) {
      own += bytes_defined_by(op);
      const auto* section = std::get_if<lower::Section>(&op.node);
      if (section != nullptr && section->outlined) {
        called = std::max(called, bytes_of_variables(section->body));
      } else {
        lower::for_each_block(op, [&](const lower::Block& inner) { self(self, inner); });
      }
    }
  };
  visit(visit, function);
  return own + called;
}

// The most that is alive at once. A variable lives until the end of the last op of its block that uses it.
std::int64_t live_bytes(const lower::Block& block) {
  std::unordered_map<lower::Var, std::size_t> last_use;
  for (std::size_t n = 0; n < block.size(); ++n) {
    const auto note = [&](const lower::Op& op) {
      lower::for_each_use(op, [&](lower::Var used) { last_use[used] = n; });
    };
    note(block[n]);
    lower::for_each_block(block[n], [&](const lower::Block& inner) { lower::for_each_op(inner, note); });
  }
  std::vector<std::int64_t> ending(block.size());
  std::int64_t live = 0;
  std::int64_t most = 0;
  for (std::size_t n = 0; n < block.size(); ++n) {
    if (const lower::Var* defined = lower::defined_by(block[n])) {
      live += bytes_defined_by(block[n]);
      ending[std::max(n, last_use[*defined])] += bytes_defined_by(block[n]);
    }
    most = std::max(most, live);
    lower::for_each_block(
        block[n], [&](const lower::Block& inner) { most = std::max(most, live + live_bytes(inner)); });
    live -= ending[n];
  }
  return most;
}

// LIBXSMM's code, and Eigen's without packing, keep to registers.
std::int64_t stack_bytes_of(const lower::GemmShape& shape) {
  if (shape.library == lower::Library::libxsmm || (shape.library == lower::Library::eigen && shape.unpacked))
    return 0;
  // Eigen packs two blocks of up to 128 KiB on the stack, and no version of BLIS states a bound.
  if (!shape.fixed_sizes) return 512 << 10;
  const std::int64_t entries = (shape.rows + shape.columns) * shape.depth + shape.rows * shape.columns;
  return entries * ir::size_of(shape.scalar) + (8 << 10);
}

std::int64_t library_stack_bytes(const lower::Kernel& kernel) {
  std::int64_t most = 0;
  lower::for_each_op(kernel.body, [&](const lower::Op& op) {
    if (const auto* gemm = std::get_if<lower::Gemm>(&op.node))
      most = std::max(most, stack_bytes_of(*gemm->shape));
  });
  return most;
}

}  // namespace

StackPlan::StackPlan(const lower::Kernel& kernel) {
  std::int64_t variables = bytes_of_variables(kernel.body);
  if (kernel.middle)
    variables += bytes_of_variables(kernel.middle->before) + bytes_of_variables(kernel.middle->body);
  // Compilers merge equal loads and move them out of loops, so some variables outlive their last use.
  const std::int64_t optimized = 2 * live_bytes(kernel.body) + variables / 4;
  // Without optimization, the operands of each helper have places too.
  const std::int64_t unoptimized = 8 * variables;
  const std::int64_t for_library = library_stack_bytes(kernel);
  holds_temporaries_ = kernel.workspace_bytes <= most_temporary_bytes_on_stack &&
                       kernel.workspace_bytes + optimized + for_library <= most_stack_bytes;
  const std::int64_t room =
      most_stack_bytes - (holds_temporaries_ ? kernel.workspace_bytes : 0) - for_library;
  const std::int64_t stack = lower::round_up(unoptimized + for_library + spare_stack_bytes, 4096);
  if (optimized > room) optimized_bytes_ = stack;
  if (unoptimized > room) unoptimized_bytes_ = stack;
}

std::string StackPlan::prelude() const { return unoptimized_bytes_ > 0 ? std::string(own_stack) : ""; }

std::string StackPlan::definitions() const {
  if (optimized_bytes_ == unoptimized_bytes_)
    return fmt::format("constexpr int64_t stack_bytes = {};\n", optimized_bytes_);
  return fmt::format("constexpr int64_t stack_bytes = TensirStack1::is_optimized ? 0 : {};\n",
                     unoptimized_bytes_);
}

std::string StackPlan::call(const std::string& top, const std::string& call) const {
  if (unoptimized_bytes_ == 0) return call + ";";
  return fmt::format("TENSIR_ON_STACK(stack_bytes, {}, {});", top, call);
}

}  // namespace tensir::backends
