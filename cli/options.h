#pragma once

#include <map>
#include <optional>

#include "engine/base/warnings.h"
#include "engine/types/casting.h"
#include "io/conventions/saving/requested_encoding.h"
#include "io/formats/options.h"

namespace ndc::cli {

enum class PrintFormat : std::uint8_t { pretty, text, csv, json };

/// Where text goes. The defaults are for what is not a terminal.
struct Terminal {
  enum class Colours : std::uint8_t { none, indexed, rgb };

  Index columns = 80;
  Index lines = 24;
  Colours colours = Colours::none;
};

struct PrintOptions {
  PrintFormat format = PrintFormat::text;
  std::optional<int> precision = {};
  Terminal terminal = {};
};

struct SaveOptions {
  std::optional<DType> dtype = {};
  Casting casting = Casting::same_kind;
  io::StoreOptions storing = {};
  /// By the names of variables. One without a name is for a lone array.
  std::map<std::string, io::RequestedEncoding> encodings = {};
  std::string append_dimension = {};  ///< If it is set, no other may grow.
};

enum class RunMode : std::uint8_t {
  run,
  explain,  ///< Show the plan for each array that would be printed or saved, instead.
  check,    ///< Print and save nothing.
};

/// The options of a whole run.
struct SessionOptions {
  PrintOptions printing = {};
  io::ReadOptions reading = {};

  /// What `save` does unless it is told otherwise.
  io::StoreOptions storing = {};

  /// How the run was started, for the attribute `history`.
  std::string command = {};

  RunMode mode = RunMode::run;
  bool records_saves = false;  ///< For Session::take_replaced().
  WarningMode warnings = WarningMode::show;
};

}  // namespace ndc::cli
