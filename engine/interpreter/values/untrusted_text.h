#pragma once

#include <string>
#include <string_view>

// A guard against path traversal: a member named ../../x must not lead save(f"out/{name}.npy") out
// of its folder. A script can change and join text in too many ways to follow, so a run only
// remembers that it met such text.

namespace ndc::interpreter {

/// Every name from a file passes through here on its way to the program.
const std::string& untrusted_name(const std::string& name);

/// The same for the text in a cell or an attribute, which may well be an absolute path.
const std::string& untrusted_text(const std::string& text);

/// Throws if such a name or text may have redirected `path`, which the program spells as
/// `spelling`.
void require_no_path_traversal(const std::string& path, std::string_view spelling);

void forget_untrusted_text();

}  // namespace ndc::interpreter
