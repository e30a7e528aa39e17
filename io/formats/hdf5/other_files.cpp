#include "io/formats/hdf5/other_files.h"

#include <climits>
#include <cstdlib>
#include <set>

#include "engine/base/machine.h"
#include "engine/storage/flat_source.h"
#include "io/formats/hdf5/hdf5.h"
#include "io/store/paths.h"

namespace ndc::io::hdf5 {
namespace {

/// Empty if there is none.
std::string first_existing(const std::vector<std::string>& paths) {
  const auto found = std::find_if(paths.begin(), paths.end(), file_exists);
  return found != paths.end() ? *found : "";
}

/// A stretch of a dataset's bytes in a raw file.
struct Segment {
  FilePtr file;
  Index offset;
  Index size;
};

std::vector<Segment> external_segments(const Dataset& dataset) {
  const std::string action = "read " + dataset.address;
  Index left = element_count(dataset.shape) * static_cast<Index>(H5Tget_size(*dataset.type));
  std::vector<Segment> segments;
  for (int index = 0; index < H5Pget_external_count(dataset.creation()) && left > 0; ++index) {
    std::string name(PATH_MAX, '\0');
    off_t offset = 0;
    hsize_t size = 0;
    check(H5Pget_external(dataset.creation(), index, name.size() - 1, name.data(), &offset, &size),
          action);
    name.resize(name.find('\0'));
    constexpr const char* variable = "HDF5_EXTFILE_PREFIX";
    std::vector<std::string> places = dataset.object->owner()->places_for(name, variable);
    // Given a prefix, the library looks nowhere else, so a file of that name in another place is
    // not the one meant.
    if (!environment_variable(variable).empty()) places.resize(1);
    const std::string path = first_existing(places);
    if (path.empty())
      throw Error("{} keeps its elements in {}, which is missing", dataset.address,
                  places.size() == 1 ? places[0] : name);
    segments.push_back(
        {File::open_for_reading(path), offset, static_cast<Index>(std::min<hsize_t>(size, left))});
    if (segments.back().file->size() - offset < segments.back().size)
      throw Error("{} keeps its elements in {}, which is truncated", dataset.address, path);
    left -= segments.back().size;
  }
  if (left > 0 && !segments.empty())
    throw Error("{} is damaged: its storage is too small", dataset.address);
  return segments;
}

class ExternalSource final : public FlatSource {
 public:
  explicit ExternalSource(const ElementReader& reader)
      : FlatSource(reader.type(), c_order(reader.type().ndim())), reader_(reader) {}

  std::string describe() const override { return reader_.dataset->address; }

 private:
  void read_run(Index first, Index count, std::byte* out) const override {
    const Index begin = first * itemsize(type().dtype);
    const Index end = begin + count * itemsize(type().dtype);
    Index start = 0;
    for (const auto& [file, offset, size] : segments()) {
      const Index from = std::max(begin, start);
      const Index to = std::min(end, start + size);
      if (from < to) file->read_at(offset + from - start, std::span(out + from - begin, to - from));
      if (from < to) file->require_unchanged();
      start += size;
    }
    reader_.decode(out, count);
  }

  const std::vector<Segment>& segments() const {
    const Lock lock;
    if (segments_.empty()) segments_ = external_segments(*reader_.dataset);
    return segments_;
  }

  ElementReader reader_;
  mutable std::vector<Segment> segments_;
};

/// In the names of a mapping, %b stands for the number of a block and %% for a percent sign.
std::string with_block(const std::string& pattern, Index block) {
  std::string name;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escape = pattern[at] == '%' && at + 1 < pattern.size();
    name += is_escape && pattern[++at] == 'b' ? std::to_string(block) : std::string{pattern[at]};
  }
  return name;
}

/// Checks the sources of one virtual dataset.
class VirtualCheck {
 public:
  explicit VirtualCheck(const Dataset& dataset)
      : dataset_(dataset), action_("read " + dataset.address) {}

  void check_mapping(std::size_t index) {
    const hid_t creation = dataset_.creation();
    const std::string file = text_from([&](char* out, std::size_t size) {
      return H5Pget_virtual_filename(creation, index, out, size);
    });
    const std::string member = text_from([&](char* out, std::size_t size) {
      return H5Pget_virtual_dsetname(creation, index, out, size);
    });
    const Shape shape = shape_of_source(with_block(file, 0), with_block(member, 0));
    if (with_block(file + member, 0) == with_block(file + member, 1)) {
      if (covers(index, shape)) return;
      throw Error("{}:{} has shape {}, which is less than it takes from there", file, member,
                  shape);
    }
    // The library ends the dataset at the first block that is missing, so look a little further.
    constexpr Index widest_gap = 16;
    for (Index block = 1, last_seen = 0; block <= last_seen + widest_gap; ++block) {
      if (!exists(with_block(file, block), with_block(member, block))) continue;
      // Throws if that was the first of a gap.
      shape_of_source(with_block(file, last_seen + 1), with_block(member, last_seen + 1));
      last_seen = block;
    }
  }

 private:
  std::string path_of(const std::string& file) const {
    const OpenFile& owner = *dataset_.object->owner();
    if (file == ".") return owner.file()->name();
    return first_existing(owner.places_for(file, "HDF5_VDS_PREFIX"));
  }

  Member open_source(const std::string& file, const std::string& member) const {
    const std::string path = path_of(file);
    if (path.empty()) throw Error("the file {} is missing", file);
    return member_at(open_hdf5(File::open_for_reading(path), {.raw = true}), member);
  }

  bool exists(const std::string& file, const std::string& member) const {
    try {
      open_source(file, member);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  const Shape& shape_of_source(const std::string& file, const std::string& member) {
    if (const auto known = shapes_.find({file, member}); known != shapes_.end())
      return known->second;
    const Member source = open_source(file, member);
    if (plain_group_in(source)) throw Error("{} is a group", address_of(source));
    if (const std::string problem = metadata_of(source).problem; !problem.empty())
      throw Error("{}", problem);
    return shapes_[{file, member}] = shape_of(source);
  }

  /// Whether a source of that shape has all the elements that a mapping selects. An unlimited
  /// mapping takes whatever is there.
  bool covers(std::size_t index, const Shape& shape) const {
    const Handle target(H5Pget_virtual_vspace(dataset_.creation(), index), action_);
    const hssize_t wanted = H5Sget_select_npoints(target);
    if (wanted <= 0) return true;
    const Handle source(H5Pget_virtual_srcspace(dataset_.creation(), index), action_);
    if (H5Sget_select_type(source) != H5S_SEL_HYPERSLABS) return element_count(shape) >= wanted;
    std::vector<hsize_t> first(H5S_MAX_RANK);
    std::vector<hsize_t> last(H5S_MAX_RANK);
    check(H5Sget_select_bounds(source, first.data(), last.data()), action_);
    return std::equal(shape.begin(), shape.end(), last.begin(), [](Index length, hsize_t position) {
      return position < static_cast<hsize_t>(length);
    });
  }

  const Dataset& dataset_;
  std::string action_;
  std::map<std::pair<std::string, std::string>, Shape> shapes_;
};

void require_sources(const Dataset& dataset) {
  static std::set<std::pair<const OpenFile*, haddr_t>> in_progress;
  const auto [entry, is_new] =
      in_progress.emplace(dataset.object->owner().get(), dataset.object->place());
  if (!is_new) throw Error("it is its own source");
  const std::shared_ptr<void> finished(
      nullptr, [done = entry](void* /*nothing*/) { in_progress.erase(done); });
  std::size_t count = 0;
  check(H5Pget_virtual_count(dataset.creation(), &count), "read " + dataset.address);
  VirtualCheck sources(dataset);
  try {
    for (std::size_t index = 0; index < count; ++index) sources.check_mapping(index);
  } catch (const Error& error) {
    throw Error("{} is a virtual dataset with a missing source: {}", dataset.address, error.what())
        .hint("keep the source files beside it, under their names");
  }
}

}  // namespace

void require_other_files(const Dataset& dataset) {
  const Lock lock;
  const H5D_layout_t layout = H5Pget_layout(dataset.creation());
  if (dataset.object->file()->is_remote() &&
      (layout == H5D_VIRTUAL || H5Pget_external_count(dataset.creation()) > 0))
    throw Error("{} keeps its elements in other files, which a remote file may not name",
                dataset.address);
  if (layout == H5D_VIRTUAL) require_sources(dataset);
  if (layout == H5D_CONTIGUOUS) external_segments(dataset);
}

SourcePtr open_external(const ElementReader& reader) {
  return std::make_shared<ExternalSource>(reader);
}

}  // namespace ndc::io::hdf5
