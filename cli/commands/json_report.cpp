#include "cli/commands/json_report.h"

#include "engine/base/text.h"

namespace ndc::cli {

// JSON has no binary values, so that type is free to carry the text.
Json verbatim_json(const std::string& text) {
  return Json::binary(Json::binary_t::container_type(text.begin(), text.end()));
}

std::string report_text(const Json& report) {
  if (report.is_binary()) return {report.get_binary().begin(), report.get_binary().end()};
  if (report.is_primitive()) return report.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::vector<std::string> parts;
  for (const auto& [key, value] : report.items())
    parts.push_back((report.is_object() ? json_string(key) + ": " : "") + report_text(value));
  return report.is_object() ? "{" + joined(parts) + "}" : "[" + joined(parts) + "]";
}

std::string report_lines(const std::vector<Json>& items) {
  std::vector<std::string> lines;
  lines.reserve(items.size());
  for (const Json& item : items) lines.push_back(report_text(item));
  return items.empty() ? "[]" : "[\n  " + joined(lines, ",\n  ") + "\n]";
}

}  // namespace ndc::cli
