#include "cli/output/value_item.h"

#include <algorithm>

#include "engine/exec/configuration.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/views.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/datasets/labels.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/values/astype.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/ops/conversions.h"
#include "engine/ops/number_text.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/walk.h"
#include "engine/types/calendar.h"

namespace ndc::cli {
namespace {

/// The kinds of numbers that --dtype tells apart in a group.
DTypeKind broad_kind(DType dtype) {
  return is_integer(dtype) ? DTypeKind::signed_integer : kind_of(dtype);
}

/// A named or sparse array keeps its kind.
Value with_dtype(const Value& value, DType dtype) {
  return value.kind() ? call("astype", {value, dtype}) : as_type(value, dtype);
}

/// With --append, a single value is one row, so that the next can follow it.
Value with_first_axis(const Value& value) {
  if (holds_text(value) && shape_in(value).empty()) return with_ndim(to_array(value), 1);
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

/// The same, or the bytes of a whole array whose elements share them.
NodePtr stored_form(const NodePtr& array, const Metadata& metadata) {
  const Encoding encoding = encoding_in(metadata);
  if (!encoding.elements) return nullptr;
  if (!encoding.elements->packed_shape) return stored_numbers(array);
  return encoding.stored ? make_leaf(encoding.stored) : nullptr;
}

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

}  // namespace

ValueItem ItemConverter::item_of(const Value& given, const std::string& path, bool is_member) {
  const bool is_row = options_.storing.append && !coordinates_.contains(path);
  const Value value = is_row ? with_first_axis(given) : given;
  Item item{.path = path, .metadata = metadata_in(value)};
  if (const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
      encoding && (format_.stores == nullptr || !format_.stores(*encoding)))
    item.metadata = without_element_encoding(std::move(item.metadata));
  if (!item.metadata.dropped_coordinates.empty() && format_.holds_attributes) {
    warn(Error("{} is saved without its {}, which would be false for these pixels",
               path.empty() ? "the array" : path, item.metadata.dropped_coordinates)
             .hint("it follows a crop, a step or a flip, but no other rearrangement"));
  }
  if (is_plain_group(value) || (is_data_frame(value) && format_.is_container()))
    return {std::move(item)};
  if (const GroupPtr table = table_value(value)) item.records = table_to_save(table);
  if (item.records) {
    item.structure = structure_with_names(item.metadata.dimension_names);
    return {std::move(item)};
  }
  const bool casts = !coordinates_.contains(path) && is_cast(value, is_member);
  const Value own = casts ? cast_to_save(value) : value.kind() ? value : to_array(value);
  const Value cast = in_stored_dtype(own, path, false);
  if (casts || to_array(cast) != to_array(own))
    item.metadata = without_element_encoding(metadata_of_part(item.metadata));
  if (cast.kind()) item.structure = cast.kind()->structure();
  const io::RequestedEncoding* const requested =
      options_.encodings.empty() ? nullptr : encoding_for(path, is_member ? "" : own_name(value));
  const DType dtype = requested != nullptr
                          ? requested->apply_to(item.metadata, to_array(cast)->type(),
                                                path.empty() ? "the array" : path)
                          : to_array(cast)->dtype();
  if (is_text_array(cast)) {
    const NodePtr text = to_array(cast);
    // With only headers to go by, a format is given nothing to write.
    const SourcePtr strings = exec::settings().headers_only
                                  ? text_source(path, text->shape(), nullptr)
                                  : exec::readable_source(text);
    item.records = with_string_storage(strings, item.metadata.strings.value_or(StringStorage()));
    return {std::move(item)};
  }
  NodePtr array = with_ndim(to_array(cast, dtype), is_row ? 1 : 0);
  if (const NodePtr stored =
          options_.storing.append || (requested != nullptr && requested->recodes())
              ? nullptr
              : stored_form(array, item.metadata)) {
    array = stored;
    item.is_encoded = true;
  }
  item.numbers = {array->type(), [array](Sink& sink) { exec::write_array(array, sink); }};
  return {std::move(item), cast, array};
}

const io::RequestedEncoding* ItemConverter::encoding_for(const std::string& path,
                                                         const std::string& name) {
  auto found = options_.encodings.find(path);
  if (found == options_.encodings.end() && !name.empty()) found = options_.encodings.find(name);
  if (found == options_.encodings.end()) return nullptr;
  if (format_.stores == nullptr || !format_.stores({}))
    throw Error("{} takes no encoding", format_.name).hint("save it as .nc or .h5");
  encoded_.insert(found->first);
  return &found->second;
}

void ItemConverter::finish() const {
  for (const auto& [name, encoding] : options_.encodings) {
    if (encoded_.contains(name)) continue;
    if (name.empty())
      throw Error("the encoding of a group has a dict for each variable")
          .hint("write encoding=dict(NAME=dict(..))");
    throw Error("the encoding names '{}', which is not among what is saved", name)
        .hint("for an array's coordinate, save x.to_dataset()");
  }
  if (!widened_.empty()) {
    warn(Error("{} has no {}, so float32 is saved, which holds each value exactly",
               format_.holds_ml_floats ? formatted("a table in {}", format_.name)
                                       : std::string(format_.name),
               joined({widened_.begin(), widened_.end()}, " or "))
             .hint("an array in .safetensors or .h5 keeps its dtype"));
  }
  if (!has_spared_ || has_cast_) return;
  warn(Error("no member is of the same kind as {}, so none is cast", options_.dtype.value())
           .hint("cast them with astype"));
}

bool ItemConverter::is_cast(const Value& value, bool is_member) {
  if (!options_.dtype || !is_member) return options_.dtype.has_value();
  const Metadata metadata = metadata_in(value);
  const ElementEncodingPtr encoding = element_encoding_in(metadata);
  const bool has_only_gaps = encoding && !encoding->stored_type.empty() && !encoding->rounds;
  const bool casts = !metadata.is_dimension_scale &&
                     !is_encoded_as(metadata, ElementEncoding::Kind::anndata) &&
                     broad_kind(has_only_gaps ? encoding->dtype : to_array(value)->dtype()) ==
                         broad_kind(*options_.dtype) &&
                     broad_kind(to_array(value)->dtype()) == broad_kind(*options_.dtype);
  if (casts || !holds_text(value)) (casts ? has_cast_ : has_spared_) = true;
  return casts;
}

Value ItemConverter::cast_to_save(const Value& value) const {
  const DType dtype = options_.dtype.value();
  if (value.kind() && dtype == to_array(value)->dtype()) return value;
  require_cast(to_array(value)->dtype(), dtype, options_.casting);
  return with_dtype(value, dtype);
}

Value ItemConverter::in_stored_dtype(const Value& value, const std::string& name, bool is_column) {
  const DType dtype = to_array(value)->dtype();
  // h5py misreads the other fields of a record that has such a float.
  if (is_ml_float(dtype) && (!format_.holds_ml_floats || is_column)) {
    widened_.insert(name_of(dtype));
    return with_dtype(value, DType::float32);
  }
  const bool lacks_calendar =
      has_cf_calendar(dtype) && (!format_.holds_calendars || (is_column && !format_.is_text));
  if (!is_time(dtype) || (format_.times == io::TimeStorage::kept && !lacks_calendar)) return value;
  if (lacks_calendar && format_.times == io::TimeStorage::kept)
    throw Error("{}{} has no dates in the {} calendar", is_column ? "a table in " : "",
                format_.name, name_of(dtype.calendar()))
        .hint("save an array to .nc or .h5, a table to .csv, or the text: x.astype(str)");
  if (format_.times == io::TimeStorage::as_text) {
    return call("where", {call("isnat", {value}), missing_value(DType::text),
                          with_dtype(value, DType::text)});
  }
  throw Error("{} has no {}{}", format_.name, dtype, name.empty() ? "" : ", which " + name + " is")
      .hint("cast {} with astype(int64), or use .npy, .npz, .h5, .nc, .zarr or .csv",
            name.empty() ? "it" : name);
}

GroupPtr ItemConverter::table_to_save(const GroupPtr& table) {
  Listing listing{table->address(), {}, table->rows()};
  for (const auto& [name, open] : entries_of(table)) {
    const Value value = open();
    const GroupPtr inner = table_value(value);
    Member column = inner ? table_to_save(inner)
                          : to_member(in_stored_dtype(
                                is_cast(value, true) ? cast_to_save(value) : value, name, true));
    listing.members.emplace_back(name, [column] { return column; });
  }
  return listed_group(std::move(listing));
}

void ItemConverter::note_coordinates(const GroupPtr& group, const std::string& path) {
  for (const std::string& name : auxiliary_coordinates(group))
    coordinates_.insert(join_member_paths(path, name));
}

ValueItem single_item(const Value& given, const SaveOptions& options, const io::Format& format) {
  const Value value = is_data_frame(given) ? Dataset::of(given).value() : data_only(given);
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
  ItemConverter converter(options, format);
  ValueItem item = converter.item_of(single, "", false);
  converter.finish();
  return item;
}

Item text_item(const Value& value) {
  io::Format printed = *io::format_by_extension(".csv");
  printed.holds_ml_floats = true;
  return single_item(value, {}, printed).item;
}

void share_passes_among(std::span<const Value> values) {
  std::vector<NodePtr> arrays;
  for (const Value& value : values) collect_arrays(value, arrays);
  if (arrays.size() > 1 && !exec::settings().headers_only) exec::compute_reductions_of(arrays);
}

io::ElementFormat element_format(const NumberStyle& style) {
  return [style](DType dtype, const std::byte* data) { return element_text(dtype, data, style); };
}

}  // namespace ndc::cli
