// Cutting a mesh into a part for each rank, and what the parts share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

#include "ranks.h"

namespace common {

// The elements beyond an element's faces; -1 where there is none.
using FaceNeighbors = std::function<std::vector<int>(int element)>;

// The rank that is to own each element. For rank 0 alone.
std::vector<int> cut(int elements, const FaceNeighbors& neighbors_of);

// Throws on all ranks if rank 0's `owners` leave one without elements.
std::vector<int> elements_per_rank(const std::vector<int>& owners);

// Gives each rank the records of its elements, in their order. Only rank 0 needs the owners and the mesh.
template <class RecordOf>
auto hand_out(const std::vector<int>& owners, const RecordOf& record_of) {
  using Record = decltype(record_of(0));
  static_assert(std::is_trivially_copyable_v<Record>);
  const std::vector<int> counts = elements_per_rank(owners);
  std::vector<int> next(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), 0);
  std::vector<Record> records(owners.size());
  for (std::size_t element = 0; element < owners.size(); ++element)
    records[next[owners[element]]++] = record_of(static_cast<int>(element));
  const std::vector<std::byte> bytes = scatter(records.data(), sizeof(Record), counts);
  std::vector<Record> own(bytes.size() / sizeof(Record));
  std::memcpy(own.data(), bytes.data(), bytes.size());
  return own;
}

// Puts the elements that touch another rank's first, so that they and the interior are two ranges of items.
// A record's `owners` are those of the elements around it, or -1. Returns how many they are.
template <class Record>
int put_border_first(std::vector<Record>& records) {
  const auto is_foreign = [own = rank()](int owner) { return owner >= 0 && owner != own; };
  const auto interior = std::stable_partition(records.begin(), records.end(), [&](const Record& record) {
    return std::any_of(record.owners.begin(), record.owners.end(), is_foreign);
  });
  return static_cast<int>(interior - records.begin());
}

// A face or a node that another rank has too.
struct Shared {
  int rank = 0;
  std::int64_t name = 0;  // the same on both ranks
  int entry = 0;          // its number here
};

struct Border {
  int elements = 0;
  std::vector<Shared> shared;  // in the order of the messages
};

// Sorts them, so that both ends of a message agree on its order.
Border make_border(int elements, std::vector<Shared> shared);
std::vector<Neighbor> neighbors_across(const Border& border, int scalars_per_entry);

// Prints the most elements, neighbours and halo that any rank has, unless there is one rank.
void print_largest_part(int elements, const Border& border, int scalars_per_entry);

}  // namespace common
