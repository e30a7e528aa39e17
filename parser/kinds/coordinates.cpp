#include "parser/kinds/coordinates.h"

#include <algorithm>

#include "engine/core/settings.h"
#include "engine/core/warnings.h"
#include "engine/exec/evaluate.h"
#include "engine/exec/holding.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/routines/gather.h"
#include "parser/values/convert.h"
#include "parser/values/groups.h"
#include "parser/values/texts.h"

namespace ndc {

struct Coordinates::Origin {
  Index length;
  std::string identity = {};  ///< Empty unless they are a file's.
  Dimension unopened = {};
  std::optional<Value> values = {};
  MetadataReader metadata = no_metadata;
  std::weak_ptr<Origin> known_equal = {};

  const std::optional<Value>& opened() {
    if (const std::optional<Member> member = unopened.coordinates()) {
      const auto* numbers = std::get_if<SourcePtr>(&*member);
      values = numbers != nullptr ? make_leaf(*numbers) : exact_value_of(*member);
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

bool Coordinates::exist() const { return origin_ && origin_->opened(); }

NodePtr Coordinates::positions() const {
  return positions_ ? positions_ : counting(origin_->length);
}

std::optional<Value> Coordinates::values() const {
  if (!exist()) return std::nullopt;
  const Value& all = origin_->values.value();
  if (!positions_) return all;
  if (const auto* text = all.as<TextPtr>()) return text_at(*text, positions_);
  return gather_nearby(to_array(all), 0, positions_);
}

std::optional<Member> Coordinates::stored() const {
  const std::optional<Value> own = values();
  if (!own) return std::nullopt;
  return with_metadata(to_member(*own), [metadata = origin_->metadata()] { return metadata; });
}

Coordinates Coordinates::selected(const std::function<NodePtr(const NodePtr&)>& select) const {
  if (!origin_) return {};
  Coordinates part = *this;
  const NodePtr before = positions();
  const NodePtr after = select(before);
  limit_growth(after);
  if (after != before) part.positions_ = after;
  return part;
}

bool Coordinates::agree_with(const Coordinates& other) const {
  const bool is_known = origin_ == other.origin_ || origin_->known_equal.lock() == other.origin_;
  if ((is_known && positions_ == other.positions_) || settings().headers_only) return true;
  const Value own = values().value();
  const Value theirs = other.values().value();
  if (own.is<TextPtr>() != theirs.is<TextPtr>()) return false;
  if (units_differ(origin_->metadata(), other.origin_->metadata())) return false;
  const bool agree =
      !holds_anywhere(~(own.is<TextPtr>() ? equal_texts(*own.as<TextPtr>(), *theirs.as<TextPtr>())
                                          : equal_or_both_nan(to_array(own), to_array(theirs))));
  if (agree && !positions_ && !other.positions_) origin_->known_equal = other.origin_;
  return agree;
}

bool Coordinates::are_akin_to(const Coordinates& other) const {
  return origin_ == other.origin_ ||
         (!origin_->identity.empty() && origin_->identity == other.origin_->identity);
}

Coordinates Coordinates::joined(const std::vector<Coordinates>& parts, const std::string& name) {
  if (!std::all_of(parts.begin(), parts.end(), std::mem_fn(&Coordinates::exist))) return {};
  std::vector<NodePtr> numbers;
  Strings strings;
  for (const Coordinates& part : parts) {
    const Value values = part.values().value();
    const auto* text = values.as<TextPtr>();
    if (units_differ(part.origin_->metadata(), parts[0].origin_->metadata()) ||
        (text != nullptr) != parts[0].values()->is<TextPtr>()) {
      warn(CurrentSpan::get(), [&] {
        return Error("the coordinates along '{}' are in different units, so the result has none",
                     name);
      });
      return {};
    }
    if (text == nullptr) {
      numbers.push_back(to_array(values));
      continue;
    }
    (*text)->for_each_batch([&](Index /*first*/, const Strings& batch) {
      strings.insert(strings.end(), batch.begin(), batch.end());
    });
  }
  const NodePtr all = numbers.empty() ? nullptr : concatenate(std::move(numbers), 0);
  if (all) limit_growth(all);
  Coordinates result(all ? Value(all)
                         : Value(text_in_memory(name, {std::ssize(strings)}, strings)));
  result.origin_->metadata = parts[0].origin_->metadata;
  return result;
}

}  // namespace ndc
