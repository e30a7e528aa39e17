#include "engine/interpreter/text/value_text.h"

#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/functions.h"
#include "engine/interpreter/values/groups.h"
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
    emit((&entry != dictionary.entries().data() ? ", " : "") + quoted_text(entry.first) + ": ");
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
  emit(title);
  emit(sequence.is_tuple() ? "(" : "[");
  for (const Value& item : sequence.items()) {
    if (&item != sequence.items().data()) emit(", ");
    if (!title.empty()) emit(formatted("{}=", names[&item - sequence.items().data()]));
    write_inline(item, style, emit);
  }
  emit(!sequence.is_tuple() ? "]" : sequence.items().size() == 1 ? ",)" : ")");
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
  if (const auto* array = value.as<NodePtr>())
    return write_array_inline(*array, element_text_in(style.numbers), style, emit);
  if (const auto* sequence = value.as<Sequence>()) return write_sequence(*sequence, style, emit);
  if (const auto* text = value.as<std::string>())
    return emit(style.quote ? quoted_text(*text) : *text);
  if (const auto* dtype = value.as<DType>()) return emit(name_of(*dtype));
  if (const auto* number = value.as<Number>()) {
    return emit(number_text(*number, default_dtype(*number), style.numbers));
  }
  if (const auto* range = value.as<Range>()) {
    const auto [start, count, step] = range->positions;
    return emit(formatted(step == 1 ? "range({}, {})" : "range({}, {}, {})", start,
                          integer_text(start + Int128{count} * step), step));
  }
  if (const auto* function = signature_in(value)) {
    return emit(formatted("{}({})", function->name, function->parameters));
  }
  if (const auto* group = value.as<GroupPtr>()) {
    if (origin_of(*group) == Dictionary::Origin::dataset)
      return write_inline(data_only(value), style, emit);
    if (dictionary_in(value) != nullptr || table_value(value))
      return write_dictionary(Dictionary(entries_of(*group)), style, emit);
    return emit(formatted("group {}: {}", (*group)->address(), joined((*group)->names())));
  }
  emit(value.is<Ellipsis>() ? "..." : describe(value));
}

std::string value_text(const Value& value, const InlineStyle& style) {
  std::string text;
  write_inline(value, style, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace ndc::interpreter
