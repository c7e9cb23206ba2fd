// Names for what calls and expressions add to a function.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace tensir::ir {

class UniqueNames {
 public:
  void reserve(std::string_view name) { counts_.emplace(name, 1); }
  // `wish`, or else the first of wish_2, wish_3, ... that is free. It is a name that a program can spell.
  std::string make(std::string_view wish);

 private:
  std::unordered_map<std::string, int> counts_;  // for each name that is taken, the last suffix tried
};

}  // namespace tensir::ir
