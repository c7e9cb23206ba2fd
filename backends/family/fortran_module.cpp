#include "backends/family/fortran_module.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "backends/c_interface.h"
#include "backends/symbols.h"

namespace tensir::backends {
namespace {

constexpr std::string_view module_text =
#include "backends/family/fortran_module.inc"
    ;
constexpr std::size_t longest_fortran_name = 63;

// The names of one scope.
class FortranNames {
 public:
  std::string add(const std::string& name) {
    if (name.size() > longest_fortran_name) {
      throw ir::Error(fmt::format("the name {} is longer than the {} characters that Fortran takes", name,
                                  longest_fortran_name));
    }
    std::string folded = name;
    for (char& c : folded) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (const auto [earlier, is_new] = names_.emplace(folded, name); !is_new) {
      throw ir::Error(
          fmt::format("Fortran takes {} and {} for one name; rename one of the two", earlier->second, name));
    }
    return name;
  }

  std::string add_component(const std::string& name) {
    const std::string member = c_member_name(name);
    return add(member.starts_with('_') ? "x" + member : member);
  }

 private:
  std::map<std::string, std::string> names_;
};

// Declares a dummy argument of the C type.
std::string dummy(std::string_view c_type, const std::string& name) {
  if (c_type.ends_with(" const*")) return fmt::format("type(c_ptr), intent(in) :: {}(*)", name);
  const bool is_array = c_type.ends_with('*');
  const bool is_const = c_type.starts_with("const ");
  std::string scalar(c_type.substr(0, c_type.find('*')).substr(is_const ? 6 : 0));
  std::ranges::replace(scalar, ' ', '_');
  std::string type = fmt::format("real(c_{})", scalar);
  if (scalar.ends_with("_t")) type = fmt::format("integer(c_{})", scalar.substr(scalar.find("int")));
  if (scalar == "void") type = "type(*)";
  if (!is_array) return fmt::format("{}, value :: {}", type, name);
  return fmt::format("{}, intent({}) :: {}(*)", type, is_const ? "in" : "inout", name);
}

// Four to a line, since a line has at most 132 characters.
std::string continued_list(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i)
    text += (i == 0 ? "" : i % 4 == 0 ? ", &\n        " : ", ") + names[i];
  return text;
}

class ModuleWriter {
 public:
  void add_kernels(const Lookup& lookup) {
    for (const Lookup::Entry& entry : lookup.entries) {
      if (!kernels_.insert(entry.symbol).second) continue;
      std::vector<std::string> types(entry.arguments.size());
      std::ranges::transform(entry.arguments, types.begin(), c_type_of);
      declarations_ += fmt::format(
          "  procedure({0}), bind(c, name='{1}__{2}') &\n      :: {1}\n  public :: {1}\n",
          interface_for(lookup, types, {}), public_names_.add("tensir_" + entry.symbol), entry.identity);
    }
  }

  void add_lookup(const Lookup& lookup) {
    for (const std::string& name : names_of(lookup)) public_names_.add("tensir_" + name);
    ++lookups_;
    add_instance_type(lookup);
    add_search(lookup);
  }

  std::string finish(const std::string& name) {
    return fmt::format(module_text, fmt::arg("module", public_names_.add(name)),
                       fmt::arg("interfaces", interfaces_), fmt::arg("declarations", declarations_),
                       fmt::arg("procedures", procedures_));
  }

 private:
  // The name of an abstract interface. `handles` are pointers that go before the range.
  std::string interface_for(const Lookup& lookup, const std::vector<std::string>& types,
                            std::vector<std::string> handles) {
    std::string dummies;
    for (const std::string& handle : handles)
      dummies += fmt::format("      type(c_ptr), value :: {}\n", handle);
    std::vector<std::string> names = std::move(handles);
    if (lookup.has_group) {
      names.insert(names.end(), {"first", "count"});
      dummies += "      integer(c_int64_t), value :: first, count\n";
    }
    for (std::size_t i = 0; i < types.size(); ++i) {
      dummies += fmt::format("      {}  ! {}\n", dummy(types[i], names.emplace_back(c_argument(i))),
                             lookup.entries.front().arguments[i].name);
    }
    const auto [found, is_new] =
        interface_names_.emplace(dummies, fmt::format("call{}", interface_names_.size()));
    if (is_new) {
      interfaces_ +=
          fmt::format("    integer(c_int) function {}({}) bind(c)\n      import\n{}    end function\n",
                      found->second, continued_list(names), dummies);
    }
    return found->second;
  }

  // The public type, its mirror of the C struct, and the function that converts.
  void add_instance_type(const Lookup& lookup) {
    const Lookup::Entry& entry = lookup.entries.front();
    std::string components;
    std::string mirrors;
    std::string copies;
    FortranNames parameters;
    for (const char* own : {"found", "args", "run"}) parameters.add(own);
    for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
      const std::string name = parameters.add_component(entry.parameters[i].name);
      const bool is_text = is_type(entry.parameters[i]);
      components += is_text ? fmt::format("    character(len=3) :: {} = ''\n", name)
                            : fmt::format("    integer(c_int64_t) :: {} = 0\n", name);
      mirrors += fmt::format("    {} :: k{}\n", is_text ? "type(c_ptr)" : "integer(c_int64_t)", i);
      copies += is_text ? fmt::format("    copy%{} = trim(text_at(given%k{}))\n", name, i)
                        : fmt::format("    copy%{} = given%k{}\n", name, i);
    }
    std::string described;
    FortranNames arguments;
    for (std::size_t i = 0; i < entry.arguments.size(); ++i) {
      const std::string name = arguments.add_component(entry.arguments[i].name);
      described += fmt::format("    type(argument) :: {}\n", name);
      mirrors += fmt::format("    type(c_argument) :: a{}\n", i);
      copies += fmt::format("    call describe(given%a{}, copy%args%{})\n", i, name);
    }
    const std::vector<std::string> types = common_c_types(lookup);
    const std::vector<std::pair<std::string, std::string>> functions{
        {"run", interface_for(lookup, types, {})},
        {"workspace_bytes", "size_query"},
        {"with_workspace", interface_for(lookup, types, {"workspace"})},
        {"workspace_bytes_with_threads", "size_query_with_threads"},
        {"with_threads", interface_for(lookup, types, {"threads", "workspace"})}};
    std::string pointers;
    for (const auto& [name, interface] : functions) {
      components += fmt::format("    procedure({}), pointer, nopass :: {} => null()\n", interface, name);
      mirrors += fmt::format("    type(c_funptr) :: {}\n", name);
      pointers += fmt::format("    procedure({}), pointer :: {}\n", interface, name);
      copies += fmt::format("    call c_f_procpointer(given%{0}, {0})\n    copy%{0} => {0}\n", name);
    }
    declarations_ += fmt::format(R"(
  type :: args{0}
{2}  end type
  type, public :: tensir_{1}_instance
    logical :: found = .false.
    type(args{0}) :: args
{3}  end type
  type, bind(c) :: c_instance{0}
{4}  end type
)",
                                 lookups_, lookup.name, described, components, mirrors);
    procedures_ += fmt::format(R"(
  function instance{0}(address) result(copy)
    type(c_ptr), intent(in) :: address
    type(tensir_{1}_instance) :: copy
    type(c_instance{0}), pointer :: given
{2}    copy%found = c_associated(address)
    if (.not. copy%found) return
    call c_f_pointer(address, given)
{3}  end function
)",
                               lookups_, lookup.name, pointers, copies);
  }

  void add_search(const Lookup& lookup) {
    std::vector<std::string> names;
    std::vector<std::string> passed;
    std::string dummies;
    std::string c_dummies;
    for (const std::size_t key : lookup.keys) {
      const ir::ParameterValue& parameter = lookup.entries.front().parameters[key];
      const bool is_text = is_type(parameter);
      const std::string& name = names.emplace_back(fmt::format("k{}", key));
      passed.push_back(is_text ? fmt::format("trim({}) // c_null_char", name)
                               : fmt::format("int({}, c_int64_t)", name));
      dummies += fmt::format("    {}, intent(in) :: {}  ! {}\n", is_text ? "character(len=*)" : "integer",
                             name, parameter.name);
      c_dummies += is_text ? fmt::format("      character(kind=c_char), intent(in) :: {}(*)\n", name)
                           : fmt::format("      integer(c_int64_t), value :: {}\n", name);
    }
    declarations_ += fmt::format(R"(  interface
    type(c_ptr) function c_find{0}({3}) &
        bind(c, name='tensir_{1}_find__{2}')
      import
{4}    end function
    type(c_ptr) function c_at{0}(index) &
        bind(c, name='tensir_{1}_at__{2}')
      import
      integer(c_int), value :: index
    end function
  end interface
  integer, parameter, public :: tensir_{1}_count = {5}
  public :: tensir_{1}_find
  public :: tensir_{1}_at

)",
                                 lookups_, lookup.name, identity_of(lookup), continued_list(names), c_dummies,
                                 lookup.entries.size());
    procedures_ += fmt::format(R"(
  ! The result's `found` is false if no instance with these values was built.
  function tensir_{1}_find({2}) result(instance)
{3}    type(tensir_{1}_instance) :: instance
    instance = instance{0}(c_find{0}( &
        {4}))
  end function

  ! Counts from 1.
  function tensir_{1}_at(index) result(instance)
    integer, intent(in) :: index
    type(tensir_{1}_instance) :: instance
    instance = instance{0}(c_at{0}(int(index - 1, c_int)))
  end function
)",
                               lookups_, lookup.name, continued_list(names), dummies, continued_list(passed));
  }

  FortranNames public_names_;
  std::set<std::string> kernels_;
  std::map<std::string, std::string> interface_names_;  // by their dummy arguments
  int lookups_ = 0;
  std::string interfaces_;
  std::string declarations_;
  std::string procedures_;
};

}  // namespace

std::string fortran_module(const std::string& stem, std::span<const Lookup> lookups) {
  std::string name = stem + "_mod";
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  if (std::isalpha(static_cast<unsigned char>(name.front())) == 0) name.insert(0, "x");
  ModuleWriter writer;
  for (const Lookup& lookup : lookups) {
    writer.add_kernels(lookup);
    writer.add_lookup(lookup);
  }
  return writer.finish(name);
}

}  // namespace tensir::backends
