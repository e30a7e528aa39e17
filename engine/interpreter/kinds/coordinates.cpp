#include "engine/interpreter/kinds/coordinates.h"

#include <algorithm>

#include "engine/algorithms/gather/advanced_indexing.h"
#include "engine/algorithms/gather/gather.h"
#include "engine/base/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/materialize.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/groups/encoding.h"

namespace ndc::interpreter {

struct Coordinates::Origin {
  Index length;
  std::string identity = {};  ///< Empty unless they are a file's.
  Dimension unopened = {};
  std::optional<Value> values = {};
  MetadataReader metadata = no_metadata;
  std::weak_ptr<Origin> known_equal = {};
  bool labels_groups = false;

  const std::optional<Value>& opened() {
    if (const std::optional<Member> member = unopened.coordinates()) {
      const auto* array = std::get_if<SourcePtr>(&*member);
      values = array != nullptr ? make_leaf(*array) : exact_value_of(*member);
      metadata = [member] { return metadata_of(*member); };
    }
    unopened = {};
    return values;
  }
};

Coordinates::Coordinates(const Dimension& dimension, Index length, const std::string& array) {
  if (dimension.open_coordinates)
    origin_ = std::make_shared<Origin>(Origin{length, array + '\0' + dimension.name, dimension});
}

Coordinates::Coordinates(const Value& values)
    : origin_(std::make_shared<Origin>(
          Origin{.length = shape_in(values).at(0), .values = values, .metadata = [values] {
                   return metadata_in(values);
                 }})) {}

Coordinates Coordinates::of_groups(const Value& labels) {
  Coordinates coordinates(labels);
  coordinates.origin_->labels_groups = true;
  return coordinates;
}

bool Coordinates::are_repeated_group_labels() const {
  return origin_ && origin_->labels_groups && is_gathered_;
}

Coordinates Coordinates::taken(const NodePtr& indices) const {
  Coordinates part =
      selected([&](const NodePtr& all) { return algorithms::indexed(all, {indices}); });
  part.is_gathered_ = is_gathered_ || indices->dtype() != DType::boolean;
  return part;
}

bool Coordinates::exist() const { return origin_ && origin_->opened(); }

NodePtr Coordinates::positions() const {
  return positions_ ? positions_ : counting(origin_->length);
}

std::optional<Value> Coordinates::values() const {
  if (!exist()) return std::nullopt;
  const Value& all = origin_->values.value();
  if (!positions_) return all;
  return algorithms::gather_nearby(to_array(all), 0, positions_);
}

std::optional<Member> Coordinates::stored() const {
  const std::optional<Value> own = values();
  if (!own) return std::nullopt;
  return with_metadata(to_member(*own), [known = metadata()()] { return known; });
}

Coordinates Coordinates::selected(const std::function<NodePtr(const NodePtr&)>& select) const {
  if (!origin_) return {};
  Coordinates part = *this;
  const NodePtr before = positions();
  const NodePtr after = select(before);
  exec::limit_growth(after);
  if (after != before) part.positions_ = after;
  return part;
}

MetadataReader Coordinates::metadata() const {
  if (!positions_) return origin_->metadata;
  return [whole = origin_->metadata] { return metadata_of_part(whole()); };
}

bool Coordinates::are_identical_to(const Coordinates& other) const {
  return positions_ == other.positions_ &&
         (origin_ == other.origin_ || origin_->known_equal.lock() == other.origin_);
}

void Coordinates::note_equal_to(const Coordinates& other) const {
  if (!positions_ && !other.positions_) origin_->known_equal = other.origin_;
}

void require_one_calendar(const Metadata& first, const Metadata& second, const std::string& name) {
  if (!calendars_differ(first, second)) return;
  throw Error("the times along '{}' are in the {} calendar and in the {} calendar", name,
              calendar_in(first), calendar_in(second))
      .hint("the same number is another date in each; to go by position alone, use asarray(x)");
}

bool Coordinates::share_origin_with(const Coordinates& other) const {
  return origin_ == other.origin_ ||
         (!origin_->identity.empty() && origin_->identity == other.origin_->identity);
}

Coordinates Coordinates::joined(const std::vector<Coordinates>& parts, const std::string& name) {
  if (!std::all_of(parts.begin(), parts.end(), std::mem_fn(&Coordinates::exist))) return {};
  std::vector<NodePtr> arrays;
  Metadata common = metadata_of_part(parts[0].origin_->metadata());
  for (const Coordinates& part : parts)
    require_one_calendar(common, part.origin_->metadata(), name);
  for (const Coordinates& part : parts) {
    const Metadata own = part.origin_->metadata();
    const DType dtype = arrays.emplace_back(to_array(part.values().value()))->dtype();
    if (units_differ(own, common) || label_kind(dtype) != label_kind(arrays[0]->dtype())) {
      warn(CurrentSpan::get(), [&] {
        return Error("the coordinates along '{}' are in different units, so the result has none",
                     name);
      });
      return {};
    }
    if (!have_same_element_encoding(common, own) || dtype != arrays[0]->dtype() ||
        own.strings != common.strings)
      common = without_element_encoding(std::move(common));
  }
  const NodePtr all = concatenate(std::move(arrays), 0);
  exec::limit_growth(all);
  Coordinates result{Value(all)};
  result.origin_->metadata = [common] { return common; };
  return result;
}

}  // namespace ndc::interpreter
