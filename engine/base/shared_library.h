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

  /// Why the library is missing, if it is.
  const std::string& failure() const { return failure_; }

 private:
  void* handle_;
  std::string failure_;
};

}  // namespace ndc
