#include "io/formats/safetensors/safetensors.h"

#include <algorithm>

#include "engine/storage/groups/attributes.h"
#include "io/codecs/recode.h"
#include "io/formats/json.h"
#include "io/formats/npy/npy.h"
#include "io/formats/npy/staged_edit.h"
#include "io/formats/safetensors/shards.h"
#include "io/formats/safetensors/tensors.h"
#include "io/formats/writing.h"

namespace ndc::io {
namespace {

using safetensors::Header;
using safetensors::Tensor;

class SafetensorsEdit : public StagedEdit {
 public:
  SafetensorsEdit(Replacement& replacement, const Format& format, Header before)
      : StagedEdit(replacement, format), before_(std::move(before)) {}

  void save(std::span<const Item> items, const StoreOptions& options) override {
    const Item& top = items.front();
    if (top.is_group() && top.path.empty() && !options.replace && !options.append &&
        !options.no_clobber) {
      Strings kept = attribute_names(without_attributes(
          merged_attributes(root_metadata(), top.metadata), attribute_names(top.metadata)));
      for (std::string& name : kept) name = formatted("the attribute '{}'", name);
      warn_of_kept_members(scratch()->name(), kept);
    }
    StagedEdit::save(items, options);
  }

 protected:
  /// The tensors of the new checkpoint, where they now are.
  Header checkpoint() const {
    Header header{before_.tensors, {}};
    std::erase_if(header.tensors, [&](const Tensor& tensor) {
      return !has_member(tensor.name) || staged(tensor.name) != nullptr;
    });
    for (const std::string& name : names()) {
      if (const Staged* place = staged(name)) header.tensors.push_back(staged_tensor(name, *place));
    }
    // The format keeps only single strings, so anything else becomes its JSON.
    const Json attributes = attributes_as_json(root_metadata());
    for (const auto& entry : attributes.items()) {
      const std::optional<Member> value = find_attribute(root_metadata(), entry.key());
      const bool is_string = value && text_in(*value) && shape_of(*value).empty();
      header.metadata[entry.key()] = is_string ? lone_string(value) : document_text(entry.value());
    }
    return header;
  }

 private:
  Tensor staged_tensor(const std::string& name, const Staged& place) const {
    const NpyHeader npy = npy_header_at(*scratch(), place.offset, name);
    return {
        name,
        place.elements ? place.elements->stored_type : safetensors::dtype_code(npy.element.dtype),
        place.elements && place.elements->packed_shape ? *place.elements->packed_shape : npy.shape,
        place.offset + npy.size,
        place.size - npy.size,
        scratch()};
  }

  void check(const Item& item) const override {
    const std::string address = scratch()->name() + ":" + item.path;
    if (!item.numbers)
      throw Error("cannot save {}: safetensors holds only numbers, and this is {}", address,
                  table_in(*item.records) ? "a table" : "text");
    if (item.numbers->type.dtype == DType::complex128) {
      throw Error("cannot save {}: safetensors has no complex128", address)
          .hint("add --dtype complex64");
    }
    if (item.path == "__metadata__" || !is_utf8(item.path))
      throw Error("cannot save {}: safetensors does not allow that name", address);
  }

  Opener encoded_opener(const std::string& name, const Staged& place) const override {
    return [tensor = staged_tensor(name, place)] { return safetensors::open_tensor(tensor); };
  }

  void assemble() const override { checkpoint().write(*replacement().draft()); }

  Header before_;
};

class ShardedEdit final : public SafetensorsEdit {
 public:
  ShardedEdit(Replacement& index, const Format& format, Header before)
      : SafetensorsEdit(index, format, std::move(before)), index_(index) {}

  void save(std::span<const Item> items, const StoreOptions& options) override {
    SafetensorsEdit::save(items, options);
    shard_bytes_ = options.shard_bytes.value_or(shard_bytes_);
  }

  void commit() override {
    index_.draft()->truncate(0);
    safetensors::commit_shards(checkpoint(), shard_bytes_, index_);
  }

 private:
  Replacement& index_;
  Index shard_bytes_ = 5'000'000'000;
};

}  // namespace

bool is_safetensors(const File& file) {
  // The header's length has 64 bits, of which the upper half is always zero.
  return file.has_at(4, std::string_view("\0\0\0\0{", 5));
}

bool is_shard_index(const File& file) {
  return lower_case(file.name()).ends_with(safetensors::index_ending) && !is_safetensors(file);
}

Member open_safetensors(const FilePtr& file, const ReadOptions& /*options*/) {
  return safetensors::open_tensors(file->name(), Header::read(file));
}

Member open_shards(const FilePtr& index, const ReadOptions& /*options*/) {
  return safetensors::open_tensors(index->name(), safetensors::read_shards(*index));
}

std::unique_ptr<Edit> edit_safetensors(const Format& format, Replacement& replacement,
                                       const StoreOptions& /*options*/) {
  const bool has_tensors =
      replacement.replaces_content() && is_safetensors(*replacement.original());
  return std::make_unique<SafetensorsEdit>(
      replacement, format, has_tensors ? Header::read(replacement.original()) : Header());
}

std::unique_ptr<Edit> edit_shards(const Format& format, Replacement& index,
                                  const StoreOptions& /*options*/) {
  return std::make_unique<ShardedEdit>(
      index, format,
      index.replaces_content() ? safetensors::read_shards(*index.original()) : Header());
}

bool safetensors_stores(const ElementEncoding& elements) {
  return elements.kind == ElementEncoding::Kind::other_float;
}

}  // namespace ndc::io
