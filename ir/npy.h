// NumPy's .npy format.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "ir/tensor.h"

namespace tensir::ir {

bool is_npy(std::string_view bytes);

// Versions 1 to 3, in either order and byte order. Booleans become u8. `path` is for messages.
Tensor parse_npy(std::string_view bytes, const std::string& path);
Tensor read_npy(const std::filesystem::path& path);
// What follows the header, in an array of any type.
std::string_view npy_data(std::string_view bytes);
bool npy_holds_booleans(std::string_view bytes);

// The bytes of a file, for write_files().
std::string to_npy(const Tensor& tensor);

}  // namespace tensir::ir
