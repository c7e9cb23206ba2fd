#pragma once

#include <fmt/format.h>

#include "lower/steps/steps.h"
#include "plan/namespace.h"

namespace tensir::plan {

// A schedule in the making, beside the loops that it gives. It holds only steps that were accepted.
class ScheduleBuilder {
 public:
  ScheduleBuilder(Program plain, int width) : program_(std::move(plain)), vector_bytes_(width) {}

  // False, with nothing changed, if the step is refused.
  bool add(const Step& step);
  template <class... Args>
  bool add(fmt::format_string<Args...> words, Args&&... args) {
    return add(step_from(fmt::format(words, std::forward<Args>(args)...)));
  }

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] int vector_bytes() const { return vector_bytes_; }
  // Copies, which stay valid while steps are added; but `collapse` changes the accesses of other nests too.
  [[nodiscard]] std::vector<Nest> nests() const;
  [[nodiscard]] Nest nest(const std::string& name) const;

  static Step step_from(const std::string& line);

 private:
  Program program_;
  int vector_bytes_;
  std::vector<Step> steps_;
};

// The name of the nest's innermost loop over the axis.
const std::string& loop_name(const Nest& nest, AxisId axis);

}  // namespace tensir::plan
