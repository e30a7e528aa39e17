#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/types/shape.h"

namespace ndc {

struct Encoding;
class Group;
using GroupPtr = std::shared_ptr<const Group>;

/// The name by which an object of a file was reached, where one object can have several.
struct Link {
  std::string object = {};  ///< The same for every link to it. Empty if there can be no other.
  std::string address = {};
  bool is_soft = false;
};

/// How a file holds strings, so that a copy can too.
struct StringStorage {
  Index fixed_bytes = 0;  ///< For each, or 0 if they vary.
  bool declares_utf8 = true;

  bool operator==(const StringStorage&) const = default;
};

/// Why a column of a text file was not read as numbers or dates.
struct WhyText {
  std::string address;
  std::string reason;  ///< Such as "line 3 has 'n/a'".

  std::string sentence() const { return address + " is text, as " + reason; }
};

/// What a file says about a member, besides its type and its elements.
struct Metadata {
  GroupPtr attributes = nullptr;

  /// Attributes that would be false on a copy, as they point into the file or its conventions.
  std::vector<std::string> spent_attributes = {};

  /// Attributes that the program has deleted, which a save over the group must delete too.
  std::vector<std::string> deleted_attributes = {};

  /// How to store a copy. Null if there is nothing to keep.
  std::shared_ptr<const Encoding> encoding = nullptr;

  std::optional<StringStorage> strings = {};

  /// Set for text where the user may have expected numbers or dates.
  std::optional<WhyText> why_text = {};

  /// "WCS": what located the pixels of the original, and could not follow them into this array.
  std::string dropped_coordinates = {};

  /// Whether it has dates that are not in ISO 8601, and stayed text.
  bool has_ambiguous_dates = false;

  /// For a table that `groupby` gave: the columns that label its rows, as pandas's index does.
  std::vector<std::string> key_columns = {};

  /// For an array that is stored as a group, such as a categorical: the members of that.
  GroupPtr parts = nullptr;

  /// Whether the array is only the first of its `parts`, as in a TIFF with several series.
  bool is_first_part = false;

  /// What the file calls the array, where names describe quantities.
  std::string name = {};

  /// Opens the group that holds it, whose members its attributes may name.
  std::function<GroupPtr()> parent = {};

  Link link = {};

  Shape chunks = {};
  std::vector<std::string> filters = {};

  /// None, or one for each axis, which may be empty.
  std::vector<std::string> dimension_names = {};

  /// How the elements are stored, in words, where that is not as their dtype.
  std::string stored_as = {};

  /// Why reading the elements would fail, where the headers show it.
  std::string problem = {};

  bool is_dimension_scale = false;

  /// For the value of an attribute that is true only of how its own array is stored.
  bool describes_storage = false;

  /// HDF5's null dataspace, which reads as shape (0,).
  bool has_no_shape = false;
};

/// Gathering Metadata costs more than opening a member, so it waits until it is asked for.
using MetadataReader = std::function<Metadata()>;

inline Metadata no_metadata() { return {}; }

/// The metadata that stays valid for some of the elements, in any arrangement.
Metadata metadata_of_part(const Metadata& whole);

/// The metadata for elements that are stored as their dtype, because the format has no such
/// encoding or new values may not fit it.
Metadata without_element_encoding(Metadata metadata);

/// The metadata on which two arrays agree, for an array that joins them.
Metadata common_metadata(const Metadata& first, const Metadata& second);

}  // namespace ndc
