#pragma once

#include "engine/interpreter/datasets/dataset.h"
#include "engine/library/support.h"

// What xarray's functions need of their arguments, and of arrays with gaps.

namespace ndc::library {

/// The first argument.
Dataset dataset_argument(const Arguments& given);

/// The same, but a file with one array stands for it, as it does in NumPy's functions.
Dataset array_or_dataset(const Value& value);

/// A string, or a sequence of them.
Strings to_strings(const Value& value);

Strings dims_of_data(const Dataset& dataset);

/// The dimensions that an argument names. None and `...` mean all those of the data.
Strings dims_argument(const Arguments& given, const Dataset& dataset,
                      std::string_view parameter = "dim");

/// The only one that it names. It may be None if the data has one.
std::string dim_argument(const Arguments& given, const Dataset& dataset,
                         std::string_view parameter = "dim");

/// If no axis has a name, each first one becomes Dataset::rows, for the calls that count rows.
Dataset with_rows_named(Dataset dataset);

Strings dims_without(Strings dims, const Strings& gone);

/// Those that it has come first, in that order. Axes without a name are taken in turn.
Variable with_dims_first(Variable variable, const Strings& order);

/// What a `**` parameter took.
NamedValues keyword_arguments(const Arguments& given);

/// The entries of a dict in that parameter, and then the keyword_arguments().
NamedValues mapping_argument(const Arguments& given, std::string_view parameter);

/// An array in the order of the dataset's coordinates, along the dimensions that they share.
Value matched_with(const Dataset& dataset, const Value& array);

/// The same as a variable. In a table, its first axis is the rows.
Variable matched_variable(const Dataset& dataset, const std::string& name, const Value& array);

/// The same with its axes in line with those of a variable, if they have names.
Value lined_up_with(const Dataset& dataset, const Variable& variable, const Value& array);

/// The variable, repeated along those of the dataset's `dims` that it lacks. They come last.
Variable broadcast_along(const Dataset& dataset, Variable variable, const Strings& dims);

/// Throws, counting its `items`, unless it has the dataset's length along each of its dimensions.
void require_lengths_of(const Dataset& dataset, const Variable& variable, std::string_view items);

/// The coordinates of `other` along the dataset's dimensions.
NamedValues labels_shared_with(const Dataset& dataset, const Value& other);

/// The same elements, computed at once.
NodePtr computed_now(const NodePtr& array);

/// Dates in days or longer units become seconds, so that there are some between them.
NodePtr in_seconds_at_least(const NodePtr& dates);

/// The dtype that xarray gives such elements so that they can have gaps.
DType dtype_with_gaps(DType dtype);

/// The array where `is_kept` holds, and elsewhere `fill`, or for None a gap.
NodePtr with_gaps(const NodePtr& array, const NodePtr& is_kept, const Value& fill = {});

/// Adds so many gaps, or `fill`, at either end of an axis.
NodePtr padded_with_gaps(const NodePtr& array, int axis, Index before, Index after,
                         const Value& fill = {});

/// An index with new labels of the same kind. Times keep their units in a file, if those hold them.
Variable relabelled(const Variable& index, const NodePtr& labels);

/// Coordinates as float64, in which dates count `unit`s from the first of `origin`.
NodePtr as_distances(const NodePtr& labels, const NodePtr& origin,
                     TimeUnit unit = TimeUnit::second);

}  // namespace ndc::library
