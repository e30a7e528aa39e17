#include "engine/ops/reduction.h"

namespace ndc::ops {

std::string_view Reduction::name() const {
  constexpr std::array<std::string_view, 5> names{"sum", "prod", "squared_deviations", "argmin",
                                                  "argmax"};
  return kind == Kind::fold ? ufunc->info.name : names[static_cast<std::size_t>(kind)];
}

DType Reduction::result_dtype(DType elements) const {
  switch (kind) {
    case Kind::sum: return elements == DType::boolean ? DType::int64 : widest_of_kind(elements);
    case Kind::squared_deviations: return DType::float64;
    case Kind::argmin:
    case Kind::argmax: return DType::int64;
    default: return elements;
  }
}

Index Reduction::state_bytes(DType elements) const {
  constexpr Index word = sizeof(Index);
  const DType result = result_dtype(elements);
  switch (kind) {
    // Where the total is no wider than the elements, an error term or a high part goes with it.
    case Kind::sum: return itemsize(result) * (result == elements ? 2 : 1);
    case Kind::squared_deviations: return 3 * word;
    case Kind::fold: return itemsize(result);
    // A value, with an exponent or a position.
    default: return round_up(itemsize(elements), word) + word;
  }
}

}  // namespace ndc::ops
