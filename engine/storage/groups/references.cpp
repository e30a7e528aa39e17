#include "engine/storage/groups/references.h"

#include "engine/base/text.h"
#include "engine/storage/groups/attributes.h"

namespace ndc {
namespace {

constexpr auto referring_attributes = std::to_array<std::pair<const char*, Reference::Kind>>({
    {"coordinates", Reference::Kind::coordinate},
    {"bounds", Reference::Kind::bounds},
    {"climatology", Reference::Kind::bounds},
    {"grid_mapping", Reference::Kind::grid_mapping},
});

Strings words_of_attribute(const Metadata& metadata, const char* attribute) {
  const std::string text = lone_string(find_attribute(metadata, attribute));
  Strings words;
  for (const std::string_view word : split_text(text)) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

/// CF also allows a path, which counts as its last name.
std::string variable_name(std::string_view word) {
  return last_name(std::string(trimmed_end(word, ":")));
}

}  // namespace

std::vector<Reference> references_in(const Metadata& metadata) {
  std::vector<Reference> references;
  for (const auto& [attribute, kind] : referring_attributes) {
    const Strings words = words_of_attribute(metadata, attribute);
    // In "crs: x y", only the first is a grid mapping.
    const bool is_extended = !words.empty() && words[0].ends_with(':');
    for (const std::string& word : words) {
      references.push_back(
          {is_extended && !word.ends_with(':') ? Reference::Kind::coordinate : kind,
           variable_name(word)});
    }
  }
  return references;
}

Metadata with_references_renamed(Metadata metadata,
                                 const std::function<std::string(const std::string&)>& rename) {
  for (const auto& [attribute, kind] : referring_attributes) {
    const Strings before = words_of_attribute(metadata, attribute);
    Strings after;
    for (const std::string& word : before) {
      const std::string name = rename(variable_name(word));
      if (!name.empty()) after.push_back(word.ends_with(':') ? name + ":" : name);
    }
    if (after == before) continue;
    metadata = after.empty()
                   ? without_attributes(std::move(metadata), {attribute})
                   : with_text_attribute(std::move(metadata), attribute, joined(after, " "));
  }
  return metadata;
}

}  // namespace ndc
