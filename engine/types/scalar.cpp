#include "engine/types/scalar.h"

namespace ndc {

Int128 lowest(DType dtype) {
  return kind_of(dtype) == DTypeKind::signed_integer ? -highest(dtype) - 1 : 0;
}

Int128 highest(DType dtype) { return (Int128{1} << info_of(dtype).digits) - 1; }

DType default_dtype(const Number& number) {
  if (const auto* integer = std::get_if<Int128>(&number)) {
    return *integer > highest(DType::int64) ? DType::uint64 : DType::int64;
  }
  if (std::holds_alternative<bool>(number)) return DType::boolean;
  return std::holds_alternative<double>(number) ? DType::float64 : DType::complex128;
}

bool fits(Int128 value, DType dtype) { return value >= lowest(dtype) && value <= highest(dtype); }

}  // namespace ndc
