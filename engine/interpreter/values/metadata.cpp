#include "engine/interpreter/values/metadata.h"

#include <algorithm>

#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/grid_view.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/untrusted_text.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"
#include "engine/types/time.h"

namespace ndc::interpreter {

struct MetadataOrigin {
  MetadataReader original;
  Derivation derivation = Derivation::identical;
  std::weak_ptr<const Source> source = {};  ///< Parts of one array have the same. A join has none.
  NodePtr text = nullptr;
  std::shared_ptr<Labels> labels = nullptr;

  /// Whether the elements are no longer where the original has them, and if it is known, how.
  bool has_moved = false;
  std::optional<GridView> grid = {};

  void move(const std::optional<GridView>& view) {
    const bool fits = view && grid && grid->shape.size() == view->slices.size();
    grid = !has_moved ? view : fits ? std::optional(composed(*grid, *view)) : std::nullopt;
    has_moved = true;
  }
};

namespace {

SourcePtr source_in(const Value& value) {
  if (SourcePtr file = value.kind() ? value.kind()->file() : nullptr) return file;
  const auto* array = value.as<NodePtr>();
  const auto* leaf = array != nullptr ? (*array)->as<op::Leaf>() : nullptr;
  return leaf != nullptr ? leaf->source : nullptr;
}

/// Its `original` is empty if there is no Metadata.
MetadataOrigin metadata_origin_of(const Value& value) {
  if (value.metadata_origin()) return *value.metadata_origin();
  const SourcePtr source = source_in(value);
  return source ? MetadataOrigin{source->metadata_reader(), Derivation::identical, source}
                : MetadataOrigin();
}

/// It compares owners, so it still works after the source is gone.
bool is_same_source(const std::weak_ptr<const Source>& first,
                    const std::weak_ptr<const Source>& second) {
  return !first.owner_before(second) && !second.owner_before(first);
}

bool has_source(const MetadataOrigin& origin) { return !is_same_source(origin.source, {}); }

bool share_source(const MetadataOrigin& first, const MetadataOrigin& second) {
  return has_source(first) && is_same_source(first.source, second.source);
}

Metadata metadata_from(const MetadataOrigin& origin) {
  if (!origin.original) return {};
  Metadata metadata = origin.original();
  if (origin.derivation != Derivation::identical) metadata = metadata_of_part(metadata);
  if (origin.has_moved) metadata = on_pixel_grid(std::move(metadata), origin.grid);
  if (origin.derivation != Derivation::modified) return metadata;
  metadata.why_text.reset();
  metadata.has_ambiguous_dates = false;
  return without_element_encoding(std::move(metadata));
}

/// The numbers of a CF time mostly count from another day than dates do, or in another unit.
void require_steps_since_1970(const Metadata& numbers, DType datetime) {
  const std::string units = units_in(numbers);
  const std::string assumed = formatted("{} since 1970-01-01", plural_of(datetime.unit()));
  if (units.find(" since ") == std::string::npos ||
      (!units_differ(numbers, with_text_attribute({}, "units", assumed)) &&
       datetime.multiple() == 1))
    return;
  throw Error("these are {}, but as {} they would be {}", units, datetime, assumed)
      .hint(
          "add them to their own start, as in datetime64('2000-01-01') + "
          "x.astype('timedelta64[D]')");
}

/// Those of a file's array can be read only while it is that.
std::shared_ptr<Labels> read_labels(const Value& value) {
  labels_in(value);
  return attached_labels(value);
}

Value with_shared_labels(Value array, std::shared_ptr<Labels> labels) {
  MetadataOrigin origin = metadata_origin_of(array);
  origin.labels = std::move(labels);
  array.set_metadata_origin(std::make_shared<MetadataOrigin>(std::move(origin)));
  return array;
}

/// Those that were applied in reading, or point into the file.
Strings storage_attributes(const Metadata& metadata) {
  Strings names = metadata.spent_attributes;
  if (const ElementEncodingPtr encoding = element_encoding_in(metadata))
    names.insert(names.end(), encoding->attributes.begin(), encoding->attributes.end());
  return names;
}

}  // namespace

Metadata metadata_in(const Value& value) {
  if (const auto* group = value.as<GroupPtr>()) return (*group)->metadata();
  return metadata_from(metadata_origin_of(value));
}

bool may_have_metadata(const Value& value) {
  if (const auto* sequence = value.as<Sequence>())
    return !sequence->items().empty() && may_have_metadata(sequence->items()[0]);
  return value.is<GroupPtr>() || (value.is<NodePtr>() && metadata_origin_of(value).original);
}

bool are_parts_of_one_array(const Value& first, const Value& second) {
  return share_source(metadata_origin_of(first), metadata_origin_of(second));
}

Value with_metadata(Value value, MetadataReader metadata) {
  if (const auto* group = value.as<GroupPtr>()) return changeable_copy(*group, std::move(metadata));
  value.set_metadata_origin(std::make_shared<MetadataOrigin>(
      MetadataOrigin{.original = std::move(metadata), .labels = read_labels(value)}));
  return value;
}

Value with_metadata_of(Value result, const Value& original, Derivation derivation) {
  if (result.is<Sequence>())
    return with_each(
        result, [&](const Value& item) { return with_metadata_of(item, original, derivation); });
  MetadataOrigin origin = result.is<NodePtr>() ? metadata_origin_of(original) : MetadataOrigin();
  origin.text = nullptr;
  origin.labels = nullptr;
  if (!origin.original) return result;
  if (is_datetime(to_array(result)->dtype()) && is_number(to_array(original)->dtype()))
    require_steps_since_1970(origin.original(), to_array(result)->dtype());
  const NodePtr from = to_array(original);
  const NodePtr to = to_array(result);
  const bool is_in_place =
      derivation != Derivation::subset || to == from || to->as<op::Map>() != nullptr;
  if (!is_in_place || to->shape() != from->shape()) origin.move(grid_view_between(from, to));
  if (to->dtype() != from->dtype()) derivation = Derivation::modified;
  if (derivation == Derivation::subset && to == from) derivation = Derivation::identical;
  origin.derivation = std::max(origin.derivation, derivation);
  result.set_metadata_origin(std::make_shared<MetadataOrigin>(std::move(origin)));
  return result;
}

Value with_common_metadata(Value result, std::span<const Value> parts) {
  std::vector<MetadataOrigin> origins;
  for (const Value& part : parts) {
    MetadataOrigin own = metadata_origin_of(part);
    if (!own.original || !result.is<NodePtr>()) return result;
    own.labels = nullptr;
    own.derivation = std::max(own.derivation, to_array(part)->dtype() == to_array(result)->dtype()
                                                  ? Derivation::subset
                                                  : Derivation::modified);
    if (parts.size() > 1 || shape_in(part) != shape_in(result))
      own.move(grid_view_of_stack(to_array(part), to_array(result)));
    if (origins.empty() || !share_source(origins.back(), own) ||
        own.derivation > origins.back().derivation) {
      origins.push_back(std::move(own));
    } else if (own.grid != origins.back().grid) {
      origins.back().move(std::nullopt);
    }
  }
  if (origins.size() == 1) result.set_metadata_origin(std::make_shared<MetadataOrigin>(origins[0]));
  if (origins.size() <= 1) return result;
  const bool has_earlier_join = !std::ranges::all_of(origins, has_source);
  const auto common = [origins = std::move(origins)] {
    Metadata metadata = metadata_from(origins[0]);
    for (const MetadataOrigin& origin : std::span(origins).subspan(1))
      metadata = common_metadata(metadata, metadata_from(origin));
    return metadata;
  };
  // Otherwise a loop that joins one more part at each step would build an endless chain.
  if (has_earlier_join)
    return with_metadata(std::move(result), [metadata = common()] { return metadata; });
  return with_metadata(std::move(result), common);
}

std::string units_of(const Value& value) {
  using Known = std::pair<std::weak_ptr<const Source>, std::string>;
  static std::array<Known, 8> recent;
  const MetadataOrigin origin = metadata_origin_of(value);
  if (!has_source(origin) || !origin.original || is_time(to_array(value)->dtype()))
    return units_in(metadata_from(origin));
  const auto is_for_it = [&](const Known& known) {
    return is_same_source(known.first, origin.source);
  };
  if (const auto* found = std::ranges::find_if(recent, is_for_it); found != recent.end())
    return found->second;
  std::shift_right(recent.begin(), recent.end(), 1);
  recent[0] = {origin.source, units_in(origin.original())};
  return recent[0].second;
}

std::shared_ptr<Labels> attached_labels(const Value& value) {
  return value.metadata_origin() ? value.metadata_origin()->labels : nullptr;
}

Value with_labels(Value array, Labels labels) {
  return with_shared_labels(std::move(array), std::make_shared<Labels>(std::move(labels)));
}

Value with_labels_of(Value array, const Value& original) {
  return attached_labels(original) ? with_shared_labels(std::move(array), read_labels(original))
                                   : array;
}

Value only_string(const Value& text) {
  MetadataOrigin origin = metadata_origin_of(text);
  origin.text = to_array(text);
  Value value = untrusted_text(exec::read_text(origin.text)[0]);
  if (origin.original && origin.derivation == Derivation::identical)
    value.set_metadata_origin(std::make_shared<MetadataOrigin>(std::move(origin)));
  return value;
}

NodePtr text_behind(const Value& value) {
  return value.metadata_origin() ? value.metadata_origin()->text : nullptr;
}

Value attributes_in(const Value& value) {
  const Metadata metadata = metadata_in(value);
  if (!metadata.attributes) return dictionary_of({});
  std::vector<Dictionary::Entry> entries = entries_of(metadata.attributes);
  const Strings of_storage = storage_attributes(metadata);
  for (auto& [name, open] : entries) {
    if (std::ranges::count(of_storage, name) == 0) continue;
    open = [stored = open] {
      return with_metadata(stored(), [] { return Metadata{.describes_storage = true}; });
    };
  }
  return GroupPtr(std::make_shared<Dictionary>(std::move(entries)));
}

Value with_attributes(const Value& value, const Value& attributes) {
  if (!is_plain_group(attributes))
    throw Error("attrs must be a dict, but this is {}", describe(attributes));
  const Metadata old = metadata_in(value);
  Listing given{"the attributes"};
  Strings set;
  for (const auto& [name, open] : entries_of(*attributes.as<GroupPtr>())) {
    Value item;
    try {
      item = open();
    } catch (const Error& error) {
      given.members.emplace_back(name, [error]() -> Member { throw Error(error); });
      continue;
    }
    if (is_plain_group(item) || item.is<None>())
      throw Error("the attribute '{}' cannot be {}", name, describe(item));
    // Another array's packing would be false of this one.
    const bool is_carried_over = metadata_in(item).describes_storage;
    const std::optional<Member> member =
        is_carried_over ? find_attribute(old, name) : to_member(item);
    if (member) given.members.emplace_back(name, [kept = *member] { return kept; });
    if (!is_carried_over) set.push_back(name);
  }
  Metadata metadata = old;
  metadata.attributes = listed_group(std::move(given));
  metadata.link.address.clear();
  const ElementEncodingPtr encoding = element_encoding_in(old);
  Strings applied = encoding ? encoding->attributes : Strings();
  if (encoding && !encoding->encode) applied.emplace_back("_FillValue");
  if (!std::ranges::all_of(applied, [&](const std::string& name) {
        return agree_on_attribute(old, metadata, name);
      })) {
    // The values stay as they were read, so the rest of that encoding goes too.
    const Metadata before = std::exchange(metadata, without_element_encoding(metadata));
    for (const std::string& name : set)
      metadata = with_attribute(std::move(metadata), name, find_attribute(before, name));
  }
  const Strings names = metadata.attributes->names();
  for (const std::string& name : attribute_names(old)) {
    if (std::ranges::count(names, name) == 0 && std::ranges::count(old.spent_attributes, name) == 0)
      metadata.deleted_attributes.push_back(name);
  }
  for (const std::string& name : set) std::erase(metadata.deleted_attributes, name);
  return with_metadata(value.is<Number>() ? to_array(value) : value,
                       [metadata] { return metadata; });
}

bool warn_if_joining_unlike(const Metadata& first, const Metadata& second) {
  const std::string codes = conflicting_codes(first, second);
  if (codes.empty() && !units_differ(first, second)) return false;
  warn(CurrentSpan::get(), [&] {
    return (codes.empty()
                ? Error("this joins arrays in {} and in {}", units_in(first), units_in(second))
                : Error("this joins arrays whose {} gives the same numbers other meanings", codes))
        .hint("convert one of them first");
  });
  return true;
}

}  // namespace ndc::interpreter
