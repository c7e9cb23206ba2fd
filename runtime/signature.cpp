#include "runtime/signature.h"

#include "ir/overloaded.h"

namespace tensir::runtime {
namespace {

Parameter::Kind kind_of(ir::GroupLayout layout) {
  switch (layout) {
    case ir::GroupLayout::pointers:
      return Parameter::Kind::pointers;
    case ir::GroupLayout::distance:
      return Parameter::Kind::distance;
    case ir::GroupLayout::interleaved:
      break;
  }
  return Parameter::Kind::interleaved;
}

}  // namespace

Signature signature_of(const ir::Function& function) {
  const std::vector<bool> written = ir::written_arguments(function);
  Signature signature;
  for (const ir::ValueId id : function.body.parameters) {
    const ir::Value& value = ir::value_of(function, id);
    Parameter parameter{
        .name = value.name, .scalar = ir::scalar_of(value.type), .written = written[signature.size()]};
    std::visit(Overloaded{[](ir::ScalarType) {},
                          [&](const ir::MemrefType& memref) {
                            parameter.kind = Parameter::Kind::memref;
                            parameter.span = ir::span(memref);
                            if (memref.is_open) parameter.open_stride = memref.strides.back();
                          },
                          [&](const ir::GroupType& group) {
                            parameter.kind = kind_of(group.layout);
                            parameter.span = ir::span(group.item);
                            parameter.layout = group.parameter;
                          }},
               value.type);
    signature.push_back(std::move(parameter));
  }
  return signature;
}

}  // namespace tensir::runtime
