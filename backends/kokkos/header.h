// The Kokkos interface of an emitted kernel. docs/kokkos.md describes it.
#pragma once

#include <string>

#include "lower/vector/vector_form.h"

namespace tensir::backends {

// The struct through which a header reaches its source. Needs no Kokkos.
std::string kokkos_description();
// All that the headers share: the description, the launch on host spaces, and the Views.
std::string kokkos_support();

// Needs kokkos_support() before it. `identity` is that of backends/symbols.h.
std::string kokkos_interface(const ir::Function& function, const lower::Kernel& kernel,
                             const std::string& identity);
std::string kokkos_header(const ir::Function& function, const lower::Kernel& kernel,
                          const std::string& identity);
// The interface, in the namespace Tensir_N_caller, and a function there that calls it on raw memory:
//   template <class Space>
//   void call(const Space&, int64_t first, int64_t count, void* const* arguments, const int64_t* items);
std::string kokkos_caller(const ir::Function& function, const lower::Kernel& kernel,
                          const std::string& identity);

}  // namespace tensir::backends
