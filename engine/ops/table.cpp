#include <unordered_map>

#include "engine/backends/cpu/kernel_set.h"
#include "engine/ops/ufunc.h"

namespace ndc {

const std::vector<const Ufunc*>& all_ufuncs() {
  static const auto table = [] {
    std::vector<const Ufunc*> ufuncs;
    for (const UfuncFamily& family : kernels().ufunc_families) {
      for (const Ufunc& ufunc : family.members()) ufuncs.push_back(&ufunc);
    }
    return ufuncs;
  }();
  return table;
}

const Ufunc& ufunc_named(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Ufunc*> index;
    for (const Ufunc* ufunc : all_ufuncs()) index.emplace(ufunc->info.name, ufunc);
    return index;
  }();
  return *by_name.at(name);
}

}  // namespace ndc
