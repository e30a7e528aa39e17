#include "io/csv/caseless.h"

#include <algorithm>
#include <array>
#include <climits>
#include <clocale>
#include <cwchar>
#include <cwctype>
#include <map>
#include <mutex>

#include "engine/core/text.h"

namespace ndc::csv {
namespace {

class CaselessTable final : public Group {
 public:
  explicit CaselessTable(GroupPtr table) : table_(std::move(table)) {}

  std::string address() const override { return table_->address(); }
  std::vector<std::string> names() const override { return table_->names(); }
  std::optional<Shape> rows() const override { return table_->rows(); }
  SourcePtr matrix() const override { return table_->matrix(); }

  std::optional<Member> find(const std::string& name) const override {
    if (std::optional<Member> exact = table_->find(name)) return exact;
    // A column hides the attribute of its name, and one called Shape must not hide x.shape.
    static constexpr std::array<std::string_view, 13> attributes{
        "T",     "mT",       "shape", "size", "ndim", "nbytes", "dtype",
        "attrs", "itemsize", "flat",  "real", "imag", "strides"};
    if (std::ranges::count(attributes, name) > 0) return std::nullopt;
    std::call_once(is_indexed_, [&] {
      for (const std::string& own : names()) by_key_.emplace(key_of(own), own);
    });
    const auto [first, end] = by_key_.equal_range(key_of(name));
    return first != end && std::next(first) == end ? table_->find(first->second) : std::nullopt;
  }

 private:
  static std::string key_of(std::string_view name) {
    const std::size_t start = name.starts_with('#') ? name.find_first_not_of("# ") : 0;
    return case_folded(start == name.npos ? name : name.substr(start));
  }

  GroupPtr table_;
  mutable std::once_flag is_indexed_;
  mutable std::multimap<std::string, std::string> by_key_;
};

}  // namespace

std::string case_folded(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; }))
    return lower_case(text);
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (unicode == nullptr) return lower_case(text);
  std::string folded;
  const locale_t before = uselocale(unicode);
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t letter = 0;
    std::array<char, MB_LEN_MAX> bytes{};
    const std::size_t size = std::mbrtowc(&letter, text.data(), text.size(), &state);
    const bool is_valid = size > 0 && size <= text.size();
    const auto lower = static_cast<wchar_t>(std::towlower(letter));
    if (is_valid && lower != letter) {
      folded.append(bytes.data(), std::wcrtomb(bytes.data(), lower, &state));
    } else {
      folded += text.substr(0, is_valid ? size : 1);
    }
    text.remove_prefix(is_valid ? size : 1);
  }
  uselocale(before);
  return folded;
}

GroupPtr with_caseless_names(GroupPtr table) {
  return std::make_shared<CaselessTable>(std::move(table));
}

}  // namespace ndc::csv
