#include "cli/item_axis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace tensir::cli {
namespace {

// The first `count` modes become the last.
ir::Tensor with_modes_rotated(const ir::Tensor& tensor, std::ptrdiff_t count) {
  std::vector<std::int64_t> extents = tensor.extents;
  std::int64_t rows = 1;
  for (std::ptrdiff_t mode = 0; mode < count; ++mode) rows *= extents[mode];
  std::rotate(extents.begin(), extents.begin() + count, extents.end());
  ir::Tensor rotated = ir::zero_tensor(tensor.scalar, extents);
  const std::int64_t entries = ir::entry_count(tensor);
  const std::int64_t size = ir::size_of(tensor.scalar);
  for (std::int64_t n = 0; n < entries; ++n)
    std::memcpy(&rotated.bytes[(n / rows + n % rows * (entries / rows)) * size], &tensor.bytes[n * size],
                size);
  return rotated;
}

struct GivenGroup {
  const ir::Value* argument = nullptr;
  ir::Tensor* tensor = nullptr;
  bool may_be_first = false;
  bool may_be_last = false;
};

// Those whose items have a mode.
std::vector<GivenGroup> given_groups(interp::Given& given, const ir::Function& function) {
  std::vector<GivenGroup> groups;
  for (const ir::ValueId id : function.body.parameters) {
    const ir::Value& argument = ir::value_of(function, id);
    const auto* group = std::get_if<ir::GroupType>(&argument.type);
    const auto found = given.find(argument.name);
    if (group == nullptr || group->item.extents.empty() || found == given.end()) continue;
    const std::vector<std::int64_t>& item = group->item.extents;
    const std::vector<std::int64_t>& all = found->second.extents;
    const bool has_order = all.size() == item.size() + 1;
    groups.push_back({&argument, &found->second,
                      has_order && std::equal(item.begin(), item.end(), all.begin() + 1),
                      has_order && std::equal(item.begin(), item.end(), all.begin())});
  }
  return groups;
}

std::string tuple_of(const std::vector<std::string>& modes) {
  return fmt::format("({})", fmt::join(modes, ", "));
}

std::string shapes_of(const ir::Type& type) {
  if (std::holds_alternative<ir::ScalarType>(type)) return "a number";
  const auto* group = std::get_if<ir::GroupType>(&type);
  const ir::MemrefType& item = group != nullptr ? group->item : std::get<ir::MemrefType>(type);
  std::vector<std::string> modes;
  for (const std::int64_t extent : item.extents) modes.push_back(std::to_string(extent));
  if (item.is_open) modes.back() = "N";
  if (group == nullptr) return tuple_of(modes);
  modes.emplace_back("items");
  const std::string last = tuple_of(modes);
  std::rotate(modes.begin(), modes.end() - 1, modes.end());
  return item.extents.empty() ? last : tuple_of(modes) + " or " + last;
}

}  // namespace

bool put_items_last(interp::Given& given, const ir::Function& function, bool are_first) {
  const std::vector<GivenGroup> groups = given_groups(given, function);
  for (const GivenGroup& group : groups) {
    if (group.may_be_first || (group.may_be_last && !are_first)) continue;
    throw ir::Error(fmt::format(
        "argument %{} is {}, but the data is {}{}; the arguments of @{} are:\n{}", group.argument->name,
        ir::to_string(group.argument->type), ir::shape_text(group.tensor->extents),
        are_first ? ", with the items first" : "", function.name, expected_shapes(function)));
  }
  const bool is_told = are_first;
  are_first = are_first || (std::ranges::all_of(groups, &GivenGroup::may_be_first) &&
                            !std::ranges::all_of(groups, &GivenGroup::may_be_last));
  for (const GivenGroup& group : groups) {
    if (!is_told && group.may_be_first && group.may_be_last && ir::entry_count(*group.tensor) > 1) {
      fmt::print(stderr, "tensir: note: the {} mode of %{}'s data is taken for its items\n",
                 are_first ? "first" : "last", group.argument->name);
    }
    if (are_first || !group.may_be_last) *group.tensor = with_modes_rotated(*group.tensor, 1);
  }
  return are_first;
}

ir::Tensor with_items_first(const ir::Tensor& items_last) {
  return with_modes_rotated(items_last, std::ssize(items_last.extents) - 1);
}

std::string expected_shapes(const ir::Function& function) {
  const std::vector<bool> written = ir::written_arguments(function);
  std::vector<std::string> lines;
  for (std::size_t n = 0; n < written.size(); ++n) {
    const ir::Value& argument = ir::argument_of(function, n);
    lines.push_back(fmt::format("  %{}: {}, {}{}", argument.name, ir::name_of(ir::scalar_of(argument.type)),
                                shapes_of(argument.type), written[n] ? ", written" : ""));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace tensir::cli
