// The instances and functions that `emit` and `tune` work on.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ir/module.h"

namespace tensir::cli {

inline constexpr std::size_t most_instances = 1024;

struct Kernel {
  const ir::Module* module = nullptr;
  const ir::Function* function = nullptr;
};

struct Instance {
  std::vector<ir::ParameterValue> set;  // in the order of the command line
  std::string suffix;                   // of its kernels' names; empty if it is the only instance
  std::vector<ir::Module> modules;      // one for each file
  std::vector<Kernel> kernels;          // the same functions in every instance
};

// An instance for each choice from lists such as "P=2,3,4", with the named functions or else all.
std::vector<Instance> load_family(const std::vector<std::string>& files,
                                  const std::vector<std::string>& lists,
                                  const std::vector<std::string>& functions);

// "@mass with P=2 T=f32", or "@mass" if nothing is set.
std::string describe(const Instance& instance, const ir::Function& function);

// The schedule's file with the instance's values in its name, even if there is no other instance.
std::filesystem::path schedule_of_instance(const std::filesystem::path& folder, const Instance& instance,
                                           const ir::Function& function);

// Calls `work` for each number below `count`, on all cores. Throws what the lowest failing call threw.
void for_each_at_once(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace tensir::cli
