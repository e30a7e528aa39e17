#include "engine/storage/groups/text_columns.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/groups/metadata.h"
#include "engine/storage/groups/structure.h"
#include "engine/storage/runs.h"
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

bool has_missing_values(const GroupPtr& parts) {
  if (!parts) return false;
  const std::optional<Member> codes = parts->find("codes");
  const SourcePtr marks = numbers_in(codes ? *codes : member_at(parts, "mask"));
  bool has_missing = false;
  for_each_run(marks->type().size(), sizeof(long double), [&](Index first, Index count) {
    for (const long double mark : read_exactly(*marks, first, count))
      has_missing = has_missing || (codes ? mark < 0 : mark != 0);
  });
  return has_missing;
}

}  // namespace

bool are_alike_text_columns(const Metadata& first, const Metadata& second) {
  const ElementEncodingPtr one = element_encoding_in(first);
  const ElementEncodingPtr other = element_encoding_in(second);
  return one && other && !one->text_parts.empty() && !other->text_parts.empty() &&
         one->categories.has_value() == other->categories.has_value();
}

Metadata with_text_column(Metadata common, const Metadata& added) {
  ElementEncoding joined = *element_encoding_in(common);
  const ElementEncodingPtr other = element_encoding_in(added);
  for (const GroupPtr& parts : other->text_parts) {
    if (std::ranges::count(joined.text_parts, parts) == 0) joined.text_parts.push_back(parts);
  }
  if (joined.categories && other->categories) {
    const bool are_same = have_same_elements(*joined.categories, *other->categories);
    if (!are_same) joined.categories = union_of_categories(*joined.categories, *other->categories);
    if (!are_same || !agree_on_attribute(common, added, "ordered")) {
      const auto no = StoredArray::in_memory({DType::boolean, {}});
      *no->data() = std::byte{0};
      common = with_attribute(std::move(common), "ordered", no);
    }
  }
  set_element_encoding(common, std::move(joined));
  return common;
}

Metadata with_missing_text(Metadata common, const Metadata& first, const Metadata& second) {
  ElementEncoding joined{.kind = ElementEncoding::Kind::anndata,
                         .attributes = {"encoding-type", "encoding-version"}};
  for (const ElementEncodingPtr& own : {element_encoding_in(first), element_encoding_in(second)}) {
    if (!own || own->text_parts.empty()) {
      joined.text_parts.emplace_back();
    } else {
      std::ranges::copy(own->text_parts, std::back_inserter(joined.text_parts));
    }
  }
  if (std::ranges::none_of(joined.text_parts, has_missing_values)) return common;
  set_element_encoding(common, std::move(joined));
  common = with_text_attribute(std::move(common), "encoding-type", "nullable-string-array");
  return with_text_attribute(std::move(common), "encoding-version", "0.1.0");
}

}  // namespace ndc
