#include "cli/session/file_functions.h"

#include <filesystem>

#include "cli/session/dataset_files.h"
#include "cli/session/numpy_files.h"
#include "cli/session/os_functions.h"
#include "cli/session/session.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/untrusted_text.h"
#include "engine/parallel/scheduler.h"
#include "io/codecs/codec.h"
#include "io/formats/raw/raw.h"
#include "io/store/paths.h"
#include "io/store/remote/url.h"

namespace ndc::cli {
namespace {

/// Unlike to_flag(), it refuses numbers: to pandas, header=0 says that there is one.
bool to_bool(const Value& value) {
  if (const auto* flag = std::get_if<bool>(value.as<Number>())) return *flag;
  throw Error("expected True or False, but got {}", describe(value));
}

io::ReadOptions read_options(const Arguments& given, bool raw) {
  io::ReadOptions options{given.optional("raw", to_flag).value_or(raw)};
  options.decodes_times = given.optional("decode_times", to_flag).value_or(true);
  io::TextFileOptions& text = options.text;
  text.delimiter = given.optional("delimiter", to_delimiter);
  if (given.has("decimal")) text.decimal = ".,"[given.choice("decimal", ". ,")];
  text.header = given.optional("header", to_bool);
  text.comments = given.optional("comments", to_bool);
  text.total_row = given.optional("total_row", to_bool);
  text.skip_blank_lines = given.optional("skip_blank_lines", to_bool);
  text.encoding = given.optional("encoding", to_string).value_or("");
  text.date_format = given.optional("date_format", to_string).value_or("");
  if (has_items(given["skiprows"])) {
    text.skipped_lines = given.get("skiprows", to_many_indices);
  } else if (given.has("skiprows")) {
    text.skipped_first = given.count("skiprows");
  }
  return options;
}

SaveOptions save_options(const Arguments& given, const io::StoreOptions& defaults) {
  SaveOptions options{given.dtype(), given.casting(), defaults};
  io::StoreOptions& storing = options.storing;
  if (given.has("compress"))
    storing.compression = given.get(
        "compress", [](const Value& value) { return io::parse_compression(to_string(value)); });
  storing.chunks = given.optional("chunks", to_chunks).value_or(defaults.chunks);
  storing.shards = given.optional("shards", to_chunks).value_or(defaults.shards);
  if (given.has("zarr_format"))
    storing.zarr_format = given.get("zarr_format", [](const Value& version) {
      return parse_zarr_format(std::to_string(to_index(version)));
    });
  storing.no_clobber = given.optional("no_clobber", to_flag).value_or(defaults.no_clobber);
  storing.append = given.optional("append", to_flag).value_or(defaults.append);
  storing.in_place = given.optional("in_place", to_flag).value_or(defaults.in_place);
  storing.replace = given.optional("replace", to_flag).value_or(defaults.replace);
  if (given.has("encoding")) options.encodings = given.get("encoding", to_encodings);
  if (given.has("shard_size"))
    storing.shard_bytes = given.get("shard_size", [](const Value& size) {
      return parse_byte_size(size.is<std::string>() ? to_string(size)
                                                    : std::to_string(to_index(size)));
    });
  return options;
}

Value fromfile(const io::Files& files, const Arguments& given) {
  if (!given.rest().empty()) {
    throw Error("the third argument of fromfile needs its name, as NumPy's is the count")
        .hint("write count=N for a number of elements, or offset=N for a number of bytes to skip");
  }
  const auto* spelling = given["dtype"].as<std::string>();
  const bool big_endian = spelling != nullptr && spelling->starts_with('>');
  const DType dtype = given.get("dtype", [&](const Value& value) {
    return to_dtype(big_endian ? Value(spelling->substr(1)) : value);
  });
  const Index count = given.index("count");
  files.write_queued_appends();
  return make_leaf(io::open_raw(io::with_home_expanded(given.get("path", to_string)),
                                {dtype, big_endian}, given.count("offset"),
                                count < 0 ? std::nullopt : std::optional(count),
                                parallel::parallel_io()));
}

bool leads_somewhere(Session& session, const io::Address& address) {
  if (!io::is_url(address.path)) {
    const bool has_file = io::is_input(address.path) || session.files().has_pending(address.path);
    if (address.member.empty()) return has_file || io::is_folder(address.path);
    if (!has_file) return false;
  }
  try {
    session.files().load(address, session.options().reading);
    return true;
  } catch (const Error& error) {
    if (error.cause() == Error::Cause::no_match || error.cause() == Error::Cause::dangling_link)
      return false;
    throw;
  }
}

/// The search happens once for the run, because a folder may change between two searches.
Strings matches_of(Session& session, const std::string& pattern) {
  session.require_real_files();
  const auto search = [&] {
    Strings addresses;
    const std::vector<io::Match> matches =
        io::expand_glob(pattern, session.files(), session.options().reading)
            .value_or(std::vector<io::Match>{{io::Address::parse(pattern)}});
    for (const auto& [address, failure, is_folder] : matches) {
      if (failure && failure->cause() != Error::Cause::no_match) throw Error(*failure);
      if (!failure && leads_somewhere(session, address)) addresses.push_back(address.text());
    }
    return Message().put_texts(addresses);
  };
  return parallel::compute_once("what matches " + pattern, search).take_texts();
}

}  // namespace

char to_delimiter(const Value& value) {
  const std::string& text = to_string(value);
  if (text.size() == 1 && text.find_first_of("\"\r\n") != 0) return text[0];
  throw Error("a delimiter is one character other than a quote or a line break")
      .hint("' ' means any run of blanks");
}

int parse_zarr_format(const std::string& text) {
  if (text != "2" && text != "3") throw Error("Zarr's versions are 2 and 3, but got '{}'", text);
  return text[0] - '0';
}

Shape to_chunks(const Value& value) {
  Shape chunks = to_indices(value);
  if (std::any_of(chunks.begin(), chunks.end(), [](Index length) { return length < 1; }))
    throw Error("each length of a chunk must be at least 1, but got {}", chunks);
  return chunks;
}

std::string output_place(const Arguments& given, std::string_view parameter) {
  return given.get(parameter, [&](const Value& value) {
    const std::string& text = to_string(value);
    require_no_path_traversal(text, given.find(parameter)->span.text());
    return text;
  });
}

std::vector<Builtin> file_functions(Session& session) {
  const SessionOptions& options = session.options();
  const auto load = [&](const Arguments& given) {
    return session.load(given.get("address", to_string), read_options(given, options.reading.raw));
  };
  const auto save = [&](const Arguments& given) {
    session.save(output_place(given, "address"), given["value"],
                 save_options(given, options.storing));
    return None{};
  };
  const auto glob = [&](const Arguments& given) {
    const std::string pattern = given.get("pattern", to_string);
    const Strings addresses = matches_of(session, pattern);
    for (const std::string& address : addresses) untrusted_text(io::Address::parse(address).member);
    if (addresses.empty()) {
      warn(CurrentSpan::get(), [&] {
        return Error("nothing matches {}", pattern)
            .hint("to ask whether anything does, use exists(..)");
      });
    }
    return list_of({addresses.begin(), addresses.end()});
  };
  const auto exists = [&](const Arguments& given) {
    return boolean(!matches_of(session, given.get("address", to_string)).empty());
  };
  const auto makedirs = [&](const Arguments& given) {
    session.make_folder(io::with_home_expanded(output_place(given, "path")));
    return None{};
  };
  Builtins functions{
      {"glob", "pattern", "The addresses of the files, or members, that match, in natural order.",
       "save('f10.npy', 1); save('f2.npy', 1); glob('f*.npy')", glob},
      {"exists", "address",
       "Whether there is such a file, folder or member, or a match for a pattern.",
       "exists('nowhere.h5:/x')", exists},
      {"stem", "address", "A file's name, without its folder, its last extension or a member.",
       "stem('runs/a.1.h5:/data')",
       [](const Arguments& given) {
         return std::filesystem::path(io::Address::parse(given.get("address", to_string)).path)
             .stem()
             .string();
       }},
      {"makedirs", "path", "Makes a folder and those above it, unless they are there.",
       "makedirs('out/a'); exists('out/a')", makedirs},
      {"load",
       "address, raw=None, *, decode_times=True, delimiter=None, skiprows=None, header=None, "
       "comments=None, decimal=None, encoding=None, total_row=None, skip_blank_lines=None, "
       "date_format=None",
       "The array, table or group at an address, or the stack of a pattern's matches. `raw` "
       "overrides `--raw`, `decode_times` is for CF's times, and the rest are for CSV.",
       "save('a.npy', [1, 2]); load('a.npy')", load},
      {"fromfile", "path, dtype=float64, *unnamed, count=-1, offset=0",
       "Raw binary as a 1-D array, from `offset` bytes in. A dtype such as `'>i2'` is big-endian.",
       "save('a.bin', uint8([1, 2, 3])); fromfile('a.bin', uint8, offset=1)",
       [&](const Arguments& given) { return fromfile(session.files(), given); }},
      {"save",
       "address, value, *, dtype=None, casting='same_kind', compress=None, chunks=None, "
       "append=None, no_clobber=None, replace=None, in_place=None, shard_size=None, shards=None, "
       "zarr_format=None, encoding=None",
       "Saves an array, a table, a group or a picture, all or nothing. The keywords are the "
       "options of `-o`, and xarray's `encoding`, which packs.",
       "save('a.h5:/x', [1, 2], dtype=int8); load('a.h5:/x').dtype", save},
  };
  for (const auto family : {dataset_file_functions, numpy_file_functions, os_functions})
    std::ranges::move(family(session), std::back_inserter(functions));
  return all_with(Method::passthrough, std::move(functions));
}

}  // namespace ndc::cli
