#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/storage/groups/group.h"

// What makes an array more than plain, as formats read and write it.

namespace ndc {

struct Dimension {
  std::string name;  ///< Empty if it has none.
  /// Opens the numbers or the text that label each position, if there are any. May be empty.
  std::function<std::optional<Member>()> open_coordinates = {};

  std::optional<Member> coordinates() const {
    return open_coordinates ? open_coordinates() : std::nullopt;
  }
};

/// The arrays that hold a sparse one, as SciPy lays them out. Those from a file are unchecked.
struct SparseParts {
  enum class Scheme : std::uint8_t {
    coordinates,  ///< `indices` has an array for each axis, or one with a row for each.
    rows,         ///< CSR, or BSR if the values are blocks.
    columns,      ///< CSC.
    diagonals,    ///< DIA. `indices` has the offsets.
  };

  Scheme scheme;
  SourcePtr values;
  std::vector<SourcePtr> indices;
  SourcePtr pointers = nullptr;  ///< Where each row or column begins, and where the last one ends.
};

struct Structure {
  std::vector<Dimension> dimensions = {};  ///< None, or one for each axis.

  /// Set for a sparse array. One that is being saved gives `coordinates` or `rows`, as asked, in C
  /// order and with each position once. A file's gives what the file has.
  std::function<SparseParts(SparseParts::Scheme wanted)> sparse_parts = {};
};

/// Null if no dimension has a name.
StructurePtr named_structure(std::vector<Dimension> dimensions);

/// The same for dimensions without coordinates.
StructurePtr structure_with_names(const Strings& names);

/// Empty for null.
Strings dimension_names_in(const StructurePtr& structure);

bool is_sparse(const StructurePtr& structure);

/// The same source, whose structure is worked out when it is asked for.
SourcePtr with_structure(const SourcePtr& source, std::function<StructurePtr()> structure);

/// Stands for a sparse array in a file. Only its parts can be read. Throws if the shape is too
/// large.
SourcePtr sparse_source(const ArrayType& type, const std::string& address,
                        std::function<SparseParts()> open_parts, Metadata metadata);

/// Throws for a negative length, too many dimensions, or 2**63 elements or more.
void validate_sparse_shape(const Shape& shape);

/// Whether two members have the same dtype, shape and bits, or the same strings, or are groups of
/// such. With `ignores_shape` they must have as many elements.
bool have_same_elements(const Member& first, const Member& second, bool ignores_shape = false);

/// Whether two 1-D arrays label positions alike: with the same strings or numbers, in the same
/// units and calendar. A float32 stands for every float64 that rounds to it.
bool are_same_coordinates(const Member& one, const Member& other);

/// The same for `count` positions from two starting points, whatever the units.
bool have_same_labels(const Member& first, Index first_start, const Member& second,
                      Index second_start, Index count);

}  // namespace ndc
