#pragma once

#include <optional>

#include "engine/graph/elementwise.h"
#include "engine/interpreter/values/value.h"

// Values as the things that operations need. Each throws, saying what it found, if there is no such
// reading.
namespace ndc::interpreter {

/// NumPy's `array`: arrays are cast() to `dtype`, and plain numbers must fit in it.
NodePtr to_array(const Value& value, std::optional<DType> dtype = {});

/// Whether it is a string, an array of text, or nested sequences of strings.
bool holds_text(const Value& value);

/// The shape of to_array(), also for a table that holds text.
Shape shape_in(const Value& value);

/// As to_array, except that a plain number stays weak.
Operand to_operand(const Value& value);

/// The items of a sequence, or the rows of an array.
std::vector<NodePtr> to_arrays(const Value& value);

/// As to_array, except that a sequence with no items is of integers.
NodePtr to_index_array(const Value& value);

/// A plain number, or the element of a 0-d array, which is computed now.
Number to_number(const Value& value);

/// As to_number, but it may not be complex.
double to_real(const Value& value);

/// An integer. Floats and bools are refused, as NumPy refuses them for lengths and axes.
Index to_index(const Value& value);

/// As to_index, but an integer past 64 bits becomes the nearest that is not.
Index to_clamped_index(const Value& value);

/// One integer, or a sequence or 1-D array of them.
std::vector<Index> to_indices(const Value& value);

/// The same, for any number of them.
std::vector<Index> to_many_indices(const Value& value);

/// Python's `bool`. An array must have exactly one element.
bool to_truth(const Value& value);

/// The same for an option. It refuses `[False]` and 'False', which Python would take for true.
bool to_flag(const Value& value);

DType to_dtype(const Value& value);
const std::string& to_string(const Value& value);

/// Whether it is a sequence, a range, or an array that is not a scalar.
bool has_items(const Value& value);

/// Whether it is, or stands for, an array that is not a scalar.
bool has_many_elements(const Value& value);

/// Whether `and`, `or` and `not` go through the value element by element.
bool has_elementwise_logic(const Value& value);

}  // namespace ndc::interpreter
