#include "conformance/random/mutate.h"

#include <fmt/format.h>

#include <functional>

#include "interp/random.h"

namespace tensir::conformance {
namespace {

using lower::Block;

struct Site {
  std::string section;
  std::size_t position = 0;
  std::function<void()> apply;
};

class SiteFinder {
 public:
  SiteFinder(lower::Kernel& kernel, FaultKind kind, interp::Random& random)
      : kernel_(kernel), kind_(kind), random_(random) {}

  void search(Block& block, const std::string& section) {
    for (std::size_t n = 0; n < block.size(); ++n) {
      if (std::function<void()> apply = fault_at(block, n)) sites_.push_back({section, n, std::move(apply)});
      auto& node = block[n].node;
      if (auto* loop = std::get_if<lower::For>(&node)) search(loop->body, section);
      if (auto* inner = std::get_if<lower::Section>(&node)) search(inner->body, inner->name);
      if (auto* branch = std::get_if<lower::If>(&node)) {
        search(branch->then_body, section);
        search(branch->else_body, section);
      }
    }
  }
  [[nodiscard]] const std::vector<Site>& sites() const { return sites_; }

 private:
  std::function<void()> fault_at(Block& block, std::size_t n) {
    switch (kind_) {
      case FaultKind::dropped_term:
        if (!std::holds_alternative<lower::Accumulate>(block[n].node)) return {};
        return [&block, n] { block.erase(block.begin() + static_cast<std::ptrdiff_t>(n)); };
      case FaultKind::swapped_index:
        return swapped_index(block, n);
      case FaultKind::wrong_sign:
        return wrong_sign(block[n]);
      case FaultKind::short_loop:
        if (auto* loop = std::get_if<lower::For>(&block[n].node)) return [loop] { --loop->end; };
        return {};
      case FaultKind::stray_write:
        return stray_write(block, n);
      case FaultKind::wrong_factor:
        return wrong_factor(block[n]);
    }
    return {};
  }

  // Two counters trade strides, or, where loops are unrolled, two loads trade places.
  std::function<void()> swapped_index(Block& block, std::size_t n) {
    auto* load = std::get_if<lower::Load>(&block[n].node);
    if (load == nullptr) return {};
    lower::Index& index = load->address.bytes;
    if (index.terms.size() > 1 && index.terms.front().second != index.terms.back().second) {
      return [&index] { std::swap(index.terms.front().second, index.terms.back().second); };
    }
    std::vector<lower::Index*> others;
    for (std::size_t later = n + 1; later < std::min(block.size(), n + 200); ++later) {
      auto* other = std::get_if<lower::Load>(&block[later].node);
      if (other != nullptr && other->address.pointer == load->address.pointer &&
          other->address.bytes.terms == index.terms && other->address.bytes.offset != index.offset) {
        others.push_back(&other->address.bytes);
      }
    }
    if (others.empty()) return {};
    return [&index, other = random_.pick(others)] { std::swap(index.offset, other->offset); };
  }

  static std::function<void()> wrong_sign(lower::Op& op) {
    using enum ir::ScalarOp;
    if (auto* sum = std::get_if<lower::Accumulate>(&op.node))
      return [sum] { sum->subtracts = !sum->subtracts; };
    auto* compute = std::get_if<lower::Compute>(&op.node);
    if (compute == nullptr || (compute->op != add && compute->op != sub)) return {};
    return [compute] { compute->op = compute->op == add ? sub : add; };
  }

  // An entry of a constant, or a ratio that shared terms have taken out of one, is doubled.
  std::function<void()> wrong_factor(const lower::Op& op) {
    if (const auto* pointer = std::get_if<lower::Pointer>(&op.node))
      origins_[pointer->result] = origin_of(pointer->address);
    const auto* load = std::get_if<lower::Load>(&op.node);
    if (load == nullptr || !ir::is_float(load->type.scalar)) return {};
    const auto [pointer, offset] = origin_of(load->address);
    if (pointer != lower::given::pool(load->type.scalar)) return {};
    double& factor =
        std::get<double>(kernel_.pools.at(load->type.scalar).at(offset / ir::size_of(load->type.scalar)));
    return [&factor] { factor *= 2; };
  }

  // A pointer that the kernel is given and an offset, in the first trip of all loops.
  [[nodiscard]] std::pair<lower::Var, std::int64_t> origin_of(const lower::Address& address) const {
    const auto known = origins_.find(address.pointer);
    if (known == origins_.end()) return {address.pointer, address.bytes.offset};
    return {known->second.first, known->second.second + address.bytes.offset};
  }

  // A store is repeated a little way off, or a partial one takes a lane too many.
  std::function<void()> stray_write(Block& block, std::size_t n) {
    const auto* store = std::get_if<lower::Store>(&block[n].node);
    if (store == nullptr) return {};
    lower::Store stray = *store;
    if (stray.lanes.kind == lower::Lanes::Kind::adjacent && stray.lanes.count < stray.type.lanes) {
      ++stray.lanes.count;
    } else {
      const std::int64_t scalars = random_.pick({1, stray.type.lanes, 5 * stray.type.lanes});
      stray.address.bytes.offset += scalars * random_.sign() * ir::size_of(stray.type.scalar);
    }
    return [&block, n, stray] { block.insert(block.begin() + static_cast<std::ptrdiff_t>(n) + 1, {stray}); };
  }

  lower::Kernel& kernel_;
  FaultKind kind_;
  interp::Random& random_;
  std::vector<Site> sites_;
  std::map<lower::Var, std::pair<lower::Var, std::int64_t>> origins_;
};

}  // namespace

std::optional<std::string> mutate(lower::Kernel& kernel, FaultKind kind, std::uint64_t seed) {
  interp::Random random(seed);
  SiteFinder finder(kernel, kind, random);
  finder.search(kernel.body, "the body");
  if (finder.sites().empty()) return std::nullopt;
  const Site site = random.pick(finder.sites());
  site.apply();
  return fmt::format("{} at operation {} of a block in {}, one of {} places",
                     fault_kind_names.at(static_cast<std::size_t>(kind)), site.position, site.section,
                     finder.sites().size());
}

}  // namespace tensir::conformance
