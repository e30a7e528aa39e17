#include "io/formats/hdf5/writer/appended_rows.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "io/conventions/saving/appending.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/formats/hdf5/conventions.h"
#include "io/formats/hdf5/stored_encoding.h"
#include "io/formats/hdf5/writer/dataset_writer.h"
#include "io/formats/hdf5/writer/links.h"

namespace ndc::io::hdf5 {
namespace {

void require_appendable(const Dataset& dataset) {
  if (H5Aexists(dataset.id(), "MATLAB_class") <= 0 && H5Aexists(dataset.id(), "categories") <= 0)
    return;
  throw Error("cannot append to {}: it is a MATLAB array or a categorical", dataset.address)
      .hint("save the concatenation under another name");
}

/// Throws if a longer copy could not take the dataset's place for all who use it.
void require_own_elements(const Dataset& dataset) {
  const Lock lock;
  const H5O_info_t info = basic_info(dataset.id(), "read " + dataset.address);
  const bool is_elsewhere = H5Pget_layout(dataset.creation()) == H5D_VIRTUAL ||
                            H5Pget_external_count(dataset.creation()) > 0;
  if (info.rc <= 1 && !is_elsewhere) return;
  throw Error("cannot append to {}: it cannot grow, and {}", dataset.address,
              is_elsewhere ? "its elements are in other files"
                           : "it has another name, which would keep the old rows")
      .hint("save the concatenation instead");
}

/// The dimensions of the longer dataset. `rows` is the item as it will be stored.
StructurePtr longer_dimensions(const Output& output, const Member& decoded, const Item& item,
                               const Item& rows, bool is_characters) {
  StructurePtr dimensions = appended_dimensions(decoded, item);
  if (!dimensions && output.is_netcdf()) dimensions = nameless_dimensions(shape_of(decoded).size());
  if (!is_characters) return dimensions;
  Structure with_length_axis = dimensions ? *dimensions : Structure();
  with_length_axis.dimensions.push_back(rows.structure->dimensions.back());
  return std::make_shared<Structure>(std::move(with_length_axis));
}

/// Gives `longer`, the stored rows followed by those of `item`, the metadata of the old dataset.
Item with_stored_metadata(Item longer, Metadata metadata, const ElementEncodingPtr& elements,
                          const Item& item) {
  Encoding encoding = encoding_in(metadata);
  encoding.shape = longer.shape();
  encoding.elements = elements;
  metadata.encoding = shared(std::move(encoding));
  longer.is_encoded = true;
  if (item.structure) metadata.spent_attributes.emplace_back("DIMENSION_LABELS");
  longer.metadata = std::move(metadata);
  return longer;
}

}  // namespace

DatasetPtr append_to(const Output& output, const DatasetPtr& old, Item& item, Index first_row,
                     const StoreOptions& options, std::vector<DatasetPtr>& extended,
                     ReleasedScales& released) {
  std::optional<Lock> lock(std::in_place);
  require_appendable(*old);
  const Member decoded = open_dataset(old, {});
  const Member raw = open_dataset(old, {.raw = true});
  const Metadata metadata = metadata_of(raw);
  require_same_quantity(metadata, item.metadata, old->address);
  const Item rows = stored_like(decoded, item);
  const bool is_characters = holds_strings_as_characters(*old);
  Member before = is_characters ? open_as_numbers(old, DType::uint8) : raw;
  const Index length = first_row + rows_added(before, rows);
  before = padded(*old, before, with_length(shape_of(before), 0, first_row));
  const bool extends = can_extend(*old, rows, length);
  const DatasetPtr scale = scales_of(*old)[0];
  const bool keeps_scales = scale ? is_unlimited(*scale) : extends;
  if (!extends || !keeps_scales) released.release(old);
  lock.reset();

  const StructurePtr dimensions = longer_dimensions(output, decoded, item, rows, is_characters);
  item.structure = keeps_scales ? nullptr : dimensions;
  if (extends) {
    extended.push_back(old);
    extend(output, *old, *std::get<SourcePtr>(before), rows, length);
    lock.emplace();
    return std::make_shared<Dataset>(old->object, old->address);
  }

  require_own_elements(*old);
  Item longer = appended(before, rows);
  const ElementEncodingPtr elements =
      element_encoding_in(is_characters ? metadata_of(decoded) : metadata);
  longer = with_stored_metadata(std::move(longer), metadata, elements, item);
  item.metadata = longer.metadata;
  item.metadata.link = {};
  DatasetPtr written = write_dataset(output, longer, options);
  lock.emplace();
  if (keeps_scales) released.transfer(old, written);
  return written;
}

void extend_variables_beside(const Output& output, const DatasetPtr& appended) {
  const DatasetPtr scale = is_scale(appended->id()) ? appended : scales_of(*appended).at(0);
  if (!scale || !is_unlimited(*scale)) return;
  const Index length = dimension_length(*scale);
  for (const auto& [place, axis] : uses_of(scale->id())) {
    const DatasetPtr user = axis > 0 ? dataset_at(output.opened, place, scale->address) : nullptr;
    if (user && axis < user->shape.size() && user->shape[axis] < length &&
        user->limits()[axis] == H5S_UNLIMITED && !own_fill(*user).empty())
      set_shape(output, *user, with_length(user->shape, static_cast<int>(axis), length));
  }
}

}  // namespace ndc::io::hdf5
