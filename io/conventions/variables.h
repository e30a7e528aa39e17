#pragma once

#include "io/conventions/cf.h"

// netCDF's data model: variables that share named dimensions, where one that has the name of its
// only dimension holds the coordinates.

namespace ndc::io {

/// How the name of a dimension begins that only stands for an axis without one.
inline constexpr std::string_view nameless_dimension = "phony_dim_";

/// What decoding the times of a variable needs besides.
struct TimeContext {
  /// The attributes of the coordinate variable that it may hold the bounds of.
  std::optional<AttributeReader> coordinate;
  Opener open_undecoded;
};

/// Applies xarray's bools, CF's packing and, with a context for them, CF's times.
Decoded decode_variable(const AttributeReader& attributes, const Member& stored,
                        const Prefill& prefill, const std::optional<TimeContext>& times);

struct StoredVariable {
  std::string name;
  Member stored;
  Strings dimensions;  ///< None, or one for each axis.
  Metadata metadata;
  Prefill prefill;

  /// Set if the last axis runs along strings: the same elements as uint8.
  SourcePtr characters = nullptr;
};

/// A group of a format that knows a dimension by its name alone. Thread-safe.
class Variables : public std::enable_shared_from_this<Variables> {
 public:
  virtual ~Variables() = default;

  virtual std::optional<StoredVariable> stored(const std::string& name) const = 0;

  /// The group as it reads. Null for an array that lies in none.
  virtual GroupPtr group(bool raw, bool decodes_times) const = 0;

  /// Null at the root.
  virtual std::shared_ptr<const Variables> parent() const { return nullptr; }

  /// The variable as it reads, with its dimensions and their coordinates.
  Member open(const StoredVariable& variable, bool raw, bool decodes_times) const;

 private:
  /// As in xarray's DataTree, a group that has none inherits those of its parent.
  std::optional<Member> coordinates(const std::string& dimension, Index length,
                                    bool decodes_times) const;
};

}  // namespace ndc::io
