#include <algorithm>
#include <stdexcept>

#include "engine/ops/ufuncs/families.h"

namespace ndc::ops {
namespace {

std::span<const UfuncFamily> families_for([[maybe_unused]] InstructionSet set) {
#ifdef NDC_HAS_AVX512
  if (set == InstructionSet::avx512) return avx512::ufunc_families;
#endif
#ifdef NDC_HAS_AVX2
  if (set == InstructionSet::avx2) return avx2::ufunc_families;
#endif
  return baseline::ufunc_families;
}

}  // namespace

std::vector<const Ufunc*> ufuncs_for(const InstructionSetChoice& sets) {
  std::vector<const Ufunc*> ufuncs;
  const auto add = [&](std::span<const Ufunc> members) {
    for (const Ufunc& ufunc : members) ufuncs.push_back(&ufunc);
  };
  const std::span<const UfuncFamily> light = families_for(sets.light);
  for (std::size_t index = 0; index < light.size(); ++index)
    add((light[index].is_heavy ? families_for(sets.heavy) : light)[index].members());
  add(baseline::scalar_ufuncs());
  add(baseline::text_ufuncs());
  add(baseline::conversion_ufuncs());
  return ufuncs;
}

const std::vector<const Ufunc*>& all_ufuncs() {
  static const auto callable = [] {
    std::vector<const Ufunc*> ufuncs = ufuncs_for(chosen_instruction_sets());
    std::erase_if(ufuncs, [](const Ufunc* ufunc) { return ufunc->info.example.empty(); });
    return ufuncs;
  }();
  return callable;
}

const Ufunc& ufunc_named(std::string_view name) {
  // A run looks up few names, and building an index would take longer than all its searches.
  static const auto ufuncs = ufuncs_for(chosen_instruction_sets());
  for (const Ufunc* ufunc : ufuncs) {
    if (ufunc->info.name == name) return *ufunc;
  }
  throw std::out_of_range("no ufunc is named " + std::string(name));
}

const Ufunc& cast_ufunc() {
  static const Ufunc& cast = ufunc_named("cast");
  return cast;
}

const Loop& cast_loop(DType from, DType to) {
  if (!is_number(from) || !is_number(to)) throw_undefined_for(is_number(from) ? to : from);
  return cast_ufunc().loops[from.row() * number_dtypes.size() + to.row()];
}

const Loop& loop_with(const Ufunc& ufunc, std::span<const DType> inputs, DType output) {
  return *std::ranges::find_if(ufunc.loops, [&](const Loop& loop) {
    const auto is_seen_as = [&](DType given, DType own) {
      return loop.kernel_dtype(own).id() == given.id();
    };
    return is_seen_as(output, loop.output) &&
           std::equal(inputs.begin(), inputs.end(), loop.inputs.begin(), is_seen_as);
  });
}

}  // namespace ndc::ops
