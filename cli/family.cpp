#include "cli/family.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <sstream>

#include "backends/family/lookup.h"
#include "conformance/in_parallel.h"
#include "ir/literal.h"
#include "ir/parser.h"

namespace tensir::cli {
namespace {

struct ValueList {
  std::string name;
  std::vector<std::string> values;
};

[[noreturn]] void refuse_size() {
  throw ir::Error(fmt::format("the lists of --set make more than {} instances", most_instances));
}

std::vector<std::string> values_in(const std::string& name, const std::string& list) {
  std::vector<std::string> values;
  std::istringstream words(list + ",");
  for (std::string value; std::getline(words, value, ',');) {
    if (value.empty())
      throw ir::Error(fmt::format("--set {}: a value is missing in {}", name, ir::in_quotes(list)));
    // So that one number has one name.
    if (const auto number = ir::parse_whole_number(value)) value = std::to_string(*number);
    if (std::ranges::count(values, value) > 0)
      throw ir::Error(fmt::format("--set {} has the value {} twice", name, ir::in_quotes(value)));
    if (values.size() == most_instances) refuse_size();
    values.push_back(value);
  }
  return values;
}

// As in other commands, a later list replaces an earlier one of the same name.
std::vector<ValueList> parse_lists(const std::vector<std::string>& words) {
  std::vector<ValueList> lists;
  for (const std::string& word : words) {
    const auto [name, text] = *ir::parse_settings({word}).begin();
    auto list = std::ranges::find(lists, name, &ValueList::name);
    if (list == lists.end()) list = lists.insert(list, {name});
    list->values = values_in(name, text);
  }
  return lists;
}

ir::Settings settings_of(const Instance& instance) {
  ir::Settings settings;
  for (const auto& [name, value] : instance.set) settings.emplace(name, value);
  return settings;
}

// The last list varies fastest.
std::vector<Instance> product_of(const std::vector<ValueList>& lists) {
  std::size_t count = 1;
  for (const ValueList& list : lists) {
    count *= list.values.size();
    if (count > most_instances) refuse_size();
  }
  std::vector<Instance> instances(count);
  for (std::size_t index = 0; index < count; ++index) {
    Instance& instance = instances[index];
    std::size_t period = count;
    for (const auto& [name, values] : lists) {
      period /= values.size();
      instance.set.push_back({name, values[index / period % values.size()]});
    }
    if (count > 1) instance.suffix = backends::suffix_for(settings_of(instance));
  }
  return instances;
}

std::vector<Kernel> choose_functions(const std::vector<ir::Module>& modules,
                                     std::vector<std::string> wanted) {
  for (std::string& name : wanted) name.erase(0, name.starts_with('@') ? 1 : 0);
  std::vector<Kernel> chosen;
  const auto find = [&](const std::string& name) {
    return std::ranges::find_if(chosen, [&](const Kernel& one) { return one.function->name == name; });
  };
  std::vector<std::string_view> paths;
  for (const ir::Module& module : modules) {
    paths.emplace_back(module.source->path);
    for (const ir::Function& function : module.functions) {
      if (!wanted.empty() && std::ranges::find(wanted, function.name) == wanted.end()) continue;
      if (const auto twin = find(function.name); twin != chosen.end()) {
        throw ir::Error(*module.source, function.span,
                        fmt::format("{} defines @{} too; emit the two files apart, each with its own prefix",
                                    twin->module->source->path, function.name));
      }
      chosen.push_back({&module, &function});
    }
  }
  for (const std::string& name : wanted) {
    if (find(name) != chosen.end()) continue;
    if (modules.size() > 1) throw ir::Error(fmt::format("no file has a function {}", ir::in_quotes(name)));
    chosen.push_back({modules.data(), &ir::find_function(modules[0], name)});
  }
  if (chosen.empty()) throw ir::Error(fmt::format("no function in {}", fmt::join(paths, ", ")));
  return chosen;
}

}  // namespace

std::vector<Instance> load_family(const std::vector<std::string>& files,
                                  const std::vector<std::string>& lists,
                                  const std::vector<std::string>& functions) {
  std::vector<Instance> instances = product_of(parse_lists(lists));
  for_each_at_once(instances.size(), [&](std::size_t index) {
    Instance& instance = instances[index];
    instance.modules = ir::load_modules(files, settings_of(instance));
    instance.kernels = choose_functions(instance.modules, functions);
  });
  return instances;
}

std::string describe(const Instance& instance, const ir::Function& function) {
  std::string text = "@" + function.name + (instance.set.empty() ? "" : " with");
  for (const auto& [name, value] : instance.set) text += fmt::format(" {}={}", name, value);
  return text;
}

std::filesystem::path schedule_of_instance(const std::filesystem::path& folder, const Instance& instance,
                                           const ir::Function& function) {
  return folder / (function.name + backends::suffix_for(settings_of(instance)) + ".schedule");
}

void for_each_at_once(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) {
    work(0);
    return;
  }
  std::vector<std::exception_ptr> failures(count);
  std::atomic<std::size_t> end = count;
  conformance::in_parallel(count, [&](std::size_t index) {
    try {
      if (index < end) work(index);
    } catch (...) {
      failures[index] = std::current_exception();
      end = index;
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace tensir::cli
