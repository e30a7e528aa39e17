#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/graph/node.h"

namespace ndc::exec {

enum class SinkUse : std::uint8_t;

/// Materialises the arrays together: each becomes a leaf.
void compute(std::span<const NodePtr> arrays);

/// Computes the array, and gives its elements.
SourcePtr computed_source(const NodePtr& array);

/// The same, resident and in C order. An error about memory names `work`.
SourcePtr resident_source(const NodePtr& array, std::string_view work);

/// A materialised copy, as in StoredArray's constructor. The array itself stays as it is.
SourcePtr stored_copy(const NodePtr& array, std::string name = "memory",
                      std::string_view in_memory_for = {});

/// Runs the stages that the array needs, and gives a source that computes the rest as it is read.
SourcePtr streamed_source(const NodePtr& array);

/// The same for a caller that reads the elements itself. Throws if only headers may be read.
SourcePtr readable_source(const NodePtr& array);

/// The same for an array that needs no stage. Otherwise null, and nothing is computed.
SourcePtr source_without_stages(const NodePtr& array);

/// Computes the reductions with small results that these arrays need, so that they share passes
/// though the arrays are then used one by one.
void compute_reductions_of(std::span<const NodePtr> arrays);

/// Streams each array to its sink, none of which is sequential, in as few passes as can be.
void write_arrays(std::span<const NodePtr> arrays, std::span<Sink* const> sinks);

/// Streams the array to a sink. Only reductions on the way are materialised.
void write_array(const NodePtr& array, Sink& sink);

/// Computes every element, and keeps only what computing them always keeps.
void compute_and_discard(const NodePtr& array);

/// Streams the elements in C order. Text lasts only for the call that it is passed to. An array of
/// one number is also materialised.
void for_each_element(const NodePtr& array, const std::function<void(const std::byte*)>& visit);

/// The strings of a small array, in C order.
std::vector<std::string> read_text(const NodePtr& array);

/// The elements of a small array, in C order.
std::vector<Number> read_numbers(const NodePtr& array);

/// The element of an array that has one.
Number read_number(const NodePtr& array);

/// Whether any element is not zero.
bool holds_anywhere(const NodePtr& array);

/// What write_array() would do, for a sink of that name and kind. It reads nothing.
std::string explain_write(const NodePtr& array, const std::string& sink_name, SinkKind sink,
                          SinkUse use);

}  // namespace ndc::exec
