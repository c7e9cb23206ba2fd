#include "interp/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "interp/memory.h"

namespace tensir::interp {
namespace {

struct ItemOffset {
  std::int64_t item = 0;
  std::int64_t offset = 0;
};

ItemOffset locate(const ir::GroupType& group, const ir::ArgumentMemory& memory, std::int64_t position) {
  const std::int64_t n = group.parameter;
  if (group.layout == ir::GroupLayout::distance) return {position / n, position % n};
  if (group.layout == ir::GroupLayout::interleaved) {
    const std::int64_t span = std::max<std::int64_t>(ir::span(group.item), 1);
    return {position / (n * span) * n + position % n, position / n % span};
  }
  std::optional<ItemOffset> nearest;
  for (std::int64_t item = 0; item < std::ssize(memory.item_starts); ++item) {
    const std::int64_t offset = position - memory.item_starts[item];
    if (offset >= 0 && (!nearest || offset < nearest->offset)) nearest = {item, offset};
  }
  return nearest.value_or(ItemOffset{0, position - (memory.item_starts.empty() ? 0 : memory.item_starts[0])});
}

std::string describe_entry(const ir::MemrefType& type, std::int64_t offset) {
  const Integers offsets = offsets_of(type.extents, type.strides);
  const auto found = std::ranges::find_if(offsets, [&](std::int64_t strided) {
    return offset >= 0 && position_of({.type = &type}, strided) == offset;
  });
  if (found == offsets.end()) return fmt::format("offset {}, which is no entry", offset);
  return fmt::format("entry [{}]", fmt::join(indices_of(found - offsets.begin(), type.extents), ", "));
}

std::string describe_place(const ir::Value& argument, const ir::ArgumentMemory& memory,
                           std::int64_t position) {
  if (const auto* group = std::get_if<ir::GroupType>(&argument.type)) {
    const ItemOffset place = locate(*group, memory, position);
    return fmt::format("%{}, item {}, {}", argument.name, place.item,
                       describe_entry(group->item, place.offset));
  }
  const auto* memref = std::get_if<ir::MemrefType>(&argument.type);
  return "%" + argument.name +
         (memref != nullptr ? ", " + describe_entry(ir::type_in_memory(*memref, memory), position) : "");
}

std::string spell(ir::Number number, ir::ScalarType type) {
  if (type == ir::ScalarType::f32) return fmt::format("{}", static_cast<float>(std::get<double>(number)));
  if (type == ir::ScalarType::f64) return fmt::format("{}", std::get<double>(number));
  if (type == ir::ScalarType::u64)
    return std::to_string(static_cast<std::uint64_t>(std::get<std::int64_t>(number)));
  return std::to_string(std::get<std::int64_t>(number));
}

// How far a value lies from the wanted one; infinite for one of the wrong kind.
double distance(ir::Number found, ir::Number wanted, const WrittenEntry& entry, ir::ScalarType type) {
  if (!ir::is_float(type)) {
    const std::int64_t a = std::get<std::int64_t>(found);
    const std::int64_t b = std::get<std::int64_t>(wanted);
    const std::uint64_t difference = static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b);
    return static_cast<double>(std::min(difference, -difference));
  }
  const double a = std::get<double>(found);
  const double b = std::get<double>(wanted);
  if (std::isnan(a)) return std::isnan(b) || entry.or_nan ? 0 : infinity;
  if (std::isinf(a)) return a == b || entry.or_infinite ? 0 : infinity;
  if (!std::isfinite(b) || (entry.is_copy && std::signbit(a) != std::signbit(b))) return infinity;
  return std::abs(a - b);
}

void judge_argument(const ir::Value& argument, const ir::ArgumentMemory& wanted,
                    const std::vector<WrittenEntry>& written, const ir::ArgumentMemory& found,
                    Verdict& verdict) {
  const ir::ScalarType type = ir::scalar_of(argument.type);
  const std::int64_t size = ir::size_of(type);
  const auto value = [&](const ir::ArgumentMemory& memory, std::int64_t position) {
    return ir::read_scalar(type, &memory.bytes[position * size]);
  };
  const auto differ = [&](std::int64_t begin, std::int64_t end) {
    return begin < end &&
           std::memcmp(&wanted.bytes[begin * size], &found.bytes[begin * size], (end - begin) * size) != 0;
  };
  const auto require_unchanged = [&](std::int64_t begin, std::int64_t end) {
    if (!differ(begin, end)) return;
    for (std::int64_t position = begin; position < end; ++position) {
      if (!differ(position, position + 1)) continue;
      ++verdict.stray_writes;
      if (!verdict.passed()) continue;
      verdict.message = fmt::format(
          "{}: must stay unchanged, but went from {} to {}", describe_place(argument, wanted, position),
          spell(value(wanted, position), type), spell(value(found, position), type));
    }
  };

  std::int64_t next = 0;
  for (const WrittenEntry& entry : written) {
    require_unchanged(next, entry.position);
    next = entry.position + 1;
    const double error = distance(value(found, entry.position), value(wanted, entry.position), entry, type);
    if (entry.bound == infinity) {
      ++verdict.undecided;
    } else if (error <= entry.bound) {
      if (error > 0) verdict.worst_share = std::max(verdict.worst_share, error / entry.bound);
    } else {
      ++verdict.wrong_values;
      if (!verdict.passed()) continue;
      verdict.message =
          fmt::format("{}: got {}, wanted {} {}", describe_place(argument, wanted, entry.position),
                      spell(value(found, entry.position), type), spell(value(wanted, entry.position), type),
                      entry.bound == 0 ? "exactly" : fmt::format("within {:.3g}", entry.bound));
    }
  }
  require_unchanged(next, std::ssize(wanted.bytes) / size);
}

}  // namespace

Verdict judge(const ir::Function& function, const Expectation& expectation, const ir::Call& after) {
  const std::vector<ir::ArgumentMemory>& wanted = expectation.after.arguments;
  const auto size = [](const ir::ArgumentMemory& memory) { return memory.bytes.size(); };
  if (!std::ranges::equal(wanted, after.arguments, {}, size, size)) {
    return {.message = "the result's buffers differ in number or size from those of the call"};
  }
  Verdict verdict;
  for (std::size_t n = 0; n < wanted.size(); ++n) {
    judge_argument(ir::argument_of(function, n), wanted[n], expectation.written[n], after.arguments[n],
                   verdict);
  }
  const std::int64_t offences = verdict.wrong_values + verdict.stray_writes;
  if (offences > 1) verdict.message += fmt::format(" (and {} more)", offences - 1);
  return verdict;
}

}  // namespace tensir::interp
