#include <algorithm>
#include <array>
#include <map>

#include "io/hdf5/dataset.h"
#include "io/hdf5/hdf5.h"

namespace ndc {
namespace {

using hdf5::check;
using hdf5::Handle;
using hdf5::Lock;

herr_t collect_name(hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* names) {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

bool is_dimension_scale(hid_t dataset) {
  if (H5Aexists(dataset, "CLASS") <= 0) return false;
  const std::string_view action = "read the attribute CLASS";
  const Handle attribute(H5Aopen(dataset, "CLASS", H5P_DEFAULT), action);
  const Handle type(H5Aget_type(attribute), action);
  std::array<char, 32> text{};
  return H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 &&
         H5Aget_storage_size(attribute) < text.size() &&
         H5Aread(attribute, type, text.data()) >= 0 &&
         std::string_view(text.data()) == "DIMENSION_SCALE";
}

/// The library serves a file that it already has open from its cache, however the file has changed.
/// So the File of the first opening, which notices, stands for the later ones.
FilePtr first_opening(hid_t opened, const FilePtr& file) {
  static std::map<int, std::weak_ptr<const File>> by_descriptor;
  std::weak_ptr<const File>& first = by_descriptor[hdf5::descriptor_of(opened, file->name())];
  if (H5Fget_obj_count(opened, H5F_OBJ_ALL) <= 1 || first.expired()) first = file;
  try {
    first.lock()->require_unchanged();
  } catch (Error& error) {
    throw error.hint("first del the variables that still use its old content, _ among them");
  }
  return first.lock();
}

class Hdf5Group final : public Group {
 public:
  Hdf5Group(Handle id, FilePtr root, std::string address, const ReadOptions& options)
      : id_(std::move(id)),
        root_(std::move(root)),
        address_(std::move(address)),
        options_(options) {}

  std::string address() const override { return address_; }

  std::vector<std::string> names() const override {
    root_->require_unchanged();
    const Lock lock;
    std::vector<std::string> found;
    check(H5Literate(id_, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &found),
          "list " + address_);
    return found;
  }

  std::vector<std::string> array_paths() const override {
    root_->require_unchanged();
    const Lock lock;
    std::vector<std::string> paths;
    // The library visits each group once, however the links form cycles.
    check(H5Lvisit(id_, H5_INDEX_NAME, H5_ITER_INC, collect_name, &paths), "list " + address_);
    std::erase_if(paths, [&](const std::string& path) {
      const hid_t opened = H5Oopen(id_, path.c_str(), H5P_DEFAULT);
      if (opened < 0) return true;  // A dangling link.
      const Handle object(opened, path);
      return H5Iget_type(object) != H5I_DATASET || is_dimension_scale(object);
    });
    return paths;
  }

  std::optional<Member> find(const std::string& name) const override {
    root_->require_unchanged();
    const Lock lock;
    const std::string path = address_of(name);
    if (check(H5Lexists(id_, name.c_str(), H5P_DEFAULT), "read " + address_) == 0) {
      return std::nullopt;
    }
    const hid_t opened = H5Oopen(id_, name.c_str(), H5P_DEFAULT);
    if (opened < 0) throw why_unopened(name, path);
    Handle object(opened, path);
    switch (H5Iget_type(object)) {
      case H5I_GROUP: return std::make_shared<Hdf5Group>(std::move(object), root_, path, options_);
      case H5I_DATASET: return hdf5::open_dataset({std::move(object), root_, path}, options_);
      default: throw Error("{} is a named type, not an array", path);
    }
  }

 private:
  Error why_unopened(const std::string& name, const std::string& path) const {
    Error failure = hdf5::last_error("open " + path);
    H5L_info_t link;
    if (H5Lget_info(id_, name.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD) {
      return failure;
    }
    return Error("{} is a link whose target is missing", path);
  }

  Handle id_;
  FilePtr root_;
  std::string address_;
  ReadOptions options_;
};

}  // namespace

bool is_hdf5(const File& file) {
  // A user block, such as MATLAB's, moves the signature to 512 or a later power of two.
  const Index size = file.size();
  for (Index offset = 0; offset < size; offset = std::max<Index>(512, 2 * offset)) {
    if (file.has_at(offset, "\x89HDF\r\n\x1a\n")) return true;
  }
  return false;
}

Member open_hdf5(const FilePtr& file, const ReadOptions& options) {
  const Lock lock;
  const std::string action = "read " + file->name();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), action);
  check(H5Pset_fapl_sec2(access), action);
  check(H5Pset_file_locking(access, true, /*ignore_when_disabled=*/true), action);
  // The file stays open for as long as anything in it does.
  const Handle opened(H5Fopen(file->name().c_str(), H5F_ACC_RDONLY, access), action);
  const FilePtr root = first_opening(opened, file);
  return std::make_shared<Hdf5Group>(Handle(H5Gopen2(opened, "/", H5P_DEFAULT), action), root,
                                     file->name() + ":/", options);
}

}  // namespace ndc
