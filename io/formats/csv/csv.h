#pragma once

#include "io/formats/csv/cells.h"
#include "io/formats/format.h"

namespace ndc::io {

bool is_csv(const File& file);

/// Parses the whole file, as nothing less tells its shape and dtypes.
Member open_csv(const FilePtr& file, const ReadOptions& options);

void write_csv(const Replacement& replacement, const Item& item, const StoreOptions& options);
void write_tsv(const Replacement& replacement, const Item& item, const StoreOptions& options);
std::optional<Appender> append_to_csv(const Replacement& replacement, const Item& item,
                                      const StoreOptions& options);
std::optional<Appender> append_to_tsv(const Replacement& replacement, const Item& item,
                                      const StoreOptions& options);

/// One line of a CSV file.
std::string csv_line(const Row& row);

/// Hands the text of a CSV file to `emit`, in order.
void write_csv_stream(const Item& item, const ElementFormat& format, const EmitBytes& emit);

}  // namespace ndc::io
