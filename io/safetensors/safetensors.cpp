#include "io/safetensors/safetensors.h"

#include <algorithm>

#include "engine/core/walk.h"
#include "io/npy/npy.h"
#include "io/recode.h"
#include "io/safetensors/header.h"
#include "io/staged_edit.h"

namespace ndc {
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

Element element_named(const std::string& code) {
  for (const DTypeInfo& info : dtype_table) {
    if (!code.empty() && code_of(info.dtype) == code) return Element::number(info.dtype);
  }
  const auto small_float = [](Index size, BitFormat bits, const char* name) {
    return Element{.size = size, .dtype = DType::float32, .bits = bits, .description = name};
  };
  if (code == "BF16") return small_float(2, bfloat16_format, "bfloat16");
  if (code == "F8_E5M2") return small_float(1, BitFormat::real(5, 2), "float8_e5m2");
  if (code == "F8_E4M3") return small_float(1, BitFormat::real(4, 3, false), "float8_e4m3fn");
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
  if (!element.bits) return member;
  return with_metadata(member, [element] { return Metadata{.stored_as = element.description}; });
}

class SafetensorsEdit final : public StagedEdit {
 public:
  explicit SafetensorsEdit(const std::string& path)
      : StagedEdit(path, *format_by_extension(".safetensors")) {}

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
    std::erase_if(header.tensors,
                  [&](const Tensor& tensor) { return staged(tensor.name) != nullptr; });
    for (const std::string& name : names()) {
      const Staged* place = staged(name);
      if (place == nullptr) continue;
      const NpyHeader npy = npy_header_at(*scratch(), place->offset, name);
      header.tensors.push_back({name, code_of(npy.element.dtype), npy.shape,
                                place->offset + npy.size, place->size - npy.size});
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
    if (!saved_attributes()) return;
    walk(saved_attributes(), [&](const Visit& visit) {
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

std::unique_ptr<Edit> edit_safetensors(const std::string& path, const StoreOptions& /*options*/) {
  return std::make_unique<SafetensorsEdit>(path);
}

}  // namespace ndc
