#pragma once

#include "engine/interpreter/calls/builtin.h"

// For Traits::is_xarray_call: how to tell xarray's spelling of a name that NumPy has too.

namespace ndc::library {

/// `x.mean("time")`, or any call with `dim=` or `skipna=`.
bool names_dimensions(const Builtin& function, const std::vector<Argument>& given);

/// The same for a function such as `np.median`, which in Python does not call the array's method.
bool names_dimensions_in_method(const Builtin& function, const std::vector<Argument>& given);

/// The same, but `axis="time"` stays NumPy's, as in `diff`, whose other arguments differ.
bool names_dimension_first(const Builtin& function, const std::vector<Argument>& given);

/// `x.roll(lon=2)`, or any call on a dataset.
bool has_dimension_keywords(const Builtin& function, const std::vector<Argument>& given);

/// `x.where(..)` with `drop=`, or with a function.
bool needs_labels_to_mask(const Builtin& function, const std::vector<Argument>& given);

/// Any call on a dataset, and one on a named array that has no axis by number.
bool is_on_named(const Builtin& function, const std::vector<Argument>& given);

}  // namespace ndc::library
