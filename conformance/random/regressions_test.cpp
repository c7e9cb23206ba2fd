// Failures that `tensir fuzz -o` once saved: NAME.tir, NAME.schedule, and NAME_ARGUMENT.npy.
#include <filesystem>

#include "conformance/random/kernel_batch.h"
#include "ir/files.h"
#include "ir/npy.h"
#include "ir/parser.h"
#include "ir/testing.h"
#include "lower/lower.h"

using namespace tensir;
namespace fs = std::filesystem;

TEST_CASE("programs that once failed agree with the interpreter") {
  runtime::Worker worker;
  int programs = 0;
  for (const auto& file : fs::directory_iterator(TENSIR_SOURCE_DIR "/conformance/random/regressions")) {
    if (file.path().extension() != ".tir") continue;
    INFO(file.path());
    const std::string stem = fs::path(file).replace_extension().string();
    const ir::Module module = ir::load_module(file);
    const ir::Function& function = module.functions.back();
    interp::Given given;
    for (const ir::ValueId argument : function.body.parameters) {
      const std::string& name = ir::value_of(function, argument).name;
      if (const fs::path data = stem + "_" + name + ".npy"; fs::exists(data))
        given[name] = ir::read_npy(data);
    }
    const lower::Schedule schedule = lower::parse_schedule(ir::read_source(stem + ".schedule"));
    conformance::KernelBatch batch({});
    batch.add(lower::lower(module, function, schedule, lower::find_target("avx512")), function);
    batch.compile();
    for (const interp::Trial& trial :
         interp::make_trials(module, function, given, {.replace_constants = false}).trials) {
      CHECK(conformance::run_trial(worker, batch.binary(0), function, trial).message == "");
    }
    ++programs;
  }
  CHECK(programs > 0);
}
