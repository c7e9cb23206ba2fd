// A kernel over a rank's elements, whose interior runs while the results at its border travel.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "parts.h"
#include "views.h"

namespace common {

// A tensir kernel with all its arguments but the range of items.
using RangeKernel = std::function<void(std::int64_t first, std::int64_t count)>;

class Halo {
 public:
  using Buffer = Kokkos::View<double*>;

  // An entry is so many scalars in a row.
  Halo(int elements, const Border& border, int scalars_per_entry)
      : elements_(elements),
        border_end_(end_of_block(border.elements)),
        width_(scalars_per_entry),
        neighbors_(neighbors_across(border, width_)),
        entries_(filled(Kokkos::View<int*>("shared entries", border.shared.size()),
                        [&](const auto& host) {
                          for (std::size_t i = 0; i < border.shared.size(); ++i)
                            host(i) = border.shared[i].entry;
                        })),
        outgoing_("outgoing", border.shared.size() * width_),
        incoming_("incoming", outgoing_.size()),
        outgoing_on_host_(Kokkos::create_mirror_view(outgoing_)),
        incoming_on_host_(Kokkos::create_mirror_view(incoming_)) {}

  // Runs the kernel on all elements, and sends the shared entries of `results`, which only those at the
  // border write. Returns what the neighbours sent, in the order of Border::shared.
  const Buffer& run(const RangeKernel& kernel, const double* results) const {
    if (neighbors_.empty()) {
      kernel(0, elements_);
      return incoming_;
    }
    kernel(0, border_end_);
    pack(results);
    Kokkos::deep_copy(outgoing_on_host_, outgoing_);  // on the host, only a fence
    Exchange exchange(neighbors_, outgoing_on_host_.data(), incoming_on_host_.data());
    // The ranges are fixed, so that the order of sums does not depend on when messages arrive.
    std::int64_t first = border_end_;
    for (int ranges_left = interior_ranges; first < elements_; --ranges_left) {
      const std::int64_t end = end_of_block(first + (elements_ - first + ranges_left - 1) / ranges_left);
      kernel(first, end - first);
      exchange.make_progress();
      first = end;
    }
    exchange.wait();
    Kokkos::deep_copy(incoming_, incoming_on_host_);
    return incoming_;
  }

  // Public, as CUDA asks of a function with a lambda for the device.
  void pack(const double* results) const {
    const int width = width_;
    const auto entries = entries_;
    const Buffer outgoing = outgoing_;
    Kokkos::parallel_for(
        "pack the halo", entries.size(), KOKKOS_LAMBDA(std::int64_t i) {
          const double* entry = results + std::int64_t{entries(i)} * width;
          for (int scalar = 0; scalar < width; ++scalar) outgoing(i * width + scalar) = entry[scalar];
        });
  }

 private:
  // MPI moves the messages between them. More ranges measured slower.
  static constexpr int interior_ranges = 2;
  // Any range is right, but one that ends inside an interleaved block wastes lanes.
  static constexpr int widest_block = 64;

  std::int64_t end_of_block(std::int64_t item) const {
    return std::min((item + widest_block - 1) / widest_block * widest_block, elements_);
  }

  std::int64_t elements_;
  std::int64_t border_end_;
  int width_;
  std::vector<Neighbor> neighbors_;
  Kokkos::View<int*> entries_;
  Buffer outgoing_, incoming_;
  Buffer::HostMirror outgoing_on_host_, incoming_on_host_;
};

}  // namespace common
