#include <cmath>
#include <cstring>
#include <limits>

#include "engine/core/element_types.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/conventions.h"

namespace ndc::hdf5 {
namespace {

using Packable = Join<Integers, Types<float, double>>;

/// It holds any integer or float of a file exactly.
using Exact = long double;

struct NumericAttribute {
  DType dtype;
  std::vector<Exact> values;
};

/// No table of ufuncs is at hand here, and C++ has no float16.
SourcePtr without_float16(const SourcePtr& source) {
  if (source->type().dtype != DType::float16) return source;
  ReadCost cost = source->cost();
  cost.per_element += 2;
  return function_source({DType::float32, source->type().shape}, source->layout(), cost,
                         source->describe(), [source](const Region& region, std::byte* out) {
                           const Index count = element_count(shape_of(region));
                           ScratchFrame frame;
                           std::byte* halves = frame.take(2 * count);
                           source->read(region, halves);
                           float16_format.decode({halves, 2, false}, count, DType::float32, out);
                         });
}

bool is_packable(const SourcePtr* source) {
  return source != nullptr && (is_integer((*source)->type().dtype) ||
                               kind_of((*source)->type().dtype) == NumberKind::real);
}

std::optional<NumericAttribute> numeric_attribute(const Dataset& dataset, const std::string& name) {
  const std::optional<Member> value = read_attribute(dataset.id(), name, dataset.address);
  const auto* stored = value ? std::get_if<SourcePtr>(&*value) : nullptr;
  if (!is_packable(stored) || (*stored)->type().size() == 0) return std::nullopt;
  const SourcePtr source = without_float16(*stored);
  return visit_type(Packable{}, source->type().dtype, [&]<class T>() {
    std::vector<T> numbers(source->type().size());
    source->read(whole_region(source->type().shape), reinterpret_cast<std::byte*>(numbers.data()));
    return NumericAttribute{dtype_of<T>, {numbers.begin(), numbers.end()}};
  });
}

std::optional<NumericAttribute> coefficient(const Dataset& dataset, const std::string& name) {
  if (H5Aexists(dataset.id(), name.c_str()) <= 0) return std::nullopt;
  auto attribute = numeric_attribute(dataset, name);
  if (attribute && attribute->values.size() == 1) return attribute;
  throw Error("the {} of {} is not one number, so ndc cannot apply it", name, dataset.address)
      .hint("--raw, or load(.., raw=True), reads the numbers as they are stored");
}

struct Packing {
  DType stored;  ///< As _Unsigned says to take it.
  bool changes_sign = false;
  std::vector<Exact> missing = {};
  std::optional<NumericAttribute> scale = {};
  std::optional<NumericAttribute> offset = {};

  bool is_scaled() const { return scale || offset; }

  /// xarray's choice.
  DType unpacked_dtype() const {
    if (scale && is_inexact(scale->dtype) && !offset) return scale->dtype;
    const bool both_narrow =
        scale && offset && scale->dtype == DType::float32 && offset->dtype == DType::float32;
    if (both_narrow && !(is_integer(stored) && itemsize(stored) == 4)) return DType::float32;
    if (is_scaled()) return DType::float64;
    if (missing.empty() || is_inexact(stored)) return stored;
    return itemsize(stored) <= 2 ? DType::float32 : DType::float64;
  }

  /// The stored number that a fill value stands for, if it can be one.
  template <class T>
  std::optional<T> as_stored(Exact fill) const {
    if constexpr (std::integral<T>) {
      const Exact span = std::ldexp(Exact{1}, 8 * sizeof(T));
      if (changes_sign && fill < std::numeric_limits<T>::min()) fill += span;
      if (changes_sign && fill > std::numeric_limits<T>::max()) fill -= span;
      if (fill < std::numeric_limits<T>::min() || fill > std::numeric_limits<T>::max() ||
          fill != std::trunc(fill))
        return std::nullopt;
    }
    return static_cast<T>(fill);
  }

  template <class In, class Out>
  void unpack(const In* in, Index count, Out* out) const {
    const Out factor = scale ? static_cast<Out>(scale->values[0]) : Out{1};
    // Adding -0 changes nothing, not even -0.
    const Out addend = offset ? static_cast<Out>(offset->values[0]) : -Out{0};
#pragma omp simd
    for (Index index = 0; index < count; ++index)
      out[index] = static_cast<Out>(in[index]) * factor + addend;
    for (const Exact fill : missing) {
      const std::optional<In> marker = as_stored<In>(fill);
      if (!marker) continue;
      const In value = *marker;
#pragma omp simd
      for (Index index = 0; index < count; ++index)
        out[index] = in[index] == value ? std::numeric_limits<Out>::quiet_NaN() : out[index];
    }
  }
};

Packing packing_of(const Dataset& dataset, DType stored) {
  Packing packing{stored};
  const std::string is_unsigned =
      is_integer(stored) ? text_attribute(dataset.id(), "_Unsigned") : "";
  if (is_unsigned == "true" || is_unsigned == "True" || is_unsigned == "false") {
    const NumberKind kind =
        is_unsigned == "false" ? NumberKind::signed_integer : NumberKind::unsigned_integer;
    packing.stored = find_dtype(kind, itemsize(stored)).value();
    packing.changes_sign = packing.stored != stored;
  }
  for (const char* name : {"_FillValue", "missing_value"}) {
    const std::optional<NumericAttribute> fills = numeric_attribute(dataset, name);
    if (!fills) continue;
    std::copy_if(fills->values.begin(), fills->values.end(), std::back_inserter(packing.missing),
                 [](Exact fill) { return !std::isnan(fill); });
  }
  packing.scale = coefficient(dataset, "scale_factor");
  packing.offset = coefficient(dataset, "add_offset");
  return packing;
}

SourcePtr unpacked(const SourcePtr& source, const Packing& packing) {
  const DType dtype = packing.unpacked_dtype();
  ReadCost cost = source->cost();
  cost.per_element += itemsize(packing.stored);
  const auto read = [source, packing, dtype](const Region& region, std::byte* out) {
    if (is_integer(dtype)) return source->read(region, out);
    const Index count = element_count(shape_of(region));
    ScratchFrame frame;
    std::byte* stored = frame.take(count * itemsize(packing.stored));
    source->read(region, stored);
    visit_type(Packable{}, packing.stored, [&]<class In>() {
      visit_type(Types<float, double>{}, dtype, [&]<class Out>() {
        packing.unpack(reinterpret_cast<const In*>(stored), count, reinterpret_cast<Out*>(out));
      });
    });
  };
  return function_source({dtype, source->type().shape}, source->layout(), cost, source->describe(),
                         read);
}

}  // namespace

Decoded decode_netcdf(const Dataset& dataset, const Member& stored) {
  const auto* given = std::get_if<SourcePtr>(&stored);
  if (!is_packable(given)) {
    if (given == nullptr ||
        !(coefficient(dataset, "scale_factor") || coefficient(dataset, "add_offset")))
      return {stored};
    throw Error("{} is packed, but holds {}, which ndc cannot unpack", dataset.address,
                kind_name(stored))
        .hint("--raw, or load(.., raw=True), reads the numbers as they are stored");
  }
  const SourcePtr source = without_float16(*given);
  const Packing packing = packing_of(dataset, source->type().dtype);
  const bool is_recoded = packing.is_scaled() || packing.changes_sign;
  if (!is_recoded && packing.missing.empty()) return {stored};
  return {unpacked(source, packing), [is_recoded, kind = kind_name(stored)](Metadata& metadata) {
            metadata.stored_as = kind + (is_recoded ? ", packed" : ", with a fill value");
            std::vector<std::string>& spent = metadata.spent_attributes;
            spent.insert(spent.end(), {"scale_factor", "add_offset", "_FillValue", "missing_value",
                                       "_Unsigned"});
            if (is_recoded) spent.insert(spent.end(), {"valid_range", "valid_min", "valid_max"});
          }};
}

}  // namespace ndc::hdf5
