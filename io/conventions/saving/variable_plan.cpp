#include "io/conventions/saving/variable_plan.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "io/conventions/saving/appending.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/conventions/variables.h"

namespace ndc::io {
namespace {

std::optional<Member> coordinates_of_axis(const Item& item, std::size_t axis) {
  const bool has_axis = item.structure && axis < item.structure->dimensions.size();
  return has_axis ? item.structure->dimensions[axis].coordinates() : std::nullopt;
}

Item coordinate_item(const Member& values, const std::string& path) {
  Item item = item_copying(values, path);
  item.structure = structure_with_names({last_name(path)});
  item.metadata.is_dimension_scale = true;
  return item;
}

/// The path of the coordinate variable that a variable in `group` has along a dimension, or "". One
/// of a group above counts only if it has that length.
std::string coordinate_path(const VariablesBefore& before, const std::string& group,
                            const std::string& dimension, Index length) {
  if (dimension.empty()) return "";
  for (std::string above = group;; above = parent_member_path(above)) {
    std::string path = join_member_paths(above, dimension);
    if (const VariableShape* const found = before.find(path)) {
      const bool fits =
          found->dimensions == Strings{dimension} && (above == group || found->shape[0] == length);
      return fits ? path : "";
    }
    if (above.empty()) return "";
  }
}

using ItemsByGroup = std::map<std::string, std::vector<Item*>>;

/// The dimensions of one group during a save.
class GroupDimensions {
 public:
  GroupDimensions(const VariablesBefore& before, std::string group, const ItemsByGroup& all)
      : before_(before), group_(std::move(group)), items_(all.at(group_)) {
    for (std::string above = group_; !above.empty();) {
      above = parent_member_path(above);
      if (all.contains(above)) items_above_.push_back(&all.at(above));
    }
    for (const Item* item : items_) {
      saved_.insert(last_name(item->path));
      has_names_ = has_names_ || item->structure;
    }
    for (const auto& [name, variable] : before.shapes_in(group_)) {
      for (std::size_t axis = 0; axis < variable.dimensions.size(); ++axis) {
        Use& use = uses_[variable.dimensions[axis]];
        use.length = variable.shape[axis];
        has_names_ = has_names_ || !variable.dimensions[axis].empty();
        if (variable.dimensions == Strings{name}) {
          use.has_coordinates = true;
        } else {
          (saved_.contains(name) ? use.is_released : use.is_needed) = true;
        }
      }
    }
    for (auto& [name, use] : uses_) {
      use.has_coordinates =
          use.has_coordinates ||
          (use.is_needed && !coordinate_path(before, group_, name, use.length).empty());
    }
  }

  /// Gives the coordinate variables to add.
  std::vector<Item> plan() {
    if (!has_names_ && !before_.names_every_axis) return {};
    for (Item* item : items_) {
      if (!item->structure) item->structure = dimensions_for_plain(*item);
      item->metadata.is_dimension_scale =
          dimension_names_in(item->structure) == Strings{last_name(item->path)};
      if (item->metadata.is_dimension_scale) replace_coordinates(*item);
    }
    for (Item* item : items_) {
      if (item->metadata.is_dimension_scale) continue;
      const Shape shape = item->shape();
      Strings names = dimension_names_in(item->structure);
      names.resize(shape.size());
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        names[axis] =
            dimension_for(names[axis], shape[axis], coordinates_of_axis(*item, axis), names);
      item->structure = structure_with_names(names);
    }
    return std::move(added_);
  }

 private:
  struct Use {
    Index length = 0;
    bool has_coordinates = false;
    bool is_needed = false;    ///< By a variable that stays, or is saved.
    bool is_released = false;  ///< By a variable that is replaced.
    std::optional<Member> new_coordinates = {};
  };

  std::string path_of(const std::string& name) const { return join_member_paths(group_, name); }

  Member coordinates_of(const std::string& name) const {
    const Use& use = uses_.at(name);
    if (use.new_coordinates) return *use.new_coordinates;
    const std::string path = coordinate_path(before_, group_, name, use.length);
    return before_.open(path.empty() ? path_of(name) : path);
  }

  /// Whether the nearest group above that is saved with a variable of that name has those values.
  bool inherits(const std::string& name, const Member& values) const {
    for (const std::vector<Item*>* items : items_above_) {
      for (const Item* item : *items) {
        if (last_name(item->path) != name) continue;
        const std::optional<Member> own =
            item->metadata.is_dimension_scale ? coordinates_of_axis(*item, 0) : std::nullopt;
        return own && are_same_coordinates(*own, values);
      }
    }
    return false;
  }

  /// Those of the variable that it replaces, if they fit, or the dimension that has its name.
  StructurePtr dimensions_for_plain(const Item& item) const {
    const std::string name = last_name(item.path);
    if (uses_.contains(name) && item.shape() == Shape{uses_.at(name).length})
      return structure_with_names({name});
    const VariableShape* const old = before_.find(item.path);
    const auto is_named = [](const std::string& own) {
      return !own.empty() && !own.starts_with(nameless_dimension);
    };
    if (old == nullptr || std::ranges::none_of(old->dimensions, is_named)) return nullptr;
    const bool fits = old->shape == item.shape();
    warn(lost_dimensions(before_.file + ":/" + item.path, old->dimensions, fits));
    return fits ? structure_with_names(old->dimensions) : nullptr;
  }

  void replace_coordinates(const Item& item) {
    const std::string name = last_name(item.path);
    const std::optional<Member> values = coordinates_of_axis(item, 0);
    Use& use = uses_[name];
    if (use.is_needed &&
        (use.length != item.shape()[0] ||
         (use.has_coordinates && values && !are_same_coordinates(*values, coordinates_of(name))))) {
      throw Error("cannot save {}:/{}: other variables there use that dimension as it is",
                  before_.file, item.path)
          .hint("save it in a group or a file of its own, or add --replace");
    }
    use = {item.shape()[0], true, true, false, values};
  }

  /// Whether the dimension of that name is, or can become, the one that is wanted.
  bool claim(const std::string& name, Index length, const std::optional<Member>& values) {
    Use& use = uses_[name];
    if (use.has_coordinates && saved_.contains(name) && !use.new_coordinates && use.is_needed)
      return use.length == length;
    const bool is_free = !use.is_needed && (!use.has_coordinates || (use.is_released && values));
    if (!is_free && use.length != length) return false;
    const bool has_them = !values || (use.has_coordinates && use.length == length &&
                                      are_same_coordinates(*values, coordinates_of(name)));
    if (!has_them) {
      const bool is_taken = use.has_coordinates ? !is_free : before_.find(path_of(name)) != nullptr;
      if (is_taken || !saved_.insert(name).second) return false;
      if (!before_.shapes_in(group_).empty() || !inherits(name, *values))
        added_.push_back(coordinate_item(*values, path_of(name)));
      use.has_coordinates = true;
      use.new_coordinates = values;
    }
    use.length = length;
    use.is_needed = true;
    return true;
  }

  std::string dimension_for(std::string wanted, Index length, const std::optional<Member>& values,
                            const Strings& beside) {
    std::ranges::replace(wanted, '/', '_');
    for (Index attempt = 0;; ++attempt) {
      std::string name = wanted.empty() ? formatted("{}{}", nameless_dimension, attempt)
                         : attempt == 0 ? wanted
                                        : formatted("{}_{}", wanted, attempt);
      // xarray takes no dimension twice in one array.
      if ((name != wanted && std::ranges::count(beside, name) > 0) || !claim(name, length, values))
        continue;
      if (attempt > 0 && !wanted.empty())
        warn(Error("{} has another '{}', so this dimension is called '{}'", before_.file, wanted,
                   name)
                 .hint("to avoid this, save it in a group or a file of its own"));
      return name;
    }
  }

  const VariablesBefore& before_;
  std::string group_;
  std::vector<Item*> items_;
  std::vector<const std::vector<Item*>*> items_above_;  ///< By group, the nearest first.
  std::set<std::string> saved_;
  std::map<std::string, Use> uses_;
  bool has_names_ = false;
  std::vector<Item> added_;
};

/// Where the items begin with several dimensions, the one that grows is unlimited, or is time.
std::set<std::string> fixed_dimensions(const VariablesBefore& before, std::span<const Item> items) {
  std::set<std::string> fixed = later_dimensions(items);
  std::set<std::string> others;
  bool is_clear = false;
  for (const Item& item : items) {
    const Strings names = dimension_names_in(item.structure);
    if (names.empty() || names[0].empty() || fixed.contains(names[0])) continue;
    const std::optional<Member> values = coordinates_of_axis(item, 0);
    const bool grows =
        before.unlimited.empty()
            ? names[0] == "time" || (values && kind_name(*values).starts_with("datetime"))
            : names[0] == before.unlimited;
    is_clear = is_clear || grows;
    if (!grows) others.insert(names[0]);
  }
  if (is_clear) fixed.merge(others);
  return fixed;
}

/// The rows that the coordinate variable at `path` needs for those of an item. Nothing if it has
/// them, as after another variable was appended first.
std::optional<Item> coordinate_rows(const VariablesBefore& before, const std::string& path,
                                    const Member& old, const Item& item,
                                    std::span<const Item> items) {
  const Index first = shape_of(old)[0];
  const Index count = item.shape().size() == shape_of(old).size() ? item.shape()[0] : 1;
  const std::optional<Member> given =
      item.shape().size() == shape_of(old).size() ? coordinates_of_axis(item, 0) : std::nullopt;
  const Member known = given ? comparable_with(before.open(path), *given) : before.open(path);
  const Index written = shape_of(known)[0];
  const auto own = std::ranges::find(items, path, &Item::path);
  if (given && written == first) {
    require_new_bounds(path, known, items,
                       [&](const std::string& bounds) { return before.find(bounds) != nullptr; });
    return item_copying(text_in(*given) ? *given : coordinates_like(known, *given, 0), path);
  }
  if (own != items.end() && written == first) return *own;
  if (written >= first + count && (!given || have_same_labels(known, first, *given, 0, count)))
    return std::nullopt;
  throw Error("cannot append to {}: its new rows would {} those of {}", address_of(old),
              given ? "have other coordinates than" : "go past", address_of(known))
      .hint(given ? "append to all the variables along that dimension, in order"
                  : "append rows with coordinates: a slice such as x[0:1] keeps its own");
}

}  // namespace

const VariableShape* VariablesBefore::find(const std::string& path) const {
  const std::map<std::string, VariableShape>& shapes = shapes_in(parent_member_path(path));
  const auto found = shapes.find(last_name(path));
  return found != shapes.end() ? &found->second : nullptr;
}

std::vector<Item> with_coordinate_variables(const VariablesBefore& before,
                                            std::vector<Item> items) {
  ItemsByGroup groups;
  for (Item& item : items) {
    if (!item.is_group() && !item.path.empty() && !is_sparse(item.structure))
      groups[parent_member_path(item.path)].push_back(&item);
  }
  std::vector<Item> added;
  for (const auto& entry : groups)
    std::ranges::move(GroupDimensions(before, entry.first, groups).plan(),
                      std::back_inserter(added));
  std::ranges::move(added, std::back_inserter(items));
  return items;
}

std::vector<Item> take_appended_rows(const VariablesBefore& before, std::vector<Item>& items) {
  const std::set<std::string> fixed = fixed_dimensions(before, items);
  std::map<std::string, std::optional<Item>> coordinates;
  std::vector<Item> rows;
  std::vector<Item> others;
  for (Item item : items) {
    const Strings names = dimension_names_in(item.structure);
    item.is_fixed = !names.empty() && fixed.contains(names[0]);
    const VariableShape* const shape = item.is_group() ? nullptr : before.find(item.path);
    if (shape == nullptr) {
      others.push_back(std::move(item));
      continue;
    }
    const Member old = before.open(item.path);
    if (items.size() > 1 && (item.is_fixed || shape->shape.empty())) {
      require_repeated(item, old);
      continue;
    }
    require_same_quantity(metadata_of(old), item.metadata, address_of(old));
    appended_dimensions(old, item);
    const std::string dimension = shape->dimensions.empty() ? "" : shape->dimensions[0];
    const std::string path = coordinate_path(before, parent_member_path(item.path), dimension,
                                             shape->shape.empty() ? 0 : shape->shape[0]);
    if (!path.empty() && path != item.path) {
      std::optional<Item> needed = coordinate_rows(before, path, old, item, items);
      if (!coordinates[path]) coordinates[path] = std::move(needed);
    }
    rows.push_back(std::move(item));
  }
  std::erase_if(rows, [&](const Item& item) { return coordinates.contains(item.path); });
  for (auto& [path, item] : coordinates) {
    if (item) rows.push_back(std::move(*item));
  }
  items = std::move(others);
  return rows;
}

}  // namespace ndc::io
