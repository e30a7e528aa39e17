#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/base/error.h"

// GET requests through libcurl, which is loaded on first use. All of this is thread-safe.

namespace ndc::io {

/// What signs a request to S3.
struct Credentials {
  std::string key_id;
  std::string secret;
  std::string token = {};
};

struct HttpRequest {
  std::string url;
  std::string name;  ///< What messages call it.

  /// The bytes to ask for. A `count` of 0 means the whole object.
  Index first = 0;
  Index count = 0;

  /// Takes a piece of a successful response's body, and where in that body it lies. A retry starts
  /// again from 0. `is_partial` says that the server keeps to the range.
  std::function<void(Index position, std::string_view bytes, bool is_partial)> take = {};

  std::optional<Credentials> credentials = {};  ///< They go only to the origin of `url`.
  std::string region = {};
};

struct HttpResponse {
  long status = 0;
  Index received = 0;  ///< The bytes that were taken.
  Index first = 0;     ///< Where those lie in the object.
  Index total = -1;    ///< The object's size, if it is known.

  /// Changes when the object does, as far as the server tells.
  std::string version = {};

  /// From S3: the bucket's region, and the code of an error.
  std::string region = {};
  std::string error_code = {};

  bool is_success() const { return status == 200 || status == 206; }
};

/// Follows redirects, and retries a transient failure. Throws if no response comes.
HttpResponse http_get(const HttpRequest& request);

/// The error for a response that is no success.
Error http_error(const std::string& name, const HttpResponse& response);

}  // namespace ndc::io
