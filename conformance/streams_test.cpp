// The back ends cuda, hip and sycl as a user meets them, on the GPU of simulated_gpu/.
#include <fmt/format.h>

#include "ir/files.h"
#include "ir/testing.h"
#include "lower/schedule.h"
#include "runtime/process.h"
#include "runtime/scratch_folder.h"

namespace tensir::conformance {
namespace {

const std::string simulated_compiler = TENSIR_SOURCE_DIR "/conformance/simulated_gpu/compiler";
const std::string stream_caller = TENSIR_SOURCE_DIR "/conformance/stream_caller";
const std::string sandwich = stream_caller + "/kernels.tir";

std::string on_simulated_gpu(const std::vector<std::string>& command, int status = 0,
                             const std::string& compiler = simulated_compiler) {
  const runtime::ProcessResult result = runtime::run_process(
      command, {.time_limit = 900,
                .environment = {"CUDACXX=" + compiler, "HIPCXX=" + compiler, "SYCLCXX=" + compiler}});
  INFO(fmt::format("{}\n{}{}", fmt::join(command, " "), result.output, result.errors));
  REQUIRE(result.exit_status == status);
  return result.output + result.errors;
}

using Catch::Contains;

TEST_CASE("random programs agree on a stream") {
  const auto [backend, seed, more] =
      GENERATE(table<std::string, std::string, std::string>({{"cuda", "100", "--random-schedules"},
                                                             {"hip", "200", "--mapping=team"},
                                                             {"sycl", "300", "--random-schedules"}}));
  CHECK_THAT(on_simulated_gpu({TENSIR_PROGRAM, "fuzz", "--backend", backend, "--count", "8", "--seed", seed,
                               more, "--flags=-O0"}),
             Contains("8 of 8 programs agree"));
}

TEST_CASE("a C program passes a stream, a workspace, a mask and an offset") {
  const runtime::ScratchFolder scratch;
  const std::filesystem::path& folder = scratch.path();
  const std::string plain = on_simulated_gpu({TENSIR_PROGRAM, "lower", sandwich, "--print-schedule"});
  ir::write_files({{folder / "s.schedule", plain + "device\nmap team items 2 threads 8 scratch 8\n"}});
  on_simulated_gpu({TENSIR_PROGRAM, "emit", sandwich, "--backend", "cuda", "--set", "N=3", "--masked",
                    "--join", "kernels", "--schedule", folder / "s.schedule", "-o", folder});
  on_simulated_gpu({"cc", "-Wall", "-Wextra", "-Werror", "-I" + folder.string(), "-c",
                    stream_caller + "/main.c", "-o", folder / "main.o"});
  on_simulated_gpu({simulated_compiler, "-Wall", "-Wextra", "-Werror", folder / "kernels.cpp",
                    folder / "main.o", "-o", folder / "caller"});
  CHECK(on_simulated_gpu({folder / "caller"}) ==
        "small -1; odd -1; empty 0; refused 1; masked 0; 0 8 0 16 20");
}

TEST_CASE("a kernel on a stream neither allocates nor waits") {
  const runtime::ScratchFolder scratch;
  on_simulated_gpu(
      {TENSIR_PROGRAM, "emit", sandwich, "--backend", GENERATE("cuda", "hip", "sycl"), "-o", scratch.path()});
  const std::string source = ir::read_file(scratch.path() / "sandwich.cpp");
  for (const char* call : {"alloc", "new ", "Synchronize", "Memcpy", "wait("})
    CHECK(source.find(call) == std::string::npos);
}

TEST_CASE("a checked kernel leaves the line of a wrong index in the device's memory") {
  const runtime::ScratchFolder scratch;
  const std::filesystem::path& folder = scratch.path();
  ir::write_files({{folder / "pick.tir",
                    "define @pick(%x: memref<f64x4>, %n: i32) {\n  %y = subview %x[i32 %n]\n  axpby {_ to "
                    "_}, 2.0, %y, 0.0, %y\n}\n"},
                   {folder / "main.cpp", R"(#include "pick.h"
#include "pick.cpp"
int main() {
  double x[4];
  for (const int n : {3, 4}) {
    int32_t fault = 0;
    const int status = tensir_pick(x, nullptr, 0, x, n, &fault);
    printf("%d %d; ", status, fault);
  }
})"}});
  on_simulated_gpu(
      {TENSIR_PROGRAM, "emit", folder / "pick.tir", "--backend", "hip", "--checked", "-o", folder});
  on_simulated_gpu({simulated_compiler, folder / "main.cpp", "-o", folder / "caller"});
  CHECK(on_simulated_gpu({folder / "caller"}) == "0 0; 0 -2; ");
}

TEST_CASE("tuning on a stream writes a device part, and the kernel for it") {
  const runtime::ScratchFolder scratch;
  on_simulated_gpu(
      {TENSIR_PROGRAM, "tune", sandwich, "--backend", "sycl", "--budget", "1", "-o", scratch.path()});
  CHECK(!lower::parse_schedule(ir::read_source(scratch.path() / "sandwich.schedule")).device_steps.empty());
  CHECK_THAT(ir::read_file(scratch.path() / "sandwich.h"), Contains("sycl::queue"));
}

TEST_CASE("what a stream's back end cannot do is an error that says why") {
  const runtime::ScratchFolder scratch;
  const auto error_of = [&](const char* command, const std::vector<std::string>& flags) {
    std::vector<std::string> words{TENSIR_PROGRAM, command, sandwich};
    words.insert(words.end(), flags.begin(), flags.end());
    return on_simulated_gpu(words, 1, scratch.path() / "missing");
  };
  CHECK_THAT(error_of("run", {"--backend", "hip"}), Contains("name the compiler in HIPCXX"));
  CHECK_THAT(error_of("run", {"--backend", "sycl", "--mapping", "host"}), Contains("has no mapping 'host'"));
  CHECK_THAT(error_of("emit", {"--backend", "cuda", "--target", "mi300", "-o", scratch.path()}),
             Contains("does not build for the GPU mi300"));
  CHECK_THAT(error_of("emit", {"--masked", "-o", scratch.path()}),
             Contains("only cuda, hip and sycl take a mask"));
  CHECK_THAT(error_of("lower", {"--target", "a100,h100"}), Contains("one CPU, one GPU, or one of each"));
  CHECK_THAT(error_of("lower", {"--target", "v100"}),
             Contains("the GPUs are a100, h100, mi250x, mi300, max"));
}

}  // namespace
}  // namespace tensir::conformance
