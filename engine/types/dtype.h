#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ndc {

/// In NumPy's order, so that the first dtype that two others both cast to safely is their
/// promotion.
enum class DType : std::uint8_t {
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

/// In the order in which `same_kind` casts may go.
enum class NumberKind : std::uint8_t { boolean, unsigned_integer, signed_integer, real, complex };

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::string_view code;  ///< As in a .npy header, without the byte order.
  NumberKind kind;
  int itemsize;
};

inline constexpr std::array<DTypeInfo, 14> dtype_table{{
    {DType::boolean, "bool", "b1", NumberKind::boolean, 1},
    {DType::int8, "int8", "i1", NumberKind::signed_integer, 1},
    {DType::uint8, "uint8", "u1", NumberKind::unsigned_integer, 1},
    {DType::int16, "int16", "i2", NumberKind::signed_integer, 2},
    {DType::uint16, "uint16", "u2", NumberKind::unsigned_integer, 2},
    {DType::int32, "int32", "i4", NumberKind::signed_integer, 4},
    {DType::uint32, "uint32", "u4", NumberKind::unsigned_integer, 4},
    {DType::int64, "int64", "i8", NumberKind::signed_integer, 8},
    {DType::uint64, "uint64", "u8", NumberKind::unsigned_integer, 8},
    {DType::float16, "float16", "f2", NumberKind::real, 2},
    {DType::float32, "float32", "f4", NumberKind::real, 4},
    {DType::float64, "float64", "f8", NumberKind::real, 8},
    {DType::complex64, "complex64", "c8", NumberKind::complex, 8},
    {DType::complex128, "complex128", "c16", NumberKind::complex, 16},
}};

inline constexpr int max_itemsize = 16;

constexpr const DTypeInfo& info_of(DType dtype) {
  return dtype_table[static_cast<std::size_t>(dtype)];
}
/// How formatted() spells a dtype.
constexpr std::string_view printable(DType dtype) { return info_of(dtype).name; }

constexpr std::int64_t itemsize(DType dtype) { return info_of(dtype).itemsize; }
constexpr NumberKind kind_of(DType dtype) { return info_of(dtype).kind; }
constexpr bool is_complex(DType dtype) { return kind_of(dtype) == NumberKind::complex; }
constexpr bool is_inexact(DType dtype) { return kind_of(dtype) >= NumberKind::real; }
constexpr bool is_integer(DType dtype) { return dtype != DType::boolean && !is_inexact(dtype); }

/// The dtype of each part of a complex number; any other dtype is its own.
constexpr DType real_part_of(DType dtype) {
  if (dtype == DType::complex64) return DType::float32;
  return dtype == DType::complex128 ? DType::float64 : dtype;
}

std::optional<DType> find_dtype(NumberKind kind, std::int64_t bytes);

/// Reads any of NumPy's spellings: `float32`, `f4`, `<f4`, `f`, `single`, `float`.
std::optional<DType> find_dtype(std::string_view spelling);

/// As find_dtype, but an unknown spelling is an Error that suggests the nearest name.
DType parse_dtype(std::string_view spelling);

}  // namespace ndc
