#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "engine/core/settings.h"
#include "engine/core/warnings.h"
#include "io/address.h"
#include "io/hdf5/appended_rows.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/dataset_writer.h"
#include "io/hdf5/edited_group.h"
#include "io/hdf5/hdf5.h"
#include "io/hdf5/links.h"
#include "io/hdf5/sparse_groups.h"
#include "io/hdf5/ties.h"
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
      write_and_link(options.append ? with_coordinates_to_append(output_, items)
                                    : std::vector(items.begin(), items.end()),
                     options, extended);
    } catch (const Error& error) {
      if (error.cause() == Error::Cause::spoiled_file) spoiled_by_ = error;
      undo(extended);
      throw;
    } catch (...) {
      undo(extended);
      throw;
    }
  }

  Member content(const ReadOptions& options) const override {
    SavedMembers saved{{}, saved_groups_};
    for (const auto& entry : saved_) {
      saved.arrays[entry.first] = [open = entry.second, raw = options.raw] {
        const Lock lock;
        return open(raw);
      };
    }
    const std::string& name = output_.file->name();
    const GroupPtr original =
        replacement_.replaces_content()
            ? std::get<GroupPtr>(open_hdf5(File::open_for_reading(name), options))
            : nullptr;
    return edited_group(name + ":/", original, std::move(saved));
  }

  void copy_to(const File& empty) override {
    require_unspoiled();
    const Lock lock;
    output_.opened->while_closed(
        [&] { empty.copy_from(*output_.file, 0, 0, output_.file->size()); });
  }

  void commit() override {
    require_unspoiled();
    const Lock lock;
    finish();
    if (!in_place_) return replacement_.commit();
    output_.file->sync();
  }

 private:
  void open_in_place(const std::string& path) {
    replacement_.original()->unlock();
    const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (descriptor < 0) throw os_error("write", path);
    const auto file = std::make_shared<File>(descriptor, path, path);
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

  void write_and_link(std::vector<Item> items, const StoreOptions& options,
                      std::vector<DatasetPtr>& extended) {
    Ties ties(output_, options);
    const std::vector<DatasetPtr> old = make_room(items, options, ties);
    std::vector<DatasetPtr> written(items.size());
    std::vector<ObjectPtr> sparse(items.size());
    PendingFills fills;
    Index links = 0;
    for (std::size_t index = 0; index < items.size(); ++index) {
      Item& item = items[index];
      links += std::ssize(split_member_path(item.path)) +
               2 * std::ssize(dimension_names_in(item.structure));
      if (is_sparse(item.structure)) {
        sparse[index] = write_sparse_group(output_, item, options);
      } else if (!item.is_group()) {
        written[index] = old[index] ? append_to(output_, old[index], item, options, extended, ties)
                                    : start_dataset(output_, item, options, fills);
      }
    }
    fills.finish();
    const auto is_new = [&](std::size_t index) {
      return written[index] && (!old[index] || written[index]->object != old[index]->object);
    };
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Lock lock;
      if (old[index] && is_new(index)) ties.require_replaceable(old[index], items[index]);
    }
    ties.plan(items, written);

    const Lock lock;
    // So that a full disk cannot leave only some of them linked.
    output_.reserve(links * kibibyte);
    ties.untie();
    for (const Item& item : items) {
      if (!item.is_group()) continue;
      write_attributes(output_, open_or_create_group(output_, item.path), item.metadata);
      GroupPtr& attributes = saved_groups_[item.path];
      if (item.metadata.attributes) attributes = item.metadata.attributes;
    }
    for (std::size_t index = 0; index < items.size(); ++index) {
      const std::string& path = items[index].path;
      if (is_new(index)) link(output_, written[index]->id(), path);
      if (written[index]) note_saved(path, written[index]);
      if (!sparse[index]) continue;
      link(output_, sparse[index]->id(), path);
      saved_[path] = [group = sparse[index], address = output_.address_of(path)](bool raw) {
        return open_group(group, address, raw);
      };
    }
    for (const auto& [path, scale] : ties.tie()) note_saved(path, scale);
    output_.flush();
  }

  void note_saved(const std::string& path, const DatasetPtr& dataset) {
    saved_[path] = [dataset](bool raw) { return open_dataset(dataset, {.raw = raw}); };
  }

  void finish() {
    saved_.clear();
    output_.flush();
    output_.opened->finish_writing();
  }

  /// Checks every path, and gives the datasets that are to be appended to.
  std::vector<DatasetPtr> make_room(std::span<const Item> items, const StoreOptions& options,
                                    Ties& ties) const {
    const Lock lock;
    std::vector<DatasetPtr> old(items.size());
    std::vector<std::pair<const Item*, DatasetPtr>> replaced;
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Item& item = items[index];
      if (!is_taken(output_, item, !options.append && !options.no_clobber) || item.is_group())
        continue;
      const std::string address = output_.address_of(item.path);
      if (options.no_clobber) throw already_exists(address);
      if (!options.append) {
        replaced.emplace_back(&item, find_tied_dataset(item.path));
        if (replaced.back().second) ties.release(replaced.back().second);
        continue;
      }
      Handle object = open_inside(output_, item.path);
      if (H5Iget_type(object) == H5I_GROUP)
        throw Error("cannot append to the sparse array {}", address)
            .hint("save the concatenation instead");
      old[index] = std::make_shared<Dataset>(
          std::make_shared<Object>(std::move(object), output_.opened, address), address);
    }
    for (const auto& [item, dataset] : replaced) {
      if (dataset) ties.require_replaceable(dataset, *item);
    }
    // A failure of the first save drops the copy, so the space of what it replaces can be used
    // again.
    if (in_place_ || !saved_.empty() || !saved_groups_.empty()) return old;
    ties.untie();
    for (auto& [item, dataset] : replaced) {
      const bool is_needed = dataset && is_scale(dataset->id());
      dataset = nullptr;
      if (!is_needed) unlink(output_, item->path);
    }
    return old;
  }

  /// Null unless it has scales, or is one.
  DatasetPtr find_tied_dataset(const std::string& path) const {
    const auto has = [&](const char* name) {
      return H5Aexists_by_name(output_.id(), path.c_str(), name, H5P_DEFAULT) > 0;
    };
    H5L_info_t link;
    check(H5Lget_info(output_.id(), path.c_str(), &link, H5P_DEFAULT), output_.action());
    return link.type == H5L_TYPE_HARD && (has("DIMENSION_LIST") || has("REFERENCE_LIST"))
               ? find_dataset(output_, path)
               : nullptr;
  }

  Replacement replacement_;
  bool in_place_;
  std::optional<Error> spoiled_by_;
  Output output_;
  std::map<std::string, std::function<Member(bool raw)>> saved_;
  std::map<std::string, GroupPtr> saved_groups_;
};

}  // namespace
}  // namespace ndc::hdf5

namespace ndc {

void while_written_elsewhere(const std::string& path, const std::function<void()>& work) {
  const auto opened = [&] {
    const hdf5::Lock lock;
    return file_exists(path) ? hdf5::OpenFile::find(*File::open_for_reading(path)) : nullptr;
  }();
  if (!opened) return work();
  opened->file()->unlock();
  opened->file()->watch(false);
  run_then(work, [&] {
    const hdf5::Lock lock;
    opened->finish_writing();
  });
}

std::unique_ptr<Edit> edit_hdf5(const std::string& path, const StoreOptions& options) {
  return std::make_unique<hdf5::Hdf5Edit>(path, options.in_place);
}

}  // namespace ndc
