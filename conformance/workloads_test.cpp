// Results that NumPy computed for real kernels, from a folder beside the project.
#include <filesystem>

#include "backends/cpu.h"
#include "interp/judge.h"
#include "interp/trials.h"
#include "ir/npy.h"
#include "ir/parser.h"
#include "ir/testing.h"
#include "lower/lower.h"
#include "plan/planner.h"
#include "runtime/batch.h"
#include "runtime/kernel.h"

using namespace tensir;
namespace fs = std::filesystem;

namespace {

// NumPy's evaluation is one of those permitted, so it must lie within the interpreter's bounds as the
// kernel's does.
void reproduce(const ir::Module& module, const fs::path& folder) {
  const ir::Function& function = ir::find_function(module, folder.filename().string());
  interp::Given before;
  interp::Given after;
  for (const ir::ValueId argument : function.body.parameters) {
    const std::string& name = ir::value_of(function, argument).name;
    const fs::path result = folder / (name + ".after.npy");
    before[name] = ir::read_npy(folder / (name + ".npy"));
    after[name] = fs::exists(result) ? ir::read_npy(result) : before[name];
  }
  const std::int64_t items = interp::given_items(function, before).value();
  ir::Call call = interp::plain_call(function, before, items);
  const interp::Expectation expectation = interp::interpret(module, function, call);
  const interp::Verdict numpy =
      interp::judge(function, expectation, interp::plain_call(function, after, items));
  CHECK(numpy.message == "");
  CHECK(numpy.undecided == 0);
  CHECK_FALSE(interp::judge(function, expectation, call).passed());

  const lower::Target& target = lower::host_target();
  const lower::Kernel kernel =
      lower::lower(module, function, plan::default_schedule(module, function, target), target);
  runtime::launch(
      runtime::build(backends::emit_cpu(kernel).source, function, {.flags = {"-O1", "-march=native"}}),
      function, call);
  CHECK(interp::judge(function, expectation, call).message == "");
}

}  // namespace

TEST_CASE("interp and cpu reproduce the expected results of the workloads") {
  const fs::path workloads = fs::path(TENSIR_SOURCE_DIR) / "../shared/workloads";
  if (!fs::exists(workloads / "expected")) {
    WARN("SKIPPED: there is no " << workloads / "expected");
    return;
  }
  for (const fs::directory_entry& file : fs::directory_iterator(workloads / "expected")) {
    const std::string stem = (workloads / file.path().filename()).string();
    for (const std::string& program : {stem + ".tir", stem + "_interleaved.tir"}) {
      if (program != stem + ".tir" && !fs::exists(program)) continue;
      const ir::Module module = ir::load_module(program);
      for (const fs::directory_entry& folder : fs::directory_iterator(file)) {
        INFO(program << " @" << folder.path().filename().string());
        reproduce(module, folder);
      }
    }
  }
}
