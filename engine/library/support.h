#pragma once

#include <limits>

#include "engine/graph/padding.h"
#include "engine/graph/reductions.h"
#include "engine/interpreter/calls/builtin.h"

namespace ndc::library {

// What several families need.

/// NumPy's names for sets of dtypes, which in the language are strings.
struct DTypeClass {
  std::string_view name;
  DTypeKind first;
  DTypeKind last;
};

inline constexpr std::array<DTypeClass, 7> dtype_classes{{
    {"number", DTypeKind::unsigned_integer, DTypeKind::complex},
    {"integer", DTypeKind::unsigned_integer, DTypeKind::signed_integer},
    {"unsignedinteger", DTypeKind::unsigned_integer, DTypeKind::unsigned_integer},
    {"signedinteger", DTypeKind::signed_integer, DTypeKind::signed_integer},
    {"inexact", DTypeKind::real, DTypeKind::complex},
    {"floating", DTypeKind::real, DTypeKind::real},
    {"complexfloating", DTypeKind::complex, DTypeKind::complex},
}};

/// What Python's `strip` removes.
inline constexpr std::string_view unicode_blanks =
    " \t\n\r\f\v\x1c\x1d\x1e\x1f\u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007"
    "\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000";

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinite = std::numeric_limits<double>::infinity();

/// The row for a method that changes a list or a dict. Called as a function, it changes a copy.
Builtin changing(Builtin method, Value (*change)(Value& receiver, const Arguments&),
                 Traits traits = {});

/// The first argument as an array that still has its kind.
Value subject_of(const Arguments& given);

/// Throws for dates and text.
NodePtr numbers_argument(const Arguments& given, std::string_view parameter = {});

/// Throws for complex numbers too. No clause catches that, since SciPy may well take them.
NodePtr real_argument(const Arguments& given, std::string_view parameter = {});

/// From `axis`, `keepdims`, `dtype`, `ddof`, `where` and `initial`, where the function has them.
ReduceOptions reduce_options(const Arguments& given);

/// `array` in the dtype of the argument `out` if that is wider, since NumPy then accumulates in it.
NodePtr widened_for_out(const Arguments& given, const NodePtr& array);

/// Bools from the argument `where`, or null if it is just True.
NodePtr mask_argument(const Arguments& given);

/// As a new array with the strides that the argument `order` asks for. 'K' and 'A' follow `model`.
NodePtr copy_in_order(const Arguments& given, NodePtr array, const NodePtr& model = nullptr);

/// What the values promote to, where plain numbers are weak.
DType common_dtype(const std::vector<Value>& values);

std::vector<NodePtr> rest_as_arrays(const Arguments& given);

/// Computes the scalar now.
Index read_index(const NodePtr& scalar);

/// A small array's elements, in C order. They are computed now.
std::vector<double> read_reals(const NodePtr& array);

/// A vector of float64.
NodePtr real_vector(const std::vector<double>& values);

/// Each element along the axis less the one before it; for bools, whether they differ.
NodePtr differences(const NodePtr& array, Index axis);

/// Whether an element of a 1-D array is less than the one before it. It is computed now.
bool ever_falls(const NodePtr& array);

/// The AxisOrder::sources of `atleast_1d`, `atleast_2d` or `atleast_3d`, for an array of `ndim`
/// axes.
Axes axes_for_at_least(int least, int ndim);

NodePtr with_axis_order(NodePtr array, const AxisOrder& order);

/// The body of a function of Method::rearrange, which its Traits::axis_order defines.
Value rearrange(const Arguments& given);

/// Gives the last axis that length, by cutting its end or adding zeros.
NodePtr cut_or_padded(const NodePtr& rows, Index length);

/// The elements `offset` above the diagonal of two axes, along a new last axis.
NodePtr diagonal_of(const NodePtr& array, Index offset, int first, int second);

/// `count` evenly spaced values along a new first axis. `start` and `stop` have one inexact dtype.
NodePtr spaced_evenly(const NodePtr& start, const NodePtr& stop, Index count, bool endpoint = true);

/// Shifts along an axis, bringing what falls off one end in at the other.
NodePtr rolled(const NodePtr& array, int axis, Index shift);

/// Columns of falling powers of a 1-D array.
NodePtr vandermonde(const NodePtr& x, Index columns);

enum class Overlapping : std::uint8_t { full, same, valid };

/// NumPy's `convolve`, of 1-D arrays.
NodePtr convolved(NodePtr x, NodePtr weights, Overlapping mode);

}  // namespace ndc::library
