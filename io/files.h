#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/address.h"
#include "io/format.h"

namespace ndc {

/// The file system as one run sees it. A file of one array is replaced when it is saved. Saves into
/// a container gather in one copy of it, which load() sees at once and others after commit().
class Files {
 public:
  Member load(const Address& address, const ReadOptions& options) const;

  /// The address must be a file.
  void save(const Address& address, const ArrayType& type, const Fill& fill);

  /// Tries every container, and then throws the first failure.
  void commit();

 private:
  struct Pending {
    std::unique_ptr<Edit> edit;
    std::map<std::string, SourcePtr> saved;
  };

  std::map<std::string, Pending> pending_;  ///< By resolved path.
};

/// The format that save() would write. Throws if the address is no good for saving.
const Format& output_format(const Address& address);

}  // namespace ndc
