#pragma once

#include <string>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/shared_library.h"

namespace ndc::device {

/// For an argument that is a null pointer.
inline constexpr void* none = nullptr;

/// A library that is called without its headers, so that the build needs no toolkit. Each argument
/// must have the very size and kind of its parameter.
class VendorLibrary {
 public:
  /// The first of these files that loads.
  explicit VendorLibrary(const std::vector<std::string>& files)
      : file_(files.front()), library_(file_) {
    for (std::size_t next = 1; !is_loaded() && next < files.size(); ++next)
      library_ = SharedLibrary(file_ = files[next]);
  }

  const std::string& file() const { return file_; }
  bool is_loaded() const { return library_.failure().empty(); }

  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    auto* const function = library_.function<Result(Arguments...)>(name);
    if (function == nullptr) throw Error("the device's library is too old: it has no {}", name);
    return function(arguments...);
  }

 private:
  std::string file_;
  SharedLibrary library_;
};

/// Without its terminator and the blanks around it.
inline std::string trimmed_c_text(std::string_view text) {
  return std::string(trimmed(text.substr(0, text.find('\0')), " \n"));
}

/// For a call that did not succeed.
inline Error device_failure(std::string_view call, std::string_view reason) {
  return Error("the device failed in {}: {}", call, reason).hint("--device cpu runs without it");
}

}  // namespace ndc::device
