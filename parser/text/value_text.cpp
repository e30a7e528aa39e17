#include "parser/text/value_text.h"

#include "parser/builtins/builtin.h"

namespace ndc {
namespace {

std::string quoted(const std::string& text) {
  const bool holds_only_single = text.find('\'') != text.npos && text.find('"') == text.npos;
  const char quote = holds_only_single ? '"' : '\'';
  std::string literal(1, quote);
  for (const char byte : text) {
    if (const std::size_t known = std::string_view("\n\r\t").find(byte); known != text.npos) {
      literal += {'\\', "nrt"[known]};
    } else if (static_cast<unsigned char>(byte) < ' ' || byte == '\x7f') {
      literal += formatted("\\x{:02x}", static_cast<int>(byte));
    } else {
      if (byte == quote || byte == '\\') literal += '\\';
      literal += byte;
    }
  }
  return literal + quote;
}

void write_array_inline(const NodePtr& array, const InlineStyle& style, const Emit& emit) {
  const ElementText element_text = element_text_in(style.numbers);
  if (style.shorten || array->size() == 0) return emit(Excerpt(array, element_text).bracketed({}));
  visit_elements(array, element_text, [&](std::string_view text, int starting) {
    if (starting < array->ndim()) emit(std::string(starting, ']') + ", ");
    emit(std::string(starting, '['));
    emit(text);
  });
  emit(std::string(array->ndim(), ']'));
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

ElementText element_text_in(const NumberStyle& style) {
  return [style](const Number& number, DType dtype) { return number_text(number, dtype, style); };
}

void write_inline(const Value& value, const InlineStyle& style, const Emit& emit) {
  if (const auto* array = value.as<NodePtr>()) return write_array_inline(*array, style, emit);
  if (const auto* sequence = value.as<Sequence>()) return write_sequence(*sequence, style, emit);
  if (const auto* text = value.as<std::string>()) return emit(style.quote ? quoted(*text) : *text);
  if (const auto* dtype = value.as<DType>()) return emit(info_of(*dtype).name);
  if (const auto* number = value.as<Number>()) {
    return emit(number_text(*number, default_dtype(*number), style.numbers));
  }
  if (const auto* range = value.as<Range>()) {
    const auto [start, count, step] = range->positions;
    return emit(formatted(step == 1 ? "range({}, {})" : "range({}, {}, {})", start,
                          integer_text(start + Int128{count} * step), step));
  }
  if (const auto* function = value.as<const Builtin*>()) {
    return emit(formatted("{}({})", (*function)->name, (*function)->parameters));
  }
  if (const auto* group = value.as<GroupPtr>()) {
    return emit(formatted("group {}: {}", (*group)->address(), joined((*group)->names())));
  }
  emit(value.is<Ellipsis>() ? "..." : describe(value));
}

std::string value_text(const Value& value, const InlineStyle& style) {
  std::string text;
  write_inline(value, style, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace ndc
