#pragma once

#include "engine/storage/groups/encoding.h"
#include "io/conventions/cf_packing.h"

namespace ndc::io {

/// How the user wants one variable stored, in the terms of xarray's `encoding`.
struct RequestedEncoding {
  std::optional<DType> dtype = {};
  std::optional<CfPacking::Coefficient> scale = {};
  std::optional<CfPacking::Coefficient> offset = {};
  std::optional<CfPacking::Exact> fill = {};
  std::string units = {};  ///< For times.
  std::optional<Compression> compression = {};
  std::optional<bool> shuffles = {};
  Shape chunk = {};

  /// Whether the numbers are stored anew, whatever encoding they came with.
  bool recodes() const { return dtype || scale || offset || fill || !units.empty(); }

  /// Changes the metadata of such an array, and gives the dtype in which it must then be saved.
  DType apply_to(Metadata& metadata, const ArrayType& type, const std::string& name) const;
};

}  // namespace ndc::io
