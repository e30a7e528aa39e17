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

/// The scale of the first axis, if it is unlimited.
DatasetPtr growing_scale(const Dataset& dataset) {
  const DatasetPtr scale = scales_of(dataset).at(0);
  return scale && scale->limits()[0] == H5S_UNLIMITED ? scale : nullptr;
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
      write_and_link(options.append ? with_coordinates_to_append(items)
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

  /// An unlimited dimension's coordinates grow along with an array that has some to add.
  std::vector<Item> with_coordinates_to_append(std::span<const Item> given) const {
    std::vector<Item> items(given.begin(), given.end());
    for (const Item& item : given) {
      const std::optional<Member> added =
          item.structure ? item.structure->dimensions[0].coordinates() : std::nullopt;
      const Lock lock;
      const DatasetPtr old = added ? find_dataset(output_, item.path) : nullptr;
      const DatasetPtr scale =
          old && old->shape.size() == item.shape().size() ? growing_scale(*old) : nullptr;
      const std::optional<Member> before =
          scale && scale->shape[0] == old->shape[0] ? coordinates_in(scale) : std::nullopt;
      if (!before || kind_name(*before) != kind_name(*added) || stores_encoded_numbers(scale->id()))
        continue;
      const std::string path = output_.opened->path_at(scale->object->place()).substr(1);
      if (std::none_of(items.begin(), items.end(),
                       [&](const Item& other) { return other.path == path; }))
        items.push_back(item_copying(*added, path));
    }
    return items;
  }

  void write_and_link(std::vector<Item> items, const StoreOptions& options,
                      std::vector<DatasetPtr>& extended) {
    Ties ties(output_, options);
    const std::vector<DatasetPtr> old = make_room(items, options, ties);
    std::vector<DatasetPtr> written(items.size());
    std::vector<ObjectPtr> sparse(items.size());
    Index links = 0;
    for (std::size_t index = 0; index < items.size(); ++index) {
      Item& item = items[index];
      links += std::ssize(split_member_path(item.path)) +
               2 * std::ssize(dimension_names_in(item.structure));
      if (is_sparse(item.structure)) {
        sparse[index] = write_sparse_group(output_, item, options);
      } else if (!item.is_group()) {
        written[index] = old[index] ? append(old[index], item, options, extended, ties)
                                    : write_dataset(output_, item, options);
      }
    }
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
      saved_[path] = [group = sparse[index], address = output_.file->name() + ":/" + path](
                         bool raw) { return open_group(group, address, raw); };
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
      const std::string address = output_.file->name() + ":/" + item.path;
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

  /// Extends the dataset if it was made to grow. Otherwise writes a longer one that is. The item is
  /// left with the dimensions that the result must be tied to.
  DatasetPtr append(const DatasetPtr& old, Item& item, StoreOptions options,
                    std::vector<DatasetPtr>& extended, Ties& ties) const {
    std::optional<Lock> lock(std::in_place);
    if (stores_encoded_numbers(old->id())) {
      throw Error("cannot append to {}: its numbers are packed, or in MATLAB's order", old->address)
          .hint("save the concatenation under another name");
    }
    const Member before = open_dataset(old, {.raw = true});
    const Index rows = rows_added(before, item);
    const Member named = open_dataset(old, {});
    const bool extends = can_extend(*old, item, rows);
    const bool stays_tied = extends && (growing_scale(*old) || !scales_of(*old)[0]);
    if (!stays_tied) ties.release(old);
    lock.reset();
    const StructurePtr dimensions = appended_dimensions(named, item);
    item.structure = stays_tied ? nullptr : dimensions;
    if (extends) {
      extended.push_back(old);
      extend(output_, *old, item, rows);
      lock.emplace();
      return std::make_shared<Dataset>(old->object, old->address);
    }
    lock.emplace();
    is_taken(output_, item, true);
    require_own_elements(*old);
    const Metadata metadata = metadata_of(before);
    if (options.chunks.empty()) options.chunks = metadata.chunks;
    if (!options.compression && !metadata.filters.empty()) {
      const std::string& last = metadata.filters.back();
      options.compression = Compression::parse(last == "zstd" || last == "lzf" ? last : "gzip");
    }
    Item longer = appended(before, item);
    if (dimensions) longer.metadata.spent_attributes.emplace_back("DIMENSION_LABELS");
    lock.reset();
    return write_dataset(output_, longer, options, old.get());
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

std::unique_ptr<Edit> edit_hdf5(const std::string& path, const StoreOptions& options) {
  return std::make_unique<hdf5::Hdf5Edit>(path, options.in_place);
}

}  // namespace ndc
