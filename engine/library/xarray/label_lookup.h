#pragma once

#include "engine/library/xarray/arguments.h"

// From the labels along a dimension to positions, as pandas's indexes go.

namespace ndc::library {

struct Matching {
  enum class Rule : std::uint8_t { exact, nearest, previous, next };

  Rule rule = Rule::exact;
  Value tolerance = {};

  /// From `method` and `tolerance`.
  static Matching from(const Arguments& given);
};

/// A value as labels that can be compared with those of the index. Strings become dates.
NodePtr as_labels_for(const Variable& index, const Value& value);

/// The position of each label, or -1. Throws if the index has one twice.
NodePtr find_labels(const Variable& index, const NodePtr& labels, const Matching& matching = {});

/// What `isel` needs for a label, a list, a slice, a partial date or a mask.
Value indexer_for(const Variable& index, const Value& key, const Matching& matching);

/// A slice for 1-D positions that are evenly spaced, which makes a view. Otherwise they stay.
Value as_slice_if_regular(const NodePtr& positions);

/// Whether no label is less than the one before it, or with `falls` greater.
bool is_monotonic(const NodePtr& labels, bool falls = false);

/// With these labels along the index's dimension. Data gets gaps, or `fill`, at those that are new.
Dataset reindexed(const Dataset& dataset, const Variable& labels, const Matching& matching = {},
                  const Value& fill = {});

/// xarray's `align`, along all dimensions but `except`. It gives whether any grew longer.
bool align(std::vector<Dataset>& datasets, std::string_view join, const Strings& except = {},
           const Value& fill = {});

}  // namespace ndc::library
