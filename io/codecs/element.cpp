#include "io/codecs/element.h"

#include "engine/base/error.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/file_dtype.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/runs.h"
#include "engine/storage/text.h"
#include "io/codecs/recode.h"

namespace ndc::io {
namespace {

using Kind = Element::Kind;

/// Where the items of one field lie in the bytes of each stored element.
struct FieldView {
  SourcePtr stored;
  Shape shape;  ///< The array's, and then that of each field on the way that is an array.
  Strides inner_strides = {};
  Index offset = 0;

  FieldView inside(const Element& element) const {
    return {stored, followed_by(shape, element.shape),
            followed_by(inner_strides, c_strides(element.shape, element.size)),
            offset + element.offset};
  }

  Index stored_size() const { return stored->type().shape.back(); }

  /// Copies out the items of a region, of `size` bytes each.
  void gather(const Region& region, Index size, std::byte* out) const {
    Region outer(region.begin(), region.end() - std::ssize(inner_strides));
    outer.push_back({0, stored_size()});
    ScratchFrame frame;
    ConstBox from = view_region(*stored, outer, frame);
    from.data += offset;
    from.strides.pop_back();
    for (const Index stride : inner_strides) {
      const Interval& interval = region[from.strides.size()];
      from.data += interval.start * stride;
      from.strides.push_back(interval.step * stride);
    }
    const Index word = std::min<Index>(size & -size, max_itemsize);
    from.strides.push_back(word);
    const Shape words = followed_by(shape_of(region), {size / word});
    copy_box(words, word, {out, c_strides(words, word)}, from);
  }
};

/// A source whose tiles suit the stored elements. `read` takes so many more bytes for each item.
SourcePtr field_source(DType dtype, const FieldView& view, Index item_bytes,
                       const std::string& address,
                       std::function<void(const Region&, std::byte*)> read) {
  const ArrayType type{dtype, view.shape};
  Layout layout = Layout::dense(type, c_order(type.ndim()));
  const Layout& stored = view.stored->layout();
  for (int axis = 0; axis < type.ndim(); ++axis) {
    // Tiles take whole stored elements, or each would be read many times.
    const bool is_inner = axis + 1 >= view.stored->type().ndim();
    layout.grain[axis] = is_inner ? std::max<Index>(type.shape[axis], 1) : stored.grain[axis];
    if (!is_inner) layout.chunk[axis] = stored.chunk[axis];
  }
  ReadCost cost = view.stored->cost();
  // A slice of an array-valued field reads the whole of it.
  cost.per_element += view.stored_size() + item_bytes;
  return function_source(type, std::move(layout), cost, address, std::move(read));
}

SourcePtr open_numbers(const Element& element, const FieldView& view, const std::string& address) {
  const auto read = [element, view](const Region& region, std::byte* out) {
    const Index count = element_count(shape_of(region));
    ScratchFrame frame;
    std::byte* bytes = element.bits ? frame.take(count * element.size) : out;
    view.gather(region, element.size, bytes);
    if (!element.bits) return FileDType{element.dtype, element.big_endian}.decode(out, count);
    element.bits->decode({bytes, element.size, element.big_endian}, count, element.dtype, out);
  };
  return field_source(element.dtype, view, element.size, address, read);
}

std::string_view without_padding(std::string_view text, Element::Padding padding) {
  if (padding == Element::Padding::terminator) return text.substr(0, text.find('\0'));
  const std::string_view padders("\0 ", padding == Element::Padding::spaces ? 2 : 1);
  return text.substr(0, text.find_last_not_of(padders) + 1);
}

SourcePtr open_fixed_strings(const Element& element, const FieldView& view,
                             const std::string& address) {
  const bool is_utf32 = element.kind == Kind::utf32;
  const auto read = [=](const Region& region, std::byte* out) {
    const std::span strings(reinterpret_cast<Text*>(out), element_count(shape_of(region)));
    if (element.size == 0) return void(std::ranges::fill(strings, Text{}));
    std::optional<Recoder> recoder;
    if (is_utf32) recoder.emplace(element.big_endian ? "UTF-32BE" : "UTF-32LE", "UTF-8");
    ScratchFrame frame;
    std::byte* bytes = frame.take(std::ssize(strings) * element.size);
    view.gather(region, element.size, bytes);
    for (Text& string : strings) {
      const std::string_view stored(
          reinterpret_cast<const char*>(std::exchange(bytes, bytes + element.size)), element.size);
      const std::optional<std::string> recoded = recoder ? recoder->convert(stored) : std::nullopt;
      if (recoder && !recoded) throw Error("{} holds text that is not valid Unicode", address);
      string = make_text(without_padding(recoded ? *recoded : stored, element.padding));
    }
  };
  return with_string_storage(field_source(DType::text, view, 2 * element.size, address, read),
                             {is_utf32 ? 0 : element.size, element.declares_utf8 || is_utf32});
}

Member with_enum_of(const Element& element, const Member& numbers) {
  if (element.enum_labels.empty()) return numbers;
  Metadata metadata;
  set_element_encoding(metadata, {.dtype = element.dtype, .enum_labels = element.enum_labels});
  return with_metadata(numbers, [metadata] { return metadata; });
}

Member open_field(const Element& element, const FieldView& outer, const std::string& address) {
  const FieldView view = outer.inside(element);
  checked_ndim(std::ssize(view.shape));
  if (element.kind == Kind::number)
    return with_enum_of(element, open_numbers(element, view, address));
  if (element.kind == Kind::bytes || element.kind == Kind::utf32)
    return open_fixed_strings(element, view, address);
  if (element.kind != Kind::record)
    throw Error("{} holds {}, which ndc does not read", address, element.description);
  Listing table{address, {}, view.shape};
  for (const Element& field : element.fields) {
    table.members.emplace_back(field.name, [field, view, address] {
      return open_field(field, view, address + "/" + field.name);
    });
  }
  return listed_group(std::move(table));
}

}  // namespace

Index Element::total_size() const {
  const ArrayType bytes{DType::uint8, followed_by(shape, {size})};
  bytes.validate();
  return bytes.size();
}

ArrayType Element::stored_type(const Shape& array_shape) const {
  ArrayType type{dtype, array_shape};
  if (!is_plain()) type = {DType::uint8, followed_by(array_shape, {total_size()})};
  type.validate();
  return type;
}

Member open_elements(const Element& element, const SourcePtr& stored, const std::string& address) {
  if (element.is_plain()) return with_enum_of(element, stored);
  return open_field(element, {stored, without_last(stored->type().shape)}, address);
}

}  // namespace ndc::io
