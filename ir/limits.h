// Sizes past which input is refused. Within them, no offset or byte count overflows 64 bits.
#pragma once

#include <cstdint>

namespace tensir::ir::limits {

inline constexpr std::int64_t program_bytes = std::int64_t{1} << 25;
inline constexpr std::int64_t source_bytes = std::int64_t{1} << 28;     // any other text
inline constexpr std::int64_t data_file_bytes = std::int64_t{1} << 34;  // a .npy file
inline constexpr std::int64_t archive_bytes = std::int64_t{1} << 30;    // an .npz file, unpacked
inline constexpr int nesting = 64;                                      // regions within regions
inline constexpr int order = 32;                                        // modes of one tensor
inline constexpr int expression_nesting = 256;                          // parentheses and unary operators
inline constexpr int call_nesting = 64;
// What the calls and expressions of a program add to it.
inline constexpr std::int64_t expanded_instructions = std::int64_t{1} << 18;
inline constexpr int einsum_inputs = 16;
inline constexpr std::int64_t extent = (std::int64_t{1} << 31) - 1;
inline constexpr std::int64_t interleave_width = 1024;
// One memref, one step of a `distance` group, or one interleaved block.
inline constexpr std::int64_t tensor_bytes = std::int64_t{1} << 40;
inline constexpr std::int64_t constant_bytes = std::int64_t{1} << 30;   // all constants and patterns
inline constexpr std::int64_t temporary_bytes = std::int64_t{1} << 36;  // all temporaries of a function
// The search for an entry that two views share: steps for a program, and further ones for each pair.
inline constexpr std::int64_t overlap_steps = std::int64_t{1} << 22;
inline constexpr std::int64_t overlap_steps_each = 256;
// What tensir itself allocates for one tensor or argument.
inline constexpr std::int64_t allocation_bytes = std::int64_t{1} << 34;

}  // namespace tensir::ir::limits
