#include "io/conventions/categoricals.h"

#include <algorithm>
#include <cmath>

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
  return nullable_text_source(
      address, codes->type().shape, [codes, labels](Index first, Index count) {
        NullableStrings strings;
        for (const Index code : read_codes(*codes, first, count, std::ssize(*labels)))
          strings.push_back(code < 0 ? std::nullopt : std::optional((*labels)[code]));
        return strings;
      });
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
    for (const long double label : read_exactly(categories, 0, known))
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
    has_missing = has_missing || std::ranges::count(read_exactly(mask, first, count), 0) < count;
  });
  if (!has_missing) return values;
  auto floats = std::make_shared<StoredArray>(type, address);
  floats->allocate();
  bool rounds = false;
  for_each_run(type.size(), 64, [&](Index first, Index count) {
    const std::vector<long double> exact = read_exactly(*values, first, count);
    const std::vector<long double> is_missing = read_exactly(mask, first, count);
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
  return nullable_text_source(address, shape_of(values), [values, mask](Index first, Index count) {
    NullableStrings strings = read_nullable_strings(*text_in(values), first, count);
    std::vector<std::byte> is_missing(count);
    read_run(*std::get<SourcePtr>(mask), first, count, is_missing.data());
    for (Index index = 0; index < count; ++index) {
      if (is_missing[index] != std::byte{0}) strings[index].reset();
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
                      .categories = categories})});
}

}  // namespace

std::string encoding_type(const Metadata& metadata) {
  return lone_string(find_attribute(metadata, "encoding-type"));
}

Metadata with_encoding_type(Metadata metadata, const std::string& type) {
  metadata = with_text_attribute(std::move(metadata), "encoding-type", type);
  return with_text_attribute(
      std::move(metadata), "encoding-version",
      is_among(type, "anndata csr_matrix dict nullable-string-array raw") ? "0.1.0" : "0.2.0");
}

bool is_categorical_group(const AttributeReader& group) {
  return is_among(group.text("encoding-type"),
                  "categorical nullable-boolean nullable-integer nullable-string-array");
}

GroupPtr codes_and_categories(const std::string& address, const Member& codes,
                              const Member& categories) {
  return listed_group({address,
                       {{"categories", [categories] { return categories; }},
                        {"codes", [codes] { return codes; }}}});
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

}  // namespace ndc::io
