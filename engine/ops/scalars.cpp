#include "engine/ops/scalars.h"

#include <array>
#include <cstring>

#include "engine/base/error.h"
#include "engine/ops/number_text.h"
#include "engine/ops/ufunc.h"
#include "engine/storage/text.h"
#include "engine/types/time.h"

namespace ndc::ops {
namespace {

void convert(DType from, const void* value, DType to, void* out) {
  const auto* operand = static_cast<const std::byte*>(value);
  cast_loop(from, to).kernel(&operand, static_cast<std::byte*>(out), 1);
}

template <class T>
T loaded_as(DType wide, DType dtype, const std::byte* data) {
  alignas(max_itemsize) std::array<std::byte, max_itemsize> bytes;
  if (dtype != wide) convert(dtype, data, wide, bytes.data());
  T value;
  std::memcpy(&value, dtype != wide ? bytes.data() : data, sizeof value);
  return value;
}

}  // namespace

void store_number(const Number& number, DType dtype, std::byte* out) {
  if (const auto* real = std::get_if<double>(&number); real != nullptr && dtype == DType::float64) {
    std::memcpy(out, real, sizeof *real);
    return;
  }
  if (is_text(dtype)) {
    // As in NumPy's `zeros` and `ones`.
    const Text text =
        make_text(number == Number(false)  ? ""
                  : number == Number(true) ? "1"
                                           : number_text(number, default_dtype(number)));
    std::memcpy(out, &text, sizeof text);
    return;
  }
  if (is_time(dtype)) {
    const bool is_missing = std::isnan(real_value(number));
    if (!is_missing && !is_integral(default_dtype(number)))
      throw Error("only a whole number can become {}", dtype).hint("use a shorter unit");
    return store_number(is_missing ? Int128{nat_steps} : number, DType::int64, out);
  }
  if (is_integer(dtype)) {
    const Int128 value = integer_value(number);
    if (!fits(value, dtype)) {
      throw Error("{} does not fit in {}", integer_text(value), dtype)
          .as(ExceptionClass::overflow_error)
          .hint("{} holds {} to {}; convert to a wider dtype first, as in astype({})", dtype,
                integer_text(lowest(dtype)), integer_text(highest(dtype)),
                fits(value, DType::int64) ? DType::int64 : DType::float64);
    }
    const auto bits = static_cast<std::uint64_t>(value);
    return convert(DType::uint64, &bits, dtype, out);
  }
  const auto* complex = std::get_if<ComplexNumber>(&number);
  if (complex != nullptr && kind_of(dtype) == DTypeKind::real) {
    throw type_error("a complex number cannot become {}", dtype).hint("take its real part or abs");
  }
  const std::array parts{real_value(number), complex != nullptr ? complex->imag : 0};
  convert(DType::complex128, parts.data(), dtype, out);
}

Number load_number(DType dtype, const std::byte* data) {
  switch (kind_of(dtype)) {
    case DTypeKind::boolean: return *data != std::byte{0};
    case DTypeKind::unsigned_integer:
      return Int128{loaded_as<std::uint64_t>(DType::uint64, dtype, data)};
    case DTypeKind::signed_integer:
      return Int128{loaded_as<std::int64_t>(DType::int64, dtype, data)};
    case DTypeKind::real: return loaded_as<double>(DType::float64, dtype, data);
    case DTypeKind::complex: return loaded_as<ComplexNumber>(DType::complex128, dtype, data);
    default:
      throw Error("expected a number, but got {}", dtype)
          .hint(is_timedelta(dtype) ? "divide it by a unit, as in x / timedelta64(1, 's')"
                                    : "convert it with astype")
          .because(Error::Cause::wrong_dtype);
  }
}

Number rounded_to(const Number& number, DType dtype) {
  alignas(max_itemsize) std::array<std::byte, max_itemsize> bytes;
  store_number(number, dtype, bytes.data());
  return load_number(dtype, bytes.data());
}

}  // namespace ndc::ops
