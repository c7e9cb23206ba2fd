// Runs matrix products of many sizes with their operands against unmapped pages. The sizes are run-time
// values, so one compilation serves them all. scripts/sweep-libraries builds it on an emitted kernel, whose
// own code for calling the library is what runs here.
#pragma once

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <vector>

namespace sweep {

#ifdef SWEEP_LONG
constexpr bool is_long = true;
#else
constexpr bool is_long = false;
#endif

// From one line of a matrix to the next: nothing, one scalar, or an unmapped page.
enum class Gap { none, scalar, page };

struct Layout {
  Gap gap;
  bool a_by_rows;
  bool b_by_rows;
  int beta;
};

struct Sizes {
  long m, n, k;
};

template <class T>
struct Matrix {
  T* first;
  long row, column;  // strides

  T& operator()(long i, long j) const { return first[i * row + j * column]; }
};

template <class T>
struct Product {
  Sizes sizes;
  Matrix<T> a, b, c;
  T beta;
};

inline void fail(const char* reason) {
  std::fprintf(stderr, "%s\n", reason);
  _exit(1);
}

// Room for one operand.
class Arena {
 public:
  explicit Arena(Gap gap) : gap_(gap) {
    const long open = gap == Gap::page ? line_bytes_ : most_lines * line_bytes_;
    const long pieces = gap == Gap::page ? most_lines : 1;
    const long guard = most_lines * line_bytes_;
    void* start = mmap(nullptr, 2 * pieces * open + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) fail("cannot map memory");
    begin_ = static_cast<char*>(start) + guard;
    end_ = begin_ + open;
    for (long piece = 0; piece < pieces; ++piece) {
      if (mprotect(begin_ + 2 * piece * open, open, PROT_READ | PROT_WRITE) != 0) fail("cannot map memory");
    }
  }

  // The matrix, or with Gap::page each of its lines, ends or starts at an unmapped page.
  template <class T>
  Matrix<T> place(long rows, long columns, bool by_rows, bool at_end) const {
    const long length = by_rows ? columns : rows;
    const long lines = by_rows ? rows : columns;
    const long stride =
        gap_ == Gap::page ? 2 * line_bytes_ / long{sizeof(T)} : length + (gap_ == Gap::scalar ? 1 : 0);
    const long span = gap_ == Gap::page ? length : (lines - 1) * stride + length;
    T* first = at_end ? reinterpret_cast<T*>(end_) - span : reinterpret_cast<T*>(begin_);
    for (long line = 1; line < lines && gap_ == Gap::scalar; ++line) first[line * stride - 1] = NAN;
    // As in a kernel's calls, a single line is never row-major.
    if (by_rows && rows == 1) return {first, 1, 1};
    return by_rows ? Matrix<T>{first, stride, 1} : Matrix<T>{first, 1, stride};
  }

 private:
  static constexpr long most_lines = 512;
  const long line_bytes_ = sysconf(_SC_PAGESIZE);
  Gap gap_;
  char* begin_;
  char* end_;
};

// Factors of rank one in small integers, so that the result is exact and takes no product to check. The
// other data is zeros in one factor and NaNs in the other, which a library must not skip.
enum class Data { integers, nans_in_a, nans_in_b };

template <class T, class Multiply>
void check(const Product<T>& p, Gap gap, Data data, const Multiply& multiply) {
  const auto [m, n, k] = p.sizes;
  const auto entry = [&](long value, Data with_nans) {
    return data == Data::integers ? static_cast<T>(value) : data == with_nans ? T{NAN} : T{0};
  };
  long sum = 0;
  for (long l = 0; l < k; ++l) {
    sum += (l % 3 + 1) * (l % 4 + 1);
    for (long i = 0; i < m; ++i) p.a(i, l) = entry((i % 7 + 1) * (l % 3 + 1), Data::nans_in_a);
    for (long j = 0; j < n; ++j) p.b(l, j) = entry((l % 4 + 1) * (j % 5 + 1), Data::nans_in_b);
  }
  for (long j = 0; j < n; ++j) {
    for (long i = 0; i < m; ++i) p.c(i, j) = p.beta == 0 ? T{NAN} : static_cast<T>(i - j);
  }
  multiply(p);
  for (long j = 0; j < n; ++j) {
    for (long i = 0; i < m; ++i) {
      const T right = static_cast<T>((i % 7 + 1) * sum * (j % 5 + 1)) + p.beta * static_cast<T>(i - j);
      if (data == Data::integers && p.c(i, j) != right) fail("a result is wrong");
      if (data != Data::integers && !std::isnan(p.c(i, j))) fail("0 times NaN is not NaN");
    }
    if (gap == Gap::scalar && j + 1 < n && !std::isnan(p.c(m, j))) fail("it wrote between two columns");
  }
}

struct Totals {
  long products = 0;
  int failures = 0;
};
inline Totals totals;

// In a process of its own, which leaves word of the product that it is at.
template <class T, class Multiply>
void run(const char* name, const Layout& layout, const std::vector<Sizes>& all_sizes,
         const Multiply& multiply) {
  struct Progress {
    Sizes sizes;
    bool at_end;
  };
  static auto* const progress = static_cast<Progress*>(
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const pid_t child = fork();
  if (child == 0) {
    const Arena a(layout.gap), b(layout.gap), c(layout.gap);
    for (const Sizes& s : all_sizes) {
      for (const bool at_end : {true, false}) {
        *progress = {s, at_end};
        const Product<T> product{s, a.place<T>(s.m, s.k, layout.a_by_rows, at_end),
                                 b.place<T>(s.k, s.n, layout.b_by_rows, at_end),
                                 c.place<T>(s.m, s.n, false, at_end), static_cast<T>(layout.beta)};
        check(product, layout.gap, Data::integers, multiply);
        check(product, layout.gap, at_end ? Data::nans_in_a : Data::nans_in_b, multiply);
      }
    }
    _exit(0);
  }
  int status = 1;
  if (child > 0) waitpid(child, &status, 0);
  totals.products += static_cast<long>(all_sizes.size());
  if (status == 0) return;
  ++totals.failures;
  const char* const gaps[] = {"nothing", "a scalar", "a page"};
  const auto order = [](bool by_rows) { return by_rows ? "rows" : "columns"; };
  std::fprintf(
      stderr, "FAILED: %s, f%zu, %ldx%ldx%ld, A by %s, B by %s, %s between lines, beta %d, guard %s: %s\n",
      name, 8 * sizeof(T), progress->sizes.m, progress->sizes.n, progress->sizes.k, order(layout.a_by_rows),
      order(layout.b_by_rows), gaps[static_cast<int>(layout.gap)], layout.beta,
      progress->at_end ? "after" : "before", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
}

// Every remainder of a vector and of a register tile, and sizes at which the libraries change their path.
inline std::vector<Sizes> edge_sizes(std::initializer_list<Sizes> large) {
  std::vector<Sizes> all(large);
  const std::vector<long> depths =
      is_long ? std::vector<long>{1, 2, 3, 4, 5, 7, 9, 17, 33} : std::vector<long>{1, 7};
  for (const long k : depths) {
    for (long n = 1; n <= (is_long ? 31 : 7); ++n) {
      for (long m = 1; m <= (is_long ? 67 : 19); ++m) all.push_back({m, n, k});
    }
  }
  return all;
}

template <class T, class Multiply>
void run_layouts(const char* name, bool a_by_rows, bool b_by_rows, const std::vector<Sizes>& sizes,
                 const Multiply& multiply) {
  for (const Gap gap : {Gap::none, Gap::scalar, Gap::page}) {
    for (const int beta : {0, 1}) run<T>(name, {gap, a_by_rows, b_by_rows, beta}, sizes, multiply);
  }
}

inline int report() {
  std::printf("%ld products, each against a page before and after; %d layouts failed\n", totals.products,
              totals.failures);
  return totals.failures == 0 ? 0 : 1;
}

}  // namespace sweep
