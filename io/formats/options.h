#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/storage/groups/encoding.h"
#include "engine/storage/io_scheduler.h"
#include "engine/types/shape.h"

namespace ndc::io {

/// For a text file as NumPy's `loadtxt` reads it: nothing is guessed, and a number has one
/// spelling.
struct PlainTextOptions {
  std::vector<std::string> comment_marks = {};  ///< Each begins a comment anywhere in a line.
  std::optional<Index> most_rows = {};
  bool has_quotes = false;
  bool has_numbers = true;  ///< If not, every cell is text.
};

/// What the user says about a text file. The rest is worked out from the file.
struct TextFileOptions {
  std::optional<char> delimiter = {};  ///< A space means any run of blanks.
  std::optional<char> decimal = {};
  std::optional<bool> header = {};
  std::optional<bool> comments = {};
  std::optional<bool> total_row = {};
  std::optional<bool> skip_blank_lines = {};
  Index skipped_first = 0;                ///< Lines.
  std::vector<Index> skipped_lines = {};  ///< Counted from 0.
  std::string encoding = {};
  std::string date_format = {};  ///< As for strptime.
  std::optional<PlainTextOptions> plain = {};

  bool says_anything() const {
    return delimiter || decimal || header || comments || total_row || skip_blank_lines ||
           skipped_first > 0 || !skipped_lines.empty() || !encoding.empty() || !date_format.empty();
  }
};

struct ReadOptions {
  /// Take stored numbers as they are, where a convention says that they mean something else.
  bool raw = false;
  bool decodes_times = true;  ///< Whether CF's times are dates, unless `raw` is set.
  TextFileOptions text = {};
  const IoScheduler* scheduler = &IoScheduler::serial();  ///< Files puts in its own.
};

/// Spells one element.
using ElementFormat = std::function<std::string(DType, const std::byte*)>;

/// A text file as NumPy's `savetxt` writes it. The functions get the cells in order, and give their
/// text with any delimiter or line end.
struct PlainTextStyle {
  std::string header;
  std::string footer;
  ElementFormat number;
  std::function<std::string(const std::string&)> text;
};

struct StoreOptions {
  std::optional<Compression> compression = {};  ///< If not set, a copy keeps its own.
  Shape chunks = {};
  Shape shards = {};
  std::optional<int> zarr_format = {};
  std::optional<Index> shard_bytes = {};
  bool no_clobber = false;
  bool append = false;
  bool in_place = false;

  /// What the address names is replaced whole, with any members that the new value lacks.
  bool replace = false;

  /// The paths of arrays that the save makes untrue, and so removes.
  std::vector<std::string> outdated = {};

  /// The line that a netCDF file adds to its attribute `history`, if any.
  std::string history = {};

  /// If set, the file is text, whatever its name.
  std::optional<PlainTextStyle> plain_text = {};

  ElementFormat element_format = {};                      ///< For text files.
  const IoScheduler* scheduler = &IoScheduler::serial();  ///< Files puts in its own.
};

}  // namespace ndc::io
