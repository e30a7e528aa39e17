#include "io/formats/hdf5/open_file.h"

#include <filesystem>

#include "engine/base/machine.h"
#include "io/formats/format.h"
#include "io/formats/hdf5/link_count.h"
#include "io/formats/hdf5/remote_driver.h"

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

/// The library counts an object's header as a tenth of the memory that it takes, and by default
/// comes to keep 32 MiB of them. Now its cache grows only for a single large entry.
void limit_metadata_cache(hid_t access, const std::string& action) {
  H5AC_cache_config_t config{};
  config.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  check(H5Pget_mdc_config(access, &config), action);
  config.set_initial_size = true;
  config.initial_size = config.min_size = 384 * kibibyte;
  config.incr_mode = H5C_incr__off;
  config.flash_threshold = 0.1;
  config.flash_multiple = 4;
  config.decr_mode = H5C_decr__off;
  check(H5Pset_mdc_config(access, &config), action);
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
  const FilePtr actual = file->is_remote() ? file : file_behind(opened->id_, file->name());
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
  limit_metadata_cache(access, action);
  // Before the format of HDF5 1.8, an attribute could not exceed 64 KiB.
  if (mode != H5F_ACC_RDONLY)
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_LATEST), action);
  if (mode == H5F_ACC_TRUNC) {
    const Handle creation = group_creation(H5P_FILE_CREATE, has_netcdf_name(file_->name()));
    id_ = Handle(H5Fcreate(path_.c_str(), mode, creation, access), action);
  } else if (file_->is_remote()) {
    id_ = Handle(open_through_driver(file_, access), action);
  } else {
    id_ = Handle(H5Fopen(path_.c_str(), mode, access), action);
  }
  is_writable_ = mode != H5F_ACC_RDONLY;
  is_netcdf_ = has_netcdf_name(file_->name()) || H5Aexists(id_, "_NCProperties") > 0;
}

void OpenFile::close() {
  const std::string action = "write " + file_->name();
  run_then(
      [&] {
        for (const auto& entry : objects_) entry.second->close();
      },
      [&] { is_writable_ = false; });
  forget_reserved();
  id_.close(action);
}

void OpenFile::open_objects_at(const std::string& path) {
  const std::string action = "write " + file_->name();
  H5L_info_t link;
  check(H5Lget_info(id_, path.c_str(), &link, H5P_DEFAULT), action);
  if (link.type != H5L_TYPE_HARD) return;
  for (const haddr_t place :
       objects_within(Handle(H5Oopen(id_, path.c_str(), H5P_DEFAULT), action)))
    for (auto [next, end] = objects_.equal_range(place); next != end; ++next) {
      next->second->id();
      next->second->is_linked_ = false;
    }
}

void OpenFile::reserve(const File& writable, Index offset, Index bytes) {
  // A little more saves a system call for each of many small members.
  constexpr Index ahead = 16 * kibibyte;
  if (offset + bytes <= reserved_end_) return;
  const Index more = reserved_end_ > 0 ? ahead : 0;
  writable.reserve(offset, bytes + more);
  reserved_end_ = offset + bytes + more;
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
  in_owner_ = owner_->objects_.emplace(place_, this);
  among_open_ = open_objects().insert(open_objects().end(), this);
}

Object::~Object() {
  const Lock lock;
  if (among_open_) open_objects().erase(*among_open_);
  owner_->objects_.erase(in_owner_);
}

std::list<const Object*>& Object::open_objects() {
  // It is never destroyed, as static objects may still hold files at exit.
  static auto* const objects = new std::list<const Object*>();
  return *objects;
}

hid_t Object::id() const {
  if (among_open_) return id_;
  file()->require_unchanged();
  id_ = Handle(H5Oopen_by_addr(owner_->id(), place_), "read " + file()->name());
  among_open_ = open_objects().insert(open_objects().end(), this);
  return id_;
}

hid_t Object::dataset_creation() const {
  if (creation_ == H5I_INVALID_HID)
    creation_ = Handle(H5Dget_create_plist(id()), "read " + file()->name());
  return creation_;
}

void Object::close() const {
  if (!among_open_) return;
  open_objects().erase(*std::exchange(among_open_, std::nullopt));
  creation_ = {};
  const std::string action = "write " + file()->name();
  // It may have no link yet, or a variable may still read an array that was replaced.
  if (owner_->is_writable() && !is_linked_ && basic_info(id_, action).rc <= 1)
    set_count_to_one_link(id_, action);
  id_.close(action);
}

void Object::close_surplus() {
  constexpr std::size_t most_open = 256;
  while (open_objects().size() > most_open) open_objects().front()->close();
}

}  // namespace ndc::io::hdf5
