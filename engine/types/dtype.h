#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/types/physical_type.h"

namespace ndc {

/// A logical type: what elements mean. Its row of `dtype_table` says how they lie in memory. Ask
/// about a dtype through the functions below, and never infer its meaning from its size.
class DType {
 public:
  /// In NumPy's order, so that the first dtype that two others both cast to safely is their
  /// promotion.
  enum class Id : std::uint8_t {
    boolean,
    int8,
    uint8,
    int16,
    uint16,
    int32,
    uint32,
    int64,
    uint64,
    float16,
    float32,
    float64,
    complex64,
    complex128,
  };

  static const DType boolean, int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16,
      float32, float64, complex64, complex128;

  constexpr DType() = default;
  constexpr explicit DType(Id id) : id_(id) {}

  constexpr Id id() const { return id_; }
  /// Its position in `dtype_table`.
  constexpr std::size_t row() const { return static_cast<std::size_t>(id_); }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison.
  constexpr auto operator<=>(const DType&) const = default;

 private:
  Id id_ = Id::boolean;
};

inline constexpr DType DType::boolean{Id::boolean};
inline constexpr DType DType::int8{Id::int8};
inline constexpr DType DType::uint8{Id::uint8};
inline constexpr DType DType::int16{Id::int16};
inline constexpr DType DType::uint16{Id::uint16};
inline constexpr DType DType::int32{Id::int32};
inline constexpr DType DType::uint32{Id::uint32};
inline constexpr DType DType::int64{Id::int64};
inline constexpr DType DType::uint64{Id::uint64};
inline constexpr DType DType::float16{Id::float16};
inline constexpr DType DType::float32{Id::float32};
inline constexpr DType DType::float64{Id::float64};
inline constexpr DType DType::complex64{Id::complex64};
inline constexpr DType DType::complex128{Id::complex128};

/// In the order in which `same_kind` casts may go.
enum class NumberKind : std::uint8_t { boolean, unsigned_integer, signed_integer, real, complex };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::string_view code;    ///< As in a .npy header, without the byte order.
  std::string_view letter;  ///< NumPy's `dtype.char`.
  NumberKind kind;
  PhysicalType physical;
  /// As in std::numeric_limits, and for a complex dtype those of each part.
  int digits;
  int max_exponent = 0;
};

inline constexpr auto dtype_table = [] {
  using Kind = NumberKind;
  using Physical = PhysicalType;
  return std::to_array<DTypeInfo>({
      {DType::boolean, "bool", "b1", "?", Kind::boolean, Physical::uint8, 1},
      {DType::int8, "int8", "i1", "b", Kind::signed_integer, Physical::int8, 7},
      {DType::uint8, "uint8", "u1", "B", Kind::unsigned_integer, Physical::uint8, 8},
      {DType::int16, "int16", "i2", "h", Kind::signed_integer, Physical::int16, 15},
      {DType::uint16, "uint16", "u2", "H", Kind::unsigned_integer, Physical::uint16, 16},
      {DType::int32, "int32", "i4", "i", Kind::signed_integer, Physical::int32, 31},
      {DType::uint32, "uint32", "u4", "I", Kind::unsigned_integer, Physical::uint32, 32},
      {DType::int64, "int64", "i8", "l", Kind::signed_integer, Physical::int64, 63},
      {DType::uint64, "uint64", "u8", "L", Kind::unsigned_integer, Physical::uint64, 64},
      {DType::float16, "float16", "f2", "e", Kind::real, Physical::uint16, 11, 16},
      {DType::float32, "float32", "f4", "f", Kind::real, Physical::float32, 24, 128},
      {DType::float64, "float64", "f8", "d", Kind::real, Physical::float64, 53, 1024},
      {DType::complex64, "complex64", "c8", "F", Kind::complex, Physical::complex64, 24, 128},
      {DType::complex128, "complex128", "c16", "D", Kind::complex, Physical::complex128, 53, 1024},
  });
}();

constexpr const DTypeInfo& info_of(DType dtype) { return dtype_table[dtype.row()]; }

/// How formatted() spells a dtype.
constexpr std::string_view printable(DType dtype) { return info_of(dtype).name; }

constexpr PhysicalType physical_type(DType dtype) { return info_of(dtype).physical; }
constexpr std::int64_t itemsize(DType dtype) { return size_of(physical_type(dtype)); }

constexpr NumberKind kind_of(DType dtype) { return info_of(dtype).kind; }
constexpr bool is_complex(DType dtype) { return kind_of(dtype) == NumberKind::complex; }
constexpr bool is_inexact(DType dtype) {
  return kind_of(dtype) == NumberKind::real || is_complex(dtype);
}
constexpr bool is_integer(DType dtype) {
  return kind_of(dtype) == NumberKind::signed_integer ||
         kind_of(dtype) == NumberKind::unsigned_integer;
}
/// An integer or bool.
constexpr bool is_integral(DType dtype) { return dtype == DType::boolean || is_integer(dtype); }

/// The dtype of each part of a complex number; any other dtype is its own.
constexpr DType real_part_of(DType dtype) {
  if (dtype == DType::complex64) return DType::float32;
  return dtype == DType::complex128 ? DType::float64 : dtype;
}

/// A float that the processor has no type for is computed as float32, and rounded after each
/// operation.
constexpr DType computed_as(DType dtype) {
  return kind_of(dtype) == NumberKind::real && !is_floating(physical_type(dtype)) ? DType::float32
                                                                                  : dtype;
}

std::optional<DType> find_dtype(NumberKind kind, std::int64_t bytes);

/// uint64, int64, float64 or complex128. For bool it is uint64.
DType widest_of_kind(DType dtype);

/// Reads any of NumPy's spellings: `float32`, `f4`, `<f4`, `f`, `single`, `float`.
std::optional<DType> find_dtype(std::string_view spelling);

/// As find_dtype, but an unknown spelling is an Error that suggests the nearest name.
DType parse_dtype(std::string_view spelling);

}  // namespace ndc
