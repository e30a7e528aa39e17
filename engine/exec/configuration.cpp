#include "engine/exec/configuration.h"

#include <optional>

#include "engine/storage/budget.h"

namespace ndc::exec {
namespace {

std::optional<Settings> configured;

}  // namespace

const Settings& settings() {
  if (!configured) configure(default_settings());
  return *configured;
}

void configure(const Settings& chosen) {
  configured = chosen;
  set_budget(chosen);
}

}  // namespace ndc::exec
