#pragma once

#include "engine/interpreter/text/value_text.h"

namespace ndc {

/// Strictly valid: NaN and the infinities are strings, and a complex number is an object.
std::string json_number(const Number& number, DType dtype, std::optional<int> precision);

/// Writes a value on one line. Arrays are nested lists, and groups and tables are objects.
void write_json(const Value& value, std::optional<int> precision, const Emit& emit);

/// Builds an object from pieces that are JSON already.
class JsonObject {
 public:
  JsonObject& add(const std::string& key, const std::string& json);
  JsonObject& add(const std::string& key, Index count) { return add(key, std::to_string(count)); }
  JsonObject& add_string(const std::string& key, const std::string& text);
  JsonObject& add_strings(const std::string& key, const std::vector<std::string>& texts);
  JsonObject& add_shape(const std::string& key, const Shape& shape);

  std::string text() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

/// A list with one item on each line.
std::string json_lines(const std::vector<std::string>& items);

}  // namespace ndc
