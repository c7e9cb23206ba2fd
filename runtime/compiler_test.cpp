#include "runtime/compiler.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "runtime/cache.h"
#include "runtime/kernel.h"
#include "runtime/process.h"
#include "runtime/test_support.h"

namespace tensir::runtime {
namespace {

namespace fs = std::filesystem;
using testing::contains;
using testing::error_of;

std::string answering(int answer) {
  return "extern \"C\" __attribute__((visibility(\"default\"))) int answer() { return " +
         std::to_string(answer) + " + EXTRA; }";
}

int answer_in(const fs::path& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  REQUIRE(handle != nullptr);
  const int answer = reinterpret_cast<int (*)()>(dlsym(handle, "answer"))();
  dlclose(handle);
  return answer;
}

std::ptrdiff_t files_in_cache() { return std::distance(fs::directory_iterator(cache_folder()), {}); }

// A cache of its own, and a compiler that counts its runs.
struct Sandbox {
  testing::Folder folder;
  testing::Setting cache{"TENSIR_CACHE_DIR", folder.path() / "the cache"};
  Compiler compiler{
      {folder.script("counting c++", R"([ "$1" = --version ] || printf x >>"$0.runs"; exec c++ "$@")")},
      {"-DEXTRA=0"}};

  [[nodiscard]] std::size_t runs() const { return fs::file_size(compiler.command[0] + ".runs"); }
};

TEST_CASE("a loaded kernel is started after all its static initializers") {
  const Sandbox sandbox;
  const std::string source = R"(#include <cstdlib>
extern int late;
static int seen;
#pragma GCC visibility push(default)
extern "C" void after_loading_tensir() { seen = late; }
extern "C" int )" + entry_name("f") +
                             R"((long, long, void* const*) { return seen; }
int late = std::getenv("TENSIR_CACHE_DIR") ? 7 : 1;)";
  CHECK(LoadedKernel({compile(source, sandbox.compiler), "f"}).entry()(0, 0, nullptr) == 7);
}

TEST_CASE("a process gives its output and ending, and no shell sees its arguments") {
  const ProcessResult result =
      run_process({"sh", "-c", R"(printf %s "$0"; printf %s "$GIVEN" >&2; exit 3)", "a b; $HOME"},
                  {.environment = {"GIVEN=it"}});
  CHECK(result.output == "a b; $HOME");
  CHECK(result.errors == "it");
  CHECK(result.exit_status == 3);
  CHECK(contains(run_process({"sh", "-c", "kill -9 $$"}).ending, "signal 9"));
  CHECK(run_process({"head", "-c", "1000000", "/dev/zero"}).output.size() == 1000000);
  CHECK(contains(error_of([] { run_process({"tensir-no-such-program"}); }), "No such file"));
}

TEST_CASE("a process ends at its time limit or when cancelled") {
  CHECK(run_process({"sleep", "100"}, {.time_limit = 0.05}).timed_out);
  CHECK(run_process({"sleep", "100"}, {.cancelled = [] { return true; }}).timed_out);
  // A child that keeps the pipes open does not hold us up.
  CHECK(run_process({"sh", "-c", "sleep 100 & exit 0"}).exit_status == 0);
}

TEST_CASE("the cache is keyed on source, flags and compiler") {
  Sandbox box;
  const fs::path library = compile(answering(1), box.compiler);
  CHECK(answer_in(library) == 1);
  CHECK(compile(answering(1), box.compiler) == library);
  CHECK(box.runs() == 1);
  CHECK(answer_in(compile(answering(2), box.compiler)) == 2);
  box.compiler.flags = {"-DEXTRA=10"};
  CHECK(answer_in(compile(answering(1), box.compiler)) == 11);
  box.compiler.command = {box.folder.script("other", R"(exec c++ "$@" -w -DEXTRA=20)")};
  CHECK(answer_in(compile(answering(1), box.compiler)) == 21);
}

TEST_CASE("the cache sees a change of compiler behind a wrapper") {
  Sandbox box;
  const auto install = [&](const std::string& name, int release) {
    return box.folder.script(
        name, fmt::format(R"([ "$1" = --version ] && exec echo {0}; exec c++ "$@" -w -DEXTRA={0})", release));
  };
  box.compiler.command = {box.folder.script("wrapper", R"(exec "$WRAPPED" "$@")")};
  const testing::Setting wrapped("WRAPPED", install("inner", 10));
  CHECK(answer_in(compile(answering(1), box.compiler)) == 11);
  install("inner", 20);
  CHECK(answer_in(compile(answering(1), box.compiler)) == 21);
  const std::string identity = identity_of(box.compiler);
  CHECK(identity_of(box.compiler) == identity);
  const testing::Setting other("WRAPPED", install("other", 30));
  CHECK(identity_of(box.compiler) != identity);
}

TEST_CASE("a compiler's identity changes with its program, though its version does not") {
  const testing::Folder programs;
  const testing::Setting path("PATH", programs.path());
  const Compiler compiler{.command = {"cxx"}};
  (void)programs.script("cxx", "echo 1");
  const std::string before = identity_of(compiler);
  (void)programs.script("cxx", "echo 1 # with other flags");
  CHECK(identity_of(compiler) != before);
}

TEST_CASE("compiling leaves the application's signals alone") {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal < SIGSYS; ++signal) {
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const Sandbox box;
  const auto before = handlers();
  compile(answering(1), box.compiler);
  CHECK((handlers() == before));
}

TEST_CASE("a damaged library is built again") {
  const Sandbox box;
  const fs::path library = compile(answering(1), box.compiler);
  fs::resize_file(library, GENERATE(0, 5000));
  CHECK(answer_in(compile(answering(1), box.compiler)) == 1);
  CHECK(box.runs() == 2);
}

TEST_CASE("many builders of one library leave one whole file") {
  const Sandbox box;
  std::vector<fs::path> libraries(6);
  {
    std::vector<std::jthread> threads;
    threads.reserve(libraries.size());
    for (fs::path& library : libraries)
      threads.emplace_back([&] { library = compile(answering(7), box.compiler); });
  }
  for (const fs::path& library : libraries) CHECK(answer_in(library) == 7);
  CHECK(files_in_cache() == 1);
}

TEST_CASE("the cache drops its oldest libraries, and what killed builders left") {
  const Sandbox box;
  const testing::Setting limit("TENSIR_CACHE_MAX_MB", "1");
  const auto store = [](const char* key, int hours_ago) {
    fs::path library = cached_library(key, [](const fs::path& folder) {
      std::ofstream(folder / "made") << std::string(400000, 'x');
      return folder / "made";
    });
    fs::last_write_time(library, fs::file_time_type::clock::now() - std::chrono::hours(hours_ago));
    return library;
  };
  const fs::path abandoned = cache_folder() / "build-killed";
  fs::create_directory(abandoned);
  fs::last_write_time(abandoned, fs::file_time_type::clock::now() - std::chrono::hours(2));
  const fs::path middle = store("a", 2);
  const fs::path oldest = store("b", 3);
  store("c", 1);
  CHECK(!fs::exists(oldest));
  CHECK(fs::exists(middle));
  CHECK(!fs::exists(abandoned));
  CHECK(cache_usage().bytes <= cache_usage().limit_bytes);
}

TEST_CASE("a cache that others can write to is refused") {
  const Sandbox box;
  CHECK(fs::status(cache_folder()).permissions() == fs::perms::owner_all);
  fs::permissions(cache_folder(), fs::perms::all);
  CHECK(contains(error_of([&] { compile(answering(1), box.compiler); }), "only you can write to"));
}

TEST_CASE("a compiler's failures are explained, and leave nothing in the cache") {
  Sandbox box;
  const auto failure = [&](const std::string& source) {
    return error_of([&] { compile(source, box.compiler); });
  };
  CHECK(contains(failure("int x = undeclared_name;"), "undeclared_name"));
  box.compiler.command = {"tensir-no-such-compiler"};
  CHECK(contains(failure(""), "needs a C++ compiler"));
  box.compiler.command = {"true"};
  CHECK(contains(failure(""), "wrote no library"));
  box.compiler.command = {box.folder.script("slow", R"([ "$1" = --version ] || sleep 100)")};
  box.compiler.time_limit = 0.05;
  CHECK(contains(failure(""), "was stopped"));
  CHECK(files_in_cache() == 0);
}

TEST_CASE("CXX holds a path or a command") {
  const Sandbox box;
  const testing::Setting path("CXX", box.compiler.command[0]);
  CHECK(default_compiler_command() == box.compiler.command);
  const testing::Setting words("CXX", " ccache  g++ ");
  CHECK(default_compiler_command() == std::vector<std::string>{"ccache", "g++"});
}

TEST_CASE("the digest is FNV-1a") { CHECK(digest("a") == "d228cb696f1a8caf78912b704e4a8964"); }

}  // namespace
}  // namespace tensir::runtime
