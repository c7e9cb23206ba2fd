#include "runtime/device/record.h"

namespace tensir::runtime {
namespace {

// How far a group's own pointer moves for each item.
std::int64_t item_bytes(const Parameter& parameter) {
  switch (parameter.kind) {
    case Parameter::Kind::scalar:
    case Parameter::Kind::memref:
      return 0;
    case Parameter::Kind::pointers:
      return sizeof(void*);
    case Parameter::Kind::distance:
      return parameter.layout * ir::size_of(parameter.scalar);
    case Parameter::Kind::interleaved:
      break;
  }
  return parameter.span * ir::size_of(parameter.scalar);
}

}  // namespace

Record& Record::call(std::string_view kernel, const Signature& signature, const ir::Call& call) {
  text(kernel).integer(call.first).integer(call.count).integer(std::ssize(signature));
  for (std::size_t n = 0; n < signature.size(); ++n) {
    const Parameter& parameter = signature[n];
    const ir::ArgumentMemory& memory = call.arguments.at(n);
    text(parameter.name).integer(static_cast<int>(parameter.kind)).integer(ir::size_of(parameter.scalar));
    integer(ir::is_float(parameter.scalar) ? 1 : 0).integer(parameter.written ? 1 : 0);
    integer(memory.items).integer(item_bytes(parameter)).integer(parameter.layout);
    list(memory.bytes).list(memory.item_starts);
  }
  return *this;
}

}  // namespace tensir::runtime
