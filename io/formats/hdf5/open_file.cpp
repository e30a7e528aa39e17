#include "io/formats/hdf5/open_file.h"

#include <filesystem>

#include "engine/base/machine.h"
#include "io/formats/format.h"
#include "io/formats/hdf5/link_count.h"

namespace ndc::io::hdf5 {
namespace {

std::weak_ptr<OpenFile>& registered(const File& file) {
  static std::map<File::Identity, std::weak_ptr<OpenFile>> by_identity;
  static std::size_t tidy_size = 0;
  if (by_identity.size() > 2 * tidy_size + 64) {
    std::erase_if(by_identity, [](const auto& entry) { return entry.second.expired(); });
    tidy_size = by_identity.size();
  }
  return by_identity[file.identity()];
}

bool has_netcdf_name(const std::string& name) {
  const Format* const format = format_by_extension(name);
  return format != nullptr && format->data_model == DataModel::netcdf;
}

/// Another descriptor for the file that the library has open.
FilePtr file_behind(hid_t file, const std::string& name) {
  void* descriptor = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor), "read " + name);
  return File::duplicate(*static_cast<int*>(descriptor), name);
}

}  // namespace

std::shared_ptr<OpenFile> OpenFile::for_reading(const FilePtr& file) {
  if (auto known = registered(*file).lock()) {
    if (!known->file_->has_changed()) return known;
    // Arrays that still use the old content will fail anyway, and leaving them open would keep that
    // content in the library's cache.
    known->close();
    known->file_->unlock();
  }
  file->lock_for_reading();
  auto opened = std::make_shared<OpenFile>(file, file->path());
  opened->open(H5F_ACC_RDONLY);
  // Another ndc may have swapped in a new file between the two openings.
  const FilePtr actual = file_behind(opened->id_, file->name());
  if (actual->identity() != file->identity())
    return for_reading(File::open_for_reading(file->name()));
  registered(*file) = opened;
  return opened;
}

std::shared_ptr<OpenFile> OpenFile::find(const File& file) { return registered(file).lock(); }

std::shared_ptr<OpenFile> OpenFile::for_draft(const FilePtr& draft, const std::string& path) {
  auto opened = std::make_shared<OpenFile>(draft, path);
  opened->open(draft->size() > 0 ? H5F_ACC_RDWR : H5F_ACC_TRUNC);
  registered(*draft) = opened;
  return opened;
}

void OpenFile::open(unsigned mode) {
  is_writable_ = false;
  dimension_lengths_.clear();
  const std::string action = (mode == H5F_ACC_RDONLY ? "read " : "write ") + file_->name();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), action);
  check(H5Pset_fapl_sec2(access), action);
  // Before the format of HDF5 1.8, an attribute could not exceed 64 KiB.
  if (mode != H5F_ACC_RDONLY)
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST), action);
  if (mode == H5F_ACC_TRUNC) {
    const Handle creation = group_creation(H5P_FILE_CREATE, has_netcdf_name(file_->name()));
    id_ = Handle(H5Fcreate(path_.c_str(), mode, creation, access), action);
  } else {
    id_ = Handle(H5Fopen(path_.c_str(), mode, access), action);
  }
  is_writable_ = mode != H5F_ACC_RDONLY;
  is_netcdf_ = has_netcdf_name(file_->name()) || H5Aexists(id_, "_NCProperties") > 0;
  for (Object* object : objects_)
    object->id_ = Handle(H5Oopen_by_addr(id_, object->place_), action);
}

void OpenFile::close() {
  const std::string action = "write " + file_->name();
  const bool was_writable = std::exchange(is_writable_, false);
  for (Object* object : objects_) {
    // A variable still reads an array that was replaced, so its space may not be freed.
    if (was_writable && basic_info(object->id_, action).rc <= 1)
      set_count_to_one_link(object->id_, action);
    object->id_.close(action);
  }
  id_.close(action);
}

void OpenFile::start_writing(const FilePtr& writable) {
  file_->unlock();
  if (!writable->try_lock(true)) {
    file_->try_lock(false);
    throw Error("cannot write {} in place: another program has it open, and so locked",
                file_->name());
  }
  writable_ = writable;
  path_ = writable->path();  // It may have been a draft when it was opened.
  close();
  file_->detect_changes(false);
  try {
    open(H5F_ACC_RDWR);
  } catch (const Error&) {
    share_lock();
    open(H5F_ACC_RDONLY);
    throw;
  }
}

void OpenFile::finish_writing() {
  close();
  file_->detect_changes(true);
  share_lock();
  if (!objects_.empty()) return open(H5F_ACC_RDONLY);
  registered(*file_).reset();
}

void OpenFile::share_lock() {
  if (const FilePtr writable = std::exchange(writable_, nullptr)) writable->unlock();
  file_->try_lock(false);
}

void OpenFile::while_closed(const std::function<void()>& work) {
  close();
  run_then(work, [this] { open(H5F_ACC_RDWR); });
}

std::vector<std::string> OpenFile::places_for(const std::string& name,
                                              const char* prefix_variable) const {
  namespace fs = std::filesystem;
  std::vector<std::string> places;
  fs::path relative = name;
  if (relative.is_absolute()) {
    places.push_back(name);
    relative = relative.filename();
  }
  for (const std::string_view prefix : split_text(environment_variable(prefix_variable), ":")) {
    constexpr std::string_view origin = "${ORIGIN}";
    std::string folder(prefix);
    if (prefix.starts_with(origin))
      folder.replace(0, origin.size(), fs::absolute(path_).parent_path());
    places.push_back(folder / relative);
  }
  places.push_back(fs::path(path_).parent_path() / relative);
  places.push_back(relative);
  std::error_code ignored;
  places.push_back(fs::weakly_canonical(path_, ignored).parent_path() / relative);
  return places;
}

std::string OpenFile::path_at(haddr_t address) {
  const auto [place, is_new] = names_.emplace(address, "");
  if (is_new || is_writable_) {
    const hobj_ref_t reference = address;
    place->second = text_from([&](char* out, std::size_t size) {
      return H5Rget_name(id_, H5R_OBJECT, &reference, out, size);
    });
  }
  return place->second;
}

Object::Object(Handle opened, const std::shared_ptr<OpenFile>& from, const std::string& address)
    : owner_(from), id_(std::move(opened)) {
  const std::string action = "read " + address;
  const H5O_info_t info = basic_info(id_, action);
  place_ = info.addr;
  H5O_info_t root;
  check(H5Oget_info_by_name2(from->id(), "/", &root, H5O_INFO_BASIC, H5P_DEFAULT), action);
  if (info.fileno != root.fileno) {
    const std::string name =
        text_from([&](char* out, std::size_t size) { return H5Fget_name(id_, out, size); });
    owner_ = OpenFile::for_reading(File::open_for_reading(name));
    id_ = Handle(H5Oopen_by_addr(owner_->id(), place_), action);
  }
  owner_->objects_.insert(this);
}

Object::~Object() {
  const Lock lock;
  owner_->objects_.erase(this);
}

}  // namespace ndc::io::hdf5
