#pragma once

#include <string>
#include <string_view>
#include <vector>

// Picks elements out of the plain XML that S3 answers with and that OME-TIFF files carry. It knows
// no DTD, and so never follows a reference.

namespace ndc::io {

struct XmlElement {
  std::string_view tag;      ///< Between the brackets that open it.
  std::string_view content;  ///< Up to the tag that closes it.

  /// Empty if there is none.
  std::string attribute(std::string_view name) const;

  std::string text() const;
};

/// The elements of that name, in any namespace. They must not lie inside one another.
std::vector<XmlElement> xml_elements(std::string_view document, std::string_view name);

std::string xml_escaped(std::string_view text);

}  // namespace ndc::io
