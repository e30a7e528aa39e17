#include "engine/interpreter/values/convert.h"

#include <algorithm>
#include <limits>

#include "engine/base/error.h"
#include "engine/exec/evaluate.h"
#include "engine/graph/conversion.h"
#include "engine/graph/creation.h"
#include "engine/graph/faults.h"
#include "engine/graph/views.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/builtin.h"
#include "engine/interpreter/datasets/tables.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "engine/interpreter/values/member_cache.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/interpreter/values/result_tuple.h"
#include "engine/storage/stored_array.h"
#include "engine/storage/text.h"
#include "engine/types/casting.h"

namespace ndc::interpreter {
namespace {

/// The numbers and arrays at the ends of nested sequences, in order.
class Leaves {
 public:
  explicit Leaves(const Value& value) { shape_ = gather(value); }

  DType common_dtype() const {
    DType common = leaves_.empty() ? DType::float64 : operand_type(leaves_[0]).dtype;
    for (const Operand& leaf : leaves_) {
      const auto* number = std::get_if<Number>(&leaf);
      common = promote(common, number ? default_dtype(*number) : std::get<NodePtr>(leaf)->dtype());
    }
    const auto is_whole = [](const Operand& leaf) { return is_integral(operand_type(leaf).dtype); };
    if (!is_inexact(common) || !std::all_of(leaves_.begin(), leaves_.end(), is_whole))
      return common;
    // NumPy would keep these exact, as objects.
    for (const Operand& leaf : leaves_) {
      const auto* whole = std::get_if<Int128>(std::get_if<Number>(&leaf));
      if (whole == nullptr || fits(*whole, DType::int64) || fits(*whole, DType::uint64)) continue;
      throw Error("{} does not fit in an array of integers", integer_text(*whole))
          .hint("to round it, add dtype=float");
    }
    return common;
  }

  NodePtr assemble(DType dtype) const {
    const auto is_array = [](const Operand& leaf) { return std::holds_alternative<NodePtr>(leaf); };
    std::vector<NodePtr> parts;
    for (auto next = leaves_.begin(); next != leaves_.end() || parts.empty();) {
      if (next != leaves_.end() && is_array(*next)) {
        parts.push_back(cast(std::get<NodePtr>(*next++), dtype));
        continue;
      }
      const auto run_end = std::find_if(next, leaves_.end(), is_array);
      const auto run = StoredArray::in_memory({dtype, {run_end - next}});
      for (std::byte* out = run->data(); next != run_end; ++next, out += itemsize(dtype)) {
        store_number(std::get<Number>(*next), dtype, out);
        warn_if_infinite_as(std::get<Number>(*next), dtype);
      }
      parts.push_back(make_leaf(run));
    }
    // Parts of one shape keep their axes, so that a later slice reads only what it selects.
    const bool alike = std::all_of(leaves_.begin(), leaves_.end(), [&](const Operand& leaf) {
      return is_array(leaf) && std::get<NodePtr>(leaf)->shape() == parts.front()->shape();
    });
    for (NodePtr& part : parts) part = alike ? expand_dims(part, 0) : reshape(part, {part->size()});
    return reshape(concatenate(std::move(parts), 0), shape_);
  }

 private:
  Shape gather(const Value& value) {
    warn_if_stale(value.alias(), CurrentSpan::get());
    const auto* sequence = value.as<Sequence>();
    if (sequence == nullptr) {
      leaves_.push_back(to_operand(value));
      const auto* array = std::get_if<NodePtr>(&leaves_.back());
      return array != nullptr ? (*array)->shape() : Shape();
    }
    Shape shape;
    for (const Value& item : sequence->items()) {
      Shape next = gather(item);
      if (&item != sequence->items().data() && next != shape) {
        Error error("items of shapes {} and {} do not make an array", shape, next);
        if (sequence->is_tuple())
          error.hint("if these are a function's results, choose one with [0]");
        throw error;
      }
      shape = std::move(next);
    }
    shape.insert(shape.begin(), std::ssize(sequence->items()));
    return shape;
  }

  std::vector<Operand> leaves_;
  Shape shape_;
};

/// Nothing unless the value is strings, evenly nested.
std::optional<Shape> gather_strings(const Value& value, std::vector<std::string_view>& strings) {
  if (const auto* string = value.as<std::string>()) {
    strings.emplace_back(*string);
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

/// Null unless the value is such strings.
NodePtr text_from_strings(const Value& value) {
  std::vector<std::string_view> strings;
  const std::optional<Shape> shape = gather_strings(value, strings);
  if (!shape) return nullptr;
  if (shape->empty()) return text_constant(strings[0]);
  const auto text = StoredArray::in_memory({DType::text, *shape});
  std::ranges::transform(strings, reinterpret_cast<Text*>(text->data()), make_text);
  return make_leaf(text);
}

Int128 to_integer(const Value& value) {
  const auto* array = value.as<NodePtr>();
  if (value.is<Number>() || (array && (*array)->ndim() == 0 && is_integer((*array)->dtype()))) {
    const Number number = to_number(value);
    if (const auto* whole = std::get_if<Int128>(&number)) return *whole;
    if (std::holds_alternative<double>(number)) {
      throw type_error("expected an integer, but got a float")
          .hint("convert it with int(), or use //");
    }
  }
  Error error = type_error("expected an integer, but got {}", describe(value));
  if (array != nullptr && (*array)->ndim() == 0) error.hint("convert it with int()");
  throw std::move(error);
}

}  // namespace

NodePtr to_array(const Value& value, std::optional<DType> dtype) {
  if (const auto* array = value.as<NodePtr>()) return dtype ? cast(*array, *dtype) : *array;
  if (const auto* number = value.as<Number>()) {
    return constant(*number, dtype.value_or(default_dtype(*number)));
  }
  if (const NodePtr text = text_from_strings(value)) return dtype ? cast(text, *dtype) : text;
  if (value.is<Sequence>()) {
    const Leaves leaves(value);
    return leaves.assemble(dtype ? *dtype : leaves.common_dtype());
  }
  if (const auto* range = value.as<Range>()) {
    const auto [start, count, step] = range->positions;
    const Int128 stop = start + Int128{count} * step;
    if (dtype && count > 0) constant(stop - step, *dtype);  // Throws unless the last one fits.
    return arange(Int128{start}, stop, Int128{step}, dtype.value_or(DType::int64));
  }
  if (const GroupPtr table = table_value(value)) return to_array(table_as_operand(table), dtype);
  if (const auto* group = value.as<GroupPtr>()) return to_array(cached_only_array(*group), dtype);
  if (is_iterator(value)) return to_array(list_of(items_of(value)), dtype);
  if (const auto* result = object_as<ResultTuple>(value)) return to_array(result->tuple(), dtype);
  // NumPy would make an array of objects of it.
  throw Error("expected an array, but got {}", describe(value)).uncatchable();
}

bool holds_text(const Value& value) {
  std::vector<std::string_view> strings;
  return is_text_array(value) || gather_strings(value, strings);
}

Shape shape_in(const Value& value) {
  if (const GroupPtr table = table_value(value))
    return followed_by(*table->rows(), {std::ssize(table->names())});
  if (const auto* group = value.as<GroupPtr>()) return shape_in(cached_only_array(*group));
  return to_array(value)->shape();
}

Operand to_operand(const Value& value) {
  if (const auto* number = value.as<Number>()) return *number;
  return to_array(value);
}

std::vector<NodePtr> to_arrays(const Value& value) {
  std::vector<NodePtr> arrays;
  for (const Value& item : items_of(value.is<GroupPtr>() ? to_array(value) : value))
    arrays.push_back(to_array(item));
  return arrays;
}

NodePtr to_index_array(const Value& value) {
  const NodePtr array = to_array(value);
  return value.is<Sequence>() && array->size() == 0 ? cast(array, DType::int64) : array;
}

double to_real(const Value& value) {
  const Number number = to_number(value);
  if (is_complex(default_dtype(number)))
    throw type_error("expected a real number, but got a complex one");
  return real_value(number);
}

Number to_number(const Value& value) {
  if (const auto* number = value.as<Number>()) return *number;
  const NodePtr array = value.is<NodePtr>() || value.is<GroupPtr>() ? to_array(value) : nullptr;
  if (!array || array->ndim() > 0)
    throw type_error("expected a number, but got {}", describe(value));
  return exec::read_number(array);
}

Index to_index(const Value& value) {
  const Int128 whole = to_integer(value);
  if (!fits(whole, DType::int64)) throw Error("{} does not fit in 64 bits", integer_text(whole));
  return static_cast<Index>(whole);
}

Index to_clamped_index(const Value& value) {
  constexpr Int128 highest = std::numeric_limits<Index>::max();
  return static_cast<Index>(std::clamp(to_integer(value), -highest, highest));
}

std::vector<Index> to_indices(const Value& value) {
  if (has_items(value)) checked_ndim(length_of(value));
  return to_many_indices(value);
}

std::vector<Index> to_many_indices(const Value& value) {
  if (!has_items(value)) return {to_index(value)};
  std::vector<Index> indices;
  for (const Value& item : items_of(value)) indices.push_back(to_index(item));
  return indices;
}

bool to_flag(const Value& value) {
  if (value.is<Sequence>() || value.is<std::string>())
    throw Error("expected True or False, but got {}", describe(value)).uncatchable();
  return to_truth(value);
}

bool to_truth(const Value& value) {
  if (const auto* number = value.as<Number>()) return is_nonzero(*number);
  if (is_dict(value)) return length_of(value) > 0;
  if (value.is<NodePtr>() || value.is<GroupPtr>()) {
    const NodePtr array = to_array(value);
    if (array->size() == 1)
      return is_nonzero(
          exec::read_number(is_number(array->dtype()) ? array : cast(array, DType::boolean)));
    throw Error("an array of shape {} is neither true nor false", array->shape())
        .hint("use all() or any(), or where() to choose element by element");
  }
  if (value.is<Sequence>() || value.is<Range>() || value.is<std::string>()) {
    return length_of(value) > 0;
  }
  return !value.is<None>();
}

DType to_dtype(const Value& value) {
  if (const auto* dtype = value.as<DType>()) return *dtype;
  if (const auto* spelling = value.as<std::string>()) return parse_dtype(*spelling);
  if (const auto* function = value.as<const Builtin*>(); function && (*function)->traits.as_dtype) {
    return *(*function)->traits.as_dtype;
  }
  throw Error("expected a dtype, but got {}", describe(value)).uncatchable();
}

const std::string& to_string(const Value& value) {
  if (const auto* text = value.as<std::string>()) return *text;
  throw type_error("expected a string, but got {}", describe(value));
}

bool has_items(const Value& value) {
  return value.is<Sequence>() || value.is<Range>() || has_many_elements(value);
}

bool has_many_elements(const Value& value) {
  if (const auto* list = value.as<Sequence>()) {
    return !list->is_tuple() && list->is_numeric() && !list->items().empty();
  }
  return (value.is<NodePtr>() || value.is<GroupPtr>()) && to_array(value)->ndim() > 0;
}

bool has_elementwise_logic(const Value& value) {
  return !in_python() && !is_dict(value) && has_many_elements(value);
}

}  // namespace ndc::interpreter
