#include "io/hdf5/dataset.h"

#include <cstring>

#include "engine/core/file_array.h"
#include "io/hdf5/chunks.h"
#include "io/hdf5/types.h"

namespace ndc::hdf5 {
namespace {

class LibrarySource final : public Source {
 public:
  explicit LibrarySource(Dataset dataset)
      : Source(dataset.type, Layout::dense(dataset.type, c_order(dataset.type.ndim()))),
        dataset_(std::move(dataset)) {}

  void read(const Region& region, std::byte* out) const override {
    dataset_.read(region, shape_of(region), out);
  }

  std::string describe() const override { return dataset_.address; }

 private:
  Dataset dataset_;
};

/// Their stored numbers are not what the writer meant, and taking them so would be silently wrong.
void refuse_undecoded_conventions(const Dataset& dataset) {
  for (const char* attribute : {"scale_factor", "add_offset", "_Unsigned", "MATLAB_class"}) {
    if (H5Aexists(dataset.id, attribute) > 0) {
      throw Error("{} has the attribute {}, which ndc does not apply", dataset.address, attribute)
          .hint("--raw, or load(.., raw=True), reads the numbers and axes as they are stored");
    }
  }
}

/// Contiguous elements are read with pread, on all threads and without the library. Null if they
/// are not allocated or not in this file.
SourcePtr open_contiguous(const Dataset& dataset) {
  const std::string action = "read " + dataset.address;
  // With a user block, an unallocated dataset's offset is not HADDR_UNDEF, so ask for its size.
  if (H5Pget_external_count(dataset.creation) > 0 || H5Dget_storage_size(dataset.id) == 0) {
    return nullptr;
  }

  const auto offset = check(static_cast<Index>(H5Dget_offset(dataset.id)), action);
  return std::make_shared<FileSource>(
      FileExtent{dataset.file, offset, dataset.type, dataset.address, dataset.encoding.big_endian});
}

}  // namespace

Dataset::Dataset(Handle opened, const FilePtr& root, std::string its_address)
    : id(std::move(opened)), address(std::move(its_address)) {
  const std::string action = "read " + address;
  // After an external link, this is another file than the one that was opened.
  const int descriptor = descriptor_of(Handle(H5Iget_file_id(id), action), address);
  file = root->is_same_file_as(descriptor) ? root : File::duplicate(descriptor, address);

  file_type = Handle(H5Dget_type(id), action);
  creation = Handle(H5Dget_create_plist(id), action);
  encoding = encoding_of(file_type, address);
  const Handle space(H5Dget_space(id), action);
  if (H5Sget_simple_extent_type(space) == H5S_NULL) {
    throw Error("{} has a null dataspace: no shape and no elements", address);
  }
  std::vector<hsize_t> lengths(check(H5Sget_simple_extent_ndims(space), action));
  check(H5Sget_simple_extent_dims(space, lengths.data(), nullptr), action);
  type = {encoding.dtype, Shape(lengths.begin(), lengths.end())};
  try {
    type.validate();
  } catch (Error& error) {
    throw error.about(address);
  }
}

void Dataset::read(const Region& region, const Shape& room, std::byte* out) const {
  std::vector<hsize_t> start;
  std::vector<hsize_t> step;
  std::vector<hsize_t> count;
  for (const Interval& interval : region) {
    start.push_back(interval.start);
    step.push_back(interval.step);
    count.push_back(interval.count);
  }
  const std::vector<hsize_t> corner(room.size());
  const std::vector<hsize_t> lengths(room.begin(), room.end());
  // Where nothing was written and the writer turned filling off, the library leaves `out` alone.
  std::memset(out, 0, element_count(room) * itemsize(type.dtype));
  {
    const Lock lock;
    const std::string action = "read " + address;
    const Handle in_file(H5Dget_space(id), action);
    const Handle in_memory(H5Screate_simple(type.ndim(), lengths.data(), nullptr), action);
    if (type.ndim() > 0) {
      check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), step.data(), count.data(),
                                nullptr),
            action);
      check(H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, corner.data(), nullptr, count.data(),
                                nullptr),
            action);
    }
    const herr_t status = H5Dread(id, file_type, in_memory, in_file, H5P_DEFAULT, out);
    file->require_unchanged();
    check(status, action);
  }
  encoding.decode(out, element_count(room));
}

SourcePtr open_dataset(Dataset dataset, const ReadOptions& options) {
  if (!options.raw) refuse_undecoded_conventions(dataset);
  const H5D_layout_t layout = H5Pget_layout(dataset.creation);
  if (layout == H5D_VIRTUAL) {
    // The library fills in a missing source without a word.
    throw Error("{} is a virtual dataset, which ndc does not read", dataset.address)
        .hint("read the datasets that it is made from");
  }
  if (layout == H5D_CHUNKED && is_best_read_by_chunk(dataset))
    return open_chunked(std::move(dataset));
  if (layout == H5D_CONTIGUOUS) {
    if (SourcePtr source = open_contiguous(dataset)) return source;
  }
  return std::make_shared<LibrarySource>(std::move(dataset));
}

}  // namespace ndc::hdf5
