#pragma once

#include <optional>

#include "engine/core/warnings.h"
#include "engine/ufunc/casting.h"
#include "io/options.h"

namespace ndc {

enum class PrintFormat : std::uint8_t { pretty, text, csv, json };

struct PrintOptions {
  PrintFormat format = PrintFormat::text;
  std::optional<int> precision = {};
  Index line_width = 80;  ///< For `pretty`.
};

struct SaveOptions {
  std::optional<DType> dtype = {};
  Casting casting = Casting::same_kind;
  StoreOptions storing = {};
};

/// What holds for a whole run.
struct SessionOptions {
  PrintOptions printing = {};
  ReadOptions reading = {};

  /// What `save` does unless it is told otherwise.
  StoreOptions storing = {};

  /// Show the plan for each array that would be printed or saved, instead.
  bool explain = false;
  WarningMode warnings = WarningMode::show;
};

}  // namespace ndc
