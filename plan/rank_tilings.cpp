#include "plan/rank_tilings.h"

#include <fmt/format.h>

#include <numeric>

#include "lower/analysis/analyze_zeros.h"
#include "lower/analysis/invariants.h"
#include "lower/expand/expand.h"
#include "lower/lower.h"
#include "lower/vector/vector_walk.h"
#include "plan/factoring.h"
#include "plan/fibre_vectors.h"
#include "plan/large_nests.h"
#include "plan/prediction.h"
#include "plan/row_groups.h"
#include "plan/sparse_factors.h"
#include "plan/streaming.h"

namespace tensir::plan {
namespace {

constexpr std::size_t most_alternatives = 12;

Program with_invariants(Program program) {
  mark_invariants(program);
  return program;
}

class Pricer {
 public:
  Pricer(const ScheduleBuilder& builder, const Target& target, const Untiled& untiled, KnownPrices& known)
      : program_(with_invariants(builder.program())),
        target_(target),
        untiled_(untiled),
        known_(known),
        zeros_(analyze_zeros(program_)),
        memory_(plan_memory(program_)),
        expansion_(program_, zeros_, memory_, target.vector_bytes, target.vector_registers),
        runs_(runs_of_statements(program_)),
        scratch_({program_, target.vector_bytes}) {
    Block pointers;
    expansion_.point_to_items(pointers, none);
  }

  RankedTilings run() {
    RankedTilings priced;
    std::map<std::string, std::vector<const Statement*>> signatures;
    std::vector<std::string> order;
    std::size_t nests = 0;
    for_each_statement(program_.body, [&](const Statement& statement) {
      if (std::holds_alternative<Transfer>(statement.node))
        priced.cycles += code_of(statement).events.cycles();
      const auto* nest = std::get_if<Nest>(&statement.node);
      if (nest == nullptr) return;
      ++nests;
      if (nest->call) {
        priced.cycles += code_of(statement).events.cycles();
        return;
      }
      if (std::optional<SimilarNests> large = untiled_.contains(nest->name)
                                                  ? std::nullopt
                                                  : tilings_of_large_nest(program_, *nest, target_)) {
        priced.cycles += priced.sets.emplace_back(std::move(*large)).cycles;
        return;
      }
      const std::string signature =
          signature_of(program_, tileable(statement)) + std::to_string(room_in(statement).vector_registers);
      if (!signatures.contains(signature)) order.push_back(signature);
      signatures[signature].push_back(&statement);
    });
    // Each tile that is priced costs an expansion, so a long function gets fewer.
    const std::size_t tiles = std::clamp<std::size_t>(800 / std::max<std::size_t>(nests, 1), 2, 12);
    for (const std::string& signature : order)
      priced.cycles += priced.sets.emplace_back(ranked(signatures[signature], tiles)).cycles;
    return priced;
  }

 private:
  struct Priced {
    Tiling tiling;
    std::vector<Events> core;   // for each member
    std::vector<double> total;  // with the cache
    [[nodiscard]] double sum() const { return std::accumulate(total.begin(), total.end(), 0.0); }
  };

  // With the registers that are left for each index of the loops that fusion has sized.
  [[nodiscard]] Target room_in(const Statement& statement) const {
    const Nest& nest = std::get<Nest>(statement.node);
    const Nest free = tileable(statement);
    Target room = target_;
    for (const Loop& loop : nest.loops) {
      if (!contains(nest.tile_order, loop.axis) || contains(free.tile_order, loop.axis)) continue;
      const auto size = static_cast<int>(loop.step / (loop.axis == nest.vector_axis ? nest.lanes : 1));
      if (size > 1) room.vector_registers = std::max(4, room.vector_registers / size + 1);
    }
    return room;
  }

  KnownPrices::Code code_of(const Statement& statement) {
    expansion_.start_anew(statement);
    Block block = expand_statement(expansion_, statement);
    optimize_ops(block, expansion_.next_variable);
    const auto* nest = std::get_if<Nest>(&statement.node);
    const bool has_large_matrix = nest != nullptr && has_large_sparse_factor(program_, *nest);
    const double times = runs_.at(statement.id) * penalty_for_length(block, target_, has_large_matrix);
    return {Events().add(core_events(block, target_), times), arithmetic_in(block)};
  }

  // Equal in two sketches if the nest's code is, as far as its price goes.
  [[nodiscard]] std::string key_of(const Statement& statement, const Tiling& tiling) const {
    const Nest& nest = std::get<Nest>(statement.node);
    std::string key =
        fmt::format("{} {} {} {} {} {}", nest.name, signature_of(program_, nest), nest.factored_sums,
                    nest.mask != none, runs_.at(statement.id), block_items(program_));
    for (const Loop& loop : nest.loops) key += fmt::format(" {}", loop.step);
    for_each_access(nest, [&](const Access& access) {
      const Buffer& buffer = program_.buffers[access.buffer];
      key += buffer.name + (buffer.stored_dense ? "!" : "");
      for (const std::vector<Level>& mode : memory_.buffers[access.buffer].modes)
        key += fmt::format(" {}", mode.empty() ? 0 : mode[0].stride);
    });
    for (const Step& step : steps_for(tiling, tileable(statement))) key += to_text(step);
    return key;
  }

  const KnownPrices::Code& code_of(const Statement& statement, const Tiling& tiling) {
    const auto [known, is_new] = known_.code.try_emplace(key_of(statement, tiling));
    if (is_new) known->second = code_of(tiled(statement, tiling));
    return known->second;
  }

  double lines_of(const Statement& statement, const Tiling& tiling) {
    const auto [known, is_new] = known_.fetched_lines.try_emplace(key_of(statement, tiling));
    if (is_new) {
      known->second =
          runs_.at(statement.id) * fetched_lines(program_, std::get<Nest>(tiled(statement, tiling).node),
                                                 zeros_.nests.at(statement.id), target_);
    }
    return known->second;
  }

  // The nest as tilings see it: with only those axes in its tile that they may change.
  [[nodiscard]] Nest tileable(const Statement& statement) const {
    Nest nest = std::get<Nest>(statement.node);
    const auto kept = untiled_.find(nest.name);
    if (kept != untiled_.end())
      std::erase_if(nest.tile_order,
                    [&](AxisId axis) { return contains(kept->second, loop_name(nest, axis)); });
    return nest;
  }

  const Statement& tiled(const Statement& statement, const Tiling& tiling) {
    scratch_.program.body = {statement};
    // They are checked if the tiling is chosen.
    for (const Step& step : steps_for(tiling, tileable(statement))) apply_step(scratch_, step);
    return scratch_.program.body[0];
  }

  // The order of the loops hardly changes the code, so the core's part is taken from `like` if there is one.
  Priced price(const std::vector<const Statement*>& members, const Tiling& tiling, const Priced* like) {
    Priced priced{tiling, {}, {}};
    for (std::size_t m = 0; m < members.size(); ++m) {
      Events all =
          priced.core.emplace_back(like != nullptr ? like->core[m] : code_of(*members[m], tiling).events);
      add_moved_lines(all, lines_of(*members[m], tiling));
      priced.total.push_back(all.cycles());
    }
    return priced;
  }

  // Those that save arithmetic. Without that, the rolled loops of plain tiles are the safer bet.
  std::vector<Priced> factored_tilings(const std::vector<const Statement*>& members, const Tiling& plain) {
    constexpr double most_share = 0.9;
    const auto arithmetic = [&](const Tiling& tiling) {
      double count = 0;
      for (const Statement* member : members) count += code_of(*member, tiling).arithmetic;
      return count;
    };
    const auto tiles_of = [&](const Statement* member) {
      return factored_tiles(program_, tileable(*member), room_in(*member));
    };
    const std::vector<Tiling> tilings = tiles_of(members[0]);
    if (tilings.empty() ||
        std::ranges::any_of(members, [&](const Statement* member) { return tiles_of(member) != tilings; }) ||
        arithmetic(tilings[0]) > most_share * arithmetic(plain))
      return {};
    std::vector<Priced> priced;
    priced.reserve(tilings.size());
    for (const Tiling& tiling : tilings) priced.push_back(price(members, tiling, nullptr));
    return priced;
  }

  SimilarNests ranked(const std::vector<const Statement*>& members, std::size_t tiles) {
    const Nest nest = tileable(*members[0]);
    std::vector<Priced> firsts;  // each tile in its best order
    std::vector<Priced> others;
    std::vector<Tiling> candidates =
        row_group_tiles(program_, nest, zeros_.nests.at(members[0]->id), room_in(*members[0]));
    const auto offer = [&](const std::vector<Tiling>& more) {
      for (const Tiling& tile : more) {
        if (!contains(candidates, tile)) candidates.push_back(tile);
      }
    };
    // Each takes long to expand for a large matrix, and knows nothing of its zeros.
    if (candidates.empty() || !has_large_sparse_factor(program_, nest))
      offer(register_tiles(program_, nest, room_in(*members[0]), tiles));
    for (const Statement* member : members) {
      offer(row_tiles(program_, tileable(*member), target_));
      offer(short_mode_tiles(program_, tileable(*member), room_in(*member)));
    }
    offer(entrywise_tiles(program_, nest, target_));
    offer(turning_tiles(program_, nest));
    const auto is_fused = [&](const Statement* member) {
      return untiled_.contains(std::get<Nest>(member->node).name);
    };
    for (std::size_t m = 0; m < std::min(members.size(), tiles) && std::ranges::none_of(members, is_fused);
         ++m) {
      const std::optional<Tiling> tile = transposing_tile(program_, std::get<Nest>(members[m]->node));
      if (tile && !contains(candidates, *tile)) candidates.push_back(*tile);
    }
    for (const Tiling& tile : candidates) {
      const Priced plain = price(members, tile, nullptr);
      std::vector<Priced> orders;
      for (const Tiling& tiling : loop_orders(tile, program_, nest))
        orders.push_back(price(members, tiling, &plain));
      std::ranges::stable_sort(orders, {}, &Priced::sum);
      firsts.push_back(orders[0]);
      if (orders.size() > 1) others.push_back(orders[1]);
    }
    std::ranges::stable_sort(firsts, {}, &Priced::sum);
    std::ranges::stable_sort(others, {}, &Priced::sum);
    others.resize(std::min<std::size_t>(others.size(), 2));
    if (first_register_loop(program_, nest) < nest.loops.size()) {
      for (const std::int64_t roll_from : {std::int64_t{2}, std::int64_t{10}, never_rolled}) {
        Tiling tiling = firsts[0].tiling;
        tiling.roll_from = roll_from;
        const Priced rolled = price(members, tiling, nullptr);
        if (rolled.core != firsts[0].core && (others.empty() || rolled.core != others.back().core))
          others.push_back(rolled);
      }
    }
    for (const Tiling& tiling : hoisting_tiles(program_, nest, room_in(*members[0]), tiles / 2)) {
      others.push_back(price(members, tiling, nullptr));
    }
    std::ranges::move(factored_tilings(members, firsts[0].tiling), std::back_inserter(others));
    std::ranges::move(others, std::back_inserter(firsts));
    std::ranges::stable_sort(firsts, {}, &Priced::sum);

    SimilarNests similar;
    for (std::size_t m = 0; m < members.size(); ++m) {
      const Priced& best =
          *std::ranges::min_element(firsts, {}, [&](const Priced& priced) { return priced.total[m]; });
      similar.members.push_back({tileable(*members[m]), best.tiling});
      similar.cycles += best.total[m];
    }
    for (const Priced& priced : firsts) {
      const auto has_it = [&](const SimilarNests::Member& member) { return member.best == priced.tiling; };
      if (similar.alternatives.size() < most_alternatives && !std::ranges::all_of(similar.members, has_it)) {
        similar.alternatives.push_back(priced.tiling);
      }
    }
    return similar;
  }

  const Program program_;
  const Target& target_;
  const Untiled& untiled_;
  KnownPrices& known_;
  Zeros zeros_;
  Memory memory_;
  Expansion expansion_;                 // one for all nests, since making it takes a pass over the function
  std::map<StatementId, double> runs_;  // how often each runs for one block
  ScheduledLoops scratch_;              // holds one nest at a time
};

}  // namespace

RankedTilings rank_tilings(const ScheduleBuilder& builder, const Target& target, const Untiled& untiled,
                           KnownPrices& known) {
  return Pricer(builder, target, untiled, known).run();
}

}  // namespace tensir::plan
