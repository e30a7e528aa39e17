#include "io/formats/safetensors/safetensors.h"

#include <algorithm>

#include "engine/storage/groups/walk.h"
#include "io/codecs/recode.h"
#include "io/codecs/small_floats.h"
#include "io/formats/npy/npy.h"
#include "io/formats/npy/staged_edit.h"
#include "io/formats/safetensors/header.h"

namespace ndc::io {
namespace {

using safetensors::Header;
using safetensors::Tensor;

/// Empty for complex128, which the format lacks.
std::string code_of(DType dtype) {
  if (dtype == DType::boolean) return "BOOL";
  if (dtype == DType::complex128) return "";
  return formatted("{}{}", static_cast<char>(std::toupper(info_of(dtype).code[0])),
                   8 * itemsize(dtype));
}

/// In the order of small_floats.
constexpr std::array<std::string_view, 3> small_float_codes{"BF16", "F8_E5M2", "F8_E4M3"};

/// A small float is its bits, with its name as the description.
Element element_named(const std::string& code) {
  for (const DTypeInfo& info : dtype_table) {
    if (!code.empty() && code_of(info.dtype) == code) return Element::number(info.dtype);
  }
  for (std::size_t index = 0; index < small_floats.size(); ++index) {
    if (small_float_codes[index] != code) continue;
    Element bits = Element::number(small_floats[index].bits_dtype);
    bits.description = small_floats[index].name;
    return bits;
  }
  return {.kind = Element::Kind::unreadable,
          .description = formatted("elements of the type '{}'", code)};
}

Member open_tensor(const FilePtr& file, const Tensor& tensor) {
  const std::string address = file->name() + ":" + tensor.name;
  const Element element = element_named(tensor.dtype);
  const ArrayType type = element.stored_type(tensor.shape);
  if (element.size > 0 && type.nbytes() != tensor.size) {
    throw Error("{} is damaged: {} {} takes {} bytes, but it has {}", address, tensor.dtype,
                tensor.shape, type.nbytes(), tensor.size);
  }
  Member member = open_elements(
      element, std::make_shared<FileSource>(FileExtent{file, tensor.offset, type, address}),
      address);
  if (element.description.empty()) return member;
  return small_floats_in(std::get<SourcePtr>(member), element.description);
}

class SafetensorsEdit final : public StagedEdit {
 public:
  SafetensorsEdit(Replacement& replacement, const Format& format)
      : StagedEdit(replacement, format) {}

 private:
  void check(const Item& item) const override {
    const std::string address = scratch()->name() + ":" + item.path;
    if (!item.numbers)
      throw Error("cannot save {}: safetensors holds only numbers, and this is {}", address,
                  table_in(*item.records) ? "a table" : "text");
    if (code_of(item.numbers->type.dtype).empty()) {
      throw Error("cannot save {}: safetensors has no complex128", address)
          .hint("add --dtype complex64");
    }
    if (item.path == "__metadata__" || !is_utf8(item.path))
      throw Error("cannot save {}: safetensors does not allow that name", address);
  }

  void assemble() const override {
    const FilePtr& original = replacement().original();
    Header header = replacement().replaces_content() ? Header::read(*original) : Header();
    std::erase_if(header.tensors, [&](const Tensor& tensor) {
      return !has_member(tensor.name) || staged(tensor.name) != nullptr;
    });
    for (const std::string& name : names()) {
      const Staged* place = staged(name);
      if (place == nullptr) continue;
      const NpyHeader npy = npy_header_at(*scratch(), place->offset, name);
      std::string code = code_of(npy.element.dtype);
      if (place->elements)
        code = small_float_codes[&small_float_named(place->elements->stored_type) -
                                 small_floats.data()];
      header.tensors.push_back(
          {name, code, npy.shape, place->offset + npy.size, place->size - npy.size});
    }
    add_metadata(header);
    // The widest first, so that all are aligned.
    std::stable_sort(header.tensors.begin(), header.tensors.end(),
                     [](const Tensor& left, const Tensor& right) {
                       return element_named(left.dtype).size > element_named(right.dtype).size;
                     });
    const File& draft = *replacement().draft();
    const std::string start = header.bytes();
    draft.write_at(0, std::as_bytes(std::span(start)));
    Index end = std::ssize(start);
    for (const Tensor& tensor : header.tensors) {
      draft.copy_from(staged(tensor.name) != nullptr ? *scratch() : *original, tensor.offset, end,
                      tensor.size);
      end += tensor.size;
    }
  }

  /// The format keeps only single strings.
  void add_metadata(Header& header) const {
    header.metadata.clear();
    if (!root_metadata().attributes) return;
    walk(root_metadata().attributes, [&](const Visit& visit) {
      const auto* text = visit.member ? std::get_if<TextPtr>(&*visit.member) : nullptr;
      if (text != nullptr && (*text)->shape.empty())
        header.metadata[visit.path] = (*text)->read(0, 1)[0];
    });
  }
};

}  // namespace

bool is_safetensors(const File& file) {
  // The header's length has 64 bits, of which the upper half is always zero.
  return file.has_at(4, std::string_view("\0\0\0\0{", 5));
}

Member open_safetensors(const FilePtr& file, const ReadOptions& /*options*/) {
  const Header header = Header::read(*file);
  Listing listing{file->name() + ":"};
  for (const Tensor& tensor : header.tensors) {
    listing.members.emplace_back(tensor.name, [file, tensor] { return open_tensor(file, tensor); });
  }
  Listing attributes{"the attributes of " + file->name()};
  for (const auto& entry : header.metadata) {
    attributes.members.emplace_back(
        entry.first, [entry] { return text_in_memory(entry.first, {}, {entry.second}); });
  }
  listing.metadata = [group = listed_group(std::move(attributes))] { return Metadata{group}; };
  return listed_group(std::move(listing));
}

std::unique_ptr<Edit> edit_safetensors(const Format& format, Replacement& replacement,
                                       const StoreOptions& /*options*/) {
  return std::make_unique<SafetensorsEdit>(replacement, format);
}

bool safetensors_stores(const ElementEncoding& elements) {
  return elements.kind == ElementEncoding::Kind::small_float;
}

}  // namespace ndc::io
