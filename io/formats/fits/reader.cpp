#include <algorithm>
#include <set>

#include "io/codecs/deflate_stream.h"
#include "io/formats/fits/fits.h"
#include "io/formats/fits/hdu_names.h"
#include "io/formats/fits/hdu_reader.h"

namespace ndc::io::fits {
namespace {

constexpr std::string_view fits_signature = "SIMPLE  =";
constexpr std::string_view gzip_signature = "\x1f\x8b";

class FitsFile final : public Group {
 public:
  FitsFile(FilePtr file, bool raw)
      : file_(std::move(file)), hdus_(read_hdus(file_)), names_(names_of(hdus_)), raw_(raw) {
    // Each gets the shortest name that finds it.
    std::set<std::string> taken{std::string(primary_name)};
    for (std::size_t number = 0; number < names_.size(); ++number) {
      const auto& [name, version] = names_[number];
      const std::string with_version = formatted("{},{}", name, std::max<Index>(version, 1));
      const bool is_usable =
          !name.empty() && name.find(',') == name.npos && !whole_text_as<int>(name);
      const bool is_first = taken.insert(upper_case(name)).second;
      const bool is_first_of_version = taken.insert(upper_case(with_version)).second;
      listed_.push_back(number == 0                        ? std::string(primary_name)
                        : is_usable && is_first            ? name
                        : is_usable && is_first_of_version ? with_version
                                                           : std::to_string(number));
    }
  }

  std::string address() const override { return file_->name() + ":"; }

  /// A primary HDU without data gives only the attributes of the file.
  Strings names() const override {
    return {listed_.begin() + (has_data(hdus_[0]) ? 0 : 1), listed_.end()};
  }

  std::optional<Member> find(const std::string& name) const override {
    const std::optional<std::size_t> number = find_hdu(names_, name);
    return number
               ? std::optional(open_hdu(file_, hdus_[*number], address() + listed_[*number], raw_))
               : std::nullopt;
  }

  Metadata metadata() const override {
    return has_data(hdus_[0]) ? Metadata()
                              : metadata_of(open_hdu(file_, hdus_[0], address(), raw_));
  }

  std::optional<Member> only_image() const {
    return hdus_.size() == 1 && has_data(hdus_[0])
               ? std::optional(open_hdu(file_, hdus_[0], file_->name(), raw_))
               : std::nullopt;
  }

 private:
  FilePtr file_;
  std::vector<Hdu> hdus_;
  std::vector<HduName> names_;
  Strings listed_;
  bool raw_;
};

}  // namespace

HduName HduName::parse(const std::string& text) {
  const std::size_t comma = text.rfind(',');
  const int version =
      comma == text.npos
          ? 0
          : whole_text_as<int>(trimmed(std::string_view(text).substr(comma + 1), " ")).value_or(0);
  return version > 0 ? HduName{text.substr(0, comma), version} : HduName{text};
}

std::vector<HduName> names_of(const std::vector<Hdu>& hdus) {
  std::vector<HduName> names;
  names.reserve(hdus.size());
  for (const Hdu& hdu : hdus)
    names.push_back({hdu.text("EXTNAME"), static_cast<Index>(std::clamp(
                                              hdu.number_at("EXTVER").value_or(0), 0.0L, 1e9L))});
  return names;
}

std::optional<std::size_t> find_hdu(std::span<const HduName> names, const std::string& wanted) {
  if (const std::optional<int> number = whole_text_as<int>(wanted))
    return *number >= 0 && *number < std::ssize(names) ? std::optional<std::size_t>(*number)
                                                       : std::nullopt;
  const HduName given = HduName::parse(upper_case(wanted));
  if (given.name == primary_name) return 0;
  const auto found = std::ranges::find_if(names, [&](const HduName& own) {
    return !own.name.empty() && upper_case(own.name) == given.name &&
           (given.version == 0 || given.version == std::max<Index>(own.version, 1));
  });
  return found != names.end() ? std::optional<std::size_t>(found - names.begin()) : std::nullopt;
}

FilePtr as_plain_file(const FilePtr& file) {
  if (file->has_at(0, gzip_signature))
    return spool(file->name(), [&](const EmitBytes& emit) { inflate_stream(*file, emit); });
  if (file->descriptor() >= 0) return file;
  return spool(file->name(),
               [&](const EmitBytes& emit) { emit_from(*file, 0, file->size(), emit); });
}

}  // namespace ndc::io::fits

namespace ndc::io {

bool is_fits(const File& file) {
  if (!file.has_at(0, fits::gzip_signature)) return file.has_at(0, fits::fits_signature);
  std::string start;
  try {
    inflate_stream(
        file, [&](std::string_view bytes) { start += bytes; }, fits::card_bytes);
  } catch (const Error&) {  // Whatever came before the damage tells.
  }
  return start.starts_with(fits::fits_signature);
}

Member open_fits(const FilePtr& file, const ReadOptions& options) {
  auto group = std::make_shared<fits::FitsFile>(fits::as_plain_file(file), options.raw);
  const std::optional<Member> image = group->only_image();
  if (!image) return group;
  Metadata metadata = metadata_of(*image);
  metadata.parts = group;
  return with_metadata(*image, [metadata] { return metadata; });
}

}  // namespace ndc::io
