// The suite on tensir's own implementations, and the ways in which others take part.
#include <algorithm>

#include "conformance/report.h"
#include "ir/files.h"
#include "ir/testing.h"
#include "runtime/process.h"
#include "runtime/scratch_folder.h"

namespace tensir::conformance {
namespace {

const std::string source_folder = TENSIR_SOURCE_DIR;
const std::string example_adapter = source_folder + "/examples/adapter/tensir-adapter";

bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

void check_suite(const Implementation& implementation, const runtime::Compiler& compiler = {}) {
  const std::vector<Case> cases = load_cases({source_folder + "/conformance/cases"});
  for (const CaseResult& result : run_cases(cases, implementation, compiler)) {
    const bool is_undefined = implementation.source && result.of->kind == CaseKind::faulting;
    INFO(failures({result}));
    CHECK(result.status == (is_undefined ? CaseResult::Status::skipped : CaseResult::Status::passed));
  }
}

runtime::ProcessResult run(const std::vector<std::string>& command) {
  return runtime::run_process(command, {.time_limit = 600, .environment = {"TENSIR=" TENSIR_PROGRAM}});
}

void require_success(const std::vector<std::string>& command) {
  const runtime::ProcessResult result = run(command);
  INFO(command[0] << " " << result.ending << "\n" << result.output << result.errors);
  REQUIRE(result.exit_status == 0);
}

TEST_CASE("the suite passes on interp") { check_suite(interpreter()); }

TEST_CASE("the suite passes on cpu at every vector width") {
  const lower::Target& any = lower::find_target(GENERATE("avx512", "avx2", "sse2"));
  const bool is_native = any.vector_bytes == lower::host_target().vector_bytes;
  const lower::Target& target = is_native ? lower::host_target() : any;
  INFO(target.name);
  runtime::Compiler compiler;
  // Users' own flags for the code that they get on this CPU; quicker ones for the rest.
  if (!is_native) compiler.flags = {"-O1", "-march=native"};
  check_suite(backend(backends::find_backend("cpu"), target), compiler);
}

TEST_CASE("the example adapter passes, and a wrong one fails with the rule's id") {
  const runtime::ScratchFolder scratch;
  const std::string cases = source_folder + "/examples/adapter/sample.cases";
  const std::string junit = scratch.path() / "results.xml";
  require_success({TENSIR_PROGRAM, "conform", cases, "--adapter", example_adapter, "--junit", junit});
  CHECK(mentions(ir::read_file(junit), R"(tests="5" failures="0" errors="0" skipped="1")"));

  // It accepts any text, and takes `<` for `<=`.
  const std::filesystem::path wrong = scratch.path() / "wrong adapter";
  ir::write_files({{wrong, R"(#!/bin/sh
[ "$1" = check ] && exit 0
sed 's/ < / <= /' "$2" > "$2.wrong"
exec "$EXAMPLE" build "$2.wrong" "$3" "$4"
)"}});
  std::filesystem::permissions(wrong, std::filesystem::perms::owner_all);
  const runtime::ProcessResult result =
      run({"env", "EXAMPLE=" + example_adapter, TENSIR_PROGRAM, "conform", cases, "--adapter", wrong});
  INFO(result.output << result.errors);
  CHECK(result.exit_status == 1);
  CHECK(mentions(result.output, "failed [scalar.compare]"));
  CHECK(mentions(result.output, "failed [type.1]"));
  CHECK(mentions(result.output, "1 passed, 3 failed, 1 skipped"));
}

TEST_CASE("a C program runs ranges inside interleaved blocks, and no other byte changes") {
  const runtime::ScratchFolder scratch;
  const std::filesystem::path& folder = scratch.path();
  const std::string caller = source_folder + "/conformance/c_caller";
  require_success({TENSIR_PROGRAM, "emit", caller + "/update.tir", "-o", folder});
  require_success({"c++", "-O3", "-march=native", "-c", folder / "update.cpp", "-o", folder / "update.o"});
  require_success({"cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I", folder,
                   caller + "/main.c", folder / "update.o", "-o", folder / "caller"});
  require_success({folder / "caller"});
}

}  // namespace
}  // namespace tensir::conformance
