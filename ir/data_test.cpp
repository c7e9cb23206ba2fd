// Files, and the memory of a call.
#include <fmt/format.h>
#include <unistd.h>

#include "ir/call.h"
#include "ir/files.h"
#include "ir/limits.h"
#include "ir/matrix_market.h"
#include "ir/npy.h"
#include "ir/parser.h"
#include "ir/testing.h"

namespace tensir::ir {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Values = std::vector<double>;

struct Folder {
  Folder() { fs::create_directories(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path); }
  fs::path path = fs::temp_directory_path() / fmt::format("tensir ir test {}", getpid());
};

Tensor tensor_of(std::vector<std::int64_t> extents, const Values& values,
                 ScalarType scalar = ScalarType::f64) {
  Tensor tensor = zero_tensor(scalar, std::move(extents));
  std::int64_t position = 0;
  for (const double value : values) set_entry(tensor, position++, value);
  return tensor;
}

Values values_of(const Tensor& tensor) {
  const Tensor real = convert(tensor, ScalarType::f64, "");
  Values values;
  for (std::int64_t position = 0; position < entry_count(real); ++position) {
    values.push_back(std::get<double>(entry(real, position)));
  }
  return values;
}

template <class Step>
bool fails_with(std::string_view words, Step step) try {
  step();
  return false;
} catch (const Error& error) {
  UNSCOPED_INFO(error.what());
  return std::string_view(error.what()).find(words) != std::string_view::npos;
}

Values matrix(const std::string& text, ScalarType scalar = ScalarType::f64) {
  const auto read = parse_matrix_market({"m.mtx", text}, scalar);
  const auto* listed = std::get_if<Coordinates>(&read);
  return values_of(listed == nullptr
                       ? std::get<Tensor>(read)
                       : SparseTensor(listed->extents, listed->positions, listed->values).dense());
}

std::string npy(char version, const std::string& header, const std::string& data) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

Value argument(const std::string& type) {
  const std::string text = "pattern @p : 2x2 = [(1,0), (0,1)] define @f(%A: " + type + ") {}";
  return parse_module({"test.tir", text}).functions[0].values[0];
}

TEST_CASE("every kind of Matrix Market file") {
  const std::string banner = "%%MatrixMarket matrix ";
  CHECK(matrix(banner + "coordinate real general\n2 3 2\n2 3 -1.5\n1 2 4\n") == Values{0, 0, 4, 0, 0, -1.5});
  CHECK(matrix(banner + "coordinate integer symmetric\n2 2 2\n2 1 3\n2 2 7\n") == Values{0, 3, 3, 7});
  CHECK(matrix(banner + "coordinate real skew-symmetric\n2 2 1\n2 1 -3\n") == Values{0, -3, 3, 0});
  CHECK(matrix(banner + "coordinate pattern symmetric\n2 2 1\n1 2\n") == Values{0, 1, 1, 0});
  CHECK(matrix(banner + "coordinate real general\n1 2 0") == Values{0, 0});
  CHECK(matrix(banner + "array real general\n2 2\n1\n2\n3\n4\n") == Values{1, 2, 3, 4});
  CHECK(matrix(banner + "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n") ==
        Values{1, 2, 3, 2, 4, 5, 3, 5, 6});
  CHECK(matrix(banner + "array integer skew-symmetric\n3 3\n1\n2\n3\n", ScalarType::i8) ==
        Values{0, 1, 2, -1, 0, 3, -2, -3, 0});
  CHECK(matrix("\xEF\xBB\xBF\r\n%%matrixmarket MATRIX Array REAL General \r\n% note\r\n\r\n "
               "2\t1\r\n+1.5D+01\r\n\r\n"
               "% note\r\n-.25E0 % note") == Values{15, -0.25});
  CHECK(matrix(banner + "array real general\n1 1\n1.00000005960464477539062500000001\n", ScalarType::f32) ==
        Values{1 + 0x1p-23});
}

TEST_CASE("a damaged Matrix Market file is refused at its place") {
  const auto refuses = [](std::string_view words, const std::string& body,
                          ScalarType scalar = ScalarType::f64) {
    return fails_with(words, [&] { matrix("%%MatrixMarket matrix coordinate " + body, scalar); });
  };
  CHECK(refuses("m.mtx:1:34: error: 'complex' is not supported", "complex general\n1 1 0\n"));
  CHECK(refuses("m.mtx:3:1: error: the row must be an integer from 1 to 2, not '0'",
                "real general\n2 2 1\n0 1 1\n"));
  CHECK(refuses("ends after 1 of its 2 entries", "real general\n2 2 2\n1 1 1\n"));
  CHECK(refuses("m.mtx:4:1: error: the file has more than", "real general\n2 2 1\n1 1 1\n2 2 1\n"));
  CHECK(refuses("m.mtx:4:1: error: row 2, column 1 is given twice", "real symmetric\n2 2 2\n2 1 1\n1 2 1\n"));
  CHECK(refuses("'1,5' is not a number", "real general\n2 2 1\n1 1 1,5\n"));
  CHECK(refuses("only zeros on its diagonal", "real skew-symmetric\n2 2 1\n1 1 1\n"));
  CHECK(refuses("'1e39' does not fit f32", "real general\n1 1 1\n1 1 1e39\n", ScalarType::f32));
  CHECK(refuses("'-2' does not fit u8", "integer skew-symmetric\n2 2 1\n2 1 2\n", ScalarType::u8));
  CHECK(refuses("'-1' does not fit u8", "pattern skew-symmetric\n2 2 1\n2 1\n", ScalarType::u8));
  CHECK(refuses("past the limit", "real general\n2000000000 2000000000 0\n"));
}

TEST_CASE(".npy files of each version, order and byte order") {
  const auto read = [](char version, const char* descr, const char* fortran, const std::string& data) {
    const std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': (2, 3), }}\n", descr, fortran);
    const Tensor tensor = parse_npy(npy(version, header, data), "a.npy");
    CHECK(tensor.extents == std::vector<std::int64_t>{2, 3});
    return values_of(tensor);
  };
  CHECK(read(1, "|i1", "False", "\1\2\3\4\5\xFF") == Values{1, 4, 2, 5, 3, -1});
  CHECK(read(2, "<u2", "True", "\1\0\2\0\3\0\4\0\5\0\0\1"s) == Values{1, 2, 3, 4, 5, 256});
  CHECK(read(3, ">i2", "False", "\0\1\0\2\0\3\0\4\0\5\1\0"s) == Values{1, 4, 2, 5, 3, 256});
  CHECK(read(1, "|b1", "True", "\1\0\0\0\0\1"s) == Values{1, 0, 0, 0, 0, 1});
  CHECK(values_of(parse_npy(npy(1, R"({"shape":(1L,),"fortran_order":False,"descr":">f4"})", "\xC0\x20\0\0"s),
                            "")) == Values{-2.5});
}

TEST_CASE("a written .npy file has NumPy's form, and reads back in every type") {
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }";
  CHECK(to_npy(tensor_of({1}, {-2.5}, ScalarType::f32)) ==
        npy(1, header + std::string(117 - header.size(), ' ') + "\n", "\0\0\x20\xC0"s));
  for (int index = 0; index < static_cast<int>(ScalarType::truth); ++index) {
    const Tensor tensor = tensor_of({2, 1, 3}, {1, 2, 3, 4, 5, 6}, static_cast<ScalarType>(index));
    const Tensor again = parse_npy(to_npy(tensor), "a.npy");
    CHECK((again.scalar == tensor.scalar && again.extents == tensor.extents && again.bytes == tensor.bytes));
  }
}

TEST_CASE("a damaged .npy file is refused with the cause") {
  const auto refuses = [](std::string_view words, const char* descr, const char* shape) {
    const std::string header =
        fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': {}}}", descr, shape);
    return fails_with(words, [&] { parse_npy(npy(1, header, "1234"), "a.npy"); });
  };
  CHECK(refuses("cannot read a.npy: 2 in f32 takes 8 bytes, but it holds 4", "'<f4'", "(2,)"));
  CHECK(refuses("overflows", "'<f4'", "(4294967296, 4294967296)"));
  CHECK(refuses("'|O' is not supported", "'|O'", "()"));
  CHECK(refuses("records", "[('a', '<f4')]", "()"));
  CHECK(refuses("expected an extent", "'<f4'", "(-1,)"));
  CHECK(fails_with("not a .npy file", [] { parse_npy("1 2 3", "a.npy"); }));
  CHECK(fails_with("ends inside its header", [] { parse_npy("\x93NUMPY\1", "a.npy"); }));
}

TEST_CASE("constants and patterns come from files beside the program") {
  const Folder folder;
  write_files(
      {{folder.path / "p.tir",
        "pattern @listed : 2x2 = file \"data/a.mtx\" pattern @dense : 2x2 = file \"data/a.npy\"\n"
        "constant @K : memref<f32x2x2,strided<2,1>> = file \"data/a.npy\"\n"
        "constant @v : memref<i8x2> = file \"data/row.mtx\""},
       {folder.path / "data/a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 0\n2 1 5\n"},
       {folder.path / "data/row.mtx", "%%MatrixMarket matrix array real general\n1 2\n3.0\n-4\n"},
       {folder.path / "data/a.npy", to_npy(tensor_of({2, 2}, {0, 0.1, 0, 3}))}});
  const Module module = load_module(folder.path / "p.tir");
  CHECK(module.patterns[0]->entries == std::vector<Pattern::Entry>{{1, 0}, {0, 1}});
  CHECK(module.patterns[1]->entries == std::vector<Pattern::Entry>{{1, 0}, {1, 1}});
  CHECK(values_of(module.constants[0].data.dense()) == Values{0, 0.1F, 0, 3});
  CHECK(values_of(module.constants[1].data.dense()) == Values{3, -4});
}

TEST_CASE("a failed write leaves earlier outputs whole, and no draft") {
  const Folder folder;
  const fs::path kept = folder.path / "kept";
  write_files({{kept, "old"}});
  CHECK(fails_with("cannot write", [&] { write_files({{kept, "new"}, {kept / "inside a file", ""}}); }));
  CHECK(fails_with("is a directory", [&] { write_files({{kept, "new"}, {folder.path, ""}}); }));
  CHECK(read_file(kept) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("writing keeps a link and a file's permissions") {
  const Folder folder;
  write_files({{folder.path / "file", "old"}});
  fs::permissions(folder.path / "file", fs::perms::owner_all);
  fs::create_symlink("file", folder.path / "link");
  write_files({{folder.path / "link", "new"}});
  CHECK(read_file(folder.path / "file") == "new");
  CHECK(fs::status(folder.path / "file").permissions() == fs::perms::owner_all);
}

TEST_CASE("a missing file, a folder and a file past the limit are refused") {
  const Folder folder;
  const fs::path path = folder.path / "a.tir";
  CHECK(fails_with("a.tir: No such file", [&] { read_source(path); }));
  CHECK(fails_with("Is a directory", [&] { read_source(folder.path); }));
  write_files({{path, ""}});
  fs::resize_file(path, limits::program_bytes + 1);
  CHECK(fails_with("past the limit of 33554432 bytes", [&] { load_module(path); }));
  fs::resize_file(path, limits::source_bytes + 1);
  CHECK(fails_with("past the limit of 268435456 bytes", [&] { read_source(path); }));
}

TEST_CASE("an argument is laid out as the C interface has it") {
  const auto laid_out = [](const std::string& type, const Tensor& tensor) {
    const ArgumentMemory memory = to_memory(argument(type), tensor);
    CHECK(values_of(from_memory(argument(type), memory)) == values_of(tensor));
    return values_of({ScalarType::f32, {std::ssize(memory.bytes) / 4}, memory.bytes});
  };
  const Tensor six = tensor_of({2, 3}, {1, 2, 3, 4, 5, 6}, ScalarType::i16);
  CHECK(laid_out("memref<f32x2>", tensor_of({2, 1}, {7, 8})) == Values{7, 8});
  CHECK(laid_out("f32", tensor_of({}, {7})) == Values{7});
  CHECK(laid_out("memref<f32x2x3,strided<4,1>>", six) == Values{1, 3, 5, 0, 2, 4, 6});
  CHECK(laid_out("memref<f32x2x2,csc<@p>>", tensor_of({2, 2}, {0, 2, 3, 0})) == Values{2, 3});
  CHECK(laid_out("group<memref<f32x2>,distance<3>>", six) == Values{1, 2, 0, 3, 4, 0, 5, 6, 0});
  CHECK(laid_out("group<memref<f32x2,strided<2>>,interleaved<2>>", six) ==
        Values{1, 3, 0, 0, 2, 4, 5, 0, 0, 0, 6, 0});
  CHECK(laid_out("group<memref<f32x2>,pointers>", six) == Values{1, 2, 3, 4, 5, 6});
  CHECK(to_memory(argument("group<memref<f32x2>,pointers>"), six).item_starts ==
        std::vector<std::int64_t>{0, 2, 4});
}

TEST_CASE("data that an argument cannot hold is refused by name") {
  const auto refuses = [](std::string_view words, const std::string& type, const Tensor& tensor) {
    return fails_with(words, [&] { to_memory(argument(type), tensor); });
  };
  const Tensor data = tensor_of({2, 1}, {1, 2.5});
  CHECK(
      refuses("%A is memref<f32x1x2> and needs the shape 1x2, but the data is 2x1", "memref<f32x1x2>", data));
  CHECK(refuses("needs the shape 2x1xN for N items", "group<memref<f32x2x1>,pointers>", data));
  CHECK(refuses("argument %A: 2.5 at (1, 0) does not fit i32", "memref<i32x2x1>", data));
  CHECK(refuses("1e+39 does not fit f32", "f32", tensor_of({}, {1e39})));
  CHECK(refuses("does not fit i64", "i64", tensor_of({}, {0x1p63})));
  CHECK(refuses("9223372036854775808 does not fit i64", "i64", tensor_of({}, {0x1p63}, ScalarType::u64)));
  CHECK(refuses("a non-zero at (1, 1, 1), outside the pattern @p", "group<memref<f32x2x2,csc<@p>>,pointers>",
                tensor_of({2, 2, 2}, {0, 1, 1, 0, 0, 1, 1, 1})));
  CHECK(refuses("past the limit", "group<memref<f32x2>,distance<100000000000>>", data));
}

}  // namespace
}  // namespace tensir::ir
