#include "engine/storage/text_source.h"

#include <algorithm>

#include "engine/storage/flat_source.h"
#include "engine/storage/runs.h"

namespace ndc {
namespace {

template <class Result>
Result read_as(const Source& text, Index first, Index count,
               bool (*is_null)(const Text&) = is_missing) {
  const TemporaryText temporary;
  std::vector<Text> elements(count);
  if (count > 0) read_run(text, first, count, reinterpret_cast<std::byte*>(elements.data()));
  Result strings(count);
  for (Index index = 0; index < count; ++index)
    if (!is_null(elements[index])) strings[index] = view_of(elements[index]);
  return strings;
}

template <class Read>
class TextSource final : public FlatSource {
 public:
  /// `gap` stands for a null, or among strings that cannot be null, for the empty one.
  TextSource(std::string address, const Shape& shape, Read read, const StringStorage& storage,
             Text gap = {})
      : FlatSource({DType::text, shape}, c_order(static_cast<int>(shape.size())),
                   {.per_element = 2 * std::max(storage.fixed_bytes, typical_bytes)}),
        address_(std::move(address)),
        read_(std::move(read)),
        storage_(storage),
        gap_(gap) {}

  std::string describe() const override { return address_; }
  MetadataReader metadata_reader() const override {
    return [storage = storage_] { return Metadata{.strings = storage}; };
  }

 private:
  static constexpr Index typical_bytes = 32;

  Text element_for(const std::string& string) const {
    return string.empty() ? gap_ : make_text(string);
  }
  Text element_for(const std::optional<std::string>& string) const {
    return string ? make_text(*string) : gap_;
  }

  void read_run(Index first, Index count, std::byte* out) const override {
    std::ranges::transform(read_(first, count), reinterpret_cast<Text*>(out),
                           [this](const auto& string) { return this->element_for(string); });
  }

  std::string address_;
  Read read_;
  StringStorage storage_;
  Text gap_;
};

}  // namespace

SourcePtr text_source(std::string address, const Shape& shape, ReadStrings read,
                      const StringStorage& storage) {
  return std::make_shared<TextSource<ReadStrings>>(std::move(address), shape, std::move(read),
                                                   storage);
}

SourcePtr nullable_text_source(std::string address, const Shape& shape,
                               std::function<NullableStrings(Index first, Index count)> read,
                               const StringStorage& storage, Text gap) {
  return std::make_shared<TextSource<decltype(read)>>(std::move(address), shape, std::move(read),
                                                      storage, gap);
}

SourcePtr cell_text_source(std::string address, const Shape& shape, ReadStrings read) {
  return std::make_shared<TextSource<ReadStrings>>(std::move(address), shape, std::move(read),
                                                   StringStorage(), empty_cell);
}

SourcePtr text_in_memory(std::string address, const Shape& shape, Strings strings,
                         const StringStorage& storage) {
  const auto all = std::make_shared<const Strings>(std::move(strings));
  const auto read = [all](Index first, Index count) {
    return Strings(all->begin() + first, all->begin() + first + count);
  };
  return text_source(std::move(address), shape, read, storage);
}

Strings read_strings(const Source& text, Index first, Index count) {
  return read_as<Strings>(text, first, count);
}

NullableStrings read_nullable_strings(const Source& text, Index first, Index count) {
  return read_as<NullableStrings>(text, first, count);
}

NullableStrings read_strings_or_gaps(const Source& text, Index first, Index count) {
  return read_as<NullableStrings>(text, first, count, is_missing_or_empty_cell);
}

void for_each_batch(const Source& text, const std::function<void(Index, const Strings&)>& visit) {
  for_each_batch_range(
      text, [&](Index first, Index count) { visit(first, read_strings(text, first, count)); });
}

void for_each_batch_range(const Source& text, const std::function<void(Index, Index)>& visit) {
  const Index bytes =
      2 * text.cost().per_element + static_cast<Index>(sizeof(Text) + sizeof(std::string));
  for_each_run(text.type().size(), bytes, visit);
}

Index longest_string_in(const Source& text) {
  Index longest = 0;
  for_each_batch(text, [&](Index /*first*/, const Strings& strings) {
    for (const std::string& string : strings) longest = std::max(longest, std::ssize(string));
  });
  return longest;
}

StringStorage string_storage_of(const Source& text) {
  return text.metadata().strings.value_or(StringStorage());
}

}  // namespace ndc
