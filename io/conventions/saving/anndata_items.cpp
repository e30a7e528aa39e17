#include "io/conventions/saving/anndata_items.h"

#include <algorithm>

#include "engine/storage/groups/attributes.h"
#include "io/conventions/categoricals.h"
#include "io/conventions/saving/appending.h"
#include "io/conventions/saving/categorical_parts.h"
#include "io/conventions/saving/edited_group.h"
#include "io/conventions/sparse_members.h"

namespace ndc::io {
namespace {

/// An array, or a group of them, whose first axes run along data frames.
struct Slot {
  std::string_view path;
  bool is_group;
  std::string_view frames;  ///< With spaces between them.
  bool has_more_axes = false;
};

constexpr std::array slots = std::to_array<Slot>({{"obs", true, "obs"},
                                                  {"var", true, "var"},
                                                  {"raw/var", true, "raw/var"},
                                                  {"X", false, "obs var"},
                                                  {"layers", true, "obs var"},
                                                  {"obsm", true, "obs", true},
                                                  {"varm", true, "var", true},
                                                  {"obsp", true, "obs obs"},
                                                  {"varp", true, "var var"},
                                                  {"raw/X", false, "obs raw/var"},
                                                  {"raw/varm", true, "raw/var", true}});

constexpr std::string_view main_frames = "obs var raw/var";

std::string index_name(const Metadata& frame) {
  const std::string name = lone_string(find_attribute(frame, "_index"));
  return name.empty() ? "_index" : name;
}

/// A data frame counts as its rows, and a nullable column as its values.
std::optional<Shape> element_shape(const Member& member) {
  const GroupPtr group = plain_group_in(member);
  if (!group) return shape_of(member);
  const Metadata metadata = group->metadata();
  // With --raw, a sparse array is a group.
  if (encoding_type(metadata).ends_with("_matrix"))
    return read_lengths(find_attribute(metadata, "shape"), group->address());
  for (const std::string& name :
       {index_name(metadata), std::string("codes"), std::string("values")}) {
    if (const std::optional<Member> part = group->find(name)) return shape_of(*part);
  }
  return std::nullopt;
}

/// anndata reads strings of a fixed size as ASCII, and fails on any other.
Member with_variable_strings(const Member& records) {
  if (const SourcePtr text = text_in(records)) return with_string_storage(text, {});
  const GroupPtr table = table_in(records);
  if (!table) return records;
  Listing listing = listing_of(table);
  for (auto& column : listing.members)
    column.second = [open = column.second] { return with_variable_strings(open()); };
  return listed_group(std::move(listing));
}

/// Appended rows are stored like the old ones, so a column of a fixed size must get only ASCII.
void require_ascii_where_fixed(const Member& old, const GroupPtr& added) {
  const GroupPtr table = table_in(old);
  for (const std::string& name : table ? table->names() : Strings()) {
    const SourcePtr before = text_in(member_at(table, name));
    const std::optional<Member> column = added->find(name);
    if (!before || string_storage_of(*before).fixed_bytes == 0 || !column || !text_in(*column))
      continue;
    for_each_batch(*text_in(*column), [&](Index /*first*/, const Strings& strings) {
      for (const std::string& string : strings) {
        if (std::ranges::all_of(string, isascii)) continue;
        throw Error("cannot append '{}' to {}: anndata reads that column as ASCII", string,
                    address_of(before))
            .hint("save the concatenation instead");
      }
    });
  }
}

Item described_array(Item item) {
  if (is_sparse(item.structure) || has_categorical_parts(item)) return item;
  // Dimension scales would be members that anndata does not expect.
  item.structure = nullptr;
  item.metadata =
      without_element_encoding(without_attributes(std::move(item.metadata), {"DIMENSION_LABELS"}));
  // An unchanged element may be of a type that only anndata knows, such as its None.
  const std::string own = encoding_type(item.metadata);
  if (own == "null" || (!item.metadata.link.address.empty() && !own.empty())) return item;
  const bool is_scalar = item.shape().empty();
  std::string type = item.numbers ? (is_scalar ? "numeric-scalar" : "array") : "rec-array";
  if (item.records) item.records = with_variable_strings(*item.records);
  if (item.records && text_in(*item.records)) type = is_scalar ? "string" : "string-array";
  item.metadata = with_encoding_type(std::move(item.metadata), type);
  return nullable_if_missing(std::move(item));
}

class AnnDataItems {
 public:
  AnnDataItems(GroupPtr original, const Strings& cleared, bool appends)
      : original_(std::move(original)),
        cleared_(cleared),
        before_(edited_group(original_->address(), original_,
                             {{}, {}, {cleared.begin(), cleared.end()}})),
        appends_(appends) {}

  void add(Item item) {
    // In Zarr, that is how anndata says that there is none.
    if (item.path == "raw" && encoding_type(item.metadata) == "null") return;
    const GroupPtr table = item.records ? table_in(*item.records) : nullptr;
    if (table && is_among(item.path, main_frames)) {
      add({item.path});
      for (const std::string& name : table->names())
        add(item_copying(member_at(table, name), join_member_paths(item.path, name)));
      return;
    }
    require_known_place(item);
    if (const auto old = appends_ && table ? find_member_at(before_, item.path) : std::nullopt)
      require_ascii_where_fixed(*old, table);
    if (is_sparse(item.structure) && item.numbers->type.dtype == DType::float16)
      throw Error("cannot save {}: anndata cannot read a sparse array of float16",
                  before_->address_of(item.path))
          .hint("use float32");
    for (std::string path = item.is_group() ? item.path : parent_member_path(item.path);;
         path = parent_member_path(path)) {
      if (groups_.try_emplace(path).second) require_group_at(path);
      if (path.empty()) break;
    }
    if (item.is_group()) {
      groups_[item.path] = item.metadata;
      return;
    }
    if (const auto old = appends_ ? find_member_at(before_, item.path) : std::nullopt;
        old && !metadata_of(*old).parts && has_missing_text(item)) {
      throw Error("cannot append to {}: it cannot hold missing text",
                  before_->address_of(item.path))
          .hint("save the concatenation instead, or fill the gaps with fillna");
    }
    arrays_.push_back(described_array(std::move(item)));
  }

  std::vector<Item> finish() {
    std::map<std::string, Index> rows = checked_rows();
    for (const std::string frame : {"obs", "var", "raw/var"}) {
      if (frame != "raw/var" || find_member_at(after(), "raw")) add_index(frame, rows[frame]);
    }
    const GroupPtr root = after();
    std::vector<Item> items;
    items.reserve(groups_.size() + arrays_.size());
    for (const auto& [path, metadata] : groups_) {
      items.push_back(
          {.path = path,
           .metadata = described_group(path, metadata, std::get<GroupPtr>(member_at(root, path)))});
    }
    items.insert(items.end(), arrays_.begin(), arrays_.end());
    return items;
  }

 private:
  void require_group_at(const std::string& path) const {
    if (std::ranges::any_of(cleared_,
                            [&](const std::string& gone) { return is_within(path, gone); }))
      return;
    if (const std::optional<Member> old = find_member_at(original_, path);
        old && !plain_group_in(*old)) {
      throw Error("cannot save into {}: anndata needs its parts to fit one another",
                  before_->address_of(path))
          .hint("replace it as a whole");
    }
  }

  void require_known_place(const Item& item) const {
    const Strings names = split_member_path(item.path);
    const bool is_in_raw = names.size() > 1 && names[0] == "raw";
    const std::string top = is_in_raw ? "raw/" + names[1] : names.empty() ? "uns" : names[0];
    const auto* const slot = std::ranges::find(slots, top, &Slot::path);
    if (slot == slots.end() && !is_among(top, "uns raw")) {
      throw Error("cannot save {}: anndata cannot open a file with that member",
                  before_->address_of(item.path))
          .hint(
              "save it as /X, or in /layers, /obs, /var, /obsm, /varm, /obsp, /varp or /uns; or "
              "save it in a file of its own");
    }
    const bool needs_group = slot == slots.end() || slot->is_group;
    // With --raw, a sparse array is a group.
    const bool is_sparse_part =
        !needs_group && (item.path != top || encoding_type(item.metadata).ends_with("_matrix"));
    if (item.path != top || is_sparse_part ||
        (needs_group ? item.is_group() : item.numbers.has_value()))
      return;
    throw Error("cannot save {}: anndata needs {} there", before_->address_of(item.path),
                needs_group ? "a group" : "an array of numbers");
  }

  /// The file as it will be. Its new arrays have only their shapes.
  GroupPtr after() const {
    SavedMembers saved{{}, groups_};
    for (const Item& item : arrays_) {
      Shape shape = item.shape();
      if (const auto old = appends_ ? find_member_at(before_, item.path) : std::nullopt)
        shape = with_length(shape_of(*old), 0, rows_added(*old, item) + shape_of(*old)[0]);
      saved.arrays[item.path] = [shape, path = item.path] {
        return text_source(path, shape, nullptr);
      };
    }
    return edited_group(before_->address(), before_, std::move(saved));
  }

  /// Throws unless all the arrays agree on the rows of each data frame.
  std::map<std::string, Index> checked_rows() const {
    const GroupPtr root = after();
    std::map<std::string, std::pair<Index, std::string>> known;
    const auto require_fit = [&](const Slot& slot, const std::string& path, const Member& member) {
      const std::optional<Shape> shape = element_shape(member);
      if (!shape && (!slot.is_group || !groups_.contains(path))) return;
      const std::vector<std::string_view> frames = split_text(slot.frames);
      if (!shape || (slot.has_more_axes ? shape->empty() : shape->size() != frames.size())) {
        throw Error("cannot save into {}: anndata needs /{} to be an array along {}",
                    before_->address(), path, joined({frames.begin(), frames.end()}, " and "));
      }
      for (std::size_t axis = 0; axis < frames.size(); ++axis) {
        const auto& [rows, witness] =
            known.try_emplace(std::string(frames[axis]), (*shape)[axis], path).first->second;
        if (rows == (*shape)[axis]) continue;
        throw Error("cannot save into {}: /{} would have shape {}, but /{} has {} along {}",
                    before_->address(), path, *shape, witness, rows, frames[axis])
            .hint(
                "anndata needs them to fit; save a part in a new file, or all parts together with "
                "--replace");
      }
    };
    for (const Slot& slot : slots) {
      const std::string path(slot.path);
      const std::optional<Member> member = find_member_at(root, path);
      const GroupPtr group = member && slot.is_group ? plain_group_in(*member) : nullptr;
      if (member && !group) require_fit(slot, path, *member);
      if (!group) continue;
      for (const std::string& name : group->names()) {
        if (name == "__categories") continue;
        const Member inner = member_at(group, name);
        // The index of a frame that was empty is written anew.
        if (is_among(path, main_frames) && name == index_name(group->metadata()) &&
            shape_of(inner) == Shape{0})
          continue;
        require_fit(slot, join_member_paths(path, name), inner);
      }
    }
    std::map<std::string, Index> rows;
    for (const auto& [frame, found] : known) rows[frame] = found.first;
    return rows;
  }

  /// Rows without names get their numbers, as anndata gives them.
  void add_index(const std::string& frame, Index rows) {
    const std::optional<Member> member = find_member_at(after(), frame);
    if (member && !plain_group_in(*member)) return;
    const std::string path =
        join_member_paths(frame, index_name(member ? metadata_of(*member) : Metadata()));
    const std::optional<Member> index = find_member_at(after(), path);
    if (index && element_shape(*index) == Shape{rows}) return;
    add(item_copying(text_source(path, {rows},
                                 [](Index first, Index count) {
                                   Strings names(count);
                                   for (std::string& name : names) name = std::to_string(first++);
                                   return names;
                                 }),
                     path));
  }

  Metadata described_group(const std::string& path, Metadata saved, const GroupPtr& group) const {
    const Metadata all = group->metadata();
    std::string type = path.empty()                  ? "anndata"
                       : path == "raw"               ? "raw"
                       : is_among(path, main_frames) ? "dataframe"
                                                     : encoding_type(all);
    // A file from before version 0.8 has no such attribute, and is read by other rules.
    const bool is_early = encoding_type(before_->metadata()).empty() && before_->find("obs");
    if (type != encoding_type(all) || type.empty()) {
      if (!(is_early && path.empty()))
        saved = with_encoding_type(std::move(saved), type.empty() ? "dict" : type);
    }
    if (type != "dataframe") return saved;
    Strings columns;
    const auto add_column = [&, names = group->names()](const std::string& name) {
      if (std::ranges::count(names, name) > 0 && std::ranges::count(columns, name) == 0 &&
          name != index_name(all) && name != "__categories")
        columns.push_back(name);
    };
    const std::optional<Member> old = find_member_at(before_, path);
    for (const Metadata& metadata : {all, old ? metadata_of(*old) : Metadata()}) {
      const std::optional<Member> order = find_attribute(metadata, "column-order");
      if (const SourcePtr text = order ? text_in(*order) : nullptr)
        for_each_batch(*text, [&](Index /*first*/, const Strings& names) {
          std::ranges::for_each(names, add_column);
        });
    }
    for (const Item& item : arrays_) {
      if (parent_member_path(item.path) == path) add_column(last_name(item.path));
    }
    std::ranges::for_each(group->names(), add_column);
    saved = with_text_attribute(std::move(saved), "_index", index_name(all));
    if (const auto order = find_attribute(all, "column-order");
        order && columns.empty() && shape_of(*order) == Shape{0})
      return saved;
    // Unless it is marked as a list, a single name goes into JSON as a bare string.
    const Member listed = text_in_memory("column-order", {std::ssize(columns)}, columns);
    return with_attribute(std::move(saved), "column-order",
                          with_metadata(listed, [] { return Metadata{.stored_as = "a list"}; }));
  }

  GroupPtr original_;
  Strings cleared_;
  GroupPtr before_;  ///< The original without what the save clears.
  bool appends_;
  std::map<std::string, Metadata> groups_;  ///< Those that are saved, or saved into.
  std::vector<Item> arrays_;
};

}  // namespace

bool is_anndata_root(const Metadata& group) { return encoding_type(group) == "anndata"; }

bool anndata_stores(const ElementEncoding& elements) {
  return elements.kind == ElementEncoding::Kind::anndata;
}

std::vector<Item> for_anndata(const GroupPtr& before, const Strings& cleared,
                              std::vector<Item> items, bool appends) {
  AnnDataItems adapter(before, cleared, appends);
  for (Item& item : items) adapter.add(std::move(item));
  return adapter.finish();
}

}  // namespace ndc::io
