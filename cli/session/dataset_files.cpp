#include "cli/session/dataset_files.h"

#include "cli/session/file_functions.h"
#include "cli/session/session.h"
#include "engine/base/interrupt.h"
#include "engine/interpreter/calls/registry.h"
#include "engine/interpreter/datasets/dataset.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/iteration.h"
#include "io/codecs/codec.h"

namespace ndc::cli {
namespace {

io::RequestedEncoding to_encoding(const Value& value) {
  if (!is_plain_group(value)) throw Error("an encoding is a dict, but this is {}", describe(value));
  const auto coefficient = [](const Value& number) {
    return io::CfPacking::Coefficient{
        to_array(number)->dtype() == DType::float32 ? DType::float32 : DType::float64,
        to_real(number)};
  };
  io::RequestedEncoding encoding;
  std::optional<std::string> codec;
  std::string level;
  for (const auto& [key, open] : entries_of(*value.as<GroupPtr>())) {
    const Value item = open();
    if (item.is<None>()) continue;
    if (key == "dtype") {
      encoding.dtype = to_dtype(item);
    } else if (key == "scale_factor" || key == "add_offset") {
      (key == "add_offset" ? encoding.offset : encoding.scale) = coefficient(item);
    } else if (key == "_FillValue") {
      const Number fill = to_number(item);
      encoding.fill = std::holds_alternative<Int128>(fill)
                          ? static_cast<io::CfPacking::Exact>(integer_value(fill))
                          : real_value(fill);
    } else if (key == "units") {
      encoding.units = to_string(item);
    } else if (key == "zlib" || key == "compression") {
      codec = key == "zlib"               ? (to_flag(item) ? "gzip" : "none")
              : to_string(item) == "zlib" ? "gzip"
                                          : to_string(item);
    } else if (key == "complevel") {
      level = formatted(":{}", to_index(item));
    } else if (key == "shuffle") {
      encoding.shuffles = to_flag(item);
    } else if (key == "chunksizes") {
      encoding.chunk = to_chunks(item);
    } else {
      throw Error("an encoding has no '{}'", key)
          .hint(
              "it takes dtype, scale_factor, add_offset, _FillValue, units, zlib, compression, "
              "complevel, shuffle and chunksizes");
    }
  }
  if (!codec && !level.empty()) throw Error("complevel needs zlib=True");
  if (codec)
    encoding.compression = io::parse_compression(*codec == "none" ? *codec : *codec + level);
  if (encoding.scale && encoding.scale->value == 0) throw Error("a scale_factor cannot be 0");
  return encoding;
}

Value open_one_dataset(Session& session, const Arguments& given, const std::string& path) {
  io::ReadOptions options = session.options().reading;
  options.decodes_times = given.flag("decode_times");
  Value dataset =
      session.load(given.has("group") ? path + ":" + given.get("group", to_string) : path, options);
  if (!is_plain_group(dataset) || origin_of(*dataset.as<GroupPtr>()) == Dictionary::Origin::stack)
    throw Error("{} is no dataset, but {}", path, describe(dataset))
        .hint("use load, or for several files open_mfdataset");
  if (!given.has("drop_variables")) return dataset;
  return call(*find_function("drop_vars"),
              {{{}, dataset}, {{}, given["drop_variables"]}, {"errors", "ignore"}});
}

/// Unlike a file's group, it lists only its data, and never stands for its only array.
Value open_as_xarray(Session& session, const Arguments& given) {
  const Value group = open_one_dataset(session, given, given.get("path", to_string));
  return is_flat_dataset(group) ? Dataset::of(group).value() : group;
}

Value open_many_datasets(Session& session, const Arguments& given) {
  const bool is_nested = given.choice("combine", "by_coords nested") == 1;
  if (is_nested && !given.has("concat_dim"))
    throw given.error("combine", "combine='nested' needs concat_dim");
  Strings paths;
  if (const auto* pattern = given["paths"].as<std::string>()) {
    session.require_real_files();
    for (const io::Match& match :
         io::expand_input(*pattern, session.files(), session.options().reading)
             .value_or(std::vector<io::Match>{{io::Address::parse(*pattern)}})) {
      if (match.failure) throw Error(*match.failure);
      paths.push_back(match.address.text());
    }
  } else {
    for (const Value& path : given.get("paths", items_of)) paths.push_back(to_string(path));
  }
  std::vector<Value> parts;
  for (const std::string& path : paths) {
    throw_if_interrupted();
    const Value part = open_one_dataset(session, given, path);
    parts.push_back(given.has("preprocess") ? call_value(given["preprocess"], {{{}, part}}) : part);
  }
  std::vector<Argument> arguments{{{}, list_of(std::move(parts))}};
  for (const std::string_view name : {"concat_dim", "data_vars", "coords", "compat", "join"}) {
    if (given.has(name)) arguments.push_back({name, given[name], given.find(name)->span});
  }
  return call(*find_function("combine_by_coords"), arguments);
}

void save_to_zarr(Session& session, const Arguments& given) {
  const std::string path = output_place(given, "path");
  if (!lower_case(trimmed_end(path, "/")).ends_with(".zarr"))
    throw Error("the name of a new Zarr store must end in .zarr, and '{}' does not", path);
  SaveOptions options{.storing = session.options().storing};
  io::StoreOptions& storing = options.storing;
  storing.append = given.has("append_dim");
  if (given.has("mode")) given.choice("mode", "w- w a");
  const std::string mode = given.has("mode") ? given.get("mode", to_string)
                           : storing.append  ? "a"
                                             : "w-";
  if (storing.append && mode != "a") throw Error("append_dim needs mode='a'");
  if (storing.append) options.append_dimension = given.get("append_dim", to_string);
  storing.no_clobber = storing.no_clobber || mode == "w-";
  storing.replace = mode == "w" && !storing.no_clobber;
  if (given.has("zarr_format"))
    storing.zarr_format = parse_zarr_format(std::to_string(given.count("zarr_format")));
  if (given.has("encoding")) options.encodings = given.get("encoding", to_encodings);
  session.save(path, given["value"], options);
}

}  // namespace

std::map<std::string, io::RequestedEncoding> to_encodings(const Value& value) {
  if (!is_plain_group(value)) throw Error("encoding is a dict, but this is {}", describe(value));
  std::map<std::string, io::RequestedEncoding> encodings;
  for (const auto& [name, open] : entries_of(*value.as<GroupPtr>())) {
    if (!is_plain_group(open())) return {{"", to_encoding(value)}};
    encodings[name] = to_encoding(open());
  }
  return encodings;
}

std::vector<Builtin> dataset_file_functions(Session& session) {
  return {
      {"open_dataset", "path, *, group=None, decode_times=True, drop_variables=None, chunks=None",
       "`load`, in xarray's spelling. Every array streams, so `chunks` has nothing to do.",
       "save('a.nc:/v', named([1, 2], 't')); open_dataset('a.nc').sizes",
       [&](const Arguments& given) { return open_as_xarray(session, given); }},
      {"open_mfdataset",
       "paths, *, combine='by_coords', concat_dim=None, preprocess=None, data_vars=None, "
       "coords=None, compat=None, join=None, group=None, decode_times=True, drop_variables=None, "
       "chunks=None, parallel=None",
       "The files of a pattern or a list, as one dataset: see `combine_by_coords`. `preprocess` "
       "changes each first.",
       "save('b1.nc:/v', named([1], 't', t=[9])); save('b2.nc:/v', named([2], 't', t=[8])); "
       "open_mfdataset('b?.nc').v",
       [&](const Arguments& given) { return open_many_datasets(session, given); }},
      {"open_zarr", "path, *, group=None, decode_times=True, drop_variables=None, chunks=None",
       "`open_dataset`, in xarray's spelling for Zarr.",
       "save('a.zarr:/v', named([1, 2], 't')); open_zarr('a.zarr').sizes",
       [&](const Arguments& given) { return open_as_xarray(session, given); }},
      {"to_netcdf", "value, path, mode='w', *, encoding=None",
       "`save`, in xarray's spelling: it replaces the whole file, unless `mode` is 'a'.",
       "named([1, 2], 't').rename('v').to_netcdf('c.nc'); list(load('c.nc'))",
       [&](const Arguments& given) {
         SaveOptions options{.storing = session.options().storing};
         options.storing.replace = given.choice("mode", "w a") == 0 &&
                                   !options.storing.no_clobber && !options.storing.append;
         if (given.has("encoding")) options.encodings = given.get("encoding", to_encodings);
         session.save(output_place(given, "path"), given["value"], options);
         return None{};
       }},
      {"to_zarr", "value, path, *, mode=None, append_dim=None, encoding=None, zarr_format=None",
       "`save`, in xarray's spelling for Zarr. It replaces nothing, unless `mode` is 'w' for the "
       "whole store or 'a' for its members. `append_dim` must be the first dimension.",
       "named([1, 2], 't').rename('v').to_zarr('c.zarr'); list(load('c.zarr'))",
       [&](const Arguments& given) {
         save_to_zarr(session, given);
         return None{};
       }},
  };
}

}  // namespace ndc::cli
