#include "io/conventions/saving/categorical_parts.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/conventions/categoricals.h"
#include "io/conventions/cf_packing.h"

namespace ndc::io {
namespace {

Member described_part(const SourcePtr& part) {
  return with_metadata(part, [] { return with_encoding_type({}, "array"); });
}

std::shared_ptr<StoredArray> array_for(const Item& item, DType dtype) {
  auto array = std::make_shared<StoredArray>(ArrayType{dtype, item.shape()});
  array->allocate();
  return array;
}

SourcePtr numbers_of(const Item& item) {
  const auto numbers = array_for(item, item.numbers.value().type.dtype);
  item.numbers->fill(*numbers);
  return numbers;
}

GroupPtr values_with_mask(const std::string& address, const Member& values, const SourcePtr& mask) {
  return listed_group({address,
                       {{"mask", [mask] { return described_part(mask); }},
                        {"values", [values] { return values; }}}});
}

/// For some elements of a nullable array, whose values were stored as `dtype`.
GroupPtr numbers_and_mask(const Item& item, DType dtype) {
  const SourcePtr given = numbers_of(item);
  const ArrayType& type = given->type();
  const auto values = array_for(item, dtype);
  const auto mask = array_for(item, DType::boolean);
  for_each_run(type.size(), 64, [&](Index first, Index count) {
    std::string bytes;
    std::vector<std::byte> is_missing;
    for (const long double number : read_exactly(*given, first, count)) {
      is_missing.push_back(static_cast<std::byte>(std::isnan(number)));
      const long double value = std::isnan(number) ? 0 : number;
      const std::string exact = dtype == DType::boolean ? std::string(1, static_cast<char>(value))
                                                        : number_bytes(value, dtype);
      // Rounding to float64 may have passed the largest integer by one.
      bytes += exact.empty() ? number_bytes(value - 1, dtype) : exact;
    }
    write_run(*values, values->type(), first, count,
              reinterpret_cast<const std::byte*>(bytes.data()));
    write_run(*mask, mask->type(), first, count, is_missing.data());
  });
  return values_with_mask(item.path, described_part(values), mask);
}

GroupPtr strings_and_mask(const Item& item, const SourcePtr& text) {
  const auto mask = array_for(item, DType::boolean);
  for_each_batch_range(*text, [&](Index first, Index count) {
    std::vector<std::byte> is_missing;
    for (const auto& string : read_strings_or_gaps(*text, first, count))
      is_missing.push_back(static_cast<std::byte>(!string));
    write_run(*mask, mask->type(), first, count, is_missing.data());
  });
  const SourcePtr values =
      text_source(text->describe(), text->type().shape,
                  [text](Index first, Index count) { return read_strings(*text, first, count); });
  return values_with_mask(
      item.path, with_metadata(values, [] { return with_encoding_type({}, "string-array"); }),
      mask);
}

/// `read(source, first, count)` gives a vector of labels, and `is_missing` tests one.
template <class Read, class IsMissing>
SourcePtr codes_of(const Item& item, const Source& values, const Source& categories, Read read,
                   IsMissing is_missing) {
  const auto labels = read(categories, 0, categories.type().size());
  std::map<typename decltype(labels)::value_type, std::int32_t> positions;
  for (const auto& label : labels)
    positions.emplace(label, static_cast<std::int32_t>(positions.size()));
  const auto codes = array_for(item, DType::int32);
  for_each_run(values.type().size(), 256, [&](Index first, Index count) {
    std::vector<std::int32_t> run;
    for (const auto& label : read(values, first, count)) {
      const auto found = is_missing(label) ? positions.end() : positions.find(label);
      run.push_back(found == positions.end() ? -1 : found->second);
    }
    write_run(*codes, codes->type(), first, count, reinterpret_cast<const std::byte*>(run.data()));
  });
  return codes;
}

}  // namespace

bool has_categorical_parts(const Item& item) {
  return is_encoded_as(item.metadata, ElementEncoding::Kind::anndata) &&
         (item.metadata.parts || item.shape().size() == 1);
}

bool has_missing_text(const Item& item) {
  const SourcePtr text = item.records ? text_in(*item.records) : nullptr;
  if (!text) return false;
  bool has_missing = false;
  for_each_batch_range(*text, [&](Index first, Index count) {
    has_missing = has_missing || std::ranges::count(read_strings_or_gaps(*text, first, count),
                                                    std::optional<std::string>()) > 0;
  });
  return has_missing;
}

Item nullable_if_missing(Item item) {
  if (!has_missing_text(item)) return item;
  if (item.shape().size() != 1) {
    throw Error("cannot save /{}: anndata stores missing text only in one dimension", item.path)
        .hint("fill the gaps with fillna");
  }
  set_element_encoding(item.metadata, {.kind = ElementEncoding::Kind::anndata,
                                       .attributes = {"encoding-type", "encoding-version"}});
  item.metadata = with_encoding_type(std::move(item.metadata), "nullable-string-array");
  return item;
}

GroupPtr categorical_parts(const Item& item) {
  if (!has_categorical_parts(item)) return nullptr;
  if (item.metadata.parts) return item.metadata.parts;
  const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
  const std::optional<Member>& categories = encoding->categories;
  const SourcePtr text = item.numbers ? nullptr : text_in(item.records.value());
  if (!categories)
    return text ? strings_and_mask(item, text) : numbers_and_mask(item, encoding->dtype);
  const SourcePtr codes =
      text ? codes_of(item, *text, *text_in(*categories), read_strings_or_gaps,
                      [](const std::optional<std::string>& label) { return !label; })
           : codes_of(item, *numbers_of(item), *numbers_in(*categories), read_exactly,
                      [](long double label) { return std::isnan(label); });
  return codes_and_categories(item.path, described_part(codes), *categories);
}

}  // namespace ndc::io
