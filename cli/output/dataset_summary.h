#pragma once

#include "engine/interpreter/datasets/dataset.h"

namespace ndc::cli {

/// Lines as xarray prints them: the dimensions, each coordinate with its range, and each variable.
std::string dataset_summary(const Dataset& dataset);

/// Lines for the first few attributes, without those that only the format needs.
std::string attributes_summary(const Metadata& metadata);

}  // namespace ndc::cli
