#include <map>

#include "engine/core/file_array.h"
#include "io/hdf5/hdf5.h"
#include "io/hdf5/types.h"
#include "io/replacement.h"

namespace ndc {
namespace {

using hdf5::check;
using hdf5::Handle;
using hdf5::Lock;

/// Edits a copy of the file. The library allocates each dataset, contiguous, and the elements are
/// then written straight to the file by all threads.
class Hdf5Edit final : public Edit {
 public:
  explicit Hdf5Edit(const std::string& path) : replacement_(path), action_("write " + path) {
    const FilePtr& original = replacement_.original();
    const bool extends = original && original->size() > 0;
    if (extends && !is_hdf5(*original)) {
      throw Error("cannot save into {}: it exists and is not an HDF5 file", path);
    }
    if (extends) replacement_.copy_original();

    const Lock lock;
    const Handle access(H5Pcreate(H5P_FILE_ACCESS), action_);
    check(H5Pset_file_locking(access, false, true), action_);  // The Replacement has its own.
    const char* draft = replacement_.draft_path().c_str();
    file_ = Handle(extends ? H5Fopen(draft, H5F_ACC_RDWR, access)
                           : H5Fcreate(draft, H5F_ACC_TRUNC, H5P_DEFAULT, access),
                   action_);
  }

  SourcePtr save(const std::string& member, const ArrayType& type, const Fill& fill) override {
    const std::string address = replacement_.draft()->name() + ":/" + member;
    FileExtent extent{replacement_.draft(), 0, type, address};
    Handle dataset;
    {
      const Lock lock;
      // A failure of the first save drops the copy, so its old space can be used again. Later ones
      // must keep the old member until the new one is whole.
      if (holds_array(member, address) && saved_.empty()) unlink(member);
      dataset = create_unlinked(type);
      if (type.size() > 0)
        extent.offset = check(static_cast<Index>(H5Dget_offset(dataset)), action_);
    }
    FileSink sink(extent);
    fill(sink);

    const Lock lock;
    if (holds_array(member, address)) unlink(member);
    const Handle link(H5Pcreate(H5P_LINK_CREATE), action_);
    check(H5Pset_create_intermediate_group(link, 1), action_);
    check(H5Pset_char_encoding(link, H5T_CSET_UTF8), action_);
    check(H5Olink(dataset, file_, member.c_str(), link, H5P_DEFAULT), action_);
    dataset.close(action_);
    check(H5Fflush(file_, H5F_SCOPE_LOCAL), action_);
    auto source = std::make_shared<FileSource>(extent);
    saved_[member] = source;
    return source;
  }

  void commit() override {
    const Lock lock;
    // Freeing these now could cut them off the end of the file, so their readers get the space.
    for (const auto& [reader, dataset] : replaced_) {
      if (!reader.expired()) check(H5Oincr_refcount(dataset), action_);
    }
    replaced_.clear();
    file_.close(action_);
    replacement_.commit();
  }

 private:
  /// Whether the member exists. Throws if saving there would lose more than that one array, or
  /// would change another file.
  bool holds_array(const std::string& member, const std::string& address) const {
    std::string path;
    for (const std::string& name : split_member_path(member)) {
      path += (path.empty() ? "" : "/") + name;
      if (check(H5Lexists(file_, path.c_str(), H5P_DEFAULT), action_) == 0) return false;
      H5L_info_t link;
      check(H5Lget_info(file_, path.c_str(), &link, H5P_DEFAULT), action_);
      if (path == member && link.type != H5L_TYPE_HARD) return true;
      const Handle no_other_files(H5Pcreate(H5P_LINK_ACCESS), action_);
      check(H5Pset_elink_cb(no_other_files, refuse_external_link, nullptr), action_);
      const hid_t opened = H5Oopen(file_, path.c_str(), no_other_files);
      if (opened < 0) {
        throw Error("cannot save {}: /{} is a link to another file or to nothing", address, path);
      }
      const Handle object(opened, action_);
      const bool is_group = H5Iget_type(object) == H5I_GROUP;
      if (path == member && H5Aexists(object, "REFERENCE_LIST") > 0) {
        throw Error("cannot save {}: it is a dimension scale, which other arrays refer to", address)
            .hint("save it under another name");
      }
      if (path == member && is_group) {
        throw Error("cannot save {}: it is a group, whose members would be lost", address)
            .hint("name an array inside it");
      }
      if (path != member && !is_group) {
        throw Error("cannot save {}: /{} is not a group", address, path);
      }
    }
    return true;
  }

  static herr_t refuse_external_link(const char* /*file*/, const char* /*group*/,
                                     const char* /*target_file*/, const char* /*target*/,
                                     unsigned* /*flags*/, hid_t /*access*/, void* /*context*/) {
    return -1;
  }

  void unlink(const std::string& member) {
    // An array that was saved and then loaded still reads its space. The library does not give
    // that to another dataset while the old one is open.
    std::erase_if(replaced_, [](const auto& entry) { return entry.first.expired(); });
    if (const auto earlier = saved_.find(member); earlier != saved_.end()) {
      replaced_.emplace_back(earlier->second,
                             Handle(H5Oopen(file_, member.c_str(), H5P_DEFAULT), action_));
    }
    check(H5Ldelete(file_, member.c_str(), H5P_DEFAULT), action_);
  }

  Handle create_unlinked(const ArrayType& type) const {
    const std::vector<hsize_t> lengths(type.shape.begin(), type.shape.end());
    const Handle space(H5Screate_simple(type.ndim(), lengths.data(), nullptr), action_);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), action_);
    check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY), action_);
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER), action_);
    check(H5Pset_obj_track_times(creation, false), action_);  // Equal arrays give equal files.
    return {H5Dcreate_anon(file_, hdf5::file_type(type.dtype), space, creation, H5P_DEFAULT),
            action_};
  }

  Replacement replacement_;
  std::string action_;
  Handle file_;
  std::map<std::string, std::weak_ptr<const Source>> saved_;
  std::vector<std::pair<std::weak_ptr<const Source>, Handle>> replaced_;
};

}  // namespace

std::unique_ptr<Edit> edit_hdf5(const std::string& path) {
  return std::make_unique<Hdf5Edit>(path);
}

}  // namespace ndc
