#include "engine/storage/groups/metadata.h"

#include <algorithm>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/categories.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/groups/pixel_grid.h"
#include "engine/storage/groups/structure.h"

namespace ndc {

Metadata metadata_of_part(const Metadata& whole) {
  Metadata part{whole.attributes, whole.spent_attributes};
  part.name = whole.name;
  part.strings = whole.strings;
  part.why_text = whole.why_text;
  part.dropped_coordinates = whole.dropped_coordinates;
  part.has_ambiguous_dates = whole.has_ambiguous_dates;
  part.key_columns = whole.key_columns;
  if (!whole.encoding) return part;
  Encoding encoding = *whole.encoding;
  encoding.stored = nullptr;
  encoding.undecoded = nullptr;
  part.encoding = shared(std::move(encoding));
  return part;
}

Metadata without_element_encoding(Metadata metadata) {
  if (metadata.strings) metadata.strings = StringStorage();
  if (!metadata.encoding) return metadata;
  Encoding encoding = *metadata.encoding;
  const ElementEncodingPtr elements = std::exchange(encoding.elements, nullptr);
  encoding.stored = nullptr;
  encoding.undecoded = nullptr;
  encoding.fill.clear();
  metadata.encoding = shared(std::move(encoding));
  metadata.parts = nullptr;
  return elements ? without_attributes(std::move(metadata), elements->attributes) : metadata;
}

Member comparable_with(const Member& member, const Member& other) {
  const auto holds = [](const Member& array, bool (*test)(DType)) {
    return numbers_in(array) && test(numbers_in(array)->type().dtype);
  };
  if (!holds(member, is_time) || !holds(other, is_number)) return member;
  const Opener undecoded = encoding_in(metadata_of(member)).undecoded;
  return undecoded ? undecoded() : member;
}

bool have_same_element_encoding(const Metadata& first, const Metadata& second) {
  const ElementEncodingPtr one = element_encoding_in(first);
  const ElementEncodingPtr other = element_encoding_in(second);
  if (!one || !other) return !one && !other;
  const auto facts = [](const ElementEncoding& elements) {
    return std::tie(elements.kind, elements.dtype, elements.stored_type, elements.attributes,
                    elements.enum_labels, elements.string_length);
  };
  const bool share_categories = one->categories && other->categories
                                    ? have_same_elements(*one->categories, *other->categories)
                                    : !one->categories && !other->categories;
  return facts(*one) == facts(*other) && one->time == other->time && share_categories &&
         std::ranges::all_of(one->attributes, [&](const std::string& name) {
           // One format keeps a single number as a list, and another has no dtypes.
           const std::vector<double> numbers = numbers_of_attribute(first, name);
           return agree_on_attribute(first, second, name) ||
                  (itemsize(one->dtype) < 8 && !numbers.empty() &&
                   numbers == numbers_of_attribute(second, name));
         });
}

Metadata common_metadata(const Metadata& first, const Metadata& second) {
  Metadata common = metadata_of_part(first);
  const bool joins_categories = are_text_categoricals(first, second);
  if (!joins_categories &&
      (!have_same_element_encoding(first, second) || first.strings != second.strings))
    common = without_element_encoding(common);
  Strings differing = attribute_names(common);
  std::erase_if(differing, [&](const std::string& name) {
    // These have several spellings.
    if (name == "units" && !units_in(second).empty()) return !units_differ(first, second);
    if (name == "calendar" && !calendar_in(second).empty()) return !calendars_differ(first, second);
    return agree_on_attribute(first, second, name);
  });
  // What is left of a coordinate system would describe neither.
  if (!have_same_pixel_grid(first, second)) common = on_pixel_grid(std::move(common), std::nullopt);
  common = without_attributes(std::move(common), differing);
  return joins_categories ? with_categories_of(std::move(common), second) : common;
}

}  // namespace ndc
