#include <bit>

#include "engine/ops/simd/key_coding.h"
#include "engine/ops/ufuncs/define.h"

namespace ndc::ops::NDC_ISA {
namespace {

struct SortKey {
  static constexpr UfuncInfo info{
      .name = "sort_key",
      .help = "An unsigned integer that sorts as x does, and from which x can be had back."};
  using Loops = Unary<Sortables>;
  static constexpr bool keeps_small_floats = true;

  template <class T>
  static auto apply(T x) {
    return KeyCoding<T>::key_of(std::bit_cast<FlagFor<T>>(x));
  }
};

struct RankKey : SortKey {
  static constexpr UfuncInfo info{
      .name = "rank_key", .help = "As sort_key, but both zeros share a key, and so do all NaNs."};

  template <class T>
  static auto apply(T x) {
    return KeyCoding<T>::shared_key_of(std::bit_cast<FlagFor<T>>(x));
  }
};

}  // namespace

std::span<const Ufunc> sort_key_ufuncs() { return family<SortKey, RankKey>; }

}  // namespace ndc::ops::NDC_ISA
