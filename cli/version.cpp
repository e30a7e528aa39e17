#include "cli/version.h"

#include "engine/backends/device/drivers/selection.h"
#include "engine/base/text.h"
#include "engine/ops/instruction_sets.h"

namespace ndc::cli {

std::string version_text() {
  std::string text = formatted("ndc {}\ninstruction set: {}\ndevices:\n  cpu", NDC_VERSION,
                               chosen_instruction_sets().name());
  for (const std::string& line : device::list_devices()) text += formatted("\n  {}", line);
  text += "\nbuilt with:";
  for (const std::string_view library : split_text(NDC_LIBRARY_VERSIONS, ", "))
    text += formatted("\n  {}", library);
  return text;
}

}  // namespace ndc::cli
