#include "engine/base/settings.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

#include "engine/base/error.h"
#include "engine/base/machine.h"

namespace ndc {
namespace {

void override_from(const char* variable, Index& setting) {
  const std::string_view value = environment_variable(variable);
  if (value.empty()) return;
  try {
    setting = parse_byte_size(value);
  } catch (Error& error) {
    throw error.about(variable);
  }
}

Settings::Jit jit_from_environment() {
  const std::string_view value = environment_variable("NDC_JIT");
  if (value.empty() || value == "auto") return Settings::Jit::when_it_pays;
  if (value == "never") return Settings::Jit::never;
  if (value == "always") return Settings::Jit::always;
  throw Error("NDC_JIT is '{}', and must be never, auto or always", value);
}

}  // namespace

Settings default_settings() {
  const MachineLimits machine = machine_limits();
  Settings initial{.threads = machine.processors, .memory = machine.memory / 2};
  override_from("NDC_BLOCK", initial.block_elements);
  override_from("NDC_TILE", initial.tile_bytes);
  override_from("NDC_DEVICE_MEMORY", initial.device_memory);
  initial.jit = jit_from_environment();
  set_device(initial, environment_variable("NDC_DEVICE"));
  return initial;
}

void set_device(Settings& settings, std::string_view name) {
  settings.device = name == "cpu" ? "" : name;
}

Index parse_byte_size(std::string_view text) {
  double amount = 0;
  const char* const last = text.data() + text.size();
  const char* const digits_end = std::from_chars(text.data(), last, amount).ptr;
  std::string unit;
  for (const char letter : std::string_view(digits_end, last - digits_end)) {
    if (letter != ' ') unit += static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  }
  const std::size_t prefix = unit.find_first_of("KMGT") == 0 ? 1 : 0;
  if (prefix == 1) {
    amount = std::ldexp(amount, 10 * static_cast<int>(std::string_view(" KMGT").find(unit[0])));
  }
  const std::string rest = unit.substr(prefix);
  const bool known_unit = rest.empty() || rest == "B" || (prefix == 1 && rest == "IB");
  if (!known_unit || !(amount >= 1 && amount < 0x1p60)) {
    throw Error("'{}' is not a size", text).hint("write it like 256M or 2G");
  }
  return static_cast<Index>(amount);
}

}  // namespace ndc
