#pragma once

#include "cli/options.h"
#include "engine/interpreter/text/value_text.h"
#include "io/formats/csv/cells.h"

namespace ndc::cli {

/// One run's result as text, ready to pass between processes.
struct ResultRows {
  std::string titles;  ///< Empty unless the result has names.
  std::string rows;
};

/// A group has a cell for each member, a tuple or 1-D array one for each item, and a table its own
/// rows. `address` leads each row.
ResultRows rows_of(const std::string& address, const Value& result, const PrintOptions& options);

/// Puts the rows of all the runs together.
class RowWriter {
 public:
  RowWriter(PrintFormat format, Emit destination)
      : format_(format), destination_(std::move(destination)) {}

  /// Throws if the titles are not those of the earlier rows.
  void add(const ResultRows& result);

  void finish();

 private:
  PrintFormat format_;
  Emit destination_;
  std::optional<std::string> titles_;
  std::string buffered_;  ///< Columns can be lined up only at the end.
};

}  // namespace ndc::cli
