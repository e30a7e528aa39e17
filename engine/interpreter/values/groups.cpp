#include "engine/interpreter/values/groups.h"

#include <algorithm>

#include "engine/base/error.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/kinds/label_matching.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/member_cache.h"
#include "engine/interpreter/values/members.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/interpreter/values/untrusted_text.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/walk.h"

namespace ndc::interpreter {
namespace {

using Entry = Dictionary::Entry;

/// An array or a table.
Value as_column(const Value& value) {
  if (table_value(value)) return value;
  return with_metadata_of(to_array(value), value, Derivation::identical);
}

Shape column_shape(const Value& column) {
  if (const auto* array = column.as<NodePtr>()) return (*array)->shape();
  return shape_of(to_member(column));
}

/// Repeats a single value, and otherwise throws unless the shape begins with `rows`.
Value fitted_column(const std::string& name, const Value& value, const Shape& rows) {
  Value column = as_column(value);
  const Shape shape = column_shape(column);
  if (shape.empty() && column.is<NodePtr>()) return broadcast_to(to_array(column), rows);
  if (shape.size() >= rows.size() && std::equal(rows.begin(), rows.end(), shape.begin()))
    return column;
  throw Error("the column '{}' has shape {}, but the table has {} rows", name, shape,
              rows.size() == 1 ? std::to_string(rows[0]) : formatted("{}", rows));
}

std::shared_ptr<Dictionary> copy_of(const GroupPtr& group, std::vector<Entry> entries,
                                    MetadataReader metadata) {
  const Dictionary* const own = dictionary_in(group);
  return std::make_shared<Dictionary>(std::move(entries), group->rows(), std::move(metadata),
                                      own != nullptr ? own->depth() : 1, origin_of(group));
}

/// The entries once the member `name` has a new value, or None. If it is a coordinate variable,
/// those of the other members follow it.
std::vector<Entry> entries_after(const GroupPtr& group, const std::string& name,
                                 const Value& value) {
  std::vector<Entry> entries = entries_of(group);
  if (!is_coordinate_variable(group, name)) return entries;
  const bool is_vector = (holds_text(value) || is_numeric(value)) && shape_in(value).size() == 1;
  const Index length = is_vector ? shape_in(value)[0] : -1;
  const Coordinates labels =
      !is_vector ? Coordinates()
                 : Coordinates(with_metadata_of(to_array(value), value, Derivation::identical));
  for (Entry& entry : entries) {
    entry.second = [open = entry.second, name, length, labels] {
      Value member = open();
      NamedAxes axes = kind_as<Named>(member) != nullptr ? axes_in(member) : NamedAxes();
      const std::optional<int> axis = find_axis(axes, name);
      if (!axis || (length >= 0 && shape_in(member)[*axis] != length)) return member;
      axes[*axis].coordinates = labels;
      return with_labels_of(with_metadata_of(with_axes(to_array(member), std::move(axes)), member,
                                             Derivation::identical),
                            member);
    };
  }
  return entries;
}

/// A group with other members is no longer the file's own object.
MetadataReader metadata_after_change(const Group& group, const std::string& removed = {}) {
  Metadata metadata = group.metadata();
  std::erase(metadata.key_columns, removed);
  metadata.link = {};
  return [metadata] { return metadata; };
}

/// The member of a dataset, with its coordinates as the program has since set or deleted them.
Value with_current_coordinates(Value member, const Dictionary& dataset) {
  if (dataset.origin() == Dictionary::Origin::program || labels_in(member).coordinates.empty())
    return member;
  Labels labels = labels_in(member);
  for (Variable& coordinate : std::exchange(labels.coordinates, {})) {
    const Entry* const entry = dataset.entry(coordinate.name);
    if (entry == nullptr) continue;
    if (const auto* given = entry->second.target<Dictionary::Given>()) {
      const Variable now = Variable::of("", given->value);
      if (now.data->shape() != coordinate.data->shape()) continue;
      std::tie(coordinate.data, coordinate.metadata) = std::tie(now.data, now.metadata);
    }
    labels.coordinates.push_back(std::move(coordinate));
  }
  return with_labels(std::move(member), std::move(labels));
}

void require_only_names(const Dictionary& dictionary) {
  if (dictionary.has_only_names()) return;
  throw Error("this needs a dict whose keys are all strings")
      .hint("convert them: {{str(k): v for k, v in d.items()}}")
      .uncatchable();
}

Value filled_dictionary(const NamedValues& members, std::optional<Shape> rows) {
  const auto dictionary = std::make_shared<Dictionary>(std::vector<Entry>(), std::move(rows));
  for (const auto& [name, value] : members) dictionary->set(name, value);
  return GroupPtr(dictionary);
}

}  // namespace

Dictionary::Dictionary(std::vector<Entry> entries, std::optional<Shape> rows,
                       MetadataReader metadata, int depth, Origin origin)
    : entries_(std::move(entries)),
      rows_(std::move(rows)),
      metadata_(std::move(metadata)),
      depth_(depth),
      origin_(origin) {
  for (std::size_t position = 0; position < entries_.size(); ++position)
    positions_.emplace(entries_[position].first, position);
}

const std::vector<Entry>& Dictionary::entries() const {
  if (entries_.size() == positions_.size()) return entries_;
  std::erase_if(entries_, [](const Entry& entry) { return !entry.second; });
  for (std::size_t position = 0; position < entries_.size(); ++position)
    positions_[entries_[position].first] = position;
  return entries_;
}

std::vector<std::string> Dictionary::names() const {
  require_only_names(*this);
  std::vector<std::string> all(entries().size());
  std::ranges::transform(entries(), all.begin(), &Entry::first);
  return all;
}

void Dictionary::set(const std::string& name, Value value, std::shared_ptr<const Value> key) {
  depth_ = std::max(depth_, depth_around(value));
  if (!rows_ && origin_ == Origin::program) give_alias(value);
  Given open{rows_ ? fitted_column(name, in_order_of_keys(*this, value), *rows_) : std::move(value),
             std::move(key)};
  const auto [place, is_new] = positions_.emplace(name, entries_.size());
  if (is_new) {
    other_keys_ += open.key ? 1 : 0;
    entries_.emplace_back(name, std::move(open));
  } else if (auto* const before = entries_[place->second].second.target<Given>()) {
    before->value = std::move(open.value);
  } else {
    entries_[place->second].second = std::move(open);
  }
}

void Dictionary::remove(const std::string& name) {
  const auto found = positions_.find(name);
  Entry& gone = entries_[found->second];
  const auto* const given = gone.second.target<Given>();
  other_keys_ -= given != nullptr && given->key ? 1 : 0;
  positions_.erase(found);
  gone.second = nullptr;
  while (!entries_.empty() && !entries_.back().second) entries_.pop_back();
  // The gaps never take more room than the entries.
  if (entries_.size() > 2 * positions_.size()) entries();
}

const Entry* Dictionary::entry(const std::string& name) const {
  const auto found = positions_.find(name);
  return found != positions_.end() ? &entries_[found->second] : nullptr;
}

std::optional<Member> Dictionary::find(const std::string& name) const {
  const Entry* found = entry(name);
  return found != nullptr ? std::optional(to_member(found->second())) : std::nullopt;
}

const Dictionary* dictionary_in(const Value& value) {
  const auto* group = value.as<GroupPtr>();
  return group != nullptr ? dynamic_cast<const Dictionary*>(group->get()) : nullptr;
}

GroupPtr table_value(const Value& value) {
  const auto* group = value.as<GroupPtr>();
  return group != nullptr && (*group)->rows() ? *group : nullptr;
}

Dictionary::Origin origin_of(const GroupPtr& group) {
  const Dictionary* const own = dictionary_in(group);
  return own != nullptr ? own->origin() : Dictionary::Origin::file;
}

bool is_plain_group(const Value& value) { return value.is<GroupPtr>() && !table_value(value); }

Strings member_names(const GroupPtr& group) {
  Strings names = group->names();
  if (dictionary_in(group) == nullptr) std::ranges::for_each(names, untrusted_name);
  return names;
}

std::vector<Entry> entries_of(const GroupPtr& group) {
  if (const Dictionary* own = dictionary_in(group)) {
    require_only_names(*own);
    return own->entries();
  }
  std::vector<Entry> entries;
  for (const std::string& name : member_names(group)) {
    entries.emplace_back(name, [group, name] { return exact_value_of(group->find(name).value()); });
  }
  return entries;
}

Value dictionary_of(const NamedValues& members) { return filled_dictionary(members, std::nullopt); }

Value table_of(const NamedValues& columns) {
  Shape rows{1};
  for (const auto& column : columns) {
    const Shape shape = column_shape(as_column(column.second));
    if (shape.empty()) continue;
    rows = {shape[0]};
    break;
  }
  NamedValues matched = columns;
  LabelMatcher matcher;
  for (auto& column : matched) column.second = matcher.matched(column.second);
  return filled_dictionary(matched, columns.empty() ? Shape{0} : rows);
}

std::optional<Value> find_member(const GroupPtr& group, const std::string& name) {
  if (const Dictionary* own = dictionary_in(group)) {
    const Entry* found = own->entry(name);
    if (found == nullptr) return std::nullopt;
    return with_data_frame_as_table(
        with_lone_string(with_current_coordinates(found->second(), *own)));
  }
  return cached_member(group, name);
}

Value member_value(const GroupPtr& group, const std::string& path) {
  if (std::optional<Value> value = find_member(group, path)) return std::move(*value);
  if (std::optional<Value> value = find_member(group, nearest_column(*group, path)))
    return std::move(*value);
  try {
    return value_of(member_at(group, path));
  } catch (Error& error) {
    const bool is_file = error.cause() == Error::Cause::no_match && !group->rows() &&
                         dictionary_in(group) == nullptr;
    const std::optional<Member> only = is_file ? find_only_array(group) : std::nullopt;
    if (const GroupPtr table = only ? table_in(*only) : nullptr;
        table && std::ranges::count(table->names(), path) > 0)
      error.hint("that is a column of the table in it; open {}", table->address());
    throw;
  }
}

bool is_coordinate_variable(const GroupPtr& group, const std::string& name) {
  try {
    const std::optional<Value> member = group->rows() ? std::nullopt : find_member(group, name);
    return member && kind_as<Named>(*member) != nullptr &&
           names_of(axes_in(*member)) == Strings{name};
  } catch (const Error&) {
    return false;  // What cannot be read can still be replaced.
  }
}

std::set<std::string> auxiliary_coordinates(const GroupPtr& group) {
  std::set<std::string> names;
  const auto add_from = [&](const Metadata& metadata) {
    for (const Reference& reference : references_in(metadata)) names.insert(reference.name);
  };
  add_from(group->metadata());
  for (const Entry& entry : entries_of(group)) {
    try {
      const Value member = entry.second();
      add_from(metadata_in(member));
      if (dictionary_in(group) == nullptr) continue;
      for (const Variable& coordinate : labels_in(member).coordinates)
        names.insert(coordinate.name);
    } catch (const Error&) {
      continue;  // Whatever uses that member says why.
    }
  }
  return names;
}

Value with_member(const GroupPtr& group, const std::string& name, const Value& value) {
  const std::shared_ptr<Dictionary> changed =
      copy_of(group, entries_after(group, name, value), metadata_after_change(*group));
  changed->set(name, value);
  return GroupPtr(changed);
}

Value without_member(const GroupPtr& group, const std::string& name) {
  std::vector<Entry> entries = entries_after(group, name, None{});
  if (std::erase_if(entries, [&](const Entry& entry) { return entry.first == name; }) > 0)
    return GroupPtr(copy_of(group, std::move(entries), metadata_after_change(*group, name)));
  const Strings path = split_member_path(name);
  const Value inner = path.empty() ? Value() : member_value(group, path[0]);
  if (path.size() == 1 && path[0] != name) return without_member(group, path[0]);
  if (path.size() <= 1 || !inner.is<GroupPtr>())
    throw Error("{} has no member '{}'", group->address(), name).suggest(name, group->names());
  return with_member(
      group, path[0],
      without_member(*inner.as<GroupPtr>(), joined({path.begin() + 1, path.end()}, "/")));
}

Value changeable_copy(const GroupPtr& group, MetadataReader metadata) {
  return GroupPtr(copy_of(group, entries_of(group), std::move(metadata)));
}

Member to_member(const Value& value) {
  if (const auto* group = value.as<GroupPtr>()) return *group;
  const NodePtr array = to_array(value);
  Member member = value.kind()               ? value.kind()->stored(array)
                  : !is_text(array->dtype()) ? exec::computed_source(array)
                  : array->as<op::Leaf>()    ? array->as<op::Leaf>()->source
                                             : exec::readable_source(array);
  if (!value.metadata_origin()) return member;
  return with_metadata(member, [origin = value.metadata_origin()] {
    Value described;
    described.set_metadata_origin(origin);
    return metadata_in(described);
  });
}

}  // namespace ndc::interpreter
