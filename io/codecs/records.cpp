#include "io/codecs/records.h"

#include <cstring>
#include <deque>

#include "engine/base/error.h"
#include "engine/base/warnings.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/runs.h"
#include "io/codecs/recode.h"

namespace ndc::io {
namespace {

using Kind = Element::Kind;

Element text_element(const Source& strings, Kind loose_text) {
  const StringStorage text = string_storage_of(strings);
  if (text.fixed_bytes > 0)
    return {.kind = Kind::bytes, .size = text.fixed_bytes, .declares_utf8 = text.declares_utf8};
  if (loose_text == Kind::text_pointer)
    return {.kind = loose_text, .size = sizeof(char*), .declares_utf8 = text.declares_utf8};
  Index characters = 1;
  Index bytes = 1;
  bool is_unicode = true;
  for_each_batch(strings, [&](Index /*first*/, const Strings& batch) {
    for (const std::string& string : batch) {
      characters = std::max(characters, character_count(string));
      bytes = std::max(bytes, std::ssize(string));
      is_unicode = is_unicode && is_utf8(string);
    }
  });
  return {.kind = is_unicode ? Kind::utf32 : Kind::bytes,
          .size = is_unicode ? 4 * characters : bytes};
}

Element element_below(const Member& member, std::size_t outer_axes, Kind loose_text) {
  const Shape shape = shape_of(member);
  Element element{.kind = Kind::record};
  if (const SourcePtr array = numbers_in(member)) {
    element = Element::number(array->type().dtype);
    if (const ElementEncodingPtr encoding = element_encoding_in(array->metadata());
        encoding && encoding->dtype == element.dtype)
      element.enum_labels = encoding->enum_labels;
  } else if (const SourcePtr text = text_in(member)) {
    element = text_element(*text, loose_text);
  } else {
    for (const std::string& name : std::get<GroupPtr>(member)->names()) {
      Element field = element_below(member_at(member, name), shape.size(), loose_text);
      field.name = name;
      field.offset = std::exchange(element.size, element.size + field.total_size());
      element.fields.push_back(std::move(field));
    }
  }
  element.shape.assign(shape.begin() + static_cast<Index>(outer_axes), shape.end());
  return element;
}

/// A member with its columns open, so that each run of rows only has to read them.
class Packer {
 public:
  Packer(const Member& member, const Element& element) : member_(member), element_(element) {
    for (const Element& field : element.fields)
      fields_.emplace_back(member_at(member, field.name), field);
  }

  /// The memory that reading one row takes.
  Index row_bytes() const {
    const auto* array = std::get_if<SourcePtr>(&member_);
    Index most = array != nullptr ? (*array)->cost().per_element : 0;
    for (const Packer& field : fields_) most = std::max(most, field.row_bytes());
    return most + element_.total_size();
  }

  void pack_rows(Index first, Index count,
                 const std::function<void(const PackedRows&)>& visit) const {
    ScratchFrame frame;
    const Index size = element_.total_size();
    std::byte* records = frame.take(count * size);
    std::memset(records, 0, count * size);
    std::deque<std::string> pointed_to;
    pack(first, count, records, size, pointed_to);
    Index text_bytes = 0;
    for (const std::string& string : pointed_to) text_bytes += std::ssize(string);
    visit({first, count, records, text_bytes});
  }

 private:
  /// Writes rows `stride` apart, into zeroed memory.
  void pack(Index first, Index count, std::byte* out, Index stride,
            std::deque<std::string>& pointed_to) const {
    const Index size = element_.total_size();
    if (size == 0) return;
    const Index items = element_count(element_.shape);
    ScratchFrame frame;
    std::byte* dense = stride == size ? out : frame.take(count * size);
    if (dense != out) std::memset(dense, 0, count * size);
    if (const SourcePtr array = numbers_in(member_)) {
      read_run(*array, first * items, count * items, dense);
    } else if (const SourcePtr text = text_in(member_)) {
      if (element_.kind == Kind::text_pointer) {
        pack_pointers(read_strings_or_gaps(*text, first * items, count * items), dense, pointed_to);
      } else {
        pack_strings(read_strings_to_store(*text, first * items, count * items), dense);
      }
    }
    for (const Packer& field : fields_) {
      field.pack(first * items, count * items, dense + field.element_.offset, element_.size,
                 pointed_to);
    }
    for (Index row = 0; row < count && dense != out; ++row) {
      std::memcpy(out + row * stride, dense + row * size, size);
    }
  }

  void pack_pointers(NullableStrings strings, std::byte* out,
                     std::deque<std::string>& pointed_to) const {
    for (std::optional<std::string>& string : strings) {
      if (string && string->find('\0') != std::string::npos)
        throw Error("{} holds a string with a zero byte, at which HDF5 would cut it",
                    address_of(member_));
      const char* pointer = string ? pointed_to.emplace_back(std::move(*string)).c_str() : nullptr;
      std::memcpy(out, &pointer, sizeof pointer);
      out += element_.size;
    }
  }

  void pack_strings(Strings strings, std::byte* out) const {
    std::optional<Recoder> recoder;
    if (element_.kind == Kind::utf32) recoder.emplace("UTF-8", "UTF-32LE");
    for (std::string& string : strings) {
      const auto bytes = recoder ? recoder->convert(string) : std::move(string);
      if (!bytes || std::ssize(*bytes) > element_.size)
        throw Error("{} holds text that is not valid Unicode", address_of(member_));
      std::memcpy(out, bytes->data(), bytes->size());
      out += element_.size;
    }
  }

  Member member_;
  const Element& element_;
  std::vector<Packer> fields_;
};

}  // namespace

Element packed_element(const Member& member, Element::Kind loose_text) {
  return element_below(member, shape_of(member).size(), loose_text);
}

Strings read_strings_to_store(const Source& text, Index first, Index count) {
  Strings strings;
  bool has_gaps = false;
  for (std::optional<std::string>& string : read_strings_or_gaps(text, first, count)) {
    has_gaps = has_gaps || !string;
    strings.push_back(std::move(string).value_or(""));
  }
  if (has_gaps) {
    warn(Error("gaps in text are saved as '', which isnull will not find in this file")
             .hint("fill them with fillna, or keep them in HDF5, FITS or CSV"));
  }
  return strings;
}

void pack_rows(const Member& member, const Element& element,
               const std::function<void(const PackedRows&)>& visit) {
  constexpr Index typical_string_bytes = 32;
  const Packer packer(member, element);
  for_each_run(element_count(shape_of(member)), packer.row_bytes() + typical_string_bytes,
               [&](Index first, Index count) { packer.pack_rows(first, count, visit); });
}

void pack_whole(const Member& member, const Element& element,
                const std::function<void(const PackedRows&)>& visit) {
  Packer(member, element).pack_rows(0, element_count(shape_of(member)), visit);
}

}  // namespace ndc::io
