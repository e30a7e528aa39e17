#include "tests/fuzz/targets.h"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "cli/commands/subcommands.h"
#include "cli/output/diagnostics.h"
#include "cli/output/printer.h"
#include "engine/base/interrupt.h"
#include "engine/interpreter/aliasing/lost_changes.h"
#include "engine/interpreter/statements.h"
#include "engine/library/table.h"
#include "engine/storage/buffer.h"
#include "engine/storage/file.h"
#include "engine/storage/groups/structure.h"
#include "engine/storage/runs.h"
#include "engine/types/time_text.h"
#include "io/address.h"
#include "io/conventions/cf_time.h"
#include "io/formats/format.h"
#include "io/formats/hdf5/filters.h"
#include "io/formats/zarr/zarr.h"
#include "io/store/ini.h"
#include "io/store/remote/url.h"
#include "io/store/virtual_file.h"
#include "io/store/xml.h"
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
    if (text.size() % 17 == 0) completeness_of(text);
    parse(*script);
    find_lost_changes(script->root);
    Scope host;
    Scope variables(&host);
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

std::optional<PrintFormat> some_printing(std::string_view bytes) {
  return bytes.size() % 17 == 0 ? std::optional(some_format(bytes)) : std::nullopt;
}

void read_as(std::string_view format_name, std::string_view bytes) {
  const WarningHandler warnings(WarningMode::show, render);
  const std::string name = "input";
  const auto file = std::make_shared<File>(memfd_create("input", 0), name);
  file->write_at(0, std::as_bytes(std::span(bytes)));
  const Format& format = *std::ranges::find(all_formats(), format_name, &Format::name);
  if (bytes.empty() || !format.recognises(*file)) throw Error("{} is in another format", name);
  read_members(format.open(file, {}), some_printing(bytes));
}

/// A digit for Zarr's version, an array's metadata, a zero byte, and what every chunk holds. In
/// version 2 the metadata is also the attributes.
class OneArrayStore final : public ObjectStore {
 public:
  explicit OneArrayStore(std::string_view bytes) : bytes_(bytes) {}

  std::string name_of(const std::string& key) const override { return "input/" + key; }

  FilePtr open(const std::string& key) const override {
    const std::size_t end = bytes_.find('\0');
    if (end == bytes_.npos || end == 0) return nullptr;
    if (is_among(key, bytes_[0] == '2' ? ".zarray .zattrs" : "zarr.json"))
      return file_in_memory(bytes_.substr(1, end - 1), key);
    return key.find('z') == key.npos ? file_in_memory(bytes_.substr(end + 1), key) : nullptr;
  }

  std::optional<Strings> folders_in(const std::string& /*key*/) const override { return Strings(); }

 private:
  std::string bytes_;
};

void read_zarr(std::string_view bytes) {
  const WarningHandler warnings(WarningMode::show, render);
  const std::optional<Member> root =
      open_zarr_store(std::make_shared<OneArrayStore>(bytes), "", {});
  if (!root) throw Error("there is no store");
  read_members(*root, some_printing(bytes));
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

/// The parsers of short texts. The first line names one, and the rest is its input.
void parse_short_text(std::string_view bytes) {
  using Parser = void (*)(const std::string&);
  static const std::map<std::string_view, Parser> parsers{
      {"address", [](const std::string& text) { Address::parse(text).plain_member(); }},
      {"cf", [](const std::string& text) { CfTimeUnits::parse(text, "standard"); }},
      {"cf360", [](const std::string& text) { CfTimeUnits::parse(text, "360_day"); }},
      {"compression", [](const std::string& text) { parse_compression(text); }},
      {"dtype", [](const std::string& text) { parse_dtype(text); }},
      {"ini", [](const std::string& text) { ini_section(text, "default"); }},
      {"size", [](const std::string& text) { parse_byte_size(text); }},
      {"time", [](const std::string& text) { parse_iso_time(text); }},
      {"url",
       [](const std::string& text) {
         if (is_url(text)) origin_of_url(url_below(text, text));
       }},
      {"xml",
       [](const std::string& text) {
         for (const XmlElement& key : xml_elements(text, "Key"))
           xml_escaped(key.text() + key.attribute("a"));
       }},
  };
  const std::size_t end = bytes.find('\n');
  const auto parser = parsers.find(bytes.substr(0, end));
  if (end == bytes.npos || parser == parsers.end()) throw Error("there is no such parser");
  parser->second(std::string(bytes.substr(end + 1)));
}

}  // namespace

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr std::array targets = std::to_array<FuzzTarget>({
      {"language", run_program},
      {"npy", [](std::string_view bytes) { read_as(".npy", bytes); }},
      {"npz", [](std::string_view bytes) { read_as(".npz", bytes); }},
      {"csv", [](std::string_view bytes) { read_as("CSV", bytes); }},
      {"safetensors", [](std::string_view bytes) { read_as("safetensors", bytes); }},
      {"arrow", [](std::string_view bytes) { read_as("Arrow tensor", bytes); }},
      {"mtx", [](std::string_view bytes) { read_as("Matrix Market", bytes); }},
      {"cdf", [](std::string_view bytes) { read_as("classic netCDF", bytes); }},
      {"tiff", [](std::string_view bytes) { read_as("TIFF", bytes); }},
      {"fits", [](std::string_view bytes) { read_as("FITS", bytes); }},
      {"matlab", [](std::string_view bytes) { read_as("MATLAB 5", bytes); }},
      {"png", [](std::string_view bytes) { read_as("PNG", bytes); }},
      {"zarr", read_zarr},
      {"chunks", decode_chunk},
      {"texts", parse_short_text},
  });
  return targets;
}

}  // namespace ndc::testing
