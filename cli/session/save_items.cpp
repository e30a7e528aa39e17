#include "cli/session/save_items.h"

#include <map>
#include <set>

#include "engine/base/settings.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/text/number_text.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/interpreter/values/texts.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/walk.h"

namespace ndc {
namespace {

/// The kinds of numbers that --dtype tells apart in a group.
NumberKind broad_kind(DType dtype) {
  return is_integer(dtype) ? NumberKind::signed_integer : kind_of(dtype);
}

/// With --append, a single value is one row, so that the next can follow it.
Value with_first_axis(const Value& value) {
  if (const TextPtr text = find_text(value))
    return text->shape.empty() ? text_at(text, with_ndim(positions_in(*text), 1)) : text;
  const GroupPtr table = table_value(value);
  return table && table->rows()->empty() ? table_part(table, None{}) : value;
}

/// The stored numbers of a file's array, or of views and joins of such, which need not be encoded
/// again. Otherwise null.
NodePtr stored_numbers(const NodePtr& array) {
  if (const auto* part = array->as<op::View>()) {
    const NodePtr whole = stored_numbers(array->operands()[0]);
    return whole ? view(whole, array->shape(), part->map) : nullptr;
  }
  if (const auto* join = array->as<op::Concatenate>()) {
    std::vector<NodePtr> parts(array->operands().size());
    std::ranges::transform(array->operands(), parts.begin(), stored_numbers);
    return std::ranges::count(parts, nullptr) == 0 ? concatenate(std::move(parts), join->axis)
                                                   : nullptr;
  }
  const auto* leaf = array->as<op::Leaf>();
  const SourcePtr stored = leaf != nullptr ? encoding_in(leaf->source->metadata()).stored : nullptr;
  return stored && stored->type().shape == array->shape() ? make_leaf(stored) : nullptr;
}

/// Turns the value of one save into items.
class ItemBuilder {
 public:
  ItemBuilder(const SaveOptions& options, const Format& format)
      : options_(options), format_(format) {}

  /// `is_member` says that it is one of a group's, or a column.
  ValueItem item_of(const Value& given, const std::string& path, bool is_member) {
    const Value value = options_.storing.append ? with_first_axis(given) : given;
    Item item{.path = path, .metadata = metadata_in(value)};
    if (const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
        encoding && (format_.stores == nullptr || !format_.stores(*encoding)))
      item.metadata = without_element_encoding(std::move(item.metadata));
    if (is_plain_group(value)) return {std::move(item)};
    if (const GroupPtr table = table_value(value)) item.records = table_to_save(table);
    if (const TextPtr text = find_text(value)) item.records = text;
    if (item.records) {
      item.structure = structure_with_names(item.metadata.dimension_names);
      return {std::move(item)};
    }
    const bool casts = !coordinates_.contains(path) && is_cast(value, is_member);
    const Value cast = casts ? cast_to_save(value) : value.kind() ? value : to_array(value);
    if (casts) item.metadata = without_element_encoding(metadata_of_part(item.metadata));
    NodePtr array = with_ndim(to_array(cast), options_.storing.append ? 1 : 0);
    if (const NodePtr stored = element_encoding_in(item.metadata) && !options_.storing.append
                                   ? stored_numbers(array)
                                   : nullptr) {
      array = stored;
      item.is_encoded = true;
    }
    if (cast.kind()) item.structure = cast.kind()->structure();
    item.numbers = {array->type(), [array](Sink& sink) { write_array(array, sink); }};
    return {std::move(item), cast, array};
  }

  /// A group and all that is in it, or else one item.
  std::vector<ValueItem> items_of(const Value& value) {
    add(value, "");
    // A soft link to something outside what is saved becomes a copy.
    while (!soft_links_.empty()) {
      for (const auto& [target, path] : std::exchange(soft_links_, {})) add(target, path, true);
    }
    return std::move(items_);
  }

  void warn_if_nothing_was_cast() const {
    if (!has_spared_ || has_cast_) return;
    warn(Error("no member is of the same kind as {}, so none is cast", options_.dtype.value())
             .hint("cast them with astype"));
  }

 private:
  /// Among members, those of other kinds stay as they are. So do coordinates, and integers that
  /// read as floats only for their gaps.
  bool is_cast(const Value& value, bool is_member) {
    if (!options_.dtype || !is_member) return options_.dtype.has_value();
    const Metadata metadata = metadata_in(value);
    const ElementEncodingPtr encoding = element_encoding_in(metadata);
    const bool has_only_gaps = encoding && !encoding->stored_type.empty() && !encoding->rounds;
    const bool casts = !metadata.is_dimension_scale && !metadata.parts &&
                       broad_kind(has_only_gaps ? encoding->dtype : to_array(value)->dtype()) ==
                           broad_kind(*options_.dtype) &&
                       broad_kind(to_array(value)->dtype()) == broad_kind(*options_.dtype);
    (casts ? has_cast_ : has_spared_) = true;
    return casts;
  }

  Value cast_to_save(const Value& value) const {
    const DType dtype = options_.dtype.value();
    if (value.kind() && dtype == to_array(value)->dtype()) return value;
    require_cast(to_array(value)->dtype(), dtype, options_.casting);
    // Plain numbers go straight to the dtype, so that one which does not fit is refused.
    return value.kind() ? call("astype", {value, dtype}) : to_array(value, dtype);
  }

  /// Computes and casts the columns now. A format reads them many times, and cannot start a
  /// computation.
  GroupPtr table_to_save(const GroupPtr& table) {
    Listing listing{table->address(), {}, table->rows()};
    for (const auto& [name, open] : entries_of(table)) {
      const Value value = open();
      const GroupPtr inner = table_value(value);
      Member column =
          inner ? table_to_save(inner)
                : to_member(value.is<NodePtr>() && is_cast(value, true) ? cast_to_save(value)
                                                                        : value);
      listing.members.emplace_back(name, [column] { return column; });
    }
    return listed_group(std::move(listing));
  }

  /// Whether it is saved as a link, or waits to see if it can be.
  bool add_as_link(const Value& value, const std::string& path, bool has_waited) {
    const Link link =
        format_.holds_links && !options_.storing.append ? metadata_in(value).link : Link();
    if (link.object.empty() || link.address.empty()) return false;
    if (link.is_soft && !path.empty() && !has_waited) {
      soft_links_.emplace_back(value, path);
      return true;
    }
    const auto& [first_path, first_address] =
        saved_objects_.try_emplace(link.object, path, link.address).first->second;
    // One member under two names of the program's choosing is two copies.
    if (first_address == link.address) return false;
    items_.push_back({Item{.path = path, .metadata = {.link = link}, .link_target = first_path}});
    return true;
  }

  void add(const Value& value, const std::string& path, bool has_waited = false) {
    if (add_as_link(value, path, has_waited)) return;
    const Dictionary* const dictionary = dictionary_in(value);
    if (is_plain_group(value) && dictionary == nullptr)
      return add_file_group(*value.as<GroupPtr>(), path);
    add_item(value, path);
    if (!is_plain_group(value)) return;
    for (const auto& [name, open] : dictionary->entries()) {
      if (name.empty()) throw Error("a member without a name cannot be saved");
      try {
        add(open(), join_member_paths(path, name));
      } catch (Error& error) {
        if (error.cause() != Error::Cause::dangling_link) throw error.about(name);
        warn(Error("{}, so it is not copied", error.what()));
      }
    }
  }

  /// The members that others name as their bounds or auxiliary coordinates.
  void note_coordinates(const GroupPtr& group, const std::string& path) {
    for (const auto& entry : entries_of(group)) {
      Metadata metadata;
      try {
        metadata = metadata_in(entry.second());
      } catch (const Error&) {
        continue;  // Saving that member says why.
      }
      for (const char* attribute : {"bounds", "climatology", "coordinates"}) {
        const std::string names = lone_string(find_attribute(metadata, attribute));
        for (const std::string_view name : split_text(names))
          coordinates_.insert(join_member_paths(path, std::string(name)));
      }
    }
  }

  void add_item(const Value& value, const std::string& path) {
    if (options_.dtype && is_plain_group(value)) note_coordinates(*value.as<GroupPtr>(), path);
    Item& item = items_.emplace_back(item_of(value, path, !path.empty())).item;
    // A value cannot have one name twice, but its copy can.
    const auto* leaf = value.is<NodePtr>() && !item.metadata.link.object.empty()
                           ? to_array(value)->as<op::Leaf>()
                           : nullptr;
    const StructurePtr stored = leaf != nullptr ? leaf->source->structure() : nullptr;
    const Strings names = dimension_names_in(stored);
    if (std::ranges::any_of(names, [&](const std::string& name) {
          return !name.empty() && std::ranges::count(names, name) > 1;
        }))
      item.structure = stored;
  }

  void add_file_group(const GroupPtr& group, const std::string& path) {
    std::set<std::string> links;
    const auto add_visit = [&](const Visit& visit) {
      const std::string own_path = join_member_paths(path, visit.path);
      const std::optional<Member> member =
          visit.is_cycle() ? member_at(group, visit.path) : visit.member;
      if (member && !visit.path.empty() && add_as_link(exact_value_of(*member), own_path, false))
        return void(links.insert(visit.path));
      if (visit.is_dead_end()) return warn(Error("{}, so it is not copied", visit.failure->what()));
      if (visit.failure)
        throw Error(*visit.failure)
            .hint("nothing was saved; to leave it out, delete it first, as in del x.NAME");
      add_item(exact_value_of(*visit.member), own_path);
    };
    walk(group, add_visit,
         [&](const std::string& below) { return links.contains(parent_member_path(below)); });
  }

  const SaveOptions& options_;
  const Format& format_;
  std::vector<ValueItem> items_;
  std::set<std::string> coordinates_;
  bool has_cast_ = false;
  bool has_spared_ = false;

  /// The path of each object of a file that is among the items, and the address that it had.
  std::map<std::string, std::pair<std::string, std::string>> saved_objects_;
  std::vector<std::pair<Value, std::string>> soft_links_;
};

void collect_arrays(const Value& value, std::vector<NodePtr>& arrays) {
  if (const auto* array = value.as<NodePtr>()) {
    arrays.push_back(*array);
  } else if (const auto* sequence = value.as<Sequence>()) {
    for (const Value& item : sequence->items()) collect_arrays(item, arrays);
  } else if (const Dictionary* dictionary = dictionary_in(value);
             dictionary && !dictionary->rows()) {
    for (const Dictionary::Entry& entry : dictionary->entries())
      collect_arrays(entry.second(), arrays);
  }
}

/// Lets the arrays of one save be written in shared passes.
void share_passes_between(std::vector<ValueItem>& items) {
  struct Queue {
    std::vector<NodePtr> arrays;
    std::vector<Sink*> sinks;
  };
  const auto queue = std::make_shared<Queue>();
  const std::function<void()> write = [queue] {
    const Queue due = std::exchange(*queue, {});
    write_arrays(due.arrays, due.sinks);
  };
  for (ValueItem& one : items) {
    if (!one.item.numbers || is_sparse(one.item.structure)) continue;
    one.item.numbers->queue_fill = [queue, write, array = one.written](Sink& sink) {
      queue->arrays.push_back(array);
      queue->sinks.push_back(&sink);
      return std::function(write);
    };
  }
}

}  // namespace

ValueItem single_item(const Value& value, const SaveOptions& options, const Format& format) {
  Value single = value;
  if (is_plain_group(value)) {
    const GroupPtr& group = *value.as<GroupPtr>();
    const bool is_one_array =
        (!format.is_text || dictionary_in(value) == nullptr) && find_only_array(group);
    if (is_one_array || !format.is_text) {
      const Member only = only_array(group);
      if (!is_one_array)
        warn(Error("only {} is saved, and not the text beside it", address_of(only)));
      single = value_of(only);
    } else {
      share_passes_among({&value, 1});
      NamedValues columns;
      for (const auto& [name, open] : entries_of(group)) columns.emplace_back(name, open());
      single = table_of(columns);
    }
  }
  ItemBuilder builder(options, format);
  ValueItem item = builder.item_of(single, "", false);
  builder.warn_if_nothing_was_cast();
  return item;
}

Item text_item(const Value& value) {
  return single_item(value, {}, *format_by_extension(".csv")).item;
}

std::vector<ValueItem> container_items(const Value& value, const SaveOptions& options,
                                       const Format& format, bool names_member) {
  ItemBuilder builder(options, format);
  if (names_member && is_plain_group(value)) {
    // A whole file with one array stands for it, as it does everywhere else that one is expected.
    const GroupPtr& group = *value.as<GroupPtr>();
    const bool is_whole_file = group->address().ends_with(":/") || group->address().ends_with(':');
    if (const auto only = is_whole_file ? find_only_array(group) : std::nullopt)
      return {builder.item_of(exact_value_of(*only), "", false)};
  }
  std::vector<ValueItem> items = builder.items_of(value);
  builder.warn_if_nothing_was_cast();
  share_passes_between(items);
  return items;
}

void share_passes_among(std::span<const Value> values) {
  std::vector<NodePtr> arrays;
  for (const Value& value : values) collect_arrays(value, arrays);
  if (arrays.size() > 1 && !settings().headers_only) compute_reductions_of(arrays);
}

ElementFormat element_format(const NumberStyle& style) {
  return [style](DType dtype, const std::byte* data) {
    return number_text(load_number(dtype, data), dtype, style);
  };
}

}  // namespace ndc
