#include "io/conventions/characters.h"

#include <algorithm>

#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/codecs/element.h"
#include "io/codecs/recode.h"
#include "io/codecs/records.h"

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
  const SourcePtr stored =
      text_in(open_elements({.kind = Element::Kind::bytes, .size = length, .declares_utf8 = true},
                            bytes, attributes.address));
  const auto read = [stored, charset = attributes.text("_Encoding")](Index first, Index count) {
    Strings strings = read_strings(*stored, first, count);
    return needs_recoding(charset)
               ? recoded(std::move(strings), charset, "UTF-8", stored->describe())
               : strings;
  };
  return {text_source(attributes.address, stored->type().shape, read),
          [dimension_names, length](Metadata& metadata) {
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
  const SourcePtr text = text_in(*std::exchange(item.records, std::nullopt));
  const Index length = encoding->string_length;
  const ArrayType type{DType::uint8, followed_by(text->type().shape, {length})};
  const std::string charset = lone_string(find_attribute(model, "_Encoding"));
  item.numbers = {type, [=](Sink& sink) {
                    for_each_batch_range(*text, [&](Index first, Index count) {
                      const Strings strings = read_strings_to_store(*text, first, count);
                      std::string bytes;
                      for (const std::string& string :
                           needs_recoding(charset)
                               ? recoded(strings, "UTF-8", charset, text->describe())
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
  Structure structure = item.structure
                            ? *item.structure
                            : Structure{std::vector<Dimension>(text->type().shape.size())};
  structure.dimensions.push_back({encoding->string_dimension});
  item.structure = std::make_shared<Structure>(std::move(structure));
  return item;
}

}  // namespace ndc::io
