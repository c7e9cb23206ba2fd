// `tensir tune`, as a user runs it.
#include <map>

#include "ir/files.h"
#include "ir/npy.h"
#include "runtime/process.h"
#include "runtime/test_support.h"

namespace tensir::cli {
namespace {

namespace fs = std::filesystem;
using runtime::ProcessResult;
using runtime::testing::contains;

constexpr const char* program_text = R"(!tile = memref<f64x4x6>
define @f(%K: memref<f64x4x4>, %X: group<!tile,interleaved<8>>, %Y: group<!tile,interleaved<8>>) {
  %x = get_work_item %X : group<!tile,interleaved<8>>
  %y = get_work_item %Y : group<!tile,interleaved<8>>
  log {ik, kj to ij}, 1.0, %K, %x, 1.0, %y : memref<f64x4x4>, !tile to !tile
}
define @g(%a: f32, %A: memref<f32x5x3>, %B: memref<f32x3x5>) {
  axpby {ij to ji}, %a, %A, 0.0, %B : memref<f32x5x3> to memref<f32x3x5>
}
)";

struct Project {
  runtime::testing::Folder folder;
  std::string program = folder.file("a program.tir", program_text);
  fs::path out = folder.path() / "out";

  // `wrapper` goes before the command.
  ProcessResult tune(const std::vector<std::string>& arguments, std::vector<std::string> wrapper = {}) const {
    wrapper.insert(wrapper.end(), {TENSIR_PROGRAM, "tune", "-o", out});
    wrapper.insert(wrapper.end(), arguments.begin(), arguments.end());
    ProcessResult result = runtime::run_process(wrapper);
    UNSCOPED_INFO(result.errors);
    return result;
  }

  // Sends the signal once the log holds a candidate.
  [[nodiscard]] std::vector<std::string> signalling(const std::string& signal) const {
    return {folder.script("signal", R"sh(log=$1; shift
(until grep -qs '"candidate"' "$log" || ! kill -0 $$; do sleep 0.05; done; kill -s )sh" +
                                        signal + R"( $$) &
exec "$@")"),
            out / "f.jsonl"};
  }

  [[nodiscard]] std::map<std::string, std::string> outputs() const {
    std::map<std::string, std::string> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(out)) {
      files[entry.path().filename()] = ir::read_file(entry.path());
    }
    return files;
  }
};

TEST_CASE("tune finds a schedule for a function that scatters and reduces") {
  const Project project;
  const std::string program = TENSIR_SOURCE_DIR "/conformance/embedding/assembly.tir";
  REQUIRE(project.tune({program, "--func", "assemble", "--budget", "1"}).exit_status == 0);
  CHECK(contains(project.outputs().at("assemble.h"), "belongs to one call at a time"));
}

TEST_CASE("tune writes five files for each function, and errors leave them whole") {
  const Project project;
  REQUIRE(project.tune({project.program, "--budget", "1", "--arg", "a=2.5", "--items", "1000000000"})
              .exit_status == 0);
  const auto before = project.outputs();
  CHECK(before.size() == 10);

  const fs::path emitted = project.folder.path() / "emitted";
  REQUIRE(runtime::run_process({TENSIR_PROGRAM, "emit", project.program, "--func", "f", "--schedule",
                                project.out / "f.schedule", "-o", emitted})
              .exit_status == 0);
  CHECK(ir::read_file(emitted / "f.cpp") == before.at("f.cpp"));
  CHECK(ir::read_file(emitted / "f.h") == before.at("f.h"));

  const auto check_refused = [&](const ProcessResult& result, const std::string& message) {
    CHECK(contains(result.errors, message));
    CHECK(result.exit_status == 1);
    CHECK(project.outputs() == before);
  };
  const std::string bad = project.folder.file("bad.tir", "define @f(%A: memref<f64x0>) {}");
  const std::string small =
      project.folder.file("k.npy", ir::to_npy(ir::zero_tensor(ir::ScalarType::f64, {3, 4})));
  const std::string broken =
      project.folder.script("broken", R"([ "$1" = --version ] || { echo out of order >&2; exit 4; })");
  const std::string& good = project.program;
  check_refused(project.tune({bad}), "bad.tir:1:");
  check_refused(project.tune({good + ".missing"}), "No such file");
  check_refused(project.tune({good, "--func", "h"}), "f, g");
  check_refused(project.tune({good, "--func", "f", "--arg", "K=" + small}), "%K");
  check_refused(project.tune({good, "--func", "f", "--arg", "K=missing.npy"}), "missing.npy");
  check_refused(project.tune({good, "--arg", "Z=1"}), "no function has an argument %Z");
  check_refused(project.tune({good, "--budget", "0"}), "--budget");
  check_refused(project.tune({good, "--budget", "nan"}), "--budget");
  check_refused(project.tune({good, "--items", "0"}), "--items");
  check_refused(project.tune({good, "--strategy", "psychic"}), "guided");
  check_refused(project.tune({good}, {"env", "CXX=" + broken}), "out of order");
  check_refused(project.tune({good}, {"env", "CXX=/no/such/compiler"}), "needs a C++ compiler");
}

TEST_CASE("tune refuses to replace a user's file, before it tunes any function") {
  const Project project;
  const std::string name = GENERATE("g.cpp", "g.h", "g.html", "g.jsonl", "g.schedule");
  fs::create_directory(project.out);
  (void)project.folder.file("out/" + name, "mine\n");
  const ProcessResult result = project.tune({project.program, "--budget", "1000"});
  CHECK(result.exit_status == 1);
  CHECK(contains(result.errors, name + " is not an output of tensir"));
  CHECK(project.outputs() == std::map<std::string, std::string>{{name, "mine\n"}});
}

TEST_CASE("tune keeps a schedule's text unless it is beaten, and saves one that does not apply") {
  const Project project;
  fs::create_directory(project.out);
  const std::string steps =
      runtime::run_process({TENSIR_PROGRAM, "lower", project.program, "--func", "f", "--print-schedule"})
          .output;
  const std::string opening = steps.substr(0, steps.find("\n\n") + 1);
  const std::string device = "\n; for the GPU\ndevice  ; by default\n";
  const std::string edited = "; by hand\r\n" + steps + device;
  // In this time nothing is tried but the default and the existing schedule.
  const auto tune_from = [&](const std::string& schedule) {
    (void)project.folder.file("out/f.schedule", schedule);
    ProcessResult result = project.tune({project.program, "--func", "f", "--budget", "0.001"});
    REQUIRE(result.exit_status == 0);
    return result;
  };
  CHECK(contains(tune_from(edited).output, "kept "));
  CHECK(project.outputs().at("f.schedule") == edited);
  CHECK(project.outputs().size() == 5);

  std::string stale = edited;
  stale.replace(stale.find("@f ") + 3, 16, 16, '0');
  CHECK(contains(tune_from(stale).errors, "another version of @f"));
  CHECK(project.outputs().at("f.schedule") == edited);
  CHECK(project.outputs().at("f.schedule.old") == stale);

  const std::string mistyped = opening + "no_such_step\n" + device;
  CHECK(contains(tune_from(mistyped).errors, "f.schedule:4:"));
  CHECK(project.outputs().at("f.schedule") == steps + device);
  CHECK(project.outputs().at("f.schedule.old") == stale);
  CHECK(project.outputs().at("f.schedule.old2") == mistyped);
}

TEST_CASE("a killed run resumes, and Ctrl-C finishes with the best so far") {
  const Project project;
  const std::vector<std::string> arguments{project.program, "--func", "f", "--budget", "1000"};
  CHECK(contains(project.tune(arguments, project.signalling("KILL")).ending, "signal 9"));
  const std::string log = project.outputs().at("f.jsonl");
  CHECK(contains(project.tune({project.program, "--func", "f", "--budget", "1"}).output,
                 "resumed from the log"));
  CHECK(project.outputs().at("f.jsonl").starts_with(log));

  fs::remove_all(project.out);
  CHECK(project.tune(arguments, project.signalling("INT")).exit_status == 0);
  CHECK(project.outputs().size() == 5);
}

TEST_CASE("a run whose log cannot grow says so, and the next one resumes") {
  const Project project;
  const std::vector<std::string> arguments{project.program, "--func", "f", "--budget", "1"};
  REQUIRE(project.tune(arguments).exit_status == 0);
  // Blank lines bring the log to just under a limit that the compiler's files stay far below.
  constexpr std::size_t limit = 1 << 20;
  auto before = project.outputs();
  before["f.jsonl"].resize(limit - 50, '\n');
  (void)project.folder.file("out/f.jsonl", before["f.jsonl"]);

  const ProcessResult full = project.tune(arguments, {"prlimit", "--fsize=" + std::to_string(limit)});
  CHECK(contains(full.errors, "f.jsonl: File too large"));
  CHECK(full.exit_status == 1);
  CHECK(project.outputs().at("f.cpp") == before.at("f.cpp"));
  CHECK(contains(project.tune(arguments).output, "resumed from the log"));
}

}  // namespace
}  // namespace tensir::cli
