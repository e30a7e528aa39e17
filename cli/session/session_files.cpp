#include <algorithm>
#include <cstring>
#include <filesystem>

#include "cli/plots/picture_drawing.h"
#include "cli/plots/raster.h"
#include "cli/plots/svg.h"
#include "cli/session/container_items.h"
#include "cli/session/session.h"
#include "cli/session/stacking.h"
#include "engine/exec/distribution.h"
#include "engine/exec/evaluate.h"
#include "engine/interpreter/aliasing/aliases.h"
#include "engine/interpreter/calls/array_kind.h"
#include "engine/interpreter/values/convert.h"
#include "engine/interpreter/values/groups.h"
#include "engine/interpreter/values/member_cache.h"
#include "engine/interpreter/values/metadata.h"
#include "engine/library/pictures/picture_functions.h"
#include "engine/parallel/scheduler.h"
#include "io/formats/npy/npy.h"
#include "io/store/paths.h"
#include "io/store/remote/url.h"
#include "io/store/replacement.h"

namespace ndc::cli {
namespace {

SinkKind sink_kind(const io::Format& format, const io::StoreOptions& options, const Item& item) {
  const bool compresses = options.compression ? options.compression->codec != "none"
                                              : encoding_in(item.metadata).compression.has_value();
  const bool asks_for_chunks =
      format.is_folder() || compresses || options.append || !options.chunks.empty();
  return format.has_chunks && asks_for_chunks ? SinkKind::chunked : SinkKind::flat;
}

bool is_plain_copy(const Value& value, const SaveOptions& options) {
  if (options.dtype || !options.encodings.empty()) return false;
  return is_plain_group(value) ? dictionary_in(value) == nullptr
                               : !metadata_in(value).link.address.empty();
}

bool is_svg(const io::Format& format) { return format.name == "SVG"; }

/// What the format writes for a picture with its axes: pixels, or the bytes of a document.
SourcePtr picture_content(const Picture& picture, const io::Format& format) {
  const Drawing drawing = picture_drawing(picture);
  if (!is_svg(format)) return rasterised(drawing).source();
  const std::string document = svg_document(drawing);
  const auto bytes = StoredArray::in_memory({DType::uint8, {std::ssize(document)}});
  std::memcpy(bytes->data(), document.data(), document.size());
  return bytes;
}

/// Appending goes along each dimension that is only ever an array's first.
void require_growth_along(const std::string& dimension, std::span<const ValueItem> found) {
  std::set<std::string> growing;
  std::set<std::string> later;
  for (const ValueItem& one : found) {
    const Strings names = dimension_names_in(one.item.structure);
    if (names.empty()) continue;
    growing.insert(names[0]);
    later.insert(names.begin() + 1, names.end());
  }
  std::erase_if(growing, [&](const std::string& name) { return later.contains(name); });
  if (growing != std::set{dimension})
    throw Error("to append along '{}', it must be the first dimension, and the only such one",
                dimension);
}

}  // namespace

Destination Session::destination_at(const io::Address& address,
                                    const io::StoreOptions& options) const {
  const std::string member = address.plain_member();
  return {member,
          [=, this] { return (options.replace && member.empty()) || !files_.exists(address.path); },
          [=, this](const std::string& path) {
            return files_.peek({address.path, "/" + path});
          }};
}

Value Session::load(const std::string& address, const io::ReadOptions& options) {
  const auto simulated = simulated_saves_.find(address);
  if (simulated != simulated_saves_.end()) return simulated->second;
  const io::Address place = io::Address::parse(address);
  if (!simulated_files_.empty() &&
      (!(io::is_input(place.path) || io::is_url(place.path)) ||
       simulated_files_.contains(io::resolve_output_path(place.path)))) {
    require_real_files();
  }
  const std::optional<std::vector<io::Match>> matches = io::expand_input(address, files_, options);
  return matches ? stack_of(*matches, address, files_, options) : load_exactly(place, options);
}

Value Session::load_exactly(const io::Address& address, const io::ReadOptions& options) {
  return value_of(files_.load(address, options));
}

void Session::expect_save(const std::string& address) {
  const io::Address place = io::Address::parse(address);
  if (options_.mode == RunMode::run && !place.is_standard_stream()) files_.expect_save(place.path);
}

void Session::make_folder(const std::string& path) {
  if (options_.mode == RunMode::run) return parallel::run_once([&] { io::make_folders(path); });
  simulates_folders_ = true;
}

Strings Session::look_at_files(const std::string& question,
                               const std::function<Strings()>& answer) {
  require_real_files();
  files_.commit();
  return parallel::compute_once(question, [&] { return Message().put_texts(answer()); })
      .take_texts();
}

void Session::check_destination(const io::Address& address, const io::Format& format,
                                const io::StoreOptions& options) const {
  const std::filesystem::path folder =
      std::filesystem::path(io::resolve_output_path(address.path)).parent_path();
  if (!simulates_folders_ && !io::is_folder(folder))
    throw Error("cannot write {}: its folder does not exist", address.path)
        .hint("makedirs(FOLDER) makes one")
        .as(ExceptionClass::file_not_found_error);
  if (options.no_clobber && !format.is_container() && io::file_exists(address.path))
    throw io::already_exists(address.path);
}

void Session::require_real_files() const {
  if (options_.mode != RunMode::check || simulated_files_.empty()) return;
  throw Error("this may depend on files that the program saves").because(Error::Cause::needs_data);
}

void Session::save_picture(const io::Address& address, const Value& value, const io::Format& format,
                           const SaveOptions& options) {
  const bool is_bare = !value.is<PicturePtr>() && !is_svg(format) && to_array(value)->ndim() != 1;
  const PicturePtr picture = value.is<PicturePtr>() ? *value.as<PicturePtr>()
                             : is_bare              ? library::image_of(to_array(value))
                                                    : library::picture_of(value);
  if (options.dtype)
    throw Error("a picture has no dtype to cast to")
        .hint("PNG keeps the values of images of uint8 and uint16");
  if (options_.mode != RunMode::run) return explain_printing(picture);
  const SourcePtr content =
      is_bare ? bare_image(*picture).source() : picture_content(*picture, format);
  files_.save(address, {single_item(make_leaf(content), {}, format).item}, options.storing);
}

void Session::simulate_save(const std::string& address, const Value& value,
                            std::span<const ValueItem> found, const io::Format& format,
                            const SaveOptions& options) {
  const io::Address place = io::Address::parse(address);
  const bool piped = place.is_standard_stream();
  simulated_saves_[address] =
      found.size() == 1 && found[0].array.is<NodePtr>() ? found[0].array : value;
  simulated_files_.insert(io::resolve_output_path(place.path));
  if (options_.mode == RunMode::check) {
    if (format.is_text && !found[0].item.is_group() && found[0].item.shape().size() > 2)
      throw Error("{} holds at most two axes, and this has shape {}", format.name,
                  found[0].item.shape());
    // Text does not keep dtypes, nor every shape.
    if (options.storing.append || format.is_text) simulated_saves_.erase(address);
    return;
  }
  for (const auto& [item, array, written] : found) {
    const SinkKind sink = piped || format.is_text || format.is_picture()
                              ? SinkKind::sequential
                              : sink_kind(format, options.storing, item);
    const std::string name =
        piped ? "standard output"
        : item.path.empty()
            ? address
            : place.path + ":" + join_member_paths(item.is_beside ? "" : place.member, item.path);
    if (array.is<NodePtr>()) {
      streams_.text(exec::explain_write(stored_values_of(array), name, sink,
                                        piped ? exec::SinkUse::printed : exec::SinkUse::saved));
    }
  }
}

void Session::save(const std::string& address, const Value& value, const SaveOptions& options) {
  const io::Address place = io::output_address(address, options.storing);
  const bool piped = place.is_standard_stream();
  const io::Format& format =
      io::output_format(piped ? io::Address{".npy", ""} : place, options.storing);
  if (piped && options.storing.append) throw Error("--append needs a file");
  if (options_.mode == RunMode::check && !piped) check_destination(place, format, options.storing);
  if (options_.records_saves && !piped && !options.storing.append)
    replaced_.insert(place.resolved().text());
  if (value.kind())
    io::check_sparse({.path = {}, .structure = value.kind()->structure()}, format, options.storing);
  warn_of_stale_items(value, CurrentSpan::get());
  if (format.is_picture() &&
      (value.is<PicturePtr>() || is_svg(format) ||
       !format.holds_as_pixels(
           {options.dtype.value_or(to_array(value)->dtype()), shape_in(value)})))
    return save_picture(place, value, format, options);
  if (value.is<PicturePtr>())
    throw Error("a picture can be saved only as PNG or SVG")
        .hint("end the file's name in .png or .svg");
  // What goes into a netCDF file depends on the coordinates that are there.
  const bool is_netcdf = format.data_model == io::DataModel::netcdf;
  std::unique_ptr<io::Replacement> lock =
      is_netcdf && options_.mode == RunMode::run ? files_.lock_for_save(place) : nullptr;
  Destination destination = destination_at(place, options.storing);
  const bool becomes_pixels = format.is_picture() && !value.is<NodePtr>();
  std::vector<ValueItem> found =
      format.is_container()
          ? container_items(value, options, format, destination)
          : std::vector{single_item(becomes_pixels ? to_array(value) : value, options, format)};
  for (const ValueItem& one : found) io::check_sparse(one.item, format, options.storing);
  if (!options.append_dimension.empty()) require_growth_along(options.append_dimension, found);
  if (options_.mode != RunMode::run) return simulate_save(address, value, found, format, options);
  if (piped) {
    if (streams_.data) return printing([&] { io::write_npy_stream(found[0].item, streams_.data); });
    throw Error("ndc does not write .npy bytes to a terminal").hint("pipe them on, or name a file");
  }
  std::vector<Item> items;
  items.reserve(found.size());
  for (ValueItem& one : std::exchange(found, {})) items.push_back(std::move(one.item));
  io::StoreOptions storing = options.storing;
  storing.element_format = element_format({});
  storing.outdated = destination.outdated;
  if (is_netcdf && !is_plain_copy(value, options)) storing.history = options_.command;
  if (storing.in_place) clear_member_cache();
  // Appending in place changes HDF5's index of the rows, so no other process may read the file.
  const exec::StageOption serial(exec::StageOption::is_serial, storing.in_place && storing.append);
  files_.save(place, std::move(items), storing, std::move(lock));
}

}  // namespace ndc::cli
