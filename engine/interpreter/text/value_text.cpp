#include "engine/interpreter/text/value_text.h"

#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/text/numpy_text.h"
#include "engine/interpreter/values/dicts.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/object.h"
#include "engine/ops/conversions.h"

namespace ndc::interpreter {
namespace {

void write_array_inline(const NodePtr& array, const ElementText& element_text,
                        const InlineStyle& style, const Emit& emit) {
  if (style.shorten || array->size() == 0) return emit(Excerpt(array, element_text).bracketed({}));
  write_nested(array, element_text, emit);
}

void write_dictionary(const Dictionary& dictionary, InlineStyle style, const Emit& emit) {
  style.quote = true;
  emit("{");
  for (const Dictionary::Entry& entry : dictionary.entries()) {
    if (&entry != dictionary.entries().data()) emit(", ");
    write_inline(key_of(entry), style, emit);
    emit(": ");
    std::optional<Value> value;
    try {
      value = entry.second();
    } catch (const Error& error) {
      emit(formatted("<{}>", error.what()));
    }
    if (value) write_inline(*value, style, emit);
  }
  emit("}");
}

void write_sequence(const Sequence& sequence, InlineStyle style, const Emit& emit) {
  style.quote = true;
  const std::string_view title = sequence.fields().title;
  const std::vector<std::string_view> names = split_text(sequence.fields().names);
  const bool is_view = !sequence.is_tuple() && !title.empty() && style.as_python;
  if (sequence.is_tuple() || is_view) emit(title);
  emit(sequence.is_tuple() ? "(" : is_view ? "([" : "[");
  for (const Value& item : sequence.items()) {
    if (&item != sequence.items().data()) emit(", ");
    if (!title.empty() && !names.empty())
      emit(formatted("{}=", names[&item - sequence.items().data()]));
    write_inline(item, style, emit);
  }
  emit(is_view ? "])" : !sequence.is_tuple() ? "]" : sequence.items().size() == 1 ? ",)" : ")");
}

}  // namespace

std::string quoted_text(const std::string& text) {
  const bool holds_only_single = text.find('\'') != text.npos && text.find('"') == text.npos;
  const char quote = holds_only_single ? '"' : '\'';
  std::string escaped;
  for (const char byte : text) escaped.append(byte == quote || byte == '\\' ? 1 : 0, '\\') += byte;
  return quote + one_line(escaped) + quote;
}

ElementText element_text_in(const NumberStyle& style, bool quotes) {
  return [style, quotes](DType dtype, const std::byte* element) {
    const std::string text = element_text(dtype, element, style);
    return !is_text(dtype) ? text : quotes ? quoted_text(text) : one_line(text);
  };
}

void write_inline(const Value& value, const InlineStyle& style, const Emit& emit) {
  warn_if_stale(value.alias(), CurrentSpan::get());
  if (const auto* array = value.as<NodePtr>()) {
    if (style.as_python) return emit(style.quote ? numpy_repr(*array) : numpy_str(*array));
    return write_array_inline(*array, element_text_in(style.numbers), style, emit);
  }
  if (const auto* object = value.as<ObjectPtr>()) return emit((*object)->text(style.quote));
  if (const auto* sequence = value.as<Sequence>()) return write_sequence(*sequence, style, emit);
  if (const auto* text = value.as<std::string>())
    return emit(style.quote ? quoted_text(*text) : *text);
  if (const auto* dtype = value.as<DType>())
    return emit(formatted(style.as_python && style.quote ? "dtype('{}')" : "{}", *dtype));
  if (const auto* number = value.as<Number>()) {
    return emit(number_text(*number, default_dtype(*number), style.numbers));
  }
  if (const auto* range = value.as<Range>()) {
    const auto [start, count, step] = range->positions;
    return emit(formatted(step == 1 ? "range({}, {})" : "range({}, {}, {})", start,
                          integer_text(start + Int128{count} * step), step));
  }
  if (const auto* slice = value.as<Slice>()) {
    const auto bound = [](std::optional<Index> part) {
      return part ? std::to_string(*part) : "None";
    };
    return emit(formatted("slice({}, {}, {})", bound(slice->start), bound(slice->stop),
                          bound(slice->step)));
  }
  if (const auto* function = signature_in(value)) {
    const std::string_view name = unqualified_name(function->name);
    if (style.as_python && is_among(name, "bool int float complex str list tuple dict range slice"))
      return emit(formatted("<class '{}'>", name));
    return emit(formatted("{}({})", function->name, function->parameters));
  }
  if (const auto* group = value.as<GroupPtr>()) {
    if (origin_of(*group) == Dictionary::Origin::dataset)
      return write_inline(data_only(value), style, emit);
    if (const Dictionary* own = dictionary_in(value)) return write_dictionary(*own, style, emit);
    if (table_value(value)) return write_dictionary(Dictionary(entries_of(*group)), style, emit);
    return emit(formatted("group {}: {}", (*group)->address(), joined((*group)->names())));
  }
  emit(value.is<Ellipsis>() ? "..." : describe(value));
}

std::string value_text(const Value& value, const InlineStyle& style) {
  std::string text;
  write_inline(value, style, [&](std::string_view piece) {
    // The text of a string in a list is longer than that string, so a loop could double it for
    // ever.
    if (value.is<Sequence>() || is_dict(value) || style.quote)
      require_sequence_length(std::ssize(text) + std::ssize(piece));
    text += piece;
  });
  return text;
}

std::string str_of(const Value& value) { return value_text(value, {.as_python = in_python()}); }

std::string repr_of(const Value& value) {
  return value_text(value, {.quote = true, .as_python = in_python()});
}

}  // namespace ndc::interpreter
