#include "ir/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "ir/files.h"
#include "ir/limits.h"
#include "ir/offsets.h"

namespace tensir::ir {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct Header {
  std::string_view descr;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

// Reads the Python dictionary at the start of a file.
class HeaderReader {
 public:
  explicit HeaderReader(std::string_view text) : rest_(text) {}

  Header read() {
    Header header;
    std::vector<std::string_view> keys;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) throw Error("it holds records; save a plain array of numbers");
        header.descr = string();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else if (key == "shape") {
        header.shape = shape();
      } else {
        throw Error("its header has the unknown key " + in_quotes(key));
      }
      if (std::ranges::count(keys, key) > 0) throw Error("its header repeats " + in_quotes(key));
      keys.push_back(key);
      if (!accept(",") && !rest_.starts_with('}')) damaged("',' or '}'");
    }
    if (keys.size() != 3) throw Error("its header lacks one of 'descr', 'fortran_order' and 'shape'");
    return header;
  }

 private:
  [[noreturn]] void damaged(const std::string& wanted) const {
    throw Error(fmt::format("its header is damaged: expected {} at {}", wanted, in_quotes(rest_)));
  }

  bool accept(std::string_view text) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) damaged(in_quotes(text));
  }

  std::string_view string() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  std::vector<std::int64_t> shape() {
    std::vector<std::int64_t> extents;
    expect("(");
    while (!accept(")")) {
      std::int64_t extent = 0;
      const auto parsed = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (parsed.ec != std::errc{} || extent < 0) damaged("an extent");
      rest_.remove_prefix(static_cast<std::size_t>(parsed.ptr - rest_.data()));
      accept("L");  // Python 2
      extents.push_back(extent);
      // A group's data has one more axis than its items.
      if (std::ssize(extents) > limits::order + 1)
        throw Error(fmt::format("it has more than {} axes", limits::order + 1));
      if (!accept(",") && !rest_.starts_with(')')) damaged("',' or ')'");
    }
    return extents;
  }

  std::string_view rest_;
};

std::string type_code(ScalarType type) { return fmt::format("{}{}", name_of(type).front(), size_of(type)); }

ScalarType scalar_for(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
  if (code == "b1") return ScalarType::u8;
  for (int index = 0; index < static_cast<int>(ScalarType::truth); ++index) {
    if (code == type_code(static_cast<ScalarType>(index))) return static_cast<ScalarType>(index);
  }
  throw Error(
      fmt::format("its type {} is not supported; save it as float32, float64 or integers", in_quotes(descr)));
}

// Takes the header off the front of `bytes`.
Header take_header(std::string_view& bytes) {
  if (!is_npy(bytes)) throw Error("it is not a .npy file");
  const auto take = [&](std::size_t count) {
    if (bytes.size() < count) throw Error("it ends inside its header");
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  };
  const int version = static_cast<unsigned char>(take(magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) throw Error(fmt::format("its format version {} is not 1, 2 or 3", version));
  std::size_t length = 0;
  unsigned shift = 0;
  for (const char byte : take(version == 1 ? 2 : 4)) {
    length |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return HeaderReader(take(length)).read();
}

Tensor decode(std::string_view bytes) {
  const Header header = take_header(bytes);
  const ScalarType scalar = scalar_for(header.descr);
  const std::int64_t size = size_of(scalar);
  std::int64_t needed = std::ranges::count(header.shape, 0) > 0 ? 0 : size;
  for (const std::int64_t extent : header.shape) {
    if (__builtin_mul_overflow(needed, extent, &needed)) throw Error("the size of its shape overflows");
  }
  if (needed != std::ssize(bytes)) {
    throw Error(fmt::format("{} in {} takes {} bytes, but it holds {}", shape_text(header.shape),
                            name_of(scalar), needed, bytes.size()));
  }
  Tensor tensor = zero_tensor(scalar, header.shape);
  if (needed == 0) return tensor;

  std::vector<std::int64_t> strides(header.shape.size());
  std::int64_t stride = size;
  for (std::size_t step = 0; step < strides.size(); ++step) {
    const std::size_t mode = header.fortran_order ? step : strides.size() - 1 - step;
    strides[mode] = stride;
    stride *= header.shape[mode];
  }
  const bool swapped = header.descr.starts_with(native_order == '<' ? '>' : '<');
  for_each_offset(header.shape, strides, [&](std::int64_t position, std::int64_t offset) {
    std::byte* const to = tensor.bytes.data() + position * size;
    std::memcpy(to, bytes.data() + offset, static_cast<std::size_t>(size));
    if (swapped) std::reverse(to, to + size);
  });
  return tensor;
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

Tensor parse_npy(std::string_view bytes, const std::string& path) {
  try {
    return decode(bytes);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path, error.what()));
  }
}

std::string_view npy_data(std::string_view bytes) {
  take_header(bytes);
  return bytes;
}

bool npy_holds_booleans(std::string_view bytes) { return take_header(bytes).descr.ends_with("b1"); }

Tensor read_npy(const std::filesystem::path& path) { return parse_npy(read_file(path), path.string()); }

std::string to_npy(const Tensor& tensor) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble = magic.size() + 4;
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
                                   size_of(tensor.scalar) == 1 ? '|' : native_order, type_code(tensor.scalar),
                                   tensor.extents.size() > 1 ? "True" : "False",
                                   fmt::join(tensor.extents, ", "), tensor.extents.size() == 1 ? "," : "");
  header.append(alignment - 1 - (preamble + header.size()) % alignment, ' ');
  header += '\n';
  std::string bytes(magic);
  bytes += {'\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  bytes += std::string_view(reinterpret_cast<const char*>(tensor.bytes.data()), tensor.bytes.size());
  return bytes;
}

}  // namespace tensir::ir
