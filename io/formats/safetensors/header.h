#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/storage/file.h"

namespace ndc::io::safetensors {

struct Tensor {
  std::string name;
  std::string dtype;  ///< As the format spells it: F32, BF16.
  Shape shape;
  Index offset = 0;  ///< In the file.
  Index size = 0;
  FilePtr file = nullptr;
};

struct Header {
  std::vector<Tensor> tensors;
  std::map<std::string, std::string> metadata;

  /// Throws if it is damaged, or a tensor lies past the end of the file.
  static Header read(const FilePtr& file);

  /// Writes a file with copies of the tensors.
  void write(const File& empty) const;
};

}  // namespace ndc::io::safetensors
