#pragma once

// For files that are compiled once for each instruction set, with NDC_ISA as their namespace.
// The linker keeps one copy of each inline function, whichever flags it was built with, so these
// files must leave no code outside that namespace: no std::vector, no strings, no exceptions, and
// only constant initialisers. tests/isolated_kernels.sh checks it.

// Kernels join conditions with | and & so that they do not branch.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#pragma clang diagnostic ignored "-Wbitwise-conditional-parentheses"
#endif
