// The kokkos back end as a user meets it, on the Kokkos of $Kokkos_ROOT or the system's.
#include <fmt/format.h>

#include <algorithm>

#include "ir/files.h"
#include "ir/testing.h"
#include "lower/schedule.h"
#include "runtime/kokkos/installation.h"
#include "runtime/process.h"
#include "runtime/scratch_folder.h"

namespace tensir::conformance {
namespace {

using Words = std::vector<std::string>;

const std::string caller = TENSIR_SOURCE_DIR "/conformance/kokkos_caller";
const std::string kernels = caller + "/kernels.tir";

bool lacks_kokkos() try {
  runtime::find_kokkos();
  return false;
} catch (const ir::Error& error) {
  WARN("skipped: " << error.what());
  return true;
}

std::string output_of(const Words& command, int status = 0, Words environment = {}) {
  const runtime::ProcessResult result =
      runtime::run_process(command, {.time_limit = 900, .environment = std::move(environment)});
  INFO(fmt::format("{}\n{}{}", fmt::join(command, " "), result.output, result.errors));
  REQUIRE(result.exit_status == status);
  return result.output + result.errors;
}

void check_says(const std::string& text, const std::string& part) {
  INFO(text);
  CHECK(text.find(part) != std::string::npos);
}

void build(const Words& arguments, bool links) {
  const runtime::KokkosInstallation& kokkos = runtime::find_kokkos();
  Words command = kokkos.command;
  for (const Words& words : {kokkos.compile_flags, arguments, links ? kokkos.link_flags : Words{}})
    command.insert(command.end(), words.begin(), words.end());
  output_of(command);
}

TEST_CASE("a Kokkos program makes Views, calls three kernels, and is told of wrong extents") {
  if (lacks_kokkos()) return;
  const runtime::ScratchFolder scratch;
  const std::filesystem::path& folder = scratch.path();
  std::string joined;
  for (const std::string name : {"update", "pick", "trace"}) {
    output_of({TENSIR_PROGRAM, "emit", kernels, "--func", name, "--backend", "kokkos", "-o", folder});
    joined += ir::read_file(folder / (name + ".cpp"));
  }
  ir::write_files({{folder / "joined.cpp", joined}});
  build({"-Wall", "-Wextra", "-Werror", "-I" + folder.string(), "-c", caller + "/main.cpp", "-o",
         folder / "main.o"},
        false);
  for (const char* flag : {"-O1", "-DTENSIR_KOKKOS_DEVICE_ON_HOST"}) {
    build({flag, folder / "joined.cpp", folder / "main.o", "-o", folder / "caller"}, true);
    output_of({folder / "caller"});
  }
}

TEST_CASE("a checked kernel takes the extents from its Views, and throws for a wrong index") {
  if (lacks_kokkos()) return;
  const runtime::ScratchFolder scratch;
  const std::filesystem::path& folder = scratch.path();
  output_of({TENSIR_PROGRAM, "emit", caller + "/../embedding/assembly.tir", "--func", "assemble", "--checked",
             "--backend", "kokkos", "-o", folder});
  ir::write_files({{folder / "main.cpp", R"(#include "assemble.h"
#include "assemble.cpp"
int main() {
  const Kokkos::ScopeGuard kokkos;
  using Args = tensir_assemble_args;
  const auto nodes = Args::Nodes::make("nodes", 9);
  Kokkos::deep_copy(nodes, 4);
  for (const int length : {5, 4}) try {
    tensir_assemble(Kokkos::DefaultExecutionSpace(), 0, 9, nodes, Args::U::make("u", 5), Args::V::make("v", length),
                    Args::Sum::make("sum"), Args::Least::make("least"));
    printf("fits; ");
  } catch (const std::out_of_range& error) {
    puts(error.what());
  }
})"}});
  build({"-O0", folder / "main.cpp", "-o", folder / "caller"}, true);
  check_says(output_of({folder / "caller"}), "fits; tensir_assemble: an index is out of range, in line 8");
}

TEST_CASE("run gives the interpreter's result") {
  if (lacks_kokkos()) return;
  const runtime::ScratchFolder scratch;
  const std::string file = scratch.path() / "twice.tir";
  ir::write_files({{file, R"(define @twice(%X: group<memref<f64x3>,interleaved<2>>) {
  %x = get_work_item %X : group<memref<f64x3>,interleaved<2>>
  axpby {i to i}, 2.0, %x, 0.0, %x : memref<f64x3> to memref<f64x3>
})"}});
  CHECK(output_of({TENSIR_PROGRAM, "run", file, "--backend", "kokkos"}) ==
        output_of({TENSIR_PROGRAM, "run", file}));
}

TEST_CASE("a Kokkos_ROOT without a Kokkos is an error, and not a reason to take another") {
  const runtime::ScratchFolder scratch;
  const std::string root = "Kokkos_ROOT=" + scratch.path().string();
  check_says(output_of({TENSIR_PROGRAM, "run", kernels, "--func", "trace", "--backend", "kokkos"}, 1, {root}),
             "no usable Kokkos in " + root);
}

TEST_CASE("a conformance program runs after a move, and notices a wrong result") {
  if (lacks_kokkos()) return;
  const runtime::ScratchFolder scratch;
  const std::filesystem::path folder = scratch.path() / "moved here";
  const std::string cases = TENSIR_SOURCE_DIR "/examples/adapter/sample.cases";
  output_of({TENSIR_PROGRAM, "conform", cases, "--backend", "kokkos", "--flags=-O0", "--ahead-of-time",
             scratch.path() / "made"});
  std::filesystem::rename(scratch.path() / "made", folder);
  check_says(output_of({folder / "run"}), "All passed.");

  // The first case expects the entries 1, 0 and 0.
  std::string calls = ir::read_file(folder / "cases0.calls");
  const auto bytes_of = [](double first) {
    return std::string(reinterpret_cast<const char*>(&first), sizeof first) +
           std::string(2 * sizeof first, 0);
  };
  calls.replace(calls.find(bytes_of(1)), 3 * sizeof(double), bytes_of(-77));
  ir::write_files({{folder / "cases0.calls", calls}});
  check_says(output_of({folder / "run"}, 1), "wanted -77");
}

TEST_CASE("tuning one part of a schedule keeps the other") {
  if (lacks_kokkos()) return;
  const runtime::ScratchFolder scratch;
  const auto tune = [&](const char* part) {
    output_of({TENSIR_PROGRAM, "tune", kernels, "--func", "update", "--backend", "kokkos", "--part", part,
               "--budget", "1", "-o", scratch.path()});
    return lower::parse_schedule(ir::read_source(scratch.path() / "update.schedule"));
  };
  // No steps at all is a host part that neither the default nor a search would give.
  lower::Schedule plain = lower::parse_schedule(
      {"", output_of({TENSIR_PROGRAM, "lower", kernels, "--func", "update", "--print-schedule"})});
  plain.steps.clear();
  ir::write_files({{scratch.path() / "update.schedule", lower::to_text(plain)}});
  const lower::Schedule first = tune("device");
  CHECK(first.steps.empty());
  CHECK(!first.device_steps.empty());
  const lower::Schedule second = tune("host");
  CHECK(!second.steps.empty());
  CHECK(second.device_steps == first.device_steps);
  check_says(ir::read_file(scratch.path() / "update.h"), "tensir_update_args");
}

TEST_CASE("random programs agree in every mapping") {
  if (lacks_kokkos()) return;
  check_says(output_of({TENSIR_PROGRAM, "fuzz", "--backend", "kokkos", "--count", "15", "--flags=-O0"}),
             "15 of 15 programs agree");
}

#ifdef TENSIR_BENCH
TEST_CASE("a benchmark program checks and times each schedule, and a chain of BLAS calls") {
  if (lacks_kokkos() || runtime::find_kokkos().has_device) return;
  const runtime::ScratchFolder scratch;
  const std::string file = scratch.path() / "steps.tir";
  ir::write_files({{file, R"(!tile = memref<f64x3x2>
constant @K : memref<f64x3x3> = [1.0, 0.0, 2.0, 0.0, 3.0, 0.0, 0.0, 4.0, 5.0]
define @f(%X: group<!tile,pointers>, %B: group<memref<f64x2x2>,interleaved<1>>, %dt: f64,
          %Y: group<!tile,interleaved<3>>) {
  %x = get_work_item %X
  %b = get_work_item %B
  %y = get_work_item %Y
  %t = alloca : !tile
  log {ki, kj to ij}, 2.0, @K, %x, 0.0, %t
  einsum {jk, il, lk to ij}, 1.0, %b, @K, %t, 1.0, %y
  %weight = %dt * %dt / 2
  axpby {ij to ij}, %weight, %t, 1.0, %y
})"}});
  output_of({TENSIR_BENCH, file, "--backend", "kokkos", "--items", "200", "--seconds", "0.01",
             "--device-schedules", "1", "--ahead-of-time", scratch.path()});
  const std::string table = output_of({scratch.path() / "run"}, 0, {"TENSIR_CUBLAS=" TENSIR_SAMPLE_CUBLAS});
  for (const char* schedule : {"host", "default", "cuBLAS"})
    check_says(table, fmt::format("{:36} {:10}  ", "steps/f", schedule));
}
#endif

}  // namespace
}  // namespace tensir::conformance
