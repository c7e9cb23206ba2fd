R"tensir(
// Checks and times the variants of each recorded kernel, beside a chain of cuBLAS calls.
#include <dlfcn.h>

namespace TensirProgram {

struct BatchedCall {
  struct Matrix {
    int64_t argument, transposed, rows, distance;
  } a, b, c;
  int64_t m, n, k;
  double alpha, beta;
};

// It runs on CUDA's default stream, which Platform::fence() waits for.
struct Cublas {
  void* library = nullptr;
  void* handle = nullptr;
  std::vector<BatchedCall> chain;
  bool is_f32 = false;

  // Returns why it cannot be used, or nothing.
  std::string load() {
    const char* chosen = getenv("TENSIR_CUBLAS");
    if (!chosen && !Platform::is_cuda()) return "it needs CUDA";
    if (chosen) library = dlopen(chosen, RTLD_NOW);
    for (const char* name : {"libcublas.so.12", "libcublas.so.13", "libcublas.so", "/usr/local/cuda/lib64/libcublas.so"}) {
      if (!chosen && !library) library = dlopen(name, RTLD_NOW);
    }
    if (!library) return std::string(dlerror()) + "; TENSIR_CUBLAS names the library";
    call("cublasCreate_v2", &handle);
    return "";
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    const int status = function ? function(arguments...) : -1;
    if (status != 0) throw std::runtime_error(std::string(name) + " failed with status " + std::to_string(status));
  }

  template <class T>
  void run(int items, void* const* arguments, const char* gemm, const char* geam) const {
    for (const BatchedCall& step : chain) {
      const T alpha = T(step.alpha), beta = T(step.beta);
      void *a = arguments[step.a.argument], *b = arguments[step.b.argument], *c = arguments[step.c.argument];
      const int m = int(step.m), n = int(step.n), entries = m * n;
      if (step.k == 0) {
        call(geam, handle, 0, 0, entries, items, &alpha, a, entries, &beta, c, entries, c, entries);
      } else {
        call(gemm, handle, int(step.a.transposed), int(step.b.transposed), m, n, int(step.k), &alpha, a, int(step.a.rows),
             step.a.distance, b, int(step.b.rows), step.b.distance, &beta, c, m, step.c.distance, items);
      }
    }
  }
} cublas;

void run_chain(int64_t, int64_t count, void* const* arguments, const int64_t*) {
  if (cublas.is_f32) return cublas.run<float>(int(count), arguments, "cublasSgemmStridedBatched", "cublasSgeam");
  cublas.run<double>(int(count), arguments, "cublasDgemmStridedBatched", "cublasDgeam");
}
const Entry chain_entry("cublas", run_chain, [] { return true; }, true);

struct Limits {
  double f32_flops = peak_flops<float>(), f64_flops = peak_flops<double>(), bandwidth = bytes_per_second();
};

// Returns the number of variants that gave wrong results.
int bench_kernel(Reader& in, const Limits& limits, double seconds) {
  const std::string name = in.text();
  cublas.is_f32 = in.integer();
  const int64_t items = in.integer();  // 0 without a group
  const double flops = in.real(), bytes = in.real();
  std::vector<std::string> labels(in.integer());
  for (std::string& label : labels) label = in.text();
  std::vector<Trial> trials;
  for (int64_t n = in.integer(); n > 0; --n) trials.emplace_back(in);
  const Call call(in);
  cublas.chain = in.list<BatchedCall>();
  std::list<Trial> chain_trial;
  if (!cublas.chain.empty()) chain_trial.emplace_back(in);

  int wrong = 0;
  std::vector<std::string> timed;
  std::vector<std::function<void()>> cases;
  const auto enter = [&](const std::string& label, const std::string& offence, std::function<void()> run) {
    if (offence.empty()) return timed.push_back(label), cases.push_back(run);
    printf("%-36s %-10s WRONG %s\n", name.c_str(), label.c_str(), offence.c_str());
    ++wrong;
  };
  std::list<PlacedCall> placed;
  variant = 0;
  const PlacedCall& ours = placed.emplace_back(call, starts_at_guard, items);
  for (int number = 0; number < int(labels.size()); ++number) {
    variant = number;
    std::string offence;
    for (const Trial& trial : trials) offence = offence.empty() ? trial.offence() : offence;
    enter(labels[number], offence, [&ours, number] { variant = number, ours.launch(); });
  }
  if (cublas.handle && !chain_trial.empty()) {
    const PlacedCall& chain = placed.emplace_back(chain_trial.front().call, starts_at_guard, items);
    enter("cuBLAS", chain_trial.front().offence(), [&chain] { chain.launch(); });
  }
  if (cases.empty()) return wrong;

  const std::vector<double> times = time_in_turn(cases, seconds);
  const double roofline = std::fmax(flops / (cublas.is_f32 ? limits.f32_flops : limits.f64_flops), bytes / limits.bandwidth);
  for (size_t n = 0; n < times.size(); ++n) {
    const double each = times[n] / double(items > 0 ? items : 1);
    printf("%-36s %-10s %12.2f %9.1f %8.1f %9.2f", name.c_str(), timed[n].c_str(), 1e9 * each, 1e-9 * flops / each,
           1e-9 * bytes / each, roofline / each);
    if (timed.back() == "cuBLAS") printf(" %10.2f", times.back() / times[n]);
    puts(trials.empty() ? "  unchecked" : "");
  }
  return wrong;
}

const bool runs_benchmarks = (other_main = [](int argc, char** argv) {
  if (argc < 2) throw std::runtime_error("use the script `run`");
  Reader in = open_recording(argv[1]);
  const double seconds = in.real();
  const Limits limits;
  printf("\n%s, %d threads: %.1f GB/s, %.1f GFLOP/s in f64, %.1f in f32\n", Platform::name().c_str(), int(Platform::concurrency()),
         1e-9 * limits.bandwidth, 1e-9 * limits.f64_flops, 1e-9 * limits.f32_flops);
  if (const std::string why = cublas.load(); !why.empty()) printf("Without cuBLAS: %s\n", why.c_str());
  printf("%-36s %-10s %12s %9s %8s %9s %10s\n", "kernel", "schedule", "ns/item", "GFLOP/s", "GB/s", "roofline", "vs cuBLAS");
  int wrong = 0;
  while (!in.at_end()) wrong += bench_kernel(in, limits, seconds), fflush(stdout);
  return int(wrong > 0);
});

}  // namespace TensirProgram
)tensir"
