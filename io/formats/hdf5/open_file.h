#pragma once

#include <functional>
#include <list>
#include <map>

#include "engine/storage/file.h"
#include "io/formats/hdf5/library.h"

// The Lock must be held for everything here but the destructors.

namespace ndc::io::hdf5 {

class Object;

/// A file as the library has it open. There is one for each file, however often it is loaded: the
/// library would serve a second opening from the first one's cache, whatever has changed.
///
/// The library cannot change between reading and writing while anything in a file is open, so this
/// closes and reopens the Objects around such a change. ndc takes the file's lock itself, as the
/// library's fails on some file systems that have none.
class OpenFile {
 public:
  /// Holds a shared lock. Throws if another program writes the file.
  static std::shared_ptr<OpenFile> for_reading(const FilePtr& file);

  /// Null unless this process has the file open.
  static std::shared_ptr<OpenFile> find(const File& file);

  /// Opens a private copy for writing, or starts an HDF5 file in it if it is empty.
  static std::shared_ptr<OpenFile> for_draft(const FilePtr& draft, const std::string& path);

  OpenFile(FilePtr file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  hid_t id() const { return id_; }
  const FilePtr& file() const { return file_; }

  /// Where a file that this one names may be, in the order in which the library looks. The
  /// environment variable `prefix_variable` may list folders.
  std::vector<std::string> places_for(const std::string& name, const char* prefix_variable) const;

  /// Whether its name says so, or netCDF wrote it.
  bool is_netcdf() const { return is_netcdf_; }

  /// A path to the object at that address, or "". Finding one searches the whole file.
  std::string path_at(haddr_t address);

  /// A cache of the lengths of netCDF dimensions, by address. Reopening the file clears it.
  std::map<haddr_t, Index>& dimension_lengths() { return dimension_lengths_; }

  /// Takes an exclusive lock through `writable`, the same file. Throws if another program has it
  /// open.
  void start_writing(const FilePtr& writable);

  /// Leaves the file complete on disk. What is still open in it can then be read.
  void finish_writing();

  /// Closes a file that is being written for the duration of `work`. In the newest format, an open
  /// file carries a mark that makes readers refuse it.
  void while_closed(const std::function<void()>& work);

  bool is_writable() const { return is_writable_; }

  /// Must come before a link is removed, as the library deletes an object that is not open with its
  /// last link.
  void open_objects_at(const std::string& path);

  /// As File::reserve(), but it remembers how far space is reserved.
  void reserve(const File& writable, Index offset, Index bytes);
  void forget_reserved() { reserved_end_ = 0; }

 private:
  friend class Object;

  void open(unsigned mode);
  void close();
  void share_lock();

  FilePtr file_;
  FilePtr writable_;  ///< Holds the lock while the file is written in place.
  std::string path_;
  Handle id_;
  bool is_writable_ = false;
  bool is_netcdf_ = false;
  Index reserved_end_ = 0;
  std::multimap<haddr_t, Object*> objects_;
  std::map<haddr_t, std::string> names_;
  std::map<haddr_t, Index> dimension_lengths_;
};

/// A group or a dataset, which stays what it is even if its link goes. The library takes some 20
/// KiB for each that is open, so among many the oldest are closed until they are used again.
class Object {
 public:
  /// `opened` was reached from `from`, though perhaps through a link to another file.
  Object(Handle opened, const std::shared_ptr<OpenFile>& from, const std::string& address);
  ~Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  /// These two are valid while the Lock is held, until close_surplus() is called.
  hid_t id() const;
  hid_t dataset_creation() const;

  /// Says that it has just been given a link, which makes it cheaper to close.
  void note_linked() const { is_linked_ = true; }

  /// Taking the Lock, where it was not held, does this too.
  static void close_surplus();

  const std::shared_ptr<OpenFile>& owner() const { return owner_; }
  const FilePtr& file() const { return owner_->file(); }
  haddr_t place() const { return place_; }

 private:
  friend class OpenFile;

  /// All that are open, oldest first.
  static std::list<const Object*>& open_objects();
  void close() const;

  std::shared_ptr<OpenFile> owner_;
  haddr_t place_;
  mutable Handle id_;
  mutable Handle creation_;
  mutable bool is_linked_ = false;
  mutable std::optional<std::list<const Object*>::iterator> among_open_;
  std::multimap<haddr_t, Object*>::iterator in_owner_;
};
using ObjectPtr = std::shared_ptr<const Object>;

}  // namespace ndc::io::hdf5
