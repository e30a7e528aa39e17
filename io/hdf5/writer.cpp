#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "engine/core/settings.h"
#include "engine/core/warnings.h"
#include "io/appending.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/conventions.h"
#include "io/hdf5/dataset_writer.h"
#include "io/hdf5/edited_group.h"
#include "io/hdf5/hdf5.h"
#include "io/hdf5/links.h"
#include "io/replacement.h"

namespace ndc::hdf5 {
namespace {

/// Throws unless all the items can be there at once, and --chunks suits one of them.
void check_together(std::span<const Item> items, const StoreOptions& options,
                    const std::string& file) {
  std::set<std::string> arrays;
  bool chunks_suit = options.chunks.empty();
  for (const Item& item : items) {
    if (item.is_group()) continue;
    if (!arrays.insert(item.path).second)
      throw Error("two members would both be {}:/{}", file, item.path);
    chunks_suit = chunks_suit || item.shape().size() == options.chunks.size();
  }
  for (const Item& item : items) {
    for (auto end = item.is_group() ? item.path.size() : item.path.rfind('/');
         end != std::string::npos && end > 0; end = item.path.rfind('/', end - 1)) {
      if (arrays.contains(item.path.substr(0, end)))
        throw Error("{}:/{} would be both an array and a group", file, item.path.substr(0, end));
    }
  }
  if (chunks_suit) return;
  if (items.size() > 1) throw Error("no array has as many axes as the chunks {}", options.chunks);
  throw Error("the chunks {} do not suit shape {}", options.chunks,
              items[0].is_group() ? Shape() : items[0].shape())
      .hint("give one length for each axis");
}

/// Throws if a longer copy could not take the dataset's place for all who use it.
void require_own_elements(const Dataset& dataset) {
  const H5O_info_t info = basic_info(dataset.id(), "read " + dataset.address);
  const bool is_elsewhere =
      H5Pget_layout(dataset.creation) == H5D_VIRTUAL || H5Pget_external_count(dataset.creation) > 0;
  if (info.rc <= 1 && !is_elsewhere) return;
  throw Error("cannot append to {}: it cannot grow, and {}", dataset.address,
              is_elsewhere ? "its elements are in other files"
                           : "it has another name, which would keep the old rows")
      .hint("save the concatenation instead");
}

/// Edits a copy of the file, or with --in-place the file itself. Each dataset is written without a
/// name, and all are linked once they are whole.
class Hdf5Edit final : public Edit {
 public:
  Hdf5Edit(const std::string& path, bool in_place)
      : replacement_(path), in_place_(in_place && replacement_.replaces_content()) {
    const FilePtr& original = replacement_.original();
    if (replacement_.replaces_content() && !is_hdf5(*original)) {
      throw Error("cannot save into {}: it exists and is not in HDF5 format", path);
    }
    if (in_place_) {
      open_in_place(path);
      return;
    }
    if (original && original->size() > 1024 * mebibyte) {
      advise(Error("{} has {}, and saving into it first copies it", path,
                   byte_size_text(original->size()))
                 .hint("--in-place skips the copy, at the risk that a kill or a crash damages the "
                       "whole file"));
    }
    if (original) replacement_.copy_original();
    // Before the library writes its first bytes, from which it would not recover.
    if (!replacement_.replaces_content()) replacement_.scratch_file()->reserve(0, 32 * kibibyte);
    const Lock lock;
    output_ = {OpenFile::for_draft(replacement_.draft(), replacement_.draft_path()),
               replacement_.draft()};
  }

  ~Hdf5Edit() override {
    const Lock lock;
    if (!in_place_ || !output_.opened->is_writable()) return;
    try {
      finish();
    } catch (const Error& failure) {
      advise(failure);  // The failure that ended the save is on its way.
    }
  }
  Hdf5Edit(const Hdf5Edit&) = delete;
  Hdf5Edit& operator=(const Hdf5Edit&) = delete;

  void save(std::span<const Item> items, const StoreOptions& options) override {
    require_unspoiled();
    check_together(items, options, output_.file->name());
    std::vector<DatasetPtr> extended;
    try {
      write_and_link(items, options, extended);
    } catch (const Error& error) {
      if (error.cause() == Error::Cause::spoiled_file) spoiled_by_ = error;
      undo(extended);
      throw;
    } catch (...) {
      undo(extended);
      throw;
    }
  }

  GroupPtr content(const ReadOptions& options) const override {
    SavedMembers saved{{}, saved_groups_};
    for (const auto& entry : saved_) {
      saved.arrays[entry.first] = [dataset = entry.second, raw = options.raw] {
        const Lock lock;
        return open_dataset(dataset, {.raw = raw});
      };
    }
    const std::string& name = output_.file->name();
    const GroupPtr original =
        replacement_.replaces_content()
            ? std::get<GroupPtr>(open_hdf5(File::open_for_reading(name), options))
            : nullptr;
    return edited_group(name + ":/", original, std::move(saved));
  }

  void commit() override {
    require_unspoiled();
    const Lock lock;
    finish();
    if (!in_place_) return replacement_.commit();
    if (fsync(output_.file->descriptor()) != 0) throw os_error("write", output_.file->name());
  }

 private:
  void open_in_place(const std::string& path) {
    replacement_.original()->unlock();
    const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (descriptor < 0) throw os_error("write", path);
    const auto file = std::make_shared<File>(descriptor, path);
    const Lock lock;
    output_ = {OpenFile::for_reading(File::open_for_reading(path)), file};
    output_.opened->start_writing(path);
  }

  void require_unspoiled() const {
    if (spoiled_by_) throw Error(*spoiled_by_).hint("the file keeps none of this run's saves");
  }

  void undo(const std::vector<DatasetPtr>& extended) {
    try {
      for (const DatasetPtr& dataset : extended) restore_shape(output_, *dataset);
    } catch (const Error& error) {
      if (!spoiled_by_) spoiled_by_ = error;
    }
  }

  void write_and_link(std::span<const Item> items, const StoreOptions& options,
                      std::vector<DatasetPtr>& extended) {
    const std::vector<DatasetPtr> old = make_room(items, options);
    std::vector<DatasetPtr> written(items.size());
    const std::string& file = output_.file->name();
    const bool is_netcdf = file.ends_with(".nc") || file.ends_with(".nc4");
    Index links = 0;
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Item& item = items[index];
      links += std::ssize(split_member_path(item.path));
      if (is_netcdf && !old[index] && !item.metadata.dimension_names.empty()) {
        warn(Error("the arrays that are copied to {} lose their ties to their dimensions", file)
                 .hint("netCDF readers will guess them from the shapes"));
      }
      if (item.is_group()) continue;
      written[index] = old[index] ? append(old[index], item, options, extended)
                                  : write_dataset(output_, item, options);
    }
    const Lock lock;
    // So that a full disk cannot leave only some of them linked.
    output_.reserve(links * kibibyte);
    for (const Item& item : items) {
      if (!item.is_group()) continue;
      write_attributes(output_, open_or_create_group(output_, item.path), item.metadata);
      GroupPtr& attributes = saved_groups_[item.path];
      if (item.metadata.attributes) attributes = item.metadata.attributes;
    }
    for (std::size_t index = 0; index < items.size(); ++index) {
      const DatasetPtr& dataset = written[index];
      if (!dataset) continue;
      if (!old[index] || dataset->object != old[index]->object)
        link(output_, dataset->id(), items[index].path);
      saved_[items[index].path] = dataset;
    }
    output_.flush();
  }

  void finish() {
    saved_.clear();
    output_.flush();
    output_.opened->finish_writing();
  }

  /// Checks every path, and gives the datasets that are to be appended to.
  std::vector<DatasetPtr> make_room(std::span<const Item> items,
                                    const StoreOptions& options) const {
    const Lock lock;
    std::vector<DatasetPtr> old(items.size());
    // A failure of the first save drops the copy, so the space of what it replaces can be used
    // again.
    const bool is_expendable = !in_place_ && saved_.empty() && saved_groups_.empty();
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Item& item = items[index];
      if (!is_taken(output_, item, !options.append && !options.no_clobber) || item.is_group())
        continue;
      const std::string address = output_.file->name() + ":/" + item.path;
      if (options.no_clobber) throw already_exists(address);
      if (options.append) {
        old[index] = std::make_shared<Dataset>(
            std::make_shared<Object>(open_inside(output_, item.path), output_.opened, address),
            address);
      } else if (is_expendable) {
        unlink(output_, item.path);
      }
    }
    return old;
  }

  /// Extends the dataset if it was made to grow. Otherwise writes a longer one that is.
  DatasetPtr append(const DatasetPtr& old, const Item& item, StoreOptions options,
                    std::vector<DatasetPtr>& extended) const {
    std::optional<Lock> lock(std::in_place);
    if (stores_encoded_numbers(old->id())) {
      throw Error("cannot append to {}: its numbers are packed, or in MATLAB's order", old->address)
          .hint("save the concatenation under another name");
    }
    const Member before = open_dataset(old, {.raw = true});
    const Index rows = rows_added(before, item);
    if (can_extend(*old, item, rows)) {
      lock.reset();
      extended.push_back(old);
      extend(output_, *old, item, rows);
      lock.emplace();
      return std::make_shared<Dataset>(old->object, old->address);
    }
    is_taken(output_, item, true);
    require_own_elements(*old);
    const Metadata metadata = metadata_of(before);
    if (options.chunks.empty()) options.chunks = metadata.chunks;
    if (!options.compression && !metadata.filters.empty()) {
      const std::string& last = metadata.filters.back();
      options.compression = Compression::parse(last == "zstd" || last == "lzf" ? last : "gzip");
    }
    lock.reset();
    return write_dataset(output_, appended(before, item), options, old.get());
  }

  Replacement replacement_;
  bool in_place_;
  std::optional<Error> spoiled_by_;
  Output output_;
  std::map<std::string, DatasetPtr> saved_;
  std::map<std::string, GroupPtr> saved_groups_;
};

}  // namespace
}  // namespace ndc::hdf5

namespace ndc {

std::unique_ptr<Edit> edit_hdf5(const std::string& path, const StoreOptions& options) {
  return std::make_unique<hdf5::Hdf5Edit>(path, options.in_place);
}

}  // namespace ndc
