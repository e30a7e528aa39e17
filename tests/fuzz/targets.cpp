#include "tests/fuzz/targets.h"

#include <sys/mman.h>

#include <algorithm>
#include <stdexcept>

#include "cli/commands/subcommands.h"
#include "cli/output/diagnostics.h"
#include "cli/output/printer.h"
#include "engine/base/interrupt.h"
#include "engine/interpreter/lost_changes.h"
#include "engine/interpreter/statements.h"
#include "engine/library/table.h"
#include "engine/storage/buffer.h"
#include "engine/storage/file.h"
#include "engine/storage/groups/structure.h"
#include "engine/storage/runs.h"
#include "io/formats/format.h"
#include "io/formats/hdf5/filters.h"
#include "parser/parse.h"

namespace ndc::testing {
namespace {

using namespace cli;
using namespace io;

void render(const Error& error) { diagnostic_text(error, Severity::error); }

/// A few bytes can stand for a vast array, so this stops at the first long piece of text.
void print_start(const Value& value, PrintFormat format) {
  struct Enough {};
  const PrintOptions options{format};
  try {
    Printer(options, [](std::string_view text) {
      if (std::ssize(text) > 32 * kibibyte) throw Enough();
    }).show(value);
  } catch (const Enough&) {
  }
}

PrintFormat some_format(std::string_view bytes) {
  return static_cast<PrintFormat>(bytes.size() % 4);
}

/// Without a Session, the language has no functions that reach files.
void run_program(std::string_view text) {
  library::install_standard_library();
  const WarningHandler warnings(WarningMode::show, render);
  const std::unique_ptr<ParsedScript> script = prepare_script("<input>", text);
  try {
    if (text.size() % 17 == 0) is_unfinished(text);
    parse(*script);
    find_lost_changes(script->root);
    Scope variables;
    for (const Syntax& statement : script->root.children) {
      if (const std::optional<Value> value = execute(statement, variables))
        print_start(*value, some_format(text));
    }
  } catch (const Error& error) {
    render(error);
    throw Error("{}", error.what());  // Its span would outlive the script.
  }
}

/// Reads both ends of each array. Printing is far slower, and is left to a few inputs.
void read_members(const Member& start, std::optional<PrintFormat> format) {
  constexpr Index most = 256;
  std::optional<Error> failure;
  walk_with_columns(start, [&](const Visit& visit) {
    if (visit.failure) failure = visit.failure;
    if (!visit.member) return;
    const Member& member = *visit.member;
    if (const GroupPtr attributes = metadata_of(member).attributes)
      read_members(attributes, format);
    if (format && !plain_group_in(member)) print_start(value_of(member), *format);
    const Index size = element_count(shape_of(member));
    const Index count = std::min(size, most);
    for (const Index first : {Index{0}, size - count}) {
      if (const auto* array = std::get_if<SourcePtr>(&member); array && count > 0) {
        if (is_sparse((*array)->structure()))
          return print_start(value_of(member), PrintFormat::pretty);
        read_run(**array, first, count, Buffer(count * itemsize((*array)->type().dtype)).data());
      }
    }
  });
  if (failure) throw Error(*failure);
}

void read_as(const std::string& name, std::string_view bytes) {
  const WarningHandler warnings(WarningMode::show, render);
  const auto file = std::make_shared<File>(memfd_create("input", 0), name);
  file->write_at(0, std::as_bytes(std::span(bytes)));
  const Format& format = *format_by_extension(name);
  if (bytes.empty() || !format.recognises(*file)) throw Error("{} is in another format", name);
  const auto printing = bytes.size() % 17 == 0 ? std::optional(some_format(bytes)) : std::nullopt;
  read_members(format.open(file, {}), printing);
}

/// Two bytes for the filter's number, two for the size of the chunk, five parameters, and the data.
void decode_chunk(std::string_view text) {
  const std::vector<std::uint8_t> head(text.begin(),
                                       text.begin() + std::min<std::size_t>(text.size(), 9));
  const Codec* filter = head.size() == 9 ? hdf5::codec_of_filter(head[0] << 8 | head[1]) : nullptr;
  if (filter == nullptr) throw Error("there is no such filter");
  const std::vector<unsigned> parameters(head.begin() + 4, head.end());
  std::vector<std::byte> chunk(head[2] << 8 | head[3]);
  const std::size_t size =
      filter->decode(std::as_bytes(std::span(text).subspan(9)), chunk, parameters);
  if (size > chunk.size())
    throw std::logic_error("a decoder claims more bytes than it had room for");
  if (size == 0) throw Error("the chunk does not decode");
}

}  // namespace

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr std::array targets = std::to_array<FuzzTarget>({
      {"language", run_program},
      {"npy", [](std::string_view bytes) { read_as("input.npy", bytes); }},
      {"npz", [](std::string_view bytes) { read_as("input.npz", bytes); }},
      {"csv", [](std::string_view bytes) { read_as("input.csv", bytes); }},
      {"safetensors", [](std::string_view bytes) { read_as("input.safetensors", bytes); }},
      {"arrow", [](std::string_view bytes) { read_as("input.arrow", bytes); }},
      {"mtx", [](std::string_view bytes) { read_as("input.mtx", bytes); }},
      {"chunks", decode_chunk},
  });
  return targets;
}

}  // namespace ndc::testing
