#include "conformance/shims.h"

#include <fmt/format.h>

#include "runtime/signature.h"

namespace tensir::conformance {
namespace {

using Kind = runtime::Parameter::Kind;

std::string c_type_of(const runtime::Parameter& parameter) {
  const std::string_view scalar = ir::c_name_of(parameter.scalar);
  if (parameter.kind == Kind::scalar) return std::string(scalar);
  return fmt::format("{}{}*{}", parameter.written ? "" : "const ", scalar,
                     parameter.kind == Kind::pointers ? " const*" : "");
}

// How far the pointer of a group moves for that many items.
std::int64_t bytes_of(const runtime::Parameter& parameter, std::int64_t items) {
  const auto times = [&](std::int64_t each) {
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(items, each, &bytes)) throw ir::Error("`skip` passes the end of any memory");
    return bytes;
  };
  switch (parameter.kind) {
    case Kind::scalar:
    case Kind::memref:
      return 0;
    case Kind::pointers:
      return times(sizeof(void*));
    case Kind::distance:
      return times(parameter.layout * ir::size_of(parameter.scalar));
    case Kind::interleaved:
      if (items % parameter.layout != 0) throw ir::Error("`skip` must be a multiple of every block's width");
      return times(parameter.span * ir::size_of(parameter.scalar));
  }
  return 0;
}

// `setup` defines `callee`, and may end in an early return.
std::string shim(const ir::Function& function, const std::string& name, const std::string& setup,
                 std::int64_t skip) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  if (ir::has_group(function)) {
    parameters = {"int64_t first", "int64_t count"};
    arguments = {fmt::format("first + {}", skip), "count"};
  }
  for (const runtime::Parameter& parameter : runtime::signature_of(function)) {
    const std::string variable = fmt::format("a{}", parameters.size());
    const std::int64_t bytes = bytes_of(parameter, skip);
    parameters.push_back(c_type_of(parameter) + " " + variable);
    arguments.push_back(
        bytes == 0 ? variable
                   : fmt::format("({})((uintptr_t){} - {}u)", c_type_of(parameter), variable, bytes));
  }
  return fmt::format("#include <stdint.h>\nextern \"C\" int tensir_{}({}) {{\n{}  return callee({});\n}}\n",
                     name, fmt::join(parameters, ", "), setup, fmt::join(arguments, ", "));
}

}  // namespace

std::string forwarding_shim(const ir::Function& function, const std::string& name,
                            const std::filesystem::path& library) {
  std::string path;
  for (const unsigned char byte : library.string()) path += fmt::format("\\{:03o}", byte);
  const std::string setup = fmt::format(R"(  void* library = dlopen("{}", RTLD_NOW | RTLD_LOCAL);
  auto callee = (decltype(&tensir_{}))(library ? dlsym(library, "tensir_{}") : nullptr);
  if (!callee) return fprintf(stderr, "%s\n", dlerror()), 1;
)",
                                        path, name, function.name);
  return "#include <dlfcn.h>\n#include <stdio.h>\n" + shim(function, name, setup, 0);
}

std::string skipping_shim(const ir::Function& function, const std::string& name, const std::string& callee,
                          std::int64_t skip) {
  // Volatile, or the compiler could inline the kernel and cancel the two offsets.
  return shim(function, name, fmt::format("  auto* volatile callee = &tensir_{};\n", callee), skip);
}

}  // namespace tensir::conformance
