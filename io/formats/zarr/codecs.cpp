#include "io/formats/zarr/codecs.h"

#include "engine/storage/runs.h"
#include "io/codecs/filters.h"
#include "io/formats/npy/dictionary.h"

namespace ndc::io::zarr {
namespace {

constexpr std::array<std::string_view, 3> blosc_shuffles{"noshuffle", "shuffle", "bitshuffle"};

/// In the order of blosc's codes.
constexpr std::array<std::string_view, 6> blosc_compressors{"blosclz", "lz4",  "lz4hc",
                                                            "snappy",  "zlib", "zstd"};

template <class Names>
Index position_among(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) - names.begin();
}

unsigned setting(const Json& codec, const std::string& name, int otherwise) {
  const Json& value = field(codec, name);
  return static_cast<unsigned>(value.is_number_integer() ? value.get<int>()
                               : value.is_boolean()      ? (value == true ? 1 : 0)
                                                         : otherwise);
}

FileDType filtered_dtype(const Json& name) {
  const Element element = npy_element(name.get<std::string>());
  if (!element.is_plain() || !(is_ordinary_real(element.dtype) || is_time(element.dtype)))
    throw Error("it has a filter on {}, which ndc does not read", name.get<std::string>());
  return {is_time(element.dtype) ? DType::int64 : element.dtype, element.big_endian};
}

CodecPipeline::Step number_filter(const std::string& name, const Json& codec,
                                  const Element& element) {
  const Json own = code_of(element.dtype);
  const Json& given = field(codec, name == "astype" ? "decode_dtype" : "dtype");
  const Json& decoded = given.is_null() ? own : given;
  const Json& stored = field(codec, name == "astype" ? "encode_dtype" : "astype");
  NumberFilter filter{filtered_dtype(stored.is_null() ? decoded : stored), filtered_dtype(decoded)};
  if (name == "fixedscaleoffset") {
    filter.scale = codec.at("scale").get<double>();
    filter.offset = codec.at("offset").get<double>();
  }
  return {&codec_named(name == "delta" ? "delta" : "rescale"), filter.parameters()};
}

/// Nothing for a codec that has nothing to undo.
std::optional<CodecPipeline::Step> step_for(const std::string& name, const Json& codec,
                                            const Element& element) {
  const auto step = [](std::string_view own, std::vector<unsigned> parameters) {
    return CodecPipeline::Step{&codec_named(own), std::move(parameters)};
  };
  const unsigned level = setting(codec, "level", 1);
  const int size = element.is_plain() ? static_cast<int>(element.size) : 1;
  if (name == "zlib") return step("gzip", {level});
  if (name == "gzip") return step("gzip file", {level});
  if (name == "zstd") return step("zstd", {level, setting(codec, "checksum", 0)});
  if (name == "lz4") return step("sized lz4", {});
  if (name == "bz2") return step("bz2", {level});
  if (name == "crc32c" && field(codec, "location") != "start") return step("crc32c", {});
  if (name == "shuffle") return step("shuffle", {std::max(setting(codec, "elementsize", 4), 1U)});
  if (name == "blosc") {
    const unsigned shuffle = setting(codec, "shuffle", 1);
    return step(
        "zarr blosc",
        {setting(codec, "clevel", 5),
         shuffle <= 2 ? shuffle
         : size == 1  ? 2
                      : 1,
         setting(codec, "typesize", size),
         static_cast<unsigned>(position_among(blosc_compressors, codec.value("cname", "lz4")))});
  }
  if (is_among(name, "delta fixedscaleoffset astype quantize"))
    return number_filter(name, codec, element);
  if (name == "bitround") return std::nullopt;
  throw Error("it needs the codec {}, which ndc lacks", name);
}

}  // namespace

std::pair<std::string, Json> named_settings(const Json& extension) {
  const Json& settings = field(extension, "configuration");
  return {(extension.is_string() ? extension : extension.at("name")).get<std::string>(),
          settings.is_object() ? settings : Json::object()};
}

Json in_version_2_terms(const Json& codec) {
  constexpr std::string_view borrowed = "numcodecs.";
  auto [name, settings] = named_settings(codec);
  if (name == "blosc" && field(settings, "shuffle").is_string())
    settings["shuffle"] = position_among(blosc_shuffles, settings["shuffle"].get<std::string>());
  settings["id"] = name.substr(name.starts_with(borrowed) ? borrowed.size() : 0);
  return settings;
}

Json in_version_3_terms(const Json& compressor, Index itemsize) {
  const std::string name = compressor.at("id").get<std::string>();
  const int level = static_cast<int>(setting(compressor, "level", 1));
  Json settings{{"level", level}};
  if (name == "zstd") {
    settings["checksum"] = setting(compressor, "checksum", 0) != 0;
  } else if (name == "blosc") {
    settings = {
        {"cname", compressor.value("cname", "lz4")},
        {"clevel", setting(compressor, "clevel", 5)},
        {"shuffle",
         blosc_shuffles[setting(compressor, "shuffle", 1) < 3 ? setting(compressor, "shuffle", 1)
                                                              : 1]},
        {"typesize", itemsize},
        {"blocksize", 0}};
  } else if (name != "gzip") {
    return {};
  }
  return {{"name", name}, {"configuration", std::move(settings)}};
}

void add_byte_codecs(const std::vector<Json>& codecs, ArraySpec& spec) {
  constexpr std::size_t most_codecs = 8;
  if (codecs.size() > most_codecs)
    throw Error("it has more than {} codecs, which is the limit", most_codecs);
  std::vector<CodecPipeline::Step> steps;
  Index widening = 1;
  for (const Json& codec : codecs) {
    const std::string name = codec.at("id").get<std::string>();
    spec.codec_names.push_back(name);
    if (is_among(name, "blosc zstd gzip zlib lz4 bz2")) spec.compressor = codec;
    if (codec.contains("astype") || name == "astype")
      widening = std::max<Index>(8 / std::max<Index>(spec.element.size, 1), 1);
    if (std::optional<CodecPipeline::Step> step = step_for(name, codec, spec.element))
      steps.push_back(std::move(*step));
  }
  spec.codecs = CodecPipeline(std::move(steps), widening);
}

}  // namespace ndc::io::zarr
