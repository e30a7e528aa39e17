#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "io/conventions/saving/anndata_items.h"
#include "io/conventions/saving/edited_group.h"
#include "io/formats/hdf5/hdf5.h"
#include "io/formats/hdf5/reader.h"
#include "io/formats/hdf5/writer/append_plan.h"
#include "io/formats/hdf5/writer/appended_rows.h"
#include "io/formats/hdf5/writer/array_groups.h"
#include "io/formats/hdf5/writer/attribute_writer.h"
#include "io/formats/hdf5/writer/dataset_writer.h"
#include "io/formats/hdf5/writer/dimension_scales.h"
#include "io/formats/hdf5/writer/item_checks.h"
#include "io/formats/hdf5/writer/links.h"
#include "io/formats/hdf5/writer/netcdf_items.h"
#include "io/formats/hdf5/writer/netcdf_numbering.h"
#include "io/store/paths.h"
#include "io/store/replacement.h"

namespace ndc::io::hdf5 {
namespace {

/// Edits a copy of the file, or with --in-place the file itself. Each dataset is written without a
/// name, and all are linked once they are whole.
class Hdf5Edit final : public Edit {
 public:
  Hdf5Edit(Replacement& replacement, bool in_place, bool is_anndata)
      : replacement_(replacement),
        in_place_(in_place && replacement_.replaces_content()),
        is_anndata_(is_anndata) {
    const std::string& path = replacement_.draft()->name();
    const FilePtr& original = replacement_.original();
    if (replacement_.replaces_content() && !is_hdf5(*original)) throw not_in_format(path, "HDF5");
    if (in_place_) {
      open_in_place(path);
      return;
    }
    if (replacement_.replaces_content() && original->size() > 1024 * mebibyte) {
      advise(Error("{} has {}, and saving into it first copies it", path,
                   byte_size_text(original->size()))
                 .hint("--in-place skips the copy, at the risk that a kill or a crash damages the "
                       "whole file"));
    }
    if (replacement_.replaces_content()) replacement_.copy_original();
    // Check for disk space first: the library does not recover from a failure of its first write.
    if (!replacement_.replaces_content()) replacement_.scratch_file()->reserve(0, 32 * kibibyte);
    const Lock lock;
    output_ = {OpenFile::for_draft(replacement_.draft(), replacement_.draft_path()),
               replacement_.draft()};
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): the library has started, so locking cannot fail.
  ~Hdf5Edit() override {
    const Lock lock;
    if (!in_place_ || !output_.opened->is_writable()) return;
    try {
      finish();
    } catch (const Error& failure) {
      advise(failure);  // The error that ended the save is already propagating.
    }
  }
  Hdf5Edit(const Hdf5Edit&) = delete;
  Hdf5Edit& operator=(const Hdf5Edit&) = delete;

  void save(std::span<const Item> items, const StoreOptions& options) override {
    require_unspoiled();
    check_together(items, options, output_.file->name());
    std::vector<DatasetPtr> extended;
    try {
      write_and_link(prepared(items, options), options, extended);
      if (!options.history.empty()) history_ = options.history;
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
    SavedMembers saved{{}, saved_groups_, cleared_};
    for (const auto& entry : saved_) {
      saved.arrays[entry.first] = [open = entry.second, options] {
        const Lock lock;
        return open(options);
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
    complete_netcdf();
    output_.flush();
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
    output_.opened->start_writing(file);
  }

  void require_unspoiled() const {
    if (spoiled_by_) throw Error(*spoiled_by_).hint("the file keeps none of this run's saves");
  }

  void undo(const std::vector<DatasetPtr>& extended) {
    try {
      for (const DatasetPtr& dataset : extended) set_shape(output_, *dataset, dataset->shape);
    } catch (const Error& error) {
      if (!spoiled_by_) spoiled_by_ = error;
    }
  }

  /// Adapts the items to the file's data model, and plans any appending.
  AppendPlan prepared(std::span<const Item> given, const StoreOptions& options) {
    output_.cleared = options.outdated;
    if (options.replace) output_.cleared.push_back(given[0].path);
    if (!options.replace && !options.append && !options.no_clobber)
      warn_of_members_left(output_, given);
    std::vector<Item> items(given.begin(), given.end());
    if (is_anndata_) {
      items = for_anndata(std::get<GroupPtr>(content({})), output_.cleared, std::move(items),
                          options.append);
    } else if (output_.is_netcdf()) {
      items = for_netcdf(output_, std::move(items), options);
    }
    return options.append ? plan_append(output_, std::move(items)) : AppendPlan{std::move(items)};
  }

  void write_and_link(AppendPlan plan, const StoreOptions& options,
                      std::vector<DatasetPtr>& extended) {
    std::vector<Item>& items = plan.items;
    ReleasedScales released(output_, options.append);
    const std::vector<DatasetPtr> old = check_and_release(items, options, released);
    std::vector<DatasetPtr> written(items.size());
    std::vector<ObjectPtr> array_groups(items.size());
    PendingFills fills;
    Index links = 0;
    for (std::size_t index = 0; index < items.size(); ++index) {
      Item& item = items[index];
      links += std::ssize(split_member_path(item.path)) +
               2 * std::ssize(dimension_names_in(item.structure));
      if (item.is_group() || item.link_target) continue;
      if (old[index]) {
        const Index first_row =
            plan.first_rows
                .try_emplace(item.path, old[index]->shape.empty() ? 0 : old[index]->shape[0])
                .first->second;
        written[index] =
            append_to(output_, old[index], item, first_row, options, extended, released);
      } else if (ObjectPtr group = write_array_group(output_, item, options)) {
        array_groups[index] = std::move(group);
      } else {
        if (is_encoded_as(item.metadata, ElementEncoding::Kind::anndata))
          item.metadata = without_element_encoding(std::move(item.metadata));
        written[index] = start_dataset(output_, item, options, fills);
      }
    }
    fills.finish();
    const auto is_new = [&](std::size_t index) {
      return written[index] && (!old[index] || written[index]->object != old[index]->object);
    };
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Lock lock;
      if (old[index] && is_new(index)) released.require_replaceable(old[index], items[index]);
    }
    DimensionScales scales(output_, released);
    scales.plan(items, written);

    const Lock lock;
    // Reserve space first, so that a full disk cannot leave only some of the items linked.
    output_.reserve(links * kibibyte);
    released.detach();
    for (const std::string& path : std::exchange(output_.cleared, {})) {
      clear(output_, path);
      forget_saved(netcdf_path(path));
    }
    for (const Item& item : items) {
      if (!item.is_group()) continue;
      write_attributes(output_, open_or_create_group(output_, item.path), item.metadata);
      Metadata& saved = saved_groups_[item.path];
      saved = merged_attributes(saved, item.metadata);
      for (const std::string& name : item.metadata.deleted_attributes)
        saved.deleted_attributes.push_back(name);
    }
    for (std::size_t index = 0; index < items.size(); ++index) {
      const std::string& path = items[index].path;
      needs_numbering_ = needs_numbering_ || !old[index] || is_new(index) || items[index].structure;
      Object::close_surplus();
      if (is_new(index)) {
        link(output_, written[index]->id(), path);
        written[index]->object->note_linked();
      }
      if (written[index]) note_saved(path, written[index]);
      if (!array_groups[index]) continue;
      link(output_, array_groups[index]->id(), path);
      note_saved_group(path, array_groups[index]);
    }
    for (const Item& item : items) {
      if (item.link_target) write_link(item);
    }
    for (const auto& [path, scale] : scales.attach()) note_saved(path, scale);
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (old[index] && output_.is_netcdf()) extend_variables_beside(output_, written[index]);
    }
    // Contiguous numbers are in the file already, and a flush takes longer than a small save.
    const bool is_written_directly = items.size() == 1 && items[0].numbers && !items[0].structure &&
                                     written[0] && written[0]->chunk().empty();
    if (in_place_ || !is_written_directly) output_.flush();
  }

  void write_link(const Item& item) {
    link_again(output_, *item.link_target, item.path, item.metadata.link.is_soft);
    if (const DatasetPtr dataset = find_dataset(output_, *item.link_target))
      return note_saved(item.path, dataset);
    const std::string path = item.link_target->empty() ? "/" : *item.link_target;
    note_saved_group(
        item.path, std::make_shared<Object>(open_inside(output_, path), output_.opened, item.path));
  }

  void note_saved(const std::string& path, const DatasetPtr& dataset) {
    saved_[netcdf_path(path)] = [dataset](const ReadOptions& options) {
      return open_dataset(dataset, options);
    };
  }

  void note_saved_group(const std::string& path, const ObjectPtr& group) {
    saved_[path] = [group, address = output_.address_of(path)](const ReadOptions& options) {
      return open_group(group, address, options);
    };
  }

  void forget_saved(const std::string& path) {
    const auto is_cleared = [&](const auto& entry) { return is_within(entry.first, path); };
    std::erase_if(saved_, is_cleared);
    std::erase_if(saved_groups_, is_cleared);
    cleared_.insert(path);
  }

  /// This visits every dataset, so it runs only before another program can read the file.
  void complete_netcdf() {
    if (!output_.is_netcdf()) return;
    if (!history_.empty()) add_history(output_, history_);
    if (!std::exchange(needs_numbering_, false)) return;
    number_dimensions(output_);
    update_data_model(output_);
  }

  void finish() {
    saved_.clear();
    complete_netcdf();
    output_.flush();
    output_.opened->finish_writing();
  }

  /// Checks every path, releases what is replaced, and gives the datasets that are to be appended
  /// to.
  std::vector<DatasetPtr> check_and_release(std::span<const Item> items,
                                            const StoreOptions& options,
                                            ReleasedScales& released) const {
    const Lock lock;
    released.release_cleared();
    std::vector<DatasetPtr> old(items.size());
    std::vector<std::pair<const Item*, DatasetPtr>> replaced;
    for (std::size_t index = 0; index < items.size(); ++index) {
      const Item& item = items[index];
      if (!is_taken(output_, item, !options.append && !options.no_clobber) || item.is_group())
        continue;
      const std::string address = output_.address_of(item.path);
      const DatasetPtr dataset = find_dataset(output_, item.path);
      // A dimension without coordinates is no member, and has no rows to follow.
      const bool is_bare = dataset && is_bare_dimension(dataset->id());
      if (options.no_clobber && !is_bare) throw already_exists(address);
      if (!options.append || is_bare || (is_anndata_ && dataset && dataset->shape == Shape{0})) {
        replaced.emplace_back(&item, find_scaled_dataset(item.path));
        if (replaced.back().second) released.release(replaced.back().second);
        continue;
      }
      Handle object = open_inside(output_, item.path);
      if (H5Iget_type(object) == H5I_GROUP) throw no_appending_to_parts(address);
      old[index] = dataset_in(output_.opened, std::move(object), address);
    }
    for (const auto& [item, dataset] : replaced) {
      if (dataset) released.require_replaceable(dataset, *item);
    }
    // A failure of the first save drops the copy, so the space of what it replaces can be used
    // again.
    if (in_place_ || !saved_.empty() || !saved_groups_.empty()) return old;
    released.detach();
    for (auto& [item, dataset] : replaced) {
      const bool is_needed = dataset && is_scale(dataset->id());
      dataset = nullptr;
      if (!is_needed) unlink(output_, item->path);
    }
    return old;
  }

  /// Null unless it has scales, or is one.
  DatasetPtr find_scaled_dataset(const std::string& path) const {
    const auto has = [&](const char* name) {
      return H5Aexists_by_name(output_.id(), path.c_str(), name, H5P_DEFAULT) > 0;
    };
    H5L_info_t link;
    check(H5Lget_info(output_.id(), path.c_str(), &link, H5P_DEFAULT), output_.action());
    return link.type == H5L_TYPE_HARD && (has("DIMENSION_LIST") || has("REFERENCE_LIST"))
               ? find_dataset(output_, path)
               : nullptr;
  }

  Replacement& replacement_;
  bool in_place_;
  bool is_anndata_;
  bool needs_numbering_ = false;
  std::string history_;
  std::optional<Error> spoiled_by_;
  Output output_;
  std::map<std::string, std::function<Member(const ReadOptions&)>> saved_;
  std::map<std::string, Metadata> saved_groups_;
  std::set<std::string> cleared_;
};

}  // namespace
}  // namespace ndc::io::hdf5

namespace ndc::io {

void while_hdf5_edited_elsewhere(const std::string& path, const std::function<void()>& work) {
  const auto opened = [&] {
    const hdf5::Lock lock;
    return file_exists(path) ? hdf5::OpenFile::find(*File::open_for_reading(path)) : nullptr;
  }();
  if (!opened) return work();
  opened->file()->unlock();
  opened->file()->detect_changes(false);
  run_then(work, [&] {
    const hdf5::Lock lock;
    opened->finish_writing();
  });
}

std::unique_ptr<Edit> edit_hdf5(const Format& format, Replacement& replacement,
                                const StoreOptions& options) {
  return std::make_unique<hdf5::Hdf5Edit>(replacement, options.in_place,
                                          format.data_model == DataModel::anndata);
}

bool hdf5_stores(const ElementEncoding& elements) {
  // Only netCDF joins characters into strings.
  return elements.kind != ElementEncoding::Kind::other_float &&
         elements.kind != ElementEncoding::Kind::fits &&
         elements.kind != ElementEncoding::Kind::characters;
}

}  // namespace ndc::io
