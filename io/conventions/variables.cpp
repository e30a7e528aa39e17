#include "io/conventions/variables.h"

#include <map>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "io/conventions/booleans.h"
#include "io/conventions/characters.h"

namespace ndc::io {
namespace {

/// Bounds take the units and the calendar of their coordinate, unless they have their own.
std::optional<Decoded> decode_times(AttributeReader attributes, const Member& stored,
                                    const Prefill& prefill, const TimeContext& context) {
  std::map<std::string, Member> inherited;
  const auto names_it = [&](const char* attribute) {
    return context.coordinate->text(attribute) == last_name(attributes.address);
  };
  if (context.coordinate && (names_it("bounds") || names_it("climatology"))) {
    for (const char* name : {"units", "calendar"}) {
      const std::optional<Member> value = context.coordinate->find(name);
      if (value && !attributes.has(name)) inherited.emplace(name, *value);
    }
    attributes.find = [inherited, own = attributes.find](const std::string& name) {
      return inherited.contains(name) ? inherited.at(name) : own(name);
    };
  }
  std::optional<Decoded> times = decode_if_times(attributes, stored, prefill);
  if (!times || !is_time(numbers_in(times->member)->type().dtype)) return times;
  times->amend = [undecoded = context.open_undecoded, inherited,
                  amend = times->amend](Metadata& metadata) {
    amend(metadata);
    Encoding encoding = encoding_in(metadata);
    for (const auto& [name, value] : inherited) {
      metadata = with_attribute(std::move(metadata), name, value);
      encoding.inherited_attributes.push_back(name);
    }
    encoding.undecoded = undecoded;
    metadata.encoding = shared(std::move(encoding));
  };
  return times;
}

bool is_coordinate_variable(const StoredVariable& variable) {
  return !table_in(variable.stored) &&
         variable.dimensions.size() == (variable.characters ? 2 : 1) &&
         variable.dimensions[0] == variable.name;
}

}  // namespace

Decoded decode_variable(const AttributeReader& attributes, const Member& stored,
                        const Prefill& prefill, const std::optional<TimeContext>& times) {
  if (kind_name(stored) == "int8" && attributes.text("dtype") == "bool")
    return decode_xarray_bools(std::get<SourcePtr>(stored));
  std::optional<Decoded> decoded =
      times ? decode_times(attributes, stored, prefill, *times) : std::nullopt;
  return decoded ? std::move(*decoded) : decode_cf(attributes, stored, prefill);
}

std::optional<Member> Variables::coordinates(const std::string& dimension, Index length,
                                             bool decodes_times) const {
  if (const std::optional<StoredVariable> found = stored(dimension)) {
    return is_coordinate_variable(*found) && shape_of(found->stored)[0] == length
               ? std::optional(open(*found, false, decodes_times))
               : std::nullopt;
  }
  const std::shared_ptr<const Variables> above = parent();
  return above ? above->coordinates(dimension, length, decodes_times) : std::nullopt;
}

Member Variables::open(const StoredVariable& variable, bool raw, bool decodes_times) const {
  Metadata metadata = variable.metadata;
  metadata.name = variable.name;
  metadata.link.address = address_of(variable.stored);
  if (raw) return with_metadata(variable.stored, [metadata] { return metadata; });

  const std::shared_ptr<const Variables> self = shared_from_this();
  const AttributeReader attributes = attribute_reader(metadata, metadata.link.address);
  std::optional<TimeContext> times;
  if (decodes_times) {
    times = {{}, [self, variable] { return self->open(variable, false, false); }};
    const bool may_be_bounds = variable.dimensions.size() == 2 && shape_of(variable.stored)[1] == 2;
    if (const auto coordinate = may_be_bounds ? stored(variable.dimensions[0]) : std::nullopt)
      times->coordinate = attribute_reader(coordinate->metadata, address_of(coordinate->stored));
  }
  const Decoded decoded =
      variable.characters
          ? decode_characters(attributes, variable.characters, [&] { return variable.dimensions; })
          : decode_variable(attributes, variable.stored, variable.prefill, times);

  const Shape shape = shape_of(decoded.member);
  std::vector<Dimension> dimensions(shape.size());
  for (std::size_t axis = 0; axis < std::min(shape.size(), variable.dimensions.size()); ++axis) {
    const std::string& name = variable.dimensions[axis];
    if (name.empty() || name.starts_with(nameless_dimension)) continue;
    dimensions[axis] = {name, [self, name, decodes_times, length = shape[axis]] {
                          return self->coordinates(name, length, decodes_times);
                        }};
  }
  StructurePtr structure = named_structure(std::move(dimensions));
  metadata.dimension_names = dimension_names_in(structure);
  metadata.is_dimension_scale = is_coordinate_variable(variable);
  metadata.parent = [self, decodes_times] { return self->group(false, decodes_times); };
  if (decoded.amend) decoded.amend(metadata);
  Member member = with_metadata(decoded.member, [metadata] { return metadata; });
  const auto* array = std::get_if<SourcePtr>(&member);
  return array != nullptr ? with_structure(*array, [structure] { return structure; }) : member;
}

}  // namespace ndc::io
