#pragma once

#include <string>

namespace ndc {

/// A library that is loaded only by the runs that need it, and then stays. ndc's own copy, beside
/// the program or among its installed files, wins over the system's.
class SharedLibrary {
 public:
  /// With `shares_symbols`, libraries that are loaded later may use its symbols.
  explicit SharedLibrary(const std::string& file_name, bool shares_symbols = false);

  /// Null if the library or the symbol is missing.
  void* symbol(const char* name) const;

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

  /// As symbol(), but it throws, saying that `purpose` needs the library.
  void* required_symbol(const char* name, std::string_view purpose) const;

  /// Why the library is missing, if it is.
  const std::string& failure() const { return failure_; }

 private:
  std::string file_name_;
  void* handle_;
  std::string failure_;
};

}  // namespace ndc

/// The function of that name in a library that is loaded on first use. `find` gives its address.
#define NDC_LOADED(find, function)                                                         \
  ([] {                                                                                    \
    static const auto loaded = reinterpret_cast<decltype(&(function))>((find)(#function)); \
    return loaded;                                                                         \
  }())
