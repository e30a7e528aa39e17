#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/types/physical_type.h"

namespace ndc {

/// From the longest. A `generic` time takes the unit of whatever it meets.
enum class TimeUnit : std::uint8_t {
  year,
  month,
  week,
  day,
  hour,
  minute,
  second,
  millisecond,
  microsecond,
  nanosecond,
  picosecond,
  femtosecond,
  attosecond,
  generic,
};

/// Those of the CF conventions. NumPy has the first. `standard` is the same from 15 October 1582
/// on, and Julian before.
// NOLINTNEXTLINE(performance-enum-size): a DType may have no padding.
enum class Calendar : std::uint16_t {
  proleptic_gregorian,
  standard,
  julian,
  noleap,
  all_leap,
  day_360
};

/// A logical type: what elements mean. Its row of `dtype_table` says how they lie in memory. Ask
/// about a dtype through the functions below, and never infer its meaning from its size.
class DType {
 public:
  /// NumPy's numbers come first and in its order, so that the first dtype that two of them both
  /// cast to safely is their promotion.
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
    bfloat16,
    float8_e4m3fn,
    float8_e5m2,
    timedelta64,
    datetime64,
    text,
  };

  static const DType boolean, int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16,
      float32, float64, complex64, complex128, bfloat16, float8_e4m3fn, float8_e5m2, timedelta64,
      datetime64, text;

  constexpr DType() = default;
  constexpr explicit DType(Id id) : id_(id), count_(id == Id::text ? 0 : 1) {}

  constexpr Id id() const { return id_; }
  /// Its position in `dtype_table`.
  constexpr std::size_t row() const { return static_cast<std::size_t>(id_); }

  /// A time counts steps of `multiple()` units, and a date counts them from the start of 1970.
  constexpr TimeUnit unit() const { return unit_; }
  constexpr std::int64_t multiple() const { return count_; }
  constexpr Calendar calendar() const { return calendar_; }
  constexpr DType with_step(TimeUnit unit, std::int32_t multiple = 1) const {
    DType other = *this;
    other.unit_ = unit;
    other.count_ = multiple;
    return other;
  }
  constexpr DType with_calendar(Calendar calendar) const {
    DType other = *this;
    other.calendar_ = calendar;
    return other;
  }
  constexpr DType with_step_of(DType time) const { return with_step(time.unit_, time.count_); }

  /// The 3 of `U3`, to which a conversion cuts strings, or 0. The text of an array has none.
  constexpr std::int64_t width() const { return id_ == Id::text ? count_ : 0; }
  constexpr DType with_width(std::int32_t characters) const { return with_step(unit_, characters); }

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the generated comparison.
  constexpr auto operator<=>(const DType&) const = default;
  constexpr bool operator==(const DType& other) const { return bits() == other.bits(); }

  /// All of it as one number, which a kernel can take as an operand.
  constexpr std::int64_t bits() const { return std::bit_cast<std::int64_t>(*this); }

 private:
  Id id_ = Id::boolean;
  TimeUnit unit_ = TimeUnit::generic;
  Calendar calendar_ = Calendar::proleptic_gregorian;
  std::int32_t count_ = 1;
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
inline constexpr DType DType::bfloat16{Id::bfloat16};
inline constexpr DType DType::float8_e4m3fn{Id::float8_e4m3fn};
inline constexpr DType DType::float8_e5m2{Id::float8_e5m2};
inline constexpr DType DType::timedelta64{Id::timedelta64};
inline constexpr DType DType::datetime64{Id::datetime64};
inline constexpr DType DType::text{Id::text};

/// The kinds of numbers are in the order in which `same_kind` casts may go.
enum class DTypeKind : std::uint8_t {
  boolean,
  unsigned_integer,
  signed_integer,
  real,
  complex,
  timedelta,
  datetime,
  text,
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  std::string_view code;    ///< As in a .npy header, without the byte order. Empty if it has none.
  std::string_view letter;  ///< NumPy's `dtype.char`.
  DTypeKind kind;
  PhysicalType physical;
  /// As in std::numeric_limits, and for a complex dtype those of each part.
  int digits = 0;
  int max_exponent = 0;
  int min_exponent = 0;
  /// If not, what is too large becomes NaN.
  bool has_infinity = true;
};

inline constexpr auto dtype_table = [] {
  using Kind = DTypeKind;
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
      {DType::float16, "float16", "f2", "e", Kind::real, Physical::uint16, 11, 16, -13},
      {DType::float32, "float32", "f4", "f", Kind::real, Physical::float32, 24, 128, -125},
      {DType::float64, "float64", "f8", "d", Kind::real, Physical::float64, 53, 1024, -1021},
      {DType::complex64, "complex64", "c8", "F", Kind::complex, Physical::complex64, 24, 128, -125},
      {DType::complex128, "complex128", "c16", "D", Kind::complex, Physical::complex128, 53, 1024,
       -1021},
      {DType::bfloat16, "bfloat16", "", "", Kind::real, Physical::uint16, 8, 128, -125},
      {DType::float8_e4m3fn, "float8_e4m3fn", "", "", Kind::real, Physical::uint8, 4, 9, -5, false},
      {DType::float8_e5m2, "float8_e5m2", "", "", Kind::real, Physical::uint8, 3, 16, -13},
      {DType::timedelta64, "timedelta64", "m8", "m", Kind::timedelta, Physical::int64},
      {DType::datetime64, "datetime64", "M8", "M", Kind::datetime, Physical::int64},
      {DType::text, "text", "U", "T", Kind::text, Physical::text},
  });
}();

/// The rows of bool and the numbers, and of those among them that NumPy has itself.
inline constexpr auto number_dtypes = std::span(dtype_table).first<DType::timedelta64.row()>();
inline constexpr auto numpy_number_dtypes = std::span(dtype_table).first<DType::bfloat16.row()>();

constexpr const DTypeInfo& info_of(DType dtype) { return dtype_table[dtype.row()]; }

/// "float32", "datetime64[s]", "datetime64[s, noleap]".
std::string name_of(DType dtype);

/// "f4", "M8[s]".
std::string code_of(DType dtype);

/// How formatted() spells a dtype.
inline std::string printable(DType dtype) { return name_of(dtype); }

constexpr PhysicalType physical_type(DType dtype) { return info_of(dtype).physical; }
constexpr std::int64_t itemsize(DType dtype) { return size_of(physical_type(dtype)); }

constexpr DTypeKind kind_of(DType dtype) { return info_of(dtype).kind; }
/// NumPy's `dtype.kind`.
constexpr char kind_letter(DType dtype) { return "buifcmMU"[static_cast<int>(kind_of(dtype))]; }
/// Bool counts as one.
constexpr bool is_number(DType dtype) { return dtype.id() < DType::Id::timedelta64; }
constexpr bool is_numpy_number(DType dtype) { return dtype.id() < DType::Id::bfloat16; }
/// bfloat16 or a float8, which NumPy has only through ml_dtypes.
constexpr bool is_ml_float(DType dtype) { return is_number(dtype) && !is_numpy_number(dtype); }
constexpr bool is_timedelta(DType dtype) { return dtype.id() == DType::Id::timedelta64; }
constexpr bool is_datetime(DType dtype) { return dtype.id() == DType::Id::datetime64; }
constexpr bool is_time(DType dtype) { return is_timedelta(dtype) || is_datetime(dtype); }
/// Whether it is of dates in a calendar that NumPy lacks.
constexpr bool has_cf_calendar(DType dtype) {
  return dtype.calendar() != Calendar::proleptic_gregorian;
}
constexpr bool is_text(DType dtype) { return dtype.id() == DType::Id::text; }
constexpr bool is_complex(DType dtype) { return kind_of(dtype) == DTypeKind::complex; }
constexpr bool is_inexact(DType dtype) {
  return kind_of(dtype) == DTypeKind::real || is_complex(dtype);
}
constexpr bool is_integer(DType dtype) {
  return kind_of(dtype) == DTypeKind::signed_integer ||
         kind_of(dtype) == DTypeKind::unsigned_integer;
}
/// Whether it has a NaN, or a NaT.
constexpr bool has_nan(DType dtype) { return is_inexact(dtype) || is_time(dtype); }
/// Whether an element can be missing: a NaN, a NaT or missing text.
constexpr bool can_have_gaps(DType dtype) { return has_nan(dtype) || is_text(dtype); }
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
  return kind_of(dtype) == DTypeKind::real && !is_floating(physical_type(dtype)) ? DType::float32
                                                                                 : dtype;
}

/// One of NumPy's numbers.
std::optional<DType> find_dtype(DTypeKind kind, std::int64_t bytes);

/// uint64, int64, float64 or complex128. For bool it is uint64. What is no number is its own.
DType widest_of_kind(DType dtype);

/// Reads any of NumPy's spellings: `float32`, `f4`, `<f4`, `f`, `single`, `float`, `M8[s]`, `U8`.
std::optional<DType> find_dtype(std::string_view spelling);

/// As find_dtype, but an unknown spelling is an Error that suggests the nearest name.
DType parse_dtype(std::string_view spelling);

}  // namespace ndc
