// The files in which people have their matrices.
#include "ir/data_file.h"

#include <fmt/format.h>
#include <unistd.h>
#include <zip.h>
#include <zlib.h>

#include <map>

#include "ir/compression.h"
#include "ir/files.h"
#include "ir/npy.h"
#include "ir/parser.h"
#include "ir/test_support.h"
#include "ir/testing.h"

namespace tensir::ir {
namespace {

using namespace std::string_literals;
using Reals = std::vector<double>;
using Arrays = std::map<std::string, std::string>;

struct ScratchFile {
  explicit ScratchFile(const std::string& bytes) { write_files({{path, bytes}}); }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { std::filesystem::remove(path); }
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / fmt::format("tensir data {}", getpid());
};

std::string array_of(const Reals& values, ScalarType scalar = ScalarType::i32,
                     std::vector<std::int64_t> extents = {}) {
  Tensor tensor = zero_tensor(scalar, extents.empty() ? std::vector{std::ssize(values)} : std::move(extents));
  for (std::int64_t n = 0; n < std::ssize(values); ++n) set_entry(tensor, n, values[n]);
  return to_npy(tensor);
}

std::string gzipped(const std::string& text) {
  const ScratchFile file("");
  gzFile packed = gzopen(file.path.c_str(), "wb");
  gzwrite(packed, text.data(), static_cast<unsigned>(text.size()));
  gzclose(packed);
  return read_file(file.path);
}

std::string zipped(const Arrays& arrays) {
  const ScratchFile file("");
  zip_t* archive = zip_open(file.path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : arrays)
    zip_file_add(archive, (name + ".npy").c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0),
                 0);
  zip_close(archive);
  return read_file(file.path);
}

// As scipy.sparse.save_npz writes it.
std::string sparse_archive(const std::string& format, const Reals& shape, Arrays arrays) {
  const std::string header = "{'descr': '|S3', 'fortran_order': False, 'shape': (), }\n";
  arrays["format"] = "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + format;
  arrays["shape"] = array_of(shape, ScalarType::i64);
  return zipped(arrays);
}

Reals entries_in(const std::string& bytes) {
  const Tensor tensor = convert(tensor_from_file({"a", bytes}), ScalarType::f64, "");
  Reals values(entry_count(tensor));
  for (std::int64_t n = 0; n < std::ssize(values); ++n) values[n] = std::get<double>(entry(tensor, n));
  return values;
}

std::string refusal_of_file(const std::string& bytes) {
  return testing::error_of([&] { tensor_from_file({"a", bytes}); });
}

bool has_words(const std::string& message, std::string_view words) {
  UNSCOPED_INFO(message);
  return message.find(words) != std::string::npos;
}

const std::string coordinate = "%%MatrixMarket matrix coordinate ";

TEST_CASE("repeated entries of a Matrix Market file are added up, and rounded once") {
  CHECK(entries_in(coordinate + "real general%\n1 2 3% note\n1 2 1.5\n1 1 4%\n1 2 2\n") == Reals{4, 3.5});
  CHECK(entries_in(coordinate + "integer skew-symmetric\n2 2 2\n2 1 3\n2 1 4\n") == Reals{0, 7, -7, 0});
  CHECK(entries_in(coordinate + "pattern general\n1 1 2\n1 1\n1 1\n") == Reals{2});
  const auto sum = [](ScalarType type, const std::string& a, const std::string& b) {
    const std::string text = fmt::format("{}real general\n1 1 2\n1 1 {}\n1 1 {}\n", coordinate, a, b);
    return constant_from_file({"a", text}, packed_memref(type, {})).at(0);
  };
  CHECK(sum(ScalarType::f32, "16777217", "-16777216") == Number(1.0));
  CHECK(sum(ScalarType::i8, "200", "-100") == Number(std::int64_t{100}));
  CHECK(has_words(testing::error_of([&] { sum(ScalarType::i8, "100", "100"); }),
                  "a:4:1: error: the sum of the entries for row 1, column 1 does not fit i8"));
  CHECK(has_words(testing::error_of([&] { sum(ScalarType::f64, "1e308", "1e308"); }), "does not fit f64"));
}

TEST_CASE("a gzip file reads like what it holds") {
  const std::string head = coordinate + "real general\n2 1 2\n";
  const std::string packed = gzipped(head + "1 1 5\n2 1 6\n");
  CHECK(entries_in(packed) == Reals{5, 6});
  CHECK(entries_in(gzipped(head) + gzipped("1 1 5\n2 1 6\n")) == Reals{5, 6});
  CHECK(entries_in(gzipped(array_of({7, 8}))) == Reals{7, 8});
  CHECK(has_words(refusal_of_file(gzipped(head + "3 1 5\n")), "a:3:1: error: the row must be"));
  CHECK(refusal_of_file(packed.substr(0, packed.size() - 3)) ==
        "cannot read a: it is a damaged gzip file: it ends too early");
}

TEST_CASE("unpacking stops at its limit") {
  const std::string text(200'000, '0');
  CHECK(gunzip(gzipped(text), 200'000) == text);
  CHECK(has_words(testing::error_of([&] { gunzip(gzipped(text), 199'999); }),
                  "past the limit of 199999 bytes"));
  std::string archive = zipped({{"a", text}, {"b", text}});
  CHECK(unzip(archive, 400'000).at("b.npy") == text);
  CHECK(has_words(testing::error_of([&] { unzip(archive, 399'999); }), "past the limit of 399999 bytes"));
  constexpr std::size_t size_in_directory = 24;
  archive.replace(archive.find("PK\1\2") + size_in_directory, 4, "\1\0\0\0"s);
  CHECK(has_words(testing::error_of([&] { unzip(archive, 300'000); }), "damaged zip archive"));
}

TEST_CASE("each format of SciPy's sparse archives") {
  const auto reals = [](const Reals& values, std::vector<std::int64_t> extents = {}) {
    return array_of(values, ScalarType::f64, std::move(extents));
  };
  // 1 2 0 0
  // 0 3 0 4
  const Reals matrix{1, 0, 2, 3, 0, 0, 0, 4};
  const auto read = [](const std::string& format, const Arrays& arrays) {
    return entries_in(sparse_archive(format, {2, 4}, arrays));
  };
  CHECK(read("csr", {{"data", reals({2, 1, 3, 1, 3})},
                     {"indices", array_of({1, 0, 1, 3, 3})},
                     {"indptr", array_of({0, 2, 5})}}) == matrix);
  CHECK(read("csc", {{"data", reals({1, 2, 3, 4})},
                     {"indices", array_of({0, 0, 1, 1})},
                     {"indptr", array_of({0, 1, 3, 3, 4})}}) == matrix);
  CHECK(read("coo", {{"data", array_of({4, 1, 5, 3, -3})},
                     {"row", array_of({1, 0, 0, 1, 0})},
                     {"col", array_of({3, 0, 1, 1, 1})}}) == matrix);
  CHECK(read("bsr", {{"data", reals({1, 0, 0, 2, 3, 4}, {3, 1, 2})},
                     {"indices", array_of({0, 0, 1})},
                     {"indptr", array_of({0, 1, 3})}}) == matrix);
  CHECK(read("dia", {{"data", reals({1, 9, 9, 3, 2, 9, 9, 0, 0, 9, 9, 4}, {3, 4})},
                     {"offsets", array_of({0, 1, 2})}}) == matrix);
  CHECK(entries_in(sparse_archive(
            "coo", {2, 1, 2},
            {{"data", reals({5, 6})}, {"coords", array_of({1, 0, 0, 0, 0, 1}, ScalarType::i32, {3, 2})}})) ==
        Reals{0, 5, 6, 0});
  CHECK(entries_in(zipped({{"arr_0", reals({1, 2})}})) == Reals{1, 2});
}

TEST_CASE("a sparse archive that contradicts itself is refused") {
  const auto csr = [](const Reals& indices, const Reals& starts) {
    return refusal_of_file(sparse_archive(
        "csr", {2, 2},
        {{"data", array_of({1, 2})}, {"indices", array_of(indices)}, {"indptr", array_of(starts)}}));
  };
  CHECK(csr({0, 1}, {0, 1, 2}).empty());
  CHECK(has_words(csr({0, 2}, {0, 1, 2}), "cannot read a: its array 'indices' does not fit"));
  CHECK(has_words(csr({0, -1}, {0, 1, 2}), "'indices'"));
  CHECK(has_words(csr({0, 1}, {0, 1, 3}), "'indptr'"));
  CHECK(has_words(csr({0, 1}, {0, 2, 1}), "'indptr'"));
  CHECK(has_words(csr({0, 1}, {0, 2}), "'indptr'"));
  CHECK(has_words(refusal_of_file(sparse_archive("coo", {2, 2}, {{"data", array_of({1})}})),
                  "lacks the array 'col'"));
  CHECK(has_words(refusal_of_file(zipped({{"x", array_of({1})}, {"y", array_of({1})}})),
                  "2 files: 'x.npy', 'y.npy'"));
}

TEST_CASE("a row or a column serves for a vector") {
  const MemrefType vector = packed_memref(ScalarType::f64, {3});
  for (const std::vector<std::int64_t>& extents : {std::vector<std::int64_t>{3, 1}, {1, 3}}) {
    const SparseTensor data = constant_from_file({"a", array_of({4, 5, 6}, ScalarType::i8, extents)}, vector);
    CHECK(data.extents() == vector.extents);
    CHECK(data.at(2) == Number(6.0));
  }
  CHECK_THROWS_AS(constant_from_file({"a", array_of({1, 2, 3, 4}, ScalarType::i8, {2, 2})},
                                     packed_memref(ScalarType::f64, {4})),
                  ShapeMismatch);
}

TEST_CASE("a file of another format is refused by its name, and no message quotes binary data") {
  CHECK(has_words(refusal_of_file("MATLAB 5.0 MAT-file, \0\1IM"s), "MATLAB .mat file"));
  CHECK(has_words(refusal_of_file("\xFF\xFE%\0%\0M\0"s), "UTF-16"));
  CHECK(has_words(refusal_of_file("%\0%\0M\0"s), "UTF-16"));
  CHECK(has_words(refusal_of_file("BZh91AY&SY"), "bzip2"));
  CHECK(has_words(refusal_of_file(gzipped("a/a.mtx" + std::string(250, '\0') + "ustar")), "tar archive"));
  CHECK(has_words(refusal_of_file("\xC3\xA9\xC3 \x9B\xC2\x9B\xED\xA0\x80\x1B"), "\n\xC3\xA9? ???????\n"));
  const ScratchFile program("\xFE\xFF\0d\0e\0f"s);
  CHECK(has_words(testing::error_of([&] { load_module(program.path); }), "UTF-16"));
}

TEST_CASE("a data file past the limit of its format is refused unread") {
  const ScratchFile file(coordinate + "real general\n");
  std::filesystem::resize_file(file.path, limits::source_bytes + 1);
  CHECK(
      has_words(testing::error_of([&] { read_data_file(file.path); }), "past the limit of 268435456 bytes"));
}

// Taken as dense, these would be 720 GB each.
TEST_CASE("a sparse constant and its pattern hold only their entries") {
  const auto read = [](const std::filesystem::path&) {
    return coordinate + "real general\n300000 300000 3\n300000 300000 2\n7 1 -0.0\n1 2 0\n";
  };
  const Module module = parse_module({"p.tir", R"(pattern @p : 300000x300000 = file "a"
      constant @A : memref<f64x300000x300000,csc<@p>> = file "a")"},
                                     {}, read);
  CHECK(module.patterns[0]->entries.size() == 3);
  const SparseTensor& data = module.constants[0].data;
  CHECK(data.non_zero_count() == 1);
  CHECK(data.at(89'999'999'999) == Number(2.0));
  CHECK(to_string(data.at(6), ScalarType::f64) == "-0.0");
  CHECK(to_string(data.at(7), ScalarType::f64) == "0.0");
}

}  // namespace
}  // namespace tensir::ir
