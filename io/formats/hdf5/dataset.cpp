#include "io/formats/hdf5/dataset.h"

#include <cstring>

#include "engine/base/profile.h"
#include "engine/storage/file_array.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/chunks.h"
#include "io/formats/hdf5/conventions.h"
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/filter_pipeline.h"
#include "io/formats/hdf5/filters.h"
#include "io/formats/hdf5/other_files.h"
#include "io/formats/hdf5/reader.h"
#include "io/formats/hdf5/stored_encoding.h"

namespace ndc::io::hdf5 {
namespace {

/// The copy of a named type does not keep the file open. Many datasets of numbers share one.
SharedType shared_copy_of(hid_t type, const std::string& action) {
  static SharedType::weak_type last;
  const H5T_class_t kind = H5Tget_class(type);
  const bool is_number = kind == H5T_INTEGER || kind == H5T_FLOAT;
  if (SharedType same = last.lock(); same && is_number && H5Tequal(*same, type) > 0) return same;
  SharedType copy = std::make_shared<Handle>(H5Tcopy(type), action);
  if (is_number) last = copy;
  return copy;
}

SourcePtr open_through_library(const ElementReader& reader) {
  const ArrayType type = reader.type();
  return function_source(type, Layout::dense(type, c_order(type.ndim())), {},
                         reader.dataset->address, [reader](const Region& region, std::byte* out) {
                           reader.read(region, shape_of(region), out);
                         });
}

/// Contiguous elements are read with pread, on all threads and without the library. Null if they
/// are not allocated.
SourcePtr open_contiguous(const ElementReader& reader) {
  const Dataset& dataset = *reader.dataset;
  // With a user block, an unallocated dataset's offset is not HADDR_UNDEF, so ask for its size.
  if (H5Dget_storage_size(dataset.id()) == 0) return nullptr;
  const auto offset =
      check(static_cast<Index>(H5Dget_offset(dataset.id())), "read " + dataset.address);
  const auto source = std::make_shared<FileSource>(
      FileExtent{dataset.object->file(), offset, reader.type(), dataset.address,
                 reader.element.is_plain() && reader.element.big_endian});
  // The source keeps the dataset open, so that the library does not reuse its space.
  const auto both = std::make_shared<std::pair<SourcePtr, DatasetPtr>>(source, reader.dataset);
  return {both, source.get()};
}

SourcePtr open_bytes(const ElementReader& reader) {
  const Dataset& dataset = *reader.dataset;
  const H5D_layout_t layout = H5Pget_layout(dataset.creation());
  if (layout == H5D_CHUNKED && is_best_read_by_chunk(reader)) return open_chunked(reader);
  const bool is_whole = reader.part == dataset.type;
  if (layout == H5D_CONTIGUOUS && is_whole) {
    if (H5Pget_external_count(dataset.creation()) > 0) return open_external(reader);
    if (SourcePtr source = open_contiguous(reader)) return source;
  }
  return open_through_library(reader);
}

Member open_as_stored(const DatasetPtr& dataset) {
  const auto bytes = [dataset](const SharedType& part, const Element& element) {
    return checked_on_first_read(open_bytes({dataset, part, element}),
                                 [dataset] { require_other_files(*dataset); });
  };
  const auto strings = [dataset](hid_t part, Index first, Index count, Index each) {
    const Lock lock;
    require_other_files(*dataset);
    std::vector<char*> pointers(count * each);
    char** next = pointers.data();
    for_each_box(dataset->shape, first, count, [&](const Region& box) {
      dataset->read(part, box, shape_of(box), next);
      next += each * element_count(shape_of(box));
    });
    return take_strings(pointers);
  };
  const bool is_table = H5Tget_class(*dataset->type) == H5T_COMPOUND &&
                        text_attribute(dataset->id(), "encoding-type") == "rec-array";
  return StoredValues{dataset->address, dataset->shape, dataset->type, bytes, strings, is_table}
      .open();
}

Metadata stored_metadata(const Dataset& dataset) {
  Metadata metadata = attributes_of(dataset.object, dataset.address);
  metadata.chunks = dataset.chunk();
  const FilterPipeline pipeline(dataset);
  metadata.filters = pipeline.names();
  metadata.stored_as = element_of(*dataset.type).description;
  if (H5Pget_layout(dataset.creation()) == H5D_VIRTUAL) metadata.stored_as = "a virtual dataset";
  metadata.encoding = shared(encoding_of(dataset));
  metadata.has_no_shape = dataset.has_no_shape;
  metadata.is_dimension_scale = is_scale(dataset.id());
  try {
    pipeline.require_filters();
    require_other_files(dataset);
  } catch (const Error& error) {
    metadata.problem = error.what();
  }
  return metadata;
}

}  // namespace

Dataset::Dataset(ObjectPtr opened, std::string its_address)
    : object(std::move(opened)), address(std::move(its_address)) {
  const std::string action = "read " + address;
  type = shared_copy_of(Handle(H5Dget_type(id()), action), action);
  const std::optional<Shape> stored = shape_in(Handle(H5Dget_space(id()), action), address);
  shape = stored.value_or(Shape{0});
  has_no_shape = !stored;
}

DatasetPtr dataset_in(const std::shared_ptr<OpenFile>& file, Handle opened,
                      const std::string& address) {
  return std::make_shared<Dataset>(std::make_shared<Object>(std::move(opened), file, address),
                                   address);
}

Shape Dataset::chunk() const {
  if (is_new_and_contiguous) return {};
  if (H5Pget_layout(creation()) != H5D_CHUNKED) return {};
  std::vector<hsize_t> lengths(shape.size());
  const int ndim = check(H5Pget_chunk(creation(), static_cast<int>(lengths.size()), lengths.data()),
                         "read " + address);
  if (ndim != std::ssize(shape) || std::count(lengths.begin(), lengths.end(), 0) > 0) {
    throw Error("{} is damaged: its chunks do not match its shape", address);
  }
  return {lengths.begin(), lengths.end()};
}

std::vector<hsize_t> Dataset::limits() const {
  const std::string action = "read " + address;
  std::vector<hsize_t> lengths(shape.size());
  check(H5Sget_simple_extent_dims(Handle(H5Dget_space(id()), action), nullptr, lengths.data()),
        action);
  return lengths;
}

void Dataset::read(hid_t part, const Region& region, const Shape& room, void* out) const {
  const Lock lock;
  const std::string action = "read " + address;
  object->file()->require_unchanged();
  const Selection selection(id(), region, room, action);
  std::optional<Error> failure;
  if (H5Pget_layout(creation()) == H5D_CHUNKED) {
    // Strings and references take up to twice their size in a file, and a filter may add a little.
    limit_decoded_size(4 * element_count(chunk()) * H5Tget_size(*type) + mebibyte);
  }
  if (H5Dread(id(), part, selection.in_memory, selection.in_file, H5P_DEFAULT, out) < 0)
    failure = last_error(action);
  limit_decoded_size(SIZE_MAX);
  object->file()->require_unchanged();
  count_event(Event::byte_read,
              element_count(shape_of(region)) * static_cast<Index>(H5Tget_size(part)));
  if (!failure) return;
  FilterPipeline(*this).require_filters();
  throw std::move(*failure);
}

void ElementReader::read(Region region, Shape room, std::byte* out) const {
  const Index count = element_count(room);
  // Where nothing was written and the writer turned filling off, the library leaves `out` alone.
  std::memset(out, 0, count * (element.is_plain() ? element.size : 1));
  region.resize(dataset->shape.size());
  room.resize(dataset->shape.size());
  dataset->read(*part, region, room, out);
  decode(out, count);
}

void ElementReader::decode(std::byte* data, Index count) const {
  if (element.is_plain()) FileDType{element.dtype, element.big_endian}.decode(data, count);
}

SourcePtr open_as_numbers(const DatasetPtr& dataset, DType dtype) {
  return checked_on_first_read(open_bytes({dataset, dataset->type, Element::number(dtype)}),
                               [dataset] { require_other_files(*dataset); });
}

Member open_dataset(const DatasetPtr& dataset, const ReadOptions& options) {
  Decoded decoded{open_as_stored(dataset)};
  if (!options.raw) decoded = apply_conventions(dataset, decoded.member, options.decodes_times);
  const auto structure = [dataset, shape = shape_of(decoded.member), raw = options.raw,
                          times = options.decodes_times]() -> StructurePtr {
    dataset->object->file()->require_unchanged();
    const Lock lock;
    return raw ? nullptr : dimensions_of(dataset, shape, times);
  };
  const auto metadata = [dataset, structure, amend = decoded.amend, raw = options.raw,
                         times = options.decodes_times] {
    dataset->object->file()->require_unchanged();
    const Lock lock;
    Metadata found = stored_metadata(*dataset);
    found.dimension_names = dimension_names_in(structure());
    if (!found.dimension_names.empty()) {
      found = without_attributes(std::move(found), {"DIMENSION_LABELS"});
      Encoding encoding = *found.encoding;
      std::erase_if(encoding.unlimited_axes, [&](std::size_t axis) {
        if (axis >= found.dimension_names.size() || found.dimension_names[axis].empty())
          return false;
        encoding.unlimited_dimensions.push_back(found.dimension_names[axis]);
        return true;
      });
      found.encoding = shared(std::move(encoding));
    }
    // A copy that is also a scale gets these attributes anew.
    std::vector<std::string>& spent = found.spent_attributes;
    if (!raw && found.is_dimension_scale) spent.insert(spent.end(), {"CLASS", "NAME"});
    found.name = last_name(dataset->address);
    if (!raw) found.parent = [dataset, times] { return group_of(*dataset, times); };
    if (amend) amend(found);
    return found;
  };
  Member member = with_metadata(decoded.member, metadata);
  const auto* array = std::get_if<SourcePtr>(&member);
  return array != nullptr ? with_structure(*array, structure) : member;
}

}  // namespace ndc::io::hdf5
