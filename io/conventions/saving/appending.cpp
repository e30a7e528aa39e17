#include "io/conventions/saving/appending.h"

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/references.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "engine/types/calendar.h"
#include "engine/types/element_types.h"
#include "io/conventions/characters.h"

namespace ndc::io {
namespace {

class LaterRows final : public Sink {
 public:
  LaterRows(Sink& whole, Index first_row, bool adds_axis)
      : whole_(whole), first_row_(first_row), adds_axis_(adds_axis) {}

  void write(const Region& region, const std::byte* data) override {
    Region moved = region;
    if (adds_axis_) moved.insert(moved.begin(), Interval{});
    moved[0].start += first_row_;
    whole_.write(moved, data);
  }

  bool is_sequential() const override { return whole_.is_sequential(); }

  Shape chunk() const override {
    Shape chunk = whole_.chunk();
    if (adds_axis_ && !chunk.empty()) chunk.erase(chunk.begin());
    return chunk;
  }

 private:
  Sink& whole_;
  Index first_row_;
  bool adds_axis_;
};

bool are_alike_times(DType first, DType second) {
  return is_time(first) && first.id() == second.id() &&
         count_alike(first.calendar(), second.calendar());
}

Index rows_added(const Member& old, const std::string& kind, const Shape& shape) {
  if (kind != kind_name(old)) {
    Error error("cannot append {} to {}, which holds {}", kind, address_of(old), kind_name(old));
    if (find_dtype(kind) && find_dtype(kind_name(old)))
      error.hint("nothing is converted unless you add --dtype {}", kind_name(old));
    throw std::move(error);
  }
  const Shape before = shape_of(old);
  if (!before.empty()) {
    if (shape == Shape(before.begin() + 1, before.end())) return 1;
    if (!shape.empty() && with_length(shape, 0, before[0]) == before) return shape[0];
  }
  throw Error("cannot append shape {} to {}, which has shape {}", shape, address_of(old), before)
      .hint("only the first axis may differ");
}

/// Splits a run of positions between two arrays, of which the first has `boundary` elements.
template <class ReadOld, class ReadNew>
void read_across(Index boundary, Index first, Index count, ReadOld read_old, ReadNew read_new) {
  const Index from_old = std::clamp<Index>(boundary - first, 0, count);
  if (from_old > 0) read_old(first, from_old);
  if (from_old < count) read_new(first + from_old - boundary, count - from_old);
}

/// Only for read_run(), whose boxes are runs.
SourcePtr joined_column(const SourcePtr& old, const SourcePtr& added, const Shape& shape) {
  const ArrayType type{old->type().dtype, shape};
  const auto read = [old, added, type](const Region& box, std::byte* out) {
    const Index size = itemsize(type.dtype);
    Index first = 0;
    for (int axis = 0; axis < type.ndim(); ++axis)
      first = first * type.shape[axis] + box[axis].start;
    read_across(
        old->type().size(), first, element_count(shape_of(box)),
        [&](Index from, Index some) {
          read_run(*old, from, some, std::exchange(out, out + some * size));
        },
        [&](Index from, Index some) { read_run(*added, from, some, out); });
  };
  return function_source(type, Layout::dense(type, c_order(type.ndim())), old->cost(),
                         old->describe(), read);
}

Member joined_text(const SourcePtr& old, const SourcePtr& added, const Shape& shape) {
  StringStorage storage = string_storage_of(*old);
  if (storage.fixed_bytes > 0)
    storage.fixed_bytes = std::max(storage.fixed_bytes, longest_string_in(*added));
  return with_string_storage(joined_column(old, added, shape), storage);
}

Member joined_records(const Member& old, const Member& added) {
  const Index rows = rows_added(old, kind_name(added), shape_of(added));
  const Shape shape = with_length(shape_of(old), 0, shape_of(old)[0] + rows);
  if (const SourcePtr text = text_in(old)) return joined_text(text, text_in(added), shape);
  if (const auto* array = std::get_if<SourcePtr>(&old))
    return joined_column(*array, std::get<SourcePtr>(added), shape);
  const std::vector<std::string> names = table_in(old)->names();
  if (names != table_in(added)->names()) {
    throw Error("cannot append the columns {} to {}, which has {}",
                some_names(table_in(added)->names()), address_of(old), some_names(names));
  }
  Listing table{address_of(old), {}, shape};
  for (const std::string& name : names) {
    const Member before = member_at(old, name);
    const Metadata own = metadata_of(before);
    require_same_quantity(own, metadata_of(member_at(added, name)), address_of(before));
    Member column = with_metadata(joined_records(before, member_at(added, name)), [own] {
      return Metadata{own.attributes, own.spent_attributes, {}, own.encoding};
    });
    table.members.emplace_back(name, [kept = std::move(column)] { return kept; });
  }
  return listed_group(std::move(table));
}

Metadata longer_metadata(const Metadata& old, const Metadata& added) {
  const ElementEncodingPtr encoding = element_encoding_in(old);
  const bool may_not_fit = encoding && encoding->rounds && !have_same_element_encoding(old, added);
  return may_not_fit ? without_element_encoding(metadata_of_part(old)) : metadata_of_part(old);
}

bool repeats(const Item& item, const Member& old) {
  if (element_count(item.shape()) != element_count(shape_of(old))) return false;
  if (item.records) return have_same_elements(*item.records, old, true);
  const auto numbers = std::make_shared<StoredArray>(item.numbers->type);
  numbers->allocate();
  item.numbers->fill(*numbers);
  return shape_of(old).size() == 1 && item.shape().size() == 1
             ? have_same_labels(numbers, 0, old, 0, shape_of(old)[0])
             : have_same_elements(numbers, old, true);
}

}  // namespace

void require_same_quantity(const Metadata& old, const Metadata& added, const std::string& address) {
  if (calendars_differ(old, added)) {
    throw Error("cannot append to {}: its calendar is {}, and that of the new rows is {}", address,
                calendar_in(old), calendar_in(added));
  }
  if (const std::string codes = conflicting_codes(old, added); !codes.empty()) {
    throw Error(
        "cannot append to {}: the new rows have another {}, so their numbers would change their "
        "meaning",
        address, codes)
        .hint("convert them first");
  }
  for (const char* name : {"GDAL_NODATA", "TNULL"}) {
    // A format without attributes took the first rows without that one too.
    if (find_attribute(added, name) && !find_attribute(old, name) && old.attributes)
      throw Error(
          "cannot append to {}: only the new rows have a {}, so their gaps would become numbers",
          address, name)
          .hint("give both the same, or delete it from the .attrs of the new rows");
  }
  for (const char* name : {"pixel_size_x", "pixel_size_y", "pixel_unit"}) {
    if (find_attribute(old, name) && find_attribute(added, name) &&
        !agree_on_attribute(old, added, name))
      warn(Error("{} keeps its {}, although the new rows have another", address, name));
  }
  if (!units_differ(old, added)) return;
  throw Error("cannot append to {}: its units are {}, and those of the new rows are {}", address,
              units_in(old), units_in(added))
      .hint("convert them, or say that they are the same by setting .attrs['units']");
}

Member coordinates_like(const Member& model, const Member& coordinates, Index first) {
  const Index count = shape_of(coordinates)[0] - first;
  const auto describe = [metadata = metadata_of_part(metadata_of(coordinates))] {
    return metadata;
  };
  const std::optional<DType> from = find_dtype(kind_name(coordinates));
  const std::optional<DType> to = find_dtype(kind_name(model));
  if (from && to && from != to && are_alike_times(*from, *to)) {
    const Item times = recoded_times(item_copying(coordinates, ""), *to, *to, address_of(model));
    const auto stored = StoredArray::in_memory(times.numbers.value().type);
    times.numbers->fill(*stored);
    return coordinates_like(model, with_metadata(stored, [own = times.metadata] { return own; }),
                            first);
  }
  if (from && to && is_datetime(*from) && is_datetime(*to) &&
      !count_alike(from->calendar(), to->calendar()))
    throw Error("cannot append dates in the {} calendar to {}, which has another",
                name_of(from->calendar()), address_of(model));
  if (!from || !to || (from != to && !(is_ordinary_real(*from) && is_ordinary_real(*to))))
    throw Error("cannot append coordinates of {} to {}, which holds {}", kind_name(coordinates),
                address_of(model), kind_name(model));
  const Source& numbers = *std::get<SourcePtr>(coordinates);
  const auto converted = StoredArray::in_memory({*to, {count}});
  if (from == to) {
    if (count > 0) read_run(numbers, first, count, converted->data());
    return with_metadata(converted, describe);
  }
  visit_type(OrdinaryReals{}, *to, [&]<class T>() {
    auto* next = reinterpret_cast<T*>(converted->data());
    for (const long double number : read_exactly(numbers, first, count)) {
      const bool is_in_range =
          number >= std::numeric_limits<T>::lowest() && number <= std::numeric_limits<T>::max();
      if (!is_in_range ||
          (!(is_inexact(*from) && is_inexact(*to)) && static_cast<T>(number) != number))
        throw Error("cannot append the coordinate {} to {}, which holds {}",
                    static_cast<double>(number), address_of(model), *to);
      *next++ = static_cast<T>(number);
    }
  });
  return with_metadata(converted,
                       [metadata = without_element_encoding(describe())] { return metadata; });
}

Index rows_added(const Member& old, const Item& item) {
  return rows_added(
      old, item.numbers ? name_of(item.numbers->type.dtype) : kind_name(item.records.value()),
      item.shape());
}

void fill_after(const Shape& old_shape, const Item::Numbers& numbers, Sink& sink) {
  LaterRows rows(sink, old_shape[0], numbers.type.shape.size() < old_shape.size());
  numbers.fill(rows);
}

StructurePtr appended_dimensions(const Member& old, const Item& item) {
  const auto* array = std::get_if<SourcePtr>(&old);
  const StructurePtr before = array != nullptr
                                  ? (*array)->structure()
                                  : structure_with_names(metadata_of(old).dimension_names);
  if (!before) return nullptr;
  const Strings names = dimension_names_in(before);
  const Strings added = dimension_names_in(item.structure);
  const auto fits = [](const std::string& name, const std::string& other) {
    return name.empty() || other.empty() || name == other;
  };
  if (added.size() <= names.size() &&
      !std::equal(added.rbegin(), added.rend(), names.rbegin(), fits)) {
    throw Error("cannot append dimensions ({}) to {}, which has ({})", joined(added),
                address_of(old), joined(names))
        .hint("transpose it to match, or append asarray(x)");
  }
  std::vector<Dimension> dimensions = before->dimensions;
  for (std::size_t back = 1; back <= std::min(added.size(), names.size()); ++back) {
    const std::size_t axis = names.size() - back;
    std::optional<Member> own = dimensions[axis].coordinates();
    const std::optional<Member> given =
        item.structure->dimensions[added.size() - back].coordinates();
    if (!own || !given) continue;
    own = comparable_with(*own, *given);
    require_same_quantity(metadata_of(*own), metadata_of(*given),
                          formatted("the '{}' of {}", names[axis], address_of(old)));
    if (axis == 0 || are_same_coordinates(*own, *given)) continue;
    throw Error("cannot append to {}: it has other coordinates along '{}'", address_of(old),
                names[axis])
        .hint("set the coordinates with named(..), or append asarray(x) to go by position alone");
  }
  const std::optional<Member> first = dimensions[0].coordinates();
  const std::optional<Member> second =
      added.size() == names.size() ? item.structure->dimensions[0].coordinates() : std::nullopt;
  dimensions[0].open_coordinates = nullptr;
  if (first && second) {
    dimensions[0].open_coordinates = [before_rows = comparable_with(*first, *second),
                                      rows = *second] {
      const Member both = joined_records(before_rows, coordinates_like(before_rows, rows, 0));
      return std::optional(with_metadata(
          both, [metadata = longer_metadata(metadata_of(before_rows), metadata_of(rows))] {
            return metadata;
          }));
    };
  }
  return named_structure(std::move(dimensions));
}

Item appended(const Member& old, const Item& item) {
  const Index rows = rows_added(old, item);
  require_same_quantity(metadata_of(old), item.metadata, address_of(old));
  Item longer{.path = item.path, .metadata = longer_metadata(metadata_of(old), item.metadata)};
  if (item.records) {
    longer.records = joined_records(old, *item.records);
    return longer;
  }
  const SourcePtr before = std::get<SourcePtr>(old);
  const Shape& shape = before->type().shape;
  longer.numbers = {{before->type().dtype, with_length(shape, 0, shape[0] + rows)},
                    [before, numbers = *item.numbers](Sink& sink) {
                      copy_elements(*before, sink);
                      fill_after(before->type().shape, numbers, sink);
                    }};
  return longer;
}

Item stored_like(const Member& target, Item item) {
  if (item.numbers && is_number(item.numbers->type.dtype)) {
    if (const Opener numbers = encoding_in(metadata_of(target)).undecoded)
      return stored_like(numbers(), std::move(item));
  }
  const Metadata metadata = metadata_of(target);
  const ElementEncodingPtr encoding = element_encoding_in(metadata);
  const bool has_same_encoding = have_same_element_encoding(metadata, item.metadata);
  // The same packing may unpack to another dtype, as JSON has no float32.
  if (has_same_encoding && encoding && encoding->rounds && item.numbers &&
      name_of(item.numbers->type.dtype) != kind_name(target))
    return encoded(std::move(item));
  item.metadata = without_element_encoding(std::move(item.metadata));
  if (!encoding) return item;
  if (encoding->rounds && !has_same_encoding) {
    throw Error("cannot append to {}: its numbers are packed, which would round the new ones",
                address_of(target))
        .hint("save the concatenation instead");
  }
  const bool is_as_stored = item.numbers && item.numbers->type.dtype == encoding->dtype &&
                            !encoding->rounds && encoding->kind == ElementEncoding::Kind::cf &&
                            !encoding->stored_type.empty();
  if (is_as_stored) return item;
  if (item.numbers && are_alike_times(item.numbers->type.dtype, encoding->time))
    item = recoded_times(std::move(item), encoding->time, encoding->time, address_of(target));
  rows_added(target, item);
  if (encoding->kind == ElementEncoding::Kind::characters)
    return as_characters(std::move(item), metadata);
  return encoded(with_element_encoding(std::move(item), *encoding));
}

std::set<std::string> later_dimensions(std::span<const Item> items) {
  std::set<std::string> later;
  for (const Item& item : items) {
    const Strings names = dimension_names_in(item.structure);
    for (std::size_t axis = 1; axis < names.size(); ++axis) {
      if (!names[axis].empty() && names[axis] != names[0]) later.insert(names[axis]);
    }
  }
  return later;
}

void require_repeated(const Item& item, const Member& old) {
  if (repeats(item, old)) return;
  throw Error(
      "cannot append to {}: it does not lie along the axis that grows, and the new one differs",
      address_of(old))
      .hint("leave it out with del, or append the other members one by one");
}

void require_new_bounds(const std::string& path, const Member& coordinates,
                        std::span<const Item> items,
                        const std::function<bool(const std::string&)>& exists) {
  for (const auto& [kind, name] : references_in(metadata_of(coordinates))) {
    const std::string bounds = join_member_paths(parent_member_path(path), name);
    if (kind == Reference::Kind::bounds && exists(bounds) &&
        std::ranges::count(items, bounds, &Item::path) == 0)
      throw Error("cannot append to {}: it has bounds in {}, which the new rows lack",
                  address_of(coordinates), name)
          .hint("save the file again without them first: x.drop_vars('{}'), with --replace", name);
  }
}

}  // namespace ndc::io
