#include <fmt/format.h>

#include <cmath>

#include "lower/loops/queries.h"
#include "lower/steps/vectorize_items.h"

namespace tensir::lower {
namespace {

struct Context {
  int region = 0;
  BufferId mask = none;
  std::set<int> regions_under_mask{};  // what is declared there is dead in the other lanes
  double share_of_items = 1;
};

// As wide as the values that it chooses between, which saves converting it for each store.
ir::ScalarType mask_type(const Program& program, const Statements& body) {
  int widest = 0;
  for_each_nest(body, [&](const Nest& nest) {
    if (!nest.loops.empty())
      widest = std::max(widest, ir::size_of(program.buffers[nest.result.buffer].scalar));
  });
  return widest == 8 ? ir::ScalarType::i64 : ir::ScalarType::i32;
}

class Masker {
 public:
  explicit Masker(Program& program) : program_(program) {}

  void rewrite(Statements& statements, const Context& context) {
    Statements rewritten;
    for (Statement& statement : statements) {
      auto* varying = std::get_if<Branch>(&statement.node);
      if (varying != nullptr && program_.buffers[varying->condition].varies) {
        add_side(rewritten, *varying, true, context);
        add_side(rewritten, *varying, false, context);
        continue;
      }
      std::visit(Overloaded{[&](Nest& nest) {
                              for_each_result(nest, [&](const Access& access) {
                                const Buffer& result = program_.buffers[access.buffer];
                                if (result.varies && !context.regions_under_mask.contains(result.region))
                                  nest.mask = context.mask;
                              });
                            },
                            [&](Band& band) { rewrite(band.body, context); },
                            [&](Repeat& repeat) { rewrite(repeat.body, within(context, repeat.region)); },
                            [&](Branch& branch) {
                              rewrite(branch.then_body, within(context, branch.then_region));
                              rewrite(branch.else_body, within(context, branch.else_region));
                            },
                            [&](Transfer& transfer) { transfer.mask = context.mask; }},
                 statement.node);
      rewritten.push_back(std::move(statement));
    }
    statements = std::move(rewritten);
  }

 private:
  static Context within(Context context, int region) {
    context.region = region;
    context.regions_under_mask.insert(region);
    return context;
  }

  [[nodiscard]] double share_of_blocks(double share_of_items) const {
    return 1 - std::pow(1 - share_of_items, static_cast<double>(block_items(program_)));
  }

  void add_side(Statements& out, Branch& branch, bool then, const Context& outer) {
    Statements& body = then ? branch.then_body : branch.else_body;
    if (body.empty()) return;
    const int region = then ? branch.then_region : branch.else_region;
    const ir::ScalarType type = mask_type(program_, body);
    Buffer buffer{
        fmt::format("{}/{}{}", program_.buffers[branch.condition].name, then ? "then" : "else", region),
        type};
    buffer.varies = true;
    buffer.region = outer.region;
    const BufferId mask = add_buffer(program_, buffer);

    MapBody choice{{{ir::ScalarType::truth, Access{branch.condition, {}}},
                    {type, number_of(type, 0)},
                    {type, number_of(type, -1)}}};
    if (outer.mask != none) {
      choice.values.back() = {program_.buffers[outer.mask].scalar, Access{outer.mask, {}}};
      choice.values.push_back({type, MapBody::Operation{ir::ScalarOp::cast, {2}}});
    }
    const int active = static_cast<int>(choice.values.size()) - 1;
    choice.values.push_back(
        {type, MapBody::Operation{ir::ScalarOp::select, {0, then ? active : 1, then ? 1 : active}}});
    out.push_back(make_statement(program_, Nest{buffer.name, {mask, {}}, std::move(choice)}));

    const double share = outer.share_of_items * (then ? branch.likelihood : 1 - branch.likelihood);
    rewrite(body, {region, mask, {region}, share});
    const double likelihood = share_of_blocks(share) / std::max(share_of_blocks(outer.share_of_items), 1e-9);
    out.push_back(make_statement(program_, Branch{mask, region, region, std::move(body), {}, likelihood}));
  }

  Program& program_;
};

}  // namespace

void mask_branches(Program& program) { Masker(program).rewrite(program.body, {}); }

}  // namespace tensir::lower
