#pragma once

#include "engine/storage/text_source.h"
#include "io/store/remote/http.h"

// `s3://BUCKET/KEY`. The endpoint, the region and the credentials come from AWS's variables and
// files. Without credentials requests are anonymous: no metadata service is ever asked.

namespace ndc::io {

/// http_get() for a request whose `url` is of any kind.
HttpResponse remote_get(HttpRequest request);

/// The names of the folders in one.
Strings s3_folders_in(const std::string& url);

}  // namespace ndc::io
