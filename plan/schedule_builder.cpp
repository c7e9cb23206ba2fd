#include "plan/schedule_builder.h"

#include <iterator>
#include <sstream>

#include "lower/loops/queries.h"

namespace tensir::plan {

bool ScheduleBuilder::add(const Step& step) {
  if (!try_step(program_, step, vector_bytes_)) return false;
  steps_.push_back(step);
  return true;
}

std::vector<Nest> ScheduleBuilder::nests() const {
  std::vector<Nest> nests;
  for_each_nest(program_.body, [&](const Nest& nest) { nests.push_back(nest); });
  return nests;
}

Nest ScheduleBuilder::nest(const std::string& name) const {
  std::optional<Nest> found;
  for_each_nest(program_.body, [&](const Nest& nest) {
    if (nest.name == name) found = nest;
  });
  return std::move(found).value();
}

Step ScheduleBuilder::step_from(const std::string& line) {
  std::istringstream words(line);
  return {{std::istream_iterator<std::string>(words), {}}, {}};
}

const std::string& loop_name(const Nest& nest, AxisId axis) {
  return std::find_if(nest.loops.rbegin(), nest.loops.rend(),
                      [&](const Loop& loop) { return loop.axis == axis; })
      ->name;
}

}  // namespace tensir::plan
