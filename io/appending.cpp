#include "io/appending.h"

#include "engine/core/runs.h"

namespace ndc {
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

Member joined_text(const TextPtr& old, const TextPtr& added, const Shape& shape) {
  TextArray text = *old;
  text.shape = shape;
  if (text.fixed_bytes > 0) {
    added->for_each_batch([&](Index /*first*/, const Strings& strings) {
      for (const std::string& string : strings)
        text.fixed_bytes = std::max(text.fixed_bytes, std::ssize(string));
    });
  }
  text.read = [old, added](Index first, Index count) {
    Strings strings;
    read_across(
        old->size(), first, count, [&](Index from, Index some) { strings = old->read(from, some); },
        [&](Index from, Index some) {
          for (std::string& next : added->read(from, some)) strings.push_back(std::move(next));
        });
    return strings;
  };
  return shared(std::move(text));
}

/// Only for read_run(), whose boxes are runs.
Member joined_column(const SourcePtr& old, const SourcePtr& added, const Shape& shape) {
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

Member joined_records(const Member& old, const Member& added) {
  const Index rows = rows_added(old, kind_name(added), shape_of(added));
  const Shape shape = with_length(shape_of(old), 0, shape_of(old)[0] + rows);
  if (const auto* text = std::get_if<TextPtr>(&old))
    return joined_text(*text, std::get<TextPtr>(added), shape);
  if (const auto* array = std::get_if<SourcePtr>(&old))
    return joined_column(*array, std::get<SourcePtr>(added), shape);
  const std::vector<std::string> names = table_in(old)->names();
  if (names != table_in(added)->names()) {
    throw Error("cannot append the columns {} to {}, which has {}",
                some_names(table_in(added)->names()), address_of(old), some_names(names));
  }
  Listing table{address_of(old), {}, shape};
  for (const std::string& name : names) {
    table.members.emplace_back(
        name,
        [column = joined_records(member_at(old, name), member_at(added, name))] { return column; });
  }
  return listed_group(std::move(table));
}

}  // namespace

Index rows_added(const Member& old, const Item& item) {
  return rows_added(old,
                    item.numbers ? std::string(info_of(item.numbers->type.dtype).name)
                                 : kind_name(item.records.value()),
                    item.shape());
}

void fill_after(const Shape& old_shape, const Item::Numbers& numbers, Sink& sink) {
  LaterRows rows(sink, old_shape[0], numbers.type.shape.size() < old_shape.size());
  numbers.fill(rows);
}

StructurePtr appended_dimensions(const Member& old, const Item& item) {
  const auto* numbers = std::get_if<SourcePtr>(&old);
  const StructurePtr before = numbers != nullptr
                                  ? (*numbers)->structure()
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
    const std::optional<Member> own = dimensions[axis].coordinates();
    const std::optional<Member> given =
        item.structure->dimensions[added.size() - back].coordinates();
    if (!own || !given ||
        (axis == 0 ? !units_differ(metadata_of(*own), metadata_of(*given))
                   : are_same_coordinates(*own, *given)))
      continue;
    throw Error("cannot append to {}: {}", address_of(old),
                axis == 0 ? formatted("its '{}' is in {}, and the new one in {}", names[0],
                                      units_in(metadata_of(*own)), units_in(metadata_of(*given)))
                          : formatted("it has other coordinates along '{}'", names[axis]))
        .hint("set the coordinates with named(..), or append asarray(x) to go by position alone");
  }
  const std::optional<Member> first = dimensions[0].coordinates();
  const std::optional<Member> second =
      added.size() == names.size() ? item.structure->dimensions[0].coordinates() : std::nullopt;
  dimensions[0].open_coordinates = nullptr;
  if (first && second && kind_name(*first) == kind_name(*second)) {
    dimensions[0].open_coordinates =
        [both = with_metadata(joined_records(*first, *second), [metadata = metadata_of(*first)] {
           return metadata;
         })] { return std::optional(both); };
  }
  return named_structure(std::move(dimensions));
}

Item appended(const Member& old, const Item& item) {
  const Index rows = rows_added(old, item);
  Item longer{.path = item.path, .metadata = metadata_of(old)};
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

}  // namespace ndc
