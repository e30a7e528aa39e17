#include "engine/storage/text_source.h"

#include <algorithm>

#include "engine/storage/flat_source.h"
#include "engine/storage/runs.h"
#include "engine/storage/text.h"

namespace ndc {
namespace {

class TextSource final : public FlatSource {
 public:
  TextSource(std::string address, const Shape& shape, ReadStrings read,
             const StringStorage& storage)
      : FlatSource({DType::text, shape}, c_order(static_cast<int>(shape.size())),
                   {.per_element = 2 * std::max(storage.fixed_bytes, typical_bytes)}),
        address_(std::move(address)),
        read_(std::move(read)),
        storage_(storage) {}

  std::string describe() const override { return address_; }
  MetadataReader metadata_reader() const override {
    return [storage = storage_] { return Metadata{.strings = storage}; };
  }

 private:
  static constexpr Index typical_bytes = 32;

  void read_run(Index first, Index count, std::byte* out) const override {
    std::ranges::transform(read_(first, count), reinterpret_cast<Text*>(out), make_text);
  }

  std::string address_;
  ReadStrings read_;
  StringStorage storage_;
};

}  // namespace

SourcePtr text_source(std::string address, const Shape& shape, ReadStrings read,
                      const StringStorage& storage) {
  return std::make_shared<TextSource>(std::move(address), shape, std::move(read), storage);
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
  const TemporaryText temporary;
  std::vector<Text> elements(count);
  if (count > 0) read_run(text, first, count, reinterpret_cast<std::byte*>(elements.data()));
  Strings strings;
  strings.reserve(count);
  for (const Text& element : elements) strings.emplace_back(view_of(element));
  return strings;
}

void for_each_batch(const Source& text, const std::function<void(Index, const Strings&)>& visit) {
  const Index bytes =
      2 * text.cost().per_element + static_cast<Index>(sizeof(Text) + sizeof(std::string));
  for_each_run(text.type().size(), bytes,
               [&](Index first, Index count) { visit(first, read_strings(text, first, count)); });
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
