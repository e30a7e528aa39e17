#include "io/conventions/cf_packing.h"

#include <algorithm>
#include <cmath>

#include "engine/base/warnings.h"
#include "engine/storage/runs.h"
#include "engine/storage/scratch.h"
#include "engine/storage/stored_array.h"
#include "engine/types/element_types.h"

namespace ndc::io {
namespace {

using Exact = CfPacking::Exact;

/// Nothing if an integer type lacks the number. With `changes_sign`, a number of the type of the
/// other signedness wraps around.
template <class T>
std::optional<T> as_stored(Exact number, bool changes_sign) {
  if constexpr (std::integral<T>) {
    const Exact span = std::ldexp(Exact{1}, 8 * sizeof(T));
    if (changes_sign && number < std::numeric_limits<T>::min()) number += span;
    if (changes_sign && number > std::numeric_limits<T>::max()) number -= span;
    if (number < std::numeric_limits<T>::min() || number > std::numeric_limits<T>::max() ||
        number != std::trunc(number))
      return std::nullopt;
  }
  return static_cast<T>(number);
}

/// `in` and `out` may be the same, if nothing is scaled.
template <class In, class Out>
void unpack(const CfPacking& packing, const In* in, Index count, Out* out) {
  const Out factor = packing.scale ? static_cast<Out>(packing.scale->value) : Out{1};
  // Adding -0 changes nothing, not even -0.
  const Out addend = packing.offset ? static_cast<Out>(packing.offset->value) : -Out{0};
  if (static_cast<const void*>(in) != out) {
#pragma omp simd
    for (Index index = 0; index < count; ++index)
      out[index] = static_cast<Out>(in[index]) * factor + addend;
  }
  const auto mask = [&](std::optional<Exact> number, auto is_missing) {
    const std::optional<In> marker =
        number ? as_stored<In>(*number, packing.changes_sign) : std::nullopt;
    if (!marker) return;
    const In value = *marker;
#pragma omp simd
    for (Index index = 0; index < count; ++index)
      out[index] =
          is_missing(in[index], value) ? std::numeric_limits<Out>::quiet_NaN() : out[index];
  };
  for (const Exact fill : packing.fills) mask(fill, std::equal_to());
  mask(packing.lowest, std::less());
  mask(packing.highest, std::greater());
}

template <class In, class Out>
void warn_if_rounded(const In* in, Index count, const Out* out, const std::string& address) {
  for (Index index = 0; index < count; ++index) {
    if (std::abs(out[index]) < 0x1p53 || std::isnan(out[index]) || Exact{out[index]} == in[index])
      continue;
    return warn(
        Error("{} may have gaps, so it reads as float64, which rounds some of its integers",
              address)
            .hint("--raw, or load(.., raw=True), reads them exactly, with their fill value"));
  }
}

template <class Value, class Stored>
void pack_as(const CfPacking& packing, const Value* values, Index count, Stored* out,
             const std::string& address) {
  const auto stored = [&](Exact number) { return as_stored<Stored>(number, packing.changes_sign); };
  std::vector<Stored> fills;
  for (const Exact fill : packing.fills) {
    if (const std::optional<Stored> marker = stored(fill)) fills.push_back(*marker);
  }
  using Limits = std::numeric_limits<Stored>;
  const std::optional<Stored> lowest = packing.lowest ? stored(*packing.lowest) : std::nullopt;
  const std::optional<Stored> highest = packing.highest ? stored(*packing.highest) : std::nullopt;
  const double factor = packing.scale ? static_cast<Value>(packing.scale->value) : 1;
  const double addend = packing.offset ? static_cast<Value>(packing.offset->value) : 0;
  bool makes_missing = false;
  for (Index index = 0; index < count; ++index) {
    if (std::isnan(values[index]) && !fills.empty()) {
      out[index] = fills[0];
      continue;
    }
    double number = (values[index] - addend) / factor;
    if constexpr (std::integral<Stored>) {
      // An unpacked value may have been rounded to just beyond the last that can be packed.
      if (packing.is_scaled() || packing.rounds) number = std::nearbyint(number);
      const double nearest =
          std::clamp<double>(number, Limits::min(), static_cast<double>(Limits::max()));
      const double slack = std::abs(values[index] * std::numeric_limits<Value>::epsilon() / factor);
      if (packing.is_scaled() && std::abs(number - nearest) <= std::ceil(slack) &&
          std::isfinite(number))
        number = nearest;
      if (!(number >= Limits::min() && number < std::ldexp(1.0, Limits::digits)) ||
          number != std::trunc(number))
        throw Error("{} stores {}, which cannot hold {}", address, packing.stored, values[index]);
    }
    const auto result = out[index] = static_cast<Stored>(number);
    makes_missing = makes_missing || std::ranges::count(fills, result) > 0 ||
                    (lowest && result < *lowest) || (highest && result > *highest);
  }
  if (makes_missing)
    warn(
        Error("a value is the fill value of {}, or outside its valid range, and will read as a gap",
              address));
}

}  // namespace

Strings CfPacking::attributes() {
  return {"scale_factor", "add_offset",  "_FillValue", "missing_value",
          "_Unsigned",    "valid_range", "valid_min",  "valid_max"};
}

bool CfPacking::marks_missing() const {
  return lowest || highest ||
         std::ranges::any_of(fills, [](Exact fill) { return !std::isnan(fill); });
}

DType CfPacking::unpacked_dtype() const {
  if (scale && is_inexact(scale->dtype) && !offset) return scale->dtype;
  const bool both_narrow =
      scale && offset && scale->dtype == DType::float32 && offset->dtype == DType::float32;
  if (both_narrow && !(is_integer(stored) && itemsize(stored) == 4)) return DType::float32;
  if (is_scaled()) return DType::float64;
  if (!marks_missing() || is_inexact(stored)) return stored;
  return itemsize(stored) <= 2 ? DType::float32 : DType::float64;
}

SourcePtr CfPacking::unpacked(const SourcePtr& source) const {
  const DType dtype = unpacked_dtype();
  const bool works_in_place = dtype == stored && !is_scaled();
  ReadCost cost = source->cost();
  cost.per_element += works_in_place ? 0 : itemsize(stored);
  const auto read = [source, packing = *this, dtype, works_in_place](const Region& region,
                                                                     std::byte* out) {
    const Index count = element_count(shape_of(region));
    ScratchFrame frame;
    std::byte* const numbers = works_in_place ? out : frame.take(count * itemsize(packing.stored));
    source->read(region, numbers);
    if (is_integer(dtype)) return;
    visit_type(OrdinaryReals{}, packing.stored, [&]<class In>() {
      visit_type(Types<float, double>{}, dtype, [&]<class Out>() {
        const auto* const in = reinterpret_cast<const In*>(numbers);
        unpack(packing, in, count, reinterpret_cast<Out*>(out));
        if (std::integral<In> && sizeof(In) == 8 && !packing.is_scaled())
          warn_if_rounded(in, count, reinterpret_cast<Out*>(out), source->describe());
      });
    });
  };
  return function_source({dtype, source->type().shape}, source->layout(), cost, source->describe(),
                         read);
}

void CfPacking::pack(const std::byte* values, Index count, std::byte* out,
                     const std::string& address) const {
  visit_type(OrdinaryReals{}, stored, [&]<class Stored>() {
    visit_type(Types<float, double>{}, unpacked_dtype(), [&]<class Value>() {
      pack_as(*this, reinterpret_cast<const Value*>(values), count, reinterpret_cast<Stored*>(out),
              address);
    });
  });
}

std::string number_bytes(Exact number, DType dtype) {
  return visit_type(OrdinaryReals{}, dtype, [&]<class T>() {
    const std::optional<T> value = as_stored<T>(number, false);
    return value ? std::string(reinterpret_cast<const char*>(&*value), sizeof(T)) : std::string();
  });
}

SourcePtr one_number(Exact number, DType dtype) {
  const auto array = StoredArray::in_memory({dtype, {}});
  number_bytes(number, dtype).copy(reinterpret_cast<char*>(array->data()), itemsize(dtype));
  return array;
}

Exact default_fill(DType dtype) {
  return visit_type(OrdinaryReals{}, dtype, []<class T>() -> Exact {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::integral<T>) {
      constexpr T inset = sizeof(T) == 8 ? 1 : 0;
      return Limits::is_signed ? Limits::min() + 1 + inset : Limits::max() - inset;
    } else {
      return 0x1.ep122;
    }
  });
}

SourcePtr warning_of_fill(const SourcePtr& source, long double number, const char* meaning) {
  const auto read = [=](const Region& region, std::byte* out) {
    source->read(region, out);
    visit_type(OrdinaryReals{}, source->type().dtype, [&]<class T>() {
      const auto fill = static_cast<T>(number);
      const auto* const numbers = reinterpret_cast<const T*>(out);
      const Index count = element_count(shape_of(region));
      unsigned char found = 0;
#pragma omp simd reduction(| : found)
      for (Index index = 0; index < count; ++index) found |= numbers[index] == fill ? 1 : 0;
      if (found == 0) return;
      warn(Error("{} holds {}, which {}", source->describe(), fill, meaning)
               .hint("if those are gaps, write where(x == {}, nan, x); if not, read it with --raw",
                     fill));
    });
  };
  return function_source(source->type(), source->layout(), source->cost(), source->describe(),
                         read);
}

}  // namespace ndc::io
