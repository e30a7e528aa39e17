#pragma once

#include "engine/storage/groups/group.h"
#include "io/formats/safetensors/header.h"

// The tensors of a checkpoint, in one file or in shards, as arrays.

namespace ndc::io::safetensors {

/// "F32", "BF16". Empty for a dtype that the format lacks.
std::string dtype_code(DType dtype);

/// The bits of one element.
Index bits_of_code(const std::string& code);

Member open_tensor(const Tensor& tensor);

/// `name` is that of the file, or of the index of the shards.
GroupPtr open_tensors(const std::string& name, const Header& header);

}  // namespace ndc::io::safetensors
