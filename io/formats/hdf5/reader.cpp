#include "io/formats/hdf5/reader.h"

#include <algorithm>

#include "io/conventions/categoricals.h"
#include "io/conventions/sparse_groups.h"
#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/hdf5.h"

namespace ndc::io::hdf5 {
namespace {

/// Even from a file that is being written, other files are only read.
Handle link_access() {
  Handle access(H5Pcreate(H5P_LINK_ACCESS), "follow a link");
  check(H5Pset_elink_acc_flags(access, H5F_ACC_RDONLY), "follow a link");
  return access;
}

class Hdf5Group final : public Group {
 public:
  Hdf5Group(ObjectPtr object, std::string address, const ReadOptions& options)
      : object_(std::move(object)),
        address_(std::move(address)),
        raw_(options.raw),
        decodes_times_(options.decodes_times) {}

  std::string address() const override { return address_; }

  std::vector<std::string> names() const override {
    object_->file()->require_unchanged();
    const Lock lock;
    std::vector<std::string> found;
    check(H5Literate(object_->id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &found),
          "list " + address_);
    std::erase_if(found, [&](const std::string& name) { return is_bookkeeping(name); });
    for (std::string& name : found) {
      if (!raw_ && name.starts_with(renamed_by_netcdf)) name.erase(0, renamed_by_netcdf.size());
    }
    return found;
  }

  std::optional<Member> find(const std::string& wanted) const override {
    if (wanted.empty() || wanted == "." || wanted.find('/') != std::string::npos)
      return std::nullopt;
    object_->file()->require_unchanged();
    const Lock lock;
    const std::string path = address_of(wanted);
    std::string name = std::string(renamed_by_netcdf) + wanted;
    if (raw_ || H5Lexists(object_->id(), name.c_str(), H5P_DEFAULT) <= 0) name = wanted;
    if (check(H5Lexists(object_->id(), name.c_str(), H5P_DEFAULT), "read " + address_) == 0) {
      return std::nullopt;
    }
    const Handle access = link_access();
    const hid_t opened = H5Oopen(object_->id(), name.c_str(), access);
    if (opened < 0) throw why_unopened(name, path);
    Handle handle(opened, path);
    const H5I_type_t kind = H5Iget_type(handle);
    if (kind == H5I_DATATYPE) throw Error("{} is a named type, not an array", path);
    const auto object = std::make_shared<Object>(std::move(handle), object_->owner(), path);
    const ReadOptions options{.raw = raw_, .decodes_times = decodes_times_};
    if (kind == H5I_GROUP) return open_group(object, path, options);
    return open_dataset(std::make_shared<Dataset>(object, path), options);
  }

  Metadata metadata() const override {
    object_->file()->require_unchanged();
    const Lock lock;
    return attributes_of(object_, address_);
  }

  std::string identity() const override {
    return formatted("{} {}", static_cast<const void*>(object_->owner().get()), object_->place());
  }

 private:
  /// Whether it is a named type or a bare netCDF dimension, neither of which holds data.
  bool is_bookkeeping(const std::string& name) const {
    const Handle access = link_access();
    H5O_info_t info;
    if (H5Oget_info_by_name2(object_->id(), name.c_str(), &info, H5O_INFO_BASIC, access) < 0)
      return false;
    if (info.type != H5O_TYPE_DATASET) return info.type == H5O_TYPE_NAMED_DATATYPE;
    if (raw_ || H5Aexists_by_name(object_->id(), name.c_str(), "NAME", access) <= 0) return false;
    const hid_t dataset = H5Oopen(object_->id(), name.c_str(), access);
    return dataset >= 0 && is_bare_dimension(Handle(dataset, name));
  }

  Error why_unopened(const std::string& name, const std::string& path) const {
    Error failure = last_error("open " + path);
    H5L_info_t link;
    if (H5Lget_info(object_->id(), name.c_str(), &link, H5P_DEFAULT) < 0 ||
        link.type == H5L_TYPE_HARD) {
      return failure;
    }
    std::string value(link.u.val_size + 1, '\0');
    H5Lget_val(object_->id(), name.c_str(), value.data(), link.u.val_size, H5P_DEFAULT);
    std::string target = value.substr(0, value.find('\0'));
    const char* file = nullptr;
    const char* member = nullptr;
    if (link.type == H5L_TYPE_EXTERNAL &&
        H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &file, &member) >= 0)
      target = formatted("{}:{}", file, member);
    return Error("{} is a link to {}, which is missing or cannot be opened", path, target)
        .because(Error::Cause::dangling_link);
  }

  ObjectPtr object_;
  std::string address_;
  bool raw_;
  bool decodes_times_;
};

}  // namespace

Member open_group(const ObjectPtr& group, const std::string& address, const ReadOptions& options) {
  const AttributeReader attributes = attribute_reader(group->id(), address);
  auto plain = std::make_shared<Hdf5Group>(group, address, options);
  if (!options.raw && is_categorical_group(attributes)) return open_categorical(plain);
  if (options.raw || !is_sparse_group(attributes)) return plain;
  return open_sparse_group(attributes,
                           std::make_shared<Hdf5Group>(group, address, ReadOptions{.raw = true}));
}

GroupPtr group_of(const Dataset& dataset, bool decodes_times) {
  dataset.object->file()->require_unchanged();
  const Lock lock;
  const std::shared_ptr<OpenFile>& file = dataset.object->owner();
  const std::string root = file->file()->name() + ":/";
  if (!dataset.address.starts_with(root)) return nullptr;
  const std::string parent = "/" + parent_member_path(dataset.address.substr(root.size()));
  const std::string address = root + parent.substr(1);
  Handle group(H5Gopen2(file->id(), parent.c_str(), H5P_DEFAULT), "read " + address);
  return std::make_shared<Hdf5Group>(std::make_shared<Object>(std::move(group), file, address),
                                     address, ReadOptions{.decodes_times = decodes_times});
}

}  // namespace ndc::io::hdf5

namespace ndc::io {

bool is_hdf5(const File& file) {
  // A user block, such as MATLAB's, moves the signature to 512 or a later power of two.
  const Index size = file.size();
  for (Index offset = 0; offset < size; offset = std::max<Index>(512, 2 * offset)) {
    if (file.has_at(offset, "\x89HDF\r\n\x1a\n")) return true;
  }
  return false;
}

Member open_hdf5(const FilePtr& file, const ReadOptions& options) {
  using namespace hdf5;
  const Lock lock;
  const std::string address = file->name() + ":/";
  const std::shared_ptr<OpenFile> opened = OpenFile::for_reading(file);
  Handle root(H5Gopen2(opened->id(), "/", H5P_DEFAULT), "read " + file->name());
  return std::make_shared<Hdf5Group>(std::make_shared<Object>(std::move(root), opened, address),
                                     address, options);
}

}  // namespace ndc::io
