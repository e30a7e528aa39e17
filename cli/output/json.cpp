#include "cli/output/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/base/warnings.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/ops/conversions.h"
#include "engine/storage/groups/walk.h"

namespace ndc::cli {
namespace {

/// The brackets of an array without elements, which still show its leading axes.
void write_empty(std::span<const Index> shape, const Emit& emit) {
  emit("[");
  for (Index index = 0; index < shape[0]; ++index) {
    if (index > 0) emit(", ");
    write_empty(shape.subspan(1), emit);
  }
  emit("]");
}

void write_json_array(const NodePtr& array, const ElementText& element_text, const Emit& emit) {
  array->size() == 0 ? write_empty(array->shape(), emit) : write_nested(array, element_text, emit);
}

void write_file_group(const GroupPtr& group, std::optional<int> precision, const Emit& emit) {
  std::size_t open_groups = 0;
  bool is_first = true;
  walk(group, [&](const Visit& visit) {
    if (visit.is_dead_end()) return warn(Error("{}, so it is left out", visit.failure->what()));
    if (visit.failure) throw Error(*visit.failure);
    for (; open_groups > visit.depth; --open_groups, is_first = false) emit("}");
    if (visit.depth > 0) emit((is_first ? "" : ", ") + json_string(visit.name) + ": ");
    is_first = plain_group_in(*visit.member) != nullptr;
    open_groups += is_first ? 1 : 0;
    is_first ? emit("{") : write_json(value_of(*visit.member), precision, emit);
  });
  emit(std::string(open_groups, '}'));
}

}  // namespace

std::string json_string(const std::string& text) {
  return nlohmann::ordered_json(text).dump(-1, ' ', false,
                                           nlohmann::ordered_json::error_handler_t::replace);
}

std::string json_number(const Number& number, DType dtype, std::optional<int> precision) {
  if (const auto* truth = std::get_if<bool>(&number)) return *truth ? "true" : "false";
  if (const auto* complex = std::get_if<ComplexNumber>(&number)) {
    const DType part = real_part_of(dtype);
    return formatted(R"({{"real": {}, "imag": {}}})", json_number(complex->real, part, precision),
                     json_number(complex->imag, part, precision));
  }
  const auto* real = std::get_if<double>(&number);
  if (real == nullptr || std::isfinite(*real)) return number_text(number, dtype, {precision});
  return std::isnan(*real) ? "\"NaN\"" : *real > 0 ? "\"Infinity\"" : "\"-Infinity\"";
}

void write_json(const Value& value, std::optional<int> precision, const Emit& emit) {
  if (value.is<None>()) return emit("null");
  if (const auto* number = value.as<Number>())
    return emit(json_number(*number, default_dtype(*number), precision));
  if (value.is<NodePtr>() || value.is<Range>()) {
    return write_json_array(
        to_array(value),
        [&](DType dtype, const std::byte* element) {
          return is_number(dtype) ? json_number(load_number(dtype, element), dtype, precision)
                                  : json_string(element_text(dtype, element));
        },
        emit);
  }
  if (const auto* sequence = value.as<Sequence>()) {
    emit("[");
    for (const Value& item : sequence->items()) {
      if (&item != sequence->items().data()) emit(", ");
      write_json(item, precision, emit);
    }
    return emit("]");
  }
  const auto* group = value.as<GroupPtr>();
  if (group == nullptr) return emit(json_string(value_text(value)));
  if (origin_of(*group) == Dictionary::Origin::dataset)
    return write_json(data_only(value), precision, emit);
  if (dictionary_in(value) == nullptr && !table_value(value))
    return write_file_group(*group, precision, emit);
  emit("{");
  std::string_view separator;
  for (const Dictionary::Entry& entry :
       is_dict(value) ? dictionary_in(value)->entries() : entries_of(*group)) {
    emit(formatted("{}{}: ", std::exchange(separator, ", "),
                   json_string(value_text(key_of(entry)))));
    write_json(entry.second(), precision, emit);
  }
  emit("}");
}

std::string json_text(const Value& value, std::optional<int> precision) {
  std::string text;
  write_json(value, precision, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace ndc::cli
