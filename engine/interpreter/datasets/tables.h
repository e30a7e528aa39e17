#pragma once

#include "engine/interpreter/values/value.h"

// Tables: groups whose members are columns with the same rows.

namespace ndc::interpreter {

/// `table[index]`: some columns, some rows, or a part of the array that it stands for.
Value table_part(const GroupPtr& table, const Value& index);

/// Rows by columns. Throws unless each cell is one number.
NodePtr table_as_array(const GroupPtr& table);

/// Those of its Metadata::key_columns that it still has.
Strings key_columns(const Group& table);

/// The names of the other columns.
Strings value_columns(const GroupPtr& table);

/// What a table stands for in a computation. If it has key columns, that is the array of the
/// others, or the only other.
NodePtr table_as_operand(const GroupPtr& table);

/// The same where it meets other operands element by element. Its keys become coordinates, and if
/// it has the value columns of `model`, they take their order there.
Value table_as_aligned_operand(const GroupPtr& table, const GroupPtr& model);

/// For a new column: if it has the table's keys for labels, it takes their order. A table with keys
/// and one other column stands for that.
Value in_order_of_keys(const Group& table, Value column);

/// AnnData stores a data frame as a group of its columns, which this makes a table. Any other value
/// stays as it is.
Value with_data_frame_as_table(Value value);

/// Whether it is such a table, and so is saved as a group again.
bool is_data_frame(const Value& value);

}  // namespace ndc::interpreter
