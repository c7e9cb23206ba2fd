// The steps that only leave a mark for expansion.
#include "lower/steps/request.h"

namespace tensir::lower {
namespace {

Loop& named_loop(Request& request) {
  const Site site = request.nest();
  return site.loop(request.word());
}

}  // namespace

void parallel(Request& request) { named_loop(request).parallel = true; }

void structural(Request& request) { named_loop(request).structural = true; }

void hoist(Request& request) {
  const Site site = request.nest();
  site.nest().loops[site.own_loop(request.word())].hoists = true;
}

void unroll(Request& request) {
  constexpr std::int64_t most = 64;
  Loop& loop = named_loop(request);
  loop.unroll = request.at_end() ? 0 : request.number();
  if (loop.unroll > most) refuse("the factor may be at most {}", most);
}

void lookahead(Request& request) {
  constexpr std::int64_t most = 64;
  Loop& loop = named_loop(request);
  loop.lookahead = request.at_end() ? 1 : request.number();
  if (loop.lookahead > most) refuse("a loop may look at most {} tiles ahead", most);
}

void roll(Request& request) {
  Nest& nest = request.nest().nest();
  nest.roll_from = request.number();
  if (nest.roll_from < 2) refuse("a loop needs at least 2 iterations");
}

void cluster(Request& request) {
  constexpr std::int64_t most = 1024;
  const Site site = request.nest();
  const Loop& loop = site.loop(request.word());
  if (!contains(axes_of(site.nest().result), loop.axis)) refuse("{} is no index of the result", loop.name);
  if (request.program.extents[loop.axis] > most) refuse("{} has more than {} indices", loop.name, most);
  site.nest().clustered = loop.axis;
}

void store(Request& request) {
  Buffer& buffer = request.program.buffers[request.buffer()];
  if (buffer.home != Home::constant) refuse("{} is not a constant", buffer.name);
  buffer.stored_dense = request.accept("dense");
  if (!buffer.stored_dense) request.expect("sparse");
}

void prefetch(Request& request) {
  constexpr std::int64_t most_ahead = 64;
  Program& program = request.program;
  const std::size_t first = program.prefetches.size();
  do {
    program.prefetches.push_back({request.group(), 1});
  } while (request.next_is_value());
  const std::int64_t ahead = request.accept("ahead") ? request.number() : 1;
  const bool into_l1 = request.accept("into");
  if (into_l1) request.expect("l1");
  if (request.accept("from")) program.prefetch_from = request.number();
  if (ahead > most_ahead) refuse("a prefetch may be at most {} blocks ahead", most_ahead);
  for (std::size_t i = first; i < program.prefetches.size(); ++i)
    program.prefetches[i] = {program.prefetches[i].group, ahead, into_l1, first};
}

}  // namespace tensir::lower
