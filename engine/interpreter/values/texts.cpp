#include "engine/interpreter/values/texts.h"

#include <algorithm>
#include <set>

#include "engine/exec/evaluate.h"
#include "engine/graph/creation.h"
#include "engine/graph/formula.h"
#include "engine/graph/views.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/storage/runs.h"

namespace ndc::interpreter {
namespace {

/// Nothing unless the value is strings, evenly nested.
std::optional<Shape> gather_strings(const Value& value, Strings& strings) {
  if (const auto* string = value.as<std::string>()) {
    strings.push_back(*string);
    return Shape();
  }
  const auto* sequence = value.as<Sequence>();
  if (sequence == nullptr || sequence->is_numeric()) return std::nullopt;
  std::optional<Shape> shape;
  for (const Value& item : sequence->items()) {
    std::optional<Shape> next = gather_strings(item, strings);
    if (!next || (shape && next != shape)) return std::nullopt;
    shape = std::move(next);
  }
  return followed_by({std::ssize(sequence->items())}, shape.value());
}

TextPtr stretched(const TextPtr& text, const Shape& shape) {
  if (text->shape == shape) return text;
  if (text->size() != 1) return text_at(text, broadcast_to(positions_in(*text), shape));
  return shared({text->address, shape, [only = text->read(0, 1)[0]](Index /*first*/, Index count) {
                   return Strings(count, only);
                 }});
}

Strings distinct_strings(const TextArray& text) {
  std::set<std::string> seen;
  text.for_each_batch([&](Index /*first*/, const Strings& batch) {
    seen.insert(batch.begin(), batch.end());
    require_sequence_length(std::ssize(seen));
  });
  return {seen.begin(), seen.end()};
}

/// Calls `visit` with the positions of a run, a batch at a time.
template <class Visit>
void for_each_batch_in(const Interval& run, Visit visit) {
  for (Index done = 0; done < run.count; done += text_batch) {
    std::vector<Index> positions(std::min(text_batch, run.count - done));
    for (Index index = 0; index < std::ssize(positions); ++index)
      positions[index] = run.start + (done + index) * run.step;
    visit(positions);
  }
}

/// Each string's position in an ordered list, or -1.
NodePtr positions_among(const TextPtr& text, Strings ordered) {
  const auto search = [text, all = std::make_shared<const Strings>(std::move(ordered))](
                          const Interval& run, std::byte* out) {
    auto* next = reinterpret_cast<Index*>(out);
    for_each_batch_in(run, [&](const std::vector<Index>& positions) {
      for (const std::string& string : strings_at(*text, positions)) {
        const auto found = std::lower_bound(all->begin(), all->end(), string);
        *next++ = found != all->end() && *found == string ? found - all->begin() : -1;
      }
    });
  };
  return reshape(generated("a search in text", DType::int64, text->size(), search), text->shape);
}

}  // namespace

TextPtr find_text(const Value& value) {
  if (const auto* text = value.as<TextPtr>()) return *text;
  if (TextPtr stored = text_behind(value)) return stored;
  Strings strings;
  const std::optional<Shape> shape = gather_strings(value, strings);
  return shape ? text_in_memory("this text", *shape, std::move(strings)) : nullptr;
}

NodePtr positions_in(const TextArray& text) { return reshape(counting(text.size()), text.shape); }

TextPtr text_at(const TextPtr& text, const NodePtr& positions) {
  exec::compute({&positions, 1});
  TextArray part = *text;
  part.shape = positions->shape();
  part.metadata = [whole = text->metadata,
                   keeps_axis = text->shape.size() == 1 && part.shape.size() == 1] {
    const Metadata original = whole();
    Metadata metadata = metadata_of_part(original);
    if (keeps_axis) metadata.dimension_names = original.dimension_names;
    return metadata;
  };
  part.read = [text, source = positions->as<op::Leaf>()->source](Index first, Index count) {
    std::vector<Index> wanted(count);
    read_run(*source, first, count, reinterpret_cast<std::byte*>(wanted.data()));
    return strings_at(*text, wanted);
  };
  return shared(std::move(part));
}

NodePtr equal_texts(const TextPtr& left, const TextPtr& right) {
  const Shape shape = broadcast_shapes(left->shape, right->shape);
  const auto compare = [first = stretched(left, shape), second = stretched(right, shape)](
                           const Interval& run, std::byte* out) {
    for_each_batch_in(run, [&](const std::vector<Index>& positions) {
      const Strings ours = strings_at(*first, positions);
      const Strings theirs = strings_at(*second, positions);
      for (std::size_t index = 0; index < ours.size(); ++index)
        *out++ = std::byte{ours[index] == theirs[index]};
    });
  };
  return reshape(generated("a comparison of text", DType::boolean, element_count(shape), compare),
                 shape);
}

RankedText::RankedText(const TextPtr& text) {
  const Strings ordered = distinct_strings(*text);
  distinct = text_in_memory(text->address, {std::ssize(ordered)}, ordered);
  ranks = positions_among(text, ordered);
}

NodePtr is_among_texts(const TextPtr& text, const TextPtr& set) {
  return ~equal(positions_among(text, distinct_strings(*set)), -1);
}

ElementText string_at_position(const TextPtr& text,
                               std::function<std::string(const std::string&)> spell) {
  return [text, spell = std::move(spell), first = Index{0}, batch = Strings()](
             const Number& number, DType /*dtype*/) mutable {
    const auto position = static_cast<Index>(integer_value(number));
    if (position < first || position >= first + std::ssize(batch)) {
      batch = text->read(position, std::min(text_batch, text->size() - position));
      first = position;
    }
    return spell(batch[position - first]);
  };
}

}  // namespace ndc::interpreter
