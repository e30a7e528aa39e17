#pragma once

#include "engine/base/settings.h"

namespace ndc::exec {

/// What evaluation runs with: default_settings(), until configure() is called. The entry points of
/// this folder pass them to plans, back ends and routines. Otherwise they are only for choices that
/// are made while a graph is built.
const Settings& settings();

/// Also sets the Budget. Call it only between evaluations.
void configure(const Settings& chosen);

}  // namespace ndc::exec
