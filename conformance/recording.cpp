#include "conformance/recording.h"

namespace tensir::conformance {

void record_trial(runtime::Record& record, const std::string& kernel, const ir::Function& function,
                  const interp::Trial& trial) {
  // As in runtime/device/driver_main.inc.
  struct Written {
    std::int64_t position;
    double bound;
    std::int64_t is_copy, or_nan, or_infinite;
  };
  record.text(trial.name).call(kernel, runtime::signature_of(function), trial.call);
  const interp::Expectation& expectation = trial.expectation;
  for (std::size_t n = 0; n < expectation.written.size(); ++n) {
    std::vector<Written> written;
    written.reserve(expectation.written[n].size());
    for (const interp::WrittenEntry& entry : expectation.written[n]) {
      written.push_back({entry.position, entry.bound, entry.is_copy ? 1 : 0, entry.or_nan ? 1 : 0,
                         entry.or_infinite ? 1 : 0});
    }
    record.list(expectation.after.arguments[n].bytes).list(written);
  }
}

}  // namespace tensir::conformance
