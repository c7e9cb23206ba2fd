// What the commands leave behind when a signal or a limit stops them.
#include <fmt/format.h>
#include <poll.h>

#include <csignal>

#include "ir/files.h"
#include "runtime/process.h"
#include "runtime/test_support.h"

namespace tensir::cli {
namespace {

std::vector<std::string> files_under(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with("kernels-")) names.push_back(entry.path().filename());
  }
  return names;
}

}  // namespace

TEST_CASE("a signal ends the compiler and its children, and leaves no file") {
  const auto [command, signal] = GENERATE(table<std::string, int>(
      {{"run", SIGINT}, {"run", SIGHUP}, {"tune", SIGTERM}, {"conform", SIGTERM}, {"run", SIGKILL}}));
  CAPTURE(command, signal);
  const runtime::testing::Folder folder;
  const runtime::testing::Folder writable;
  const std::string program = folder.file("a.tir", "define @f(%A: memref<f64x2>) {}\n");
  // It makes a temporary file and a child that is deaf to SIGTERM, and then signals tensir.
  const std::string compiler = folder.script("c++", fmt::format(R"([ "$1" = --version ] && exit
mktemp; trap '' TERM; sleep 100 & kill -{} $PPID; wait)",
                                                                signal));
  std::vector<std::string> words{"env", "--default-signal", TENSIR_PROGRAM, command, "--backend", "cpu"};
  words.push_back(command == "conform" ? TENSIR_SOURCE_DIR "/examples/adapter/sample.cases" : program);
  if (command == "tune") words.insert(words.end(), {"-o", writable.path()});

  // Every descendant inherits this end, so the pipe closes when the last of them is gone.
  runtime::Pipe alive = runtime::make_pipe();
  fcntl(alive.writing.get(), F_SETFD, 0);
  const std::string place = writable.path();
  const runtime::ProcessResult result = runtime::run_process(
      words, {.environment = {"CXX=" + compiler, "TMPDIR=" + place, "TENSIR_CACHE_DIR=" + place}});
  alive.writing = runtime::Descriptor();
  CHECK(runtime::testing::contains(result.ending, fmt::format("signal {} ", signal)));
  pollfd closed{alive.reading.get(), POLLIN, 0};
  CHECK(poll(&closed, 1, signal == SIGKILL ? 30000 : 0) == 1);
  if (signal != SIGKILL) CHECK(files_under(place).empty());
}

TEST_CASE("at a file-size limit a command says so, and leaves the folder as it was") {
  const runtime::testing::Folder folder;
  const std::string text = "define   @f(%A: memref<f64x200>) {}\n; " + std::string(200, 'x') + "\n";
  const std::string program = folder.file("a.tir", text);
  const std::string place = folder.path();
  for (const std::vector<std::string>& arguments : std::vector<std::vector<std::string>>{
           {"emit", "-o", place}, {"fmt", "-i"}, {"run", "--out", "A=" + place + "/a.npy"}}) {
    std::vector<std::string> words{"prlimit", "--fsize=100", TENSIR_PROGRAM};
    words.insert(words.end(), arguments.begin(), arguments.end());
    words.push_back(program);
    const runtime::ProcessResult result = runtime::run_process(words);
    CHECK(result.exit_status == 1);
    CHECK(runtime::testing::contains(result.errors, "File too large"));
    CHECK(files_under(place) == std::vector<std::string>{"a.tir"});
    CHECK(ir::read_file(program) == text);
  }
}

}  // namespace tensir::cli
