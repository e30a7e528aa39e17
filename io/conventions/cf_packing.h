#pragma once

#include "engine/storage/groups/encoding.h"

namespace ndc::io {

/// How stored numbers stand for values and missing values, under the CF conventions.
struct CfPacking {
  /// This type holds any integer or float of a file exactly.
  using Exact = long double;

  struct Coefficient {
    DType dtype;
    Exact value;
  };

  DType stored;  ///< As _Unsigned says to take it.
  bool changes_sign = false;

  /// The numbers that mark a missing value. The first is the one to write.
  std::vector<Exact> fills = {};

  /// Stored numbers beyond these are missing too.
  std::optional<Exact> lowest = {};
  std::optional<Exact> highest = {};

  std::optional<Coefficient> scale = {};
  std::optional<Coefficient> offset = {};

  /// Whether pack() rounds a value that is no whole number, where it would refuse it.
  bool rounds = false;

  /// The names of those that say all this.
  static Strings attributes();

  bool is_scaled() const { return scale || offset; }
  bool marks_missing() const;

  /// The dtype that xarray unpacks to.
  DType unpacked_dtype() const;

  /// Missing values become NaN. It warns if a 64-bit integer is rounded.
  SourcePtr unpacked(const SourcePtr& source) const;

  /// The inverse, for ElementEncoding::encode. `address` is for messages.
  void pack(const std::byte* values, Index count, std::byte* out, const std::string& address) const;
};

/// The bytes of a number in an integer dtype, float32 or float64. Empty if an integer dtype lacks
/// it.
std::string number_bytes(CfPacking::Exact number, DType dtype);

/// The same as an array without axes. The dtype must have the number.
SourcePtr one_number(CfPacking::Exact number, DType dtype);

/// What netCDF leaves where nothing was written, in such a dtype.
CfPacking::Exact default_fill(DType dtype);

/// The same integers, float32 or float64, with a warning if `number` is read. It must be in the
/// range of their dtype.
SourcePtr warning_of_fill(const SourcePtr& source, long double number, const char* meaning);

}  // namespace ndc::io
