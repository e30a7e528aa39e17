#include "cli/version.h"

#include "engine/core/text.h"
#include "engine/cpu/kernel_set.h"

namespace ndc {

std::string version_text() {
  std::string text =
      formatted("ndc {}\ninstruction set: {}\nbuilt with:", NDC_VERSION, kernels().name);
  for (const std::string_view library : split_text(NDC_LIBRARY_VERSIONS, ", "))
    text += formatted("\n  {}", library);
  return text;
}

}  // namespace ndc
