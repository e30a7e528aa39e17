#include "io/codecs/element.h"

#include "engine/base/error.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/file_dtype.h"
#include "engine/storage/runs.h"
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

SourcePtr open_numbers(const Element& element, const FieldView& view, const std::string& address) {
  const ArrayType type{element.dtype, view.shape};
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
  cost.per_element += view.stored_size() + element.size;
  return function_source(
      type, std::move(layout), cost, address,
      [element, view](const Region& region, std::byte* out) {
        const Index count = element_count(shape_of(region));
        ScratchFrame frame;
        std::byte* bytes = element.bits ? frame.take(count * element.size) : out;
        view.gather(region, element.size, bytes);
        if (!element.bits) return FileDType{element.dtype, element.big_endian}.decode(out, count);
        element.bits->decode({bytes, element.size, element.big_endian}, count, element.dtype, out);
      });
}

std::string_view without_padding(std::string_view text, Element::Padding padding) {
  if (padding == Element::Padding::terminator) return text.substr(0, text.find('\0'));
  const std::string_view padders("\0 ", padding == Element::Padding::spaces ? 2 : 1);
  return text.substr(0, text.find_last_not_of(padders) + 1);
}

Strings read_field_strings(const Element& element, const FieldView& view,
                           const std::string& address, Index first, Index count) {
  if (element.size == 0) return Strings(count);
  std::optional<Recoder> recoder;
  if (element.kind == Kind::utf32)
    recoder.emplace(element.big_endian ? "UTF-32BE" : "UTF-32LE", "UTF-8");
  Strings strings;
  for_each_box(view.shape, first, count, [&](const Region& box) {
    std::string bytes(element_count(shape_of(box)) * element.size, '\0');
    view.gather(box, element.size, reinterpret_cast<std::byte*>(bytes.data()));
    for (std::size_t start = 0; start < bytes.size(); start += element.size) {
      const std::string_view stored = std::string_view(bytes).substr(start, element.size);
      const auto text = recoder ? recoder->convert(stored) : std::optional<std::string>(stored);
      if (!text) throw Error("{} holds text that is not valid Unicode", address);
      strings.emplace_back(without_padding(*text, element.padding));
    }
  });
  return strings;
}

Member open_field(const Element& element, const FieldView& outer, const std::string& address) {
  const FieldView view = outer.inside(element);
  checked_ndim(std::ssize(view.shape));
  if (element.kind == Kind::number) return open_numbers(element, view, address);
  if (element.kind == Kind::bytes || element.kind == Kind::utf32) {
    return text_source(address, view.shape,
                       [element, view, address](Index first, Index count) {
                         return read_field_strings(element, view, address, first, count);
                       },
                       {element.kind == Kind::bytes ? element.size : 0,
                        element.declares_utf8 || element.kind == Kind::utf32});
  }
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
  if (element.is_plain()) return stored;
  return open_field(element, {stored, without_last(stored->type().shape)}, address);
}

}  // namespace ndc::io
