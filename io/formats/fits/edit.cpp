#include <set>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "io/codecs/codec.h"
#include "io/codecs/deflate_stream.h"
#include "io/conventions/saving/appending.h"
#include "io/formats/fits/fits.h"
#include "io/formats/fits/hdu_reader.h"
#include "io/formats/fits/hdu_writer.h"
#include "io/store/replacement.h"
#include "io/store/virtual_file.h"

namespace ndc::io::fits {
namespace {

/// Each save makes its HDUs in a scratch file. commit() joins them with those of the original,
/// whose bytes stay as they are.
class FitsEdit final : public Edit {
 public:
  explicit FitsEdit(Replacement& replacement)
      : replacement_(replacement), scratch_(replacement.scratch_file()) {
    clear(hdus_);
    if (!replacement.replaces_content()) return;
    if (!is_fits(*replacement.original())) throw not_in_format(file(), "FITS");
    const FilePtr original = as_plain_file(replacement.original());
    const std::vector<Hdu> all = read_hdus(original);
    hdus_ = {names_of(all), {}};
    for (const Hdu& hdu : all) {
      if (!hdu.problem.empty()) throw Error("{}", hdu.problem);
      // Some programs leave out the last padding.
      const Index end = std::max(std::min(hdu.end, original->size()), hdu.end - block_bytes + 1);
      hdus_.entries.push_back(
          {{part_of_file(original, hdu.start, end - hdu.start, file())},
           hdu.kind == Hdu::Kind::compressed_image,
           has_data(hdu) ? std::nullopt : std::optional(hdu.header),
           std::ranges::any_of(hdu.header.attributes->names(), [&](const std::string& keyword) {
             return !is_structural(keyword, hdu.kind) &&
                    !is_among(keyword, "BZERO BSCALE BLANK COMMENT");
           })});
    }
  }

  void save(std::span<const Item> items, const StoreOptions& options) override {
    check_together(items, options, file());
    // An append writes its HDU anew, and the old copy is freed with the file that holds it.
    if (options.append) scratch_ = replacement_.scratch_file();
    Hdus next = hdus_;
    if (options.replace && items[0].path.empty()) clear(next);
    std::set<std::size_t> saved;
    for (const Item& given : items) {
      const bool has_members = std::ranges::any_of(items, [&](const Item& other) {
        return &other != &given && is_within(other.path, given.path);
      });
      if (given.is_group() && has_members && !given.path.empty()) continue;
      Item item = given;
      // In a whole file, an HDU without a name moves up if some before it were deleted.
      if (items[0].path.empty() && whole_text_as<int>(item.path) > std::ssize(next.names))
        item.path = std::to_string(next.names.size());
      if (const std::size_t number = put(next, item, options, saved);
          !item.is_group() || !item.path.empty())
        saved.insert(number);
    }
    Strings kept;
    for (std::size_t number = 0; number < next.names.size(); ++number) {
      if (saved.contains(number) || (number == 0 && next.entries[0].header)) continue;
      kept.push_back(next.names[number].name.empty() ? std::to_string(number)
                                                     : next.names[number].name);
    }
    if (items[0].is_group() && items[0].path.empty() && !options.append && !options.no_clobber)
      warn_of_kept_members(file(), kept);
    hdus_ = std::move(next);
    joined_ = nullptr;
  }

  Member content(const ReadOptions& options) const override {
    if (!joined_) {
      const FilePtr copy = replacement_.scratch_file();
      emit_all(writing_to(copy, 0));
      joined_ = copy;
    }
    return open_fits(joined_, options);
  }

  void copy_to(const File& empty) override { emit_all(writing_to(borrowed(empty), 0)); }

  void commit() override {
    const EmitBytes write = writing_to(replacement_.draft(), 0);
    if (lower_case(file()).ends_with(".gz")) {
      deflate_stream(
          DeflateHeader::gzip, 1, [this](const EmitBytes& emit) { emit_all(emit); }, write);
    } else {
      emit_all(write);
    }
    replacement_.commit();
  }

 private:
  struct Entry {
    HduBytes bytes;
    bool is_compressed = false;
    std::optional<Metadata> header = {};  ///< Set if it has no data.
    bool has_keywords = false;            ///< Whether the original describes more than its storage.
  };

  struct Hdus {
    std::vector<HduName> names;
    std::vector<Entry> entries;
  };

  const std::string& file() const { return scratch_->name(); }

  void clear(Hdus& hdus) const {
    hdus = {{{}}, {{write_hdu({}, {{}, true, file(), {}}, scratch_), false, Metadata()}}};
  }

  /// The number of the HDU that the path names, which may be the next.
  std::size_t place_for(Hdus& hdus, const std::string& path) const {
    if (const std::optional<std::size_t> found = find_hdu(hdus.names, path)) return *found;
    if (const std::string above = parent_member_path(path);
        !above.empty() && find_hdu(hdus.names, above))
      throw Error("cannot save {}:{}: an HDU is saved whole", file(), path);
    const std::optional<int> number = whole_text_as<int>(path);
    if (number && *number != std::ssize(hdus.names))
      throw Error("cannot save {}:{}: the next HDU is number {}", file(), path, hdus.names.size());
    hdus.names.push_back(number ? HduName() : HduName::parse(path));
    hdus.entries.push_back({{}, false, Metadata()});
    return hdus.names.size() - 1;
  }

  std::size_t put(Hdus& hdus, Item item, const StoreOptions& options,
                  const std::set<std::size_t>& saved) const {
    const bool asks_compression = options.compression ? options.compression->codec != "none"
                                                      : lower_case(file()).ends_with(".fz");
    // Neither a table nor tiles can be in the primary HDU.
    if (item.path == primary_name && (item.records || (asks_compression && hdus.entries[0].header)))
      item.path = upper_case(default_member);
    const std::size_t number = item.path.empty() ? 0 : place_for(hdus, item.path);
    const std::string address = file() + ":" + item.path;
    if (saved.contains(number)) throw duplicate_member(address);
    if (number == 0 && item.records)
      throw Error("cannot save {}: the primary HDU holds no table", address);
    Entry& entry = hdus.entries[number];
    HduName& name = hdus.names[number];
    // A copy that is given only a number keeps its name, and one under its own name its version.
    if (entry.bytes.empty() && name.name.empty())
      name.name = lone_string(find_attribute(item.metadata, "EXTNAME"));
    if (const std::vector<double> version = numbers_of_attribute(item.metadata, "EXTVER");
        entry.bytes.empty() && name.version == 0 && version.size() == 1 &&
        lone_string(find_attribute(item.metadata, "EXTNAME")) == name.name)
      name.version = static_cast<Index>(std::clamp(version[0], 0.0, 1e9));
    if (item.is_group()) {
      const bool has_attributes =
          item.metadata.attributes && !item.metadata.attributes->names().empty();
      if (!entry.header && has_attributes)
        warn(Error("the attributes of the group are not saved, as {} has a header of its own",
                   address));
      if (!entry.header ||
          (!has_attributes && !entry.bytes.empty() && item.metadata.deleted_attributes.empty()))
        return number;
    }
    if (entry.header) {
      // What is saved into an HDU without data adds to its header.
      const Metadata merged = merged_attributes(
          without_attributes(*entry.header, {"BZERO", "BSCALE", "BLANK"}), item.metadata);
      item.metadata.attributes = merged.attributes;
      if (!encoding_in(item.metadata).cards && item.is_group())
        item.metadata.encoding = merged.encoding;
    } else if (options.no_clobber) {
      throw already_exists(address);
    } else if (options.append) {
      item = appended(member_at(content({}), std::to_string(number)), item);
    } else if (entry.has_keywords && !item.metadata.attributes && !options.replace) {
      warn(Error("{} loses its header, as the new array has no attributes", address)
               .hint("to keep it, assign into the old array: x[...] = NEW; x"));
    }
    const Encoding own = encoding_in(item.metadata);
    std::optional<Compression> compression = options.compression ? options.compression
                                             : own.cards         ? own.compression
                                                                 : std::nullopt;
    if (!compression && (entry.is_compressed || asks_compression))
      compression = parse_compression("gzip");
    if (number == 0 || (compression && compression->codec == "none")) compression.reset();
    const std::optional<Metadata> header =
        item.is_group() ? std::optional(item.metadata) : std::nullopt;
    entry = {write_hdu(std::move(item), {name, number == 0, address, compression}, scratch_),
             compression.has_value(), header};
    return number;
  }

  void emit_all(const EmitBytes& emit) const {
    for (const Entry& entry : hdus_.entries) {
      Index size = 0;
      for (const FilePtr& piece : entry.bytes) {
        emit_from(*piece, 0, piece->size(), emit);
        size += piece->size();
      }
      emit(std::string(round_up(size, block_bytes) - size, '\0'));
    }
  }

  Replacement& replacement_;
  FilePtr scratch_;
  Hdus hdus_;
  mutable FilePtr joined_;  ///< The file as it is now, once it has been asked for.
};

}  // namespace
}  // namespace ndc::io::fits

namespace ndc::io {

std::unique_ptr<Edit> edit_fits(const Format& /*format*/, Replacement& replacement,
                                const StoreOptions& /*options*/) {
  return std::make_unique<fits::FitsEdit>(replacement);
}

bool fits_stores(const ElementEncoding& elements) {
  return elements.kind == ElementEncoding::Kind::fits;
}

}  // namespace ndc::io
