#include "engine/storage/groups/categories.h"

#include <unordered_set>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/groups/metadata.h"
#include "engine/storage/groups/structure.h"
#include "engine/storage/stored_array.h"
#include "engine/storage/text_source.h"

namespace ndc {
namespace {

Member union_of_categories(const Member& first, const Member& second) {
  Strings all;
  std::unordered_set<std::string> seen;
  for (const SourcePtr& text : {text_in(first), text_in(second)}) {
    for (std::string& label : read_strings(*text, 0, text->type().size())) {
      if (seen.insert(label).second) all.push_back(std::move(label));
    }
  }
  const Shape shape{std::ssize(all)};
  const Metadata metadata{metadata_of(first).attributes};
  return with_metadata(text_in_memory(address_of(first), shape, std::move(all)),
                       [metadata] { return Metadata(metadata); });
}

std::optional<Member> categories_in(const Metadata& metadata) {
  const ElementEncodingPtr encoding = element_encoding_in(metadata);
  return encoding ? encoding->categories : std::nullopt;
}

}  // namespace

bool are_text_categoricals(const Metadata& first, const Metadata& second) {
  const std::optional<Member> one = categories_in(first);
  const std::optional<Member> other = categories_in(second);
  return one && other && text_in(*one) && text_in(*other);
}

Metadata with_categories_of(Metadata common, const Metadata& added) {
  ElementEncoding joined = *element_encoding_in(common);
  const Member own = joined.categories.value();
  const Member other = categories_in(added).value();
  const bool are_same = have_same_elements(own, other);
  if (!are_same) joined.categories = union_of_categories(own, other);
  if (!are_same || !agree_on_attribute(common, added, "ordered")) {
    const auto no = StoredArray::in_memory({DType::boolean, {}});
    *no->data() = std::byte{0};
    common = with_attribute(std::move(common), "ordered", no);
  }
  set_element_encoding(common, std::move(joined));
  return common;
}

}  // namespace ndc
