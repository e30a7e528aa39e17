#include "io/conventions/convention.h"

#include "engine/base/error.h"
#include "engine/storage/groups/attributes.h"

namespace ndc::io {

bool AttributeReader::has(const std::string& name) const {
  try {
    return find(name).has_value();
  } catch (const Error&) {
    return true;
  }
}

std::string AttributeReader::text(const std::string& name) const {
  try {
    return lone_string(find(name));
  } catch (const Error&) {
    return "";  // Whatever it is, it is not text.
  }
}

}  // namespace ndc::io
