#include "io/conventions/characters.h"

#include <algorithm>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/codecs/element.h"
#include "io/codecs/recode.h"

namespace ndc::io {
namespace {

bool needs_recoding(const std::string& charset) {
  return !charset.empty() && !is_among(lower_case(charset), "utf-8 utf8 ascii");
}

Strings recoded(Strings strings, const std::string& from, const std::string& to,
                const std::string& address) {
  Recoder recoder(from, to);
  for (std::string& string : strings) {
    std::optional<std::string> converted = recoder.convert(string);
    if (!converted)
      throw Error("{} holds text that cannot be turned from {} into {}", address, from, to);
    string = std::move(*converted);
  }
  return strings;
}

}  // namespace

Decoded decode_characters(const AttributeReader& attributes, const SourcePtr& bytes,
                          const std::function<Strings()>& dimension_names) {
  const Index length = bytes->type().shape.back();
  TextArray text = *std::get<TextPtr>(
      open_elements({.kind = Element::Kind::bytes, .size = length, .declares_utf8 = true}, bytes,
                    attributes.address));
  text.fixed_bytes = 0;
  if (const std::string charset = attributes.text("_Encoding"); needs_recoding(charset)) {
    text.read = [read = text.read, charset, address = attributes.address](Index first,
                                                                          Index count) {
      return recoded(read(first, count), charset, "UTF-8", address);
    };
  }
  return {shared(std::move(text)), [dimension_names, length](Metadata& metadata) {
            const Strings names = dimension_names();
            set_element_encoding(metadata, {.kind = ElementEncoding::Kind::characters,
                                            .attributes = {"_Encoding", "_FillValue"},
                                            .string_length = length,
                                            .string_dimension = names.empty() ? "" : names.back()});
            metadata.stored_as = counted(length, "character") + " each";
          }};
}

Item as_characters(Item item, const Metadata& model) {
  const ElementEncodingPtr encoding = element_encoding_in(model);
  const TextPtr text = std::get<TextPtr>(*std::exchange(item.records, std::nullopt));
  const Index length = encoding->string_length;
  const ArrayType type{DType::uint8, followed_by(text->shape, {length})};
  const std::string charset = lone_string(find_attribute(model, "_Encoding"));
  item.numbers = {
      type, [=](Sink& sink) {
        text->for_each_batch([&](Index first, const Strings& strings) {
          std::string bytes;
          for (const std::string& string : needs_recoding(charset)
                                               ? recoded(strings, "UTF-8", charset, text->address)
                                               : strings) {
            if (std::ssize(string) > length)
              throw Error("'{}' does not fit a variable of {} for each string", string,
                          counted(length, "character"));
            bytes.append(string).append(length - string.size(), '\0');
          }
          write_run(sink, type, first * length, std::ssize(bytes),
                    reinterpret_cast<const std::byte*>(bytes.data()));
        });
      }};
  item.is_encoded = true;
  Structure structure =
      item.structure ? *item.structure : Structure{std::vector<Dimension>(text->shape.size())};
  structure.dimensions.push_back({encoding->string_dimension});
  item.structure = std::make_shared<Structure>(std::move(structure));
  return item;
}

}  // namespace ndc::io
