#include "tune/fusion_variant.h"

#include <fmt/format.h>

#include <map>

#include "lower/schedule.h"

namespace tensir::tune {

std::string fusion_variant(const std::string& schedule) try {
  namespace step = lower::step;
  using NestLoop = std::pair<std::string, std::string>;
  std::map<NestLoop, std::int64_t> sizes;
  std::map<NestLoop, std::vector<std::string>> producers;
  std::vector<std::string> parts;
  for (const lower::Step& any : lower::parse_schedule({"", schedule}).steps) {
    if (const auto* registers = std::get_if<step::Registers>(&any.kind)) {
      for (const auto& size : registers->sizes) sizes[{registers->nest, size.first}] = size.second;
    } else if (const auto* fuse = std::get_if<step::Fuse>(&any.kind)) {
      std::vector<std::string>& fused = producers[{fuse->consumer, fuse->loop}];
      fused.insert(fused.begin(), fuse->producer);
    } else if (std::holds_alternative<step::Recompute>(any.kind)) {
      parts.push_back(lower::to_text(any));
    }
  }
  for (const auto& [place, fused] : producers) {
    parts.push_back(fmt::format("{} into {} at {}", fmt::join(fused, ", "), place.first, place.second));
    if (sizes.contains(place)) parts.back() += fmt::format("={}", sizes.at(place));
  }
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, "; "));
} catch (const ir::Error&) {
  return "not known";  // from the log of a later release
}

}  // namespace tensir::tune
