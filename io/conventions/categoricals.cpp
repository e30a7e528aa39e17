#include "io/conventions/categoricals.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/conventions/cf_packing.h"

namespace ndc::io {
namespace {

/// A code is a position among the categories, or -1.
std::vector<Index> read_codes(const Source& codes, Index first, Index count, Index categories) {
  const std::vector<long double> numbers = read_exactly(codes, first, count);
  if (std::ranges::any_of(numbers,
                          [&](long double code) { return code < -1 || code >= categories; }))
    throw Error("{} is damaged: it has a code past its {} categories", codes.describe(),
                categories);
  return {numbers.begin(), numbers.end()};
}

Member text_by_code(const SourcePtr& codes, const Source& categories, const std::string& address) {
  const auto labels =
      std::make_shared<Strings>(read_strings(categories, 0, categories.type().size()));
  return text_source(address, codes->type().shape, [codes, labels](Index first, Index count) {
    Strings strings;
    for (const Index code : read_codes(*codes, first, count, std::ssize(*labels)))
      strings.push_back(code < 0 ? "" : (*labels)[code]);
    return strings;
  });
}

/// As read_exactly(), for bools too.
std::vector<long double> read_reals(const Source& source, Index first, Index count) {
  if (source.type().dtype != DType::boolean) return read_exactly(source, first, count);
  std::vector<std::uint8_t> truths(count);
  if (count > 0) read_run(source, first, count, reinterpret_cast<std::byte*>(truths.data()));
  return {truths.begin(), truths.end()};
}

/// As in pandas, the dtype is float64 if one is missing, so this reads all the codes.
Member numbers_by_code(const Source& codes, const Source& categories) {
  const Index size = codes.type().size();
  const Index known = categories.type().size();
  bool has_missing = false;
  for_each_run(size, 32, [&](Index first, Index count) {
    has_missing = has_missing || std::ranges::count(read_codes(codes, first, count, known), -1) > 0;
  });
  const DType own = categories.type().dtype;
  const ArrayType type{has_missing && is_integral(own) ? DType::float64 : own, codes.type().shape};
  std::string labels(known * itemsize(own), '\0');
  if (known > 0) read_run(categories, 0, known, reinterpret_cast<std::byte*>(labels.data()));
  if (type.dtype != own) {
    std::string widened;
    for (const long double label : read_reals(categories, 0, known))
      widened += number_bytes(label, type.dtype);
    labels = widened;
  }
  // With all its bits set, a float of any size is NaN.
  labels.insert(0, itemsize(type.dtype), '\xff');
  auto values = std::make_shared<StoredArray>(type, codes.describe());
  values->allocate();
  for_each_run(size, 64, [&](Index first, Index count) {
    std::string bytes;
    for (const Index code : read_codes(codes, first, count, known))
      bytes.append(labels, (code + 1) * itemsize(type.dtype), itemsize(type.dtype));
    write_run(*values, type, first, count, reinterpret_cast<const std::byte*>(bytes.data()));
  });
  return values;
}

Member values_by_code(const Member& codes, const Member& categories, const std::string& address) {
  const auto* numbers = std::get_if<SourcePtr>(&codes);
  if (numbers == nullptr || !is_integer((*numbers)->type().dtype) ||
      std::holds_alternative<GroupPtr>(categories))
    throw Error(
        "{} is damaged: it is a categorical without integer codes and an array of categories",
        address);
  const SourcePtr text = text_in(categories);
  return text ? text_by_code(*numbers, *text, address)
              : numbers_by_code(**numbers, *std::get<SourcePtr>(categories));
}

/// The dtype is float64 if one is missing, so this reads all the mask.
Member masked_numbers(const SourcePtr& values, const Source& mask, const std::string& address) {
  const ArrayType type{DType::float64, mask.type().shape};
  bool has_missing = false;
  for_each_run(type.size(), 32, [&](Index first, Index count) {
    has_missing = has_missing || std::ranges::count(read_reals(mask, first, count), 0) < count;
  });
  if (!has_missing) return values;
  auto floats = std::make_shared<StoredArray>(type, address);
  floats->allocate();
  bool rounds = false;
  for_each_run(type.size(), 64, [&](Index first, Index count) {
    const std::vector<long double> exact = read_reals(*values, first, count);
    const std::vector<long double> is_missing = read_reals(mask, first, count);
    std::vector<double> run(count, NAN);
    for (Index index = 0; index < count; ++index) {
      if (is_missing[index] != 0) continue;
      run[index] = static_cast<double>(exact[index]);
      rounds = rounds || run[index] != exact[index];
    }
    write_run(*floats, type, first, count, reinterpret_cast<const std::byte*>(run.data()));
  });
  if (rounds) {
    advise(Error("{} has gaps, so it reads as float64, which rounds its integers", address)
               .hint("its .values and .mask are exact"));
  }
  return floats;
}

Member masked_values(const Member& values, const Member& mask, const std::string& address) {
  const SourcePtr numbers = numbers_in(values);
  if ((numbers ? !is_integral(numbers->type().dtype) : !text_in(values)) ||
      kind_name(mask) != "bool" || shape_of(values) != shape_of(mask))
    throw Error("{} is damaged: it lacks strings, integers or bools, or a mask for them", address);
  if (numbers) return masked_numbers(numbers, *numbers_in(mask), address);
  return text_source(address, shape_of(values), [values, mask](Index first, Index count) {
    Strings strings = read_strings(*text_in(values), first, count);
    std::vector<std::byte> is_missing(count);
    read_run(*std::get<SourcePtr>(mask), first, count, is_missing.data());
    for (Index index = 0; index < count; ++index) {
      if (is_missing[index] != std::byte{0}) strings[index].clear();
    }
    return strings;
  });
}

void describe_parts(Metadata& metadata, const GroupPtr& parts) {
  const std::optional<Member> categories = parts->find("categories");
  const SourcePtr numbers = categories ? nullptr : numbers_in(member_at(parts, "values"));
  metadata.parts = parts;
  metadata.stored_as = categories ? "a categorical"
                       : numbers  ? name_of(numbers->type().dtype) + " with a mask"
                                  : "strings with a mask";
  metadata.encoding = shared(Encoding{std::make_shared<ElementEncoding>(
      ElementEncoding{.kind = ElementEncoding::Kind::anndata,
                      .dtype = numbers ? numbers->type().dtype : DType(DType::uint8),
                      .attributes = {"encoding-type", "encoding-version", "ordered", "na-value"},
                      .categories = categories,
                      .masked_strings = categories || numbers ? nullptr : parts})});
}

GroupPtr codes_and_categories(const std::string& address, const Member& codes,
                              const Member& categories) {
  return listed_group({address,
                       {{"categories", [categories] { return categories; }},
                        {"codes", [codes] { return codes; }}}});
}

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
    for (const long double number : read_reals(*given, first, count)) {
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

/// For some elements of nullable strings, whose own parts say what an empty one stood for.
GroupPtr strings_and_mask(const Item& item, const GroupPtr& original) {
  const SourcePtr old_mask = numbers_in(member_at(original, "mask"));
  bool had_missing = false;
  bool had_empty = false;
  for_each_batch(*text_in(member_at(original, "values")), [&](Index first, const Strings& strings) {
    const std::vector<long double> is_missing = read_reals(*old_mask, first, std::ssize(strings));
    for (std::size_t index = 0; index < strings.size(); ++index) {
      had_missing = had_missing || is_missing[index] != 0;
      had_empty = had_empty || (is_missing[index] == 0 && strings[index].empty());
    }
  });
  if (had_missing && had_empty) {
    warn(Error(
        "{} has both empty and missing strings, and a part of it is saved with all as missing",
        original->address()));
  }
  const SourcePtr text = text_in(item.records.value());
  const auto mask = array_for(item, DType::boolean);
  for_each_batch(*text, [&](Index first, const Strings& strings) {
    std::vector<std::byte> is_missing;
    for (const std::string& string : strings)
      is_missing.push_back(static_cast<std::byte>(had_missing && string.empty()));
    write_run(*mask, mask->type(), first, std::ssize(strings), is_missing.data());
  });
  return values_with_mask(
      item.path, with_metadata(text, [] { return with_encoding_type({}, "string-array"); }), mask);
}

/// For some elements of a categorical. `read(source, first, count)` gives a vector of labels.
template <class Read>
SourcePtr codes_of(const Item& item, const Source& values, const Source& categories, Read read) {
  const auto labels = read(categories, 0, categories.type().size());
  std::map<typename decltype(labels)::value_type, std::int32_t> positions;
  for (const auto& label : labels)
    positions.emplace(label, static_cast<std::int32_t>(positions.size()));
  const auto codes = array_for(item, DType::int32);
  for_each_run(values.type().size(), 256, [&](Index first, Index count) {
    std::vector<std::int32_t> run;
    for (const auto& label : read(values, first, count)) {
      // A map takes NaN for any key.
      const auto found = positions.find(label);
      run.push_back(found != positions.end() && found->first == label ? found->second : -1);
    }
    write_run(*codes, codes->type(), first, count, reinterpret_cast<const std::byte*>(run.data()));
  });
  return codes;
}

}  // namespace

Metadata with_encoding_type(Metadata metadata, const std::string& type) {
  metadata = with_text_attribute(std::move(metadata), "encoding-type", type);
  return with_text_attribute(std::move(metadata), "encoding-version",
                             is_among(type, "anndata csr_matrix dict raw") ? "0.1.0" : "0.2.0");
}

bool is_categorical_group(const AttributeReader& group) {
  return is_among(group.text("encoding-type"),
                  "categorical nullable-boolean nullable-integer nullable-string-array");
}

Member open_categorical(const GroupPtr& parts) {
  const std::string address = parts->address();
  const std::optional<Member> codes = parts->find("codes");
  return with_metadata(
      codes ? values_by_code(*codes, member_at(parts, "categories"), address)
            : masked_values(member_at(parts, "values"), member_at(parts, "mask"), address),
      [parts] {
        Metadata metadata = parts->metadata();
        describe_parts(metadata, parts);
        return metadata;
      });
}

Decoded decode_early_categorical(const Member& codes, const Member& categories,
                                 const std::string& address) {
  return {
      values_by_code(codes, categories, address),
      [parts = codes_and_categories(address, codes, categories), categories](Metadata& metadata) {
        metadata = without_attributes(std::move(metadata), {"categories"});
        metadata = with_encoding_type(std::move(metadata), "categorical");
        metadata = with_attribute(std::move(metadata), "ordered",
                                  find_attribute(metadata_of(categories), "ordered"));
        describe_parts(metadata, parts);
      }};
}

bool has_categorical_parts(const Item& item) {
  return is_encoded_as(item.metadata, ElementEncoding::Kind::anndata) &&
         (item.metadata.parts || item.shape().size() == 1);
}

GroupPtr categorical_parts(const Item& item) {
  if (!has_categorical_parts(item)) return nullptr;
  if (item.metadata.parts) return item.metadata.parts;
  const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
  const std::optional<Member>& categories = encoding->categories;
  if (!categories)
    return item.numbers ? numbers_and_mask(item, encoding->dtype)
                        : strings_and_mask(item, encoding->masked_strings);
  const SourcePtr codes =
      item.numbers ? codes_of(item, *numbers_of(item), *numbers_in(*categories), read_reals)
                   : codes_of(item, *text_in(item.records.value()), *text_in(*categories),
                              [](const Source& text, Index first, Index count) {
                                return read_strings(text, first, count);
                              });
  return codes_and_categories(item.path, described_part(codes), *categories);
}

}  // namespace ndc::io
