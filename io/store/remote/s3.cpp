#include "io/store/remote/s3.h"

#include <map>
#include <mutex>

#include "engine/base/machine.h"
#include "engine/storage/file.h"
#include "io/store/ini.h"
#include "io/store/paths.h"
#include "io/store/remote/url.h"
#include "io/store/xml.h"

namespace ndc::io {
namespace {

std::string first_variable(std::initializer_list<const char*> names, std::string otherwise = {}) {
  for (const char* name : names) {
    if (const std::string_view value = environment_variable(name); !value.empty())
      return std::string(value);
  }
  return otherwise;
}

/// Nothing if the file or the section is missing.
std::optional<IniSection> read_profile(const std::string& path, const std::string& section) {
  if (!file_exists(path)) return std::nullopt;
  std::string text = File::open_for_reading(path)->bytes_at(0, mebibyte);
  if (text.find('\0') != text.npos) throw Error("{} is not UTF-8 text", path);
  return ini_section(std::move(text), section);
}

struct S3Settings {
  std::string endpoint;
  std::string region;
  std::optional<Credentials> credentials;

  S3Settings() {
    const std::string name = first_variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, "default");
    const auto read = [](const char* variable, const char* usual, const std::string& section) {
      return read_profile(with_home_expanded(first_variable({variable}, usual)), section);
    };
    const std::optional<IniSection> keys =
        read("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", name);
    const std::optional<IniSection> config =
        read("AWS_CONFIG_FILE", "~/.aws/config", name == "default" ? name : "profile " + name);
    if (!keys && !config && name != "default")
      throw Error("neither AWS's credentials file nor its config file has the profile '{}'", name);
    IniSection profile = keys.value_or(IniSection());
    profile.merge(config.value_or(IniSection()));
    endpoint = first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, profile["endpoint_url"]);
    if (!endpoint.empty() && (!is_url(endpoint) || is_s3(endpoint)))
      throw Error("the endpoint for S3 must begin with http:// or https://");
    region = first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile["region"]);
    if (region.empty()) region = "us-east-1";
    Credentials found{first_variable({"AWS_ACCESS_KEY_ID"}),
                      first_variable({"AWS_SECRET_ACCESS_KEY"}),
                      first_variable({"AWS_SESSION_TOKEN"})};
    if (found.key_id.empty() && found.secret.empty())
      found = {profile["aws_access_key_id"], profile["aws_secret_access_key"],
               profile["aws_session_token"]};
    if (found.key_id.empty() != found.secret.empty())
      throw Error("the credentials for S3 have only one of an access key id and its secret");
    if (!found.key_id.empty()) credentials = found;
  }
};

bool is_plain_name(std::string_view name) { return !name.empty() && percent_encoded(name) == name; }

/// `rest` is the escaped key, or a query.
HttpResponse s3_get(HttpRequest request, const std::string& bucket, const std::string& rest) {
  static const S3Settings settings;
  static std::mutex regions_mutex;
  static std::map<std::string, std::string> regions;
  if (!is_plain_name(bucket)) throw Error("'{}' is not the name of a bucket", bucket);
  request.credentials = settings.credentials;
  std::unique_lock lock(regions_mutex);
  request.region = regions.try_emplace(bucket, settings.region).first->second;
  lock.unlock();
  for (bool is_first = true;; is_first = false) {
    // AWS's certificate does not cover a host name with more dots.
    request.url =
        !settings.endpoint.empty()
            ? formatted("{}/{}/{}", trimmed_end(settings.endpoint, "/"), bucket, rest)
        : bucket.find('.') == bucket.npos
            ? formatted("https://{}.s3.{}.amazonaws.com/{}", bucket, request.region, rest)
            : formatted("https://s3.{}.amazonaws.com/{}/{}", request.region, bucket, rest);
    HttpResponse response = http_get(request);
    if (!is_first || response.is_success() || !is_plain_name(response.region) ||
        response.region == request.region)
      return response;
    const std::lock_guard noting(regions_mutex);
    regions[bucket] = request.region = response.region;
  }
}

/// The bucket and the key.
std::pair<std::string, std::string> split_s3(std::string_view url) {
  url.remove_prefix(std::string_view("s3://").size());
  const std::size_t slash = std::min(url.find('/'), url.size());
  return {std::string(url.substr(0, slash)),
          std::string(url.substr(std::min(slash + 1, url.size())))};
}

}  // namespace

HttpResponse remote_get(HttpRequest request) {
  if (!is_s3(request.url)) return http_get(request);
  const auto [bucket, key] = split_s3(request.url);
  return s3_get(std::move(request), bucket, percent_encoded(key, "/"));
}

Strings s3_folders_in(const std::string& url) {
  constexpr Index longest_page = 16 * mebibyte;
  auto [bucket, prefix] = split_s3(trimmed_end(url, "/"));
  if (!prefix.empty()) prefix += '/';
  Strings names;
  for (std::string continuation;;) {
    std::string page;
    const auto take = [&](Index position, std::string_view bytes, bool /*is_partial*/) {
      if (position > longest_page) throw Error("the listing of {} does not end", url);
      page.resize(position);
      page += bytes;
    };
    // The signature needs the parameters in order, and curl 7 does not sort them.
    const HttpResponse response = s3_get(
        {.url = {}, .name = url, .take = take}, bucket,
        formatted("?{}delimiter=%2F&list-type=2&prefix={}", continuation, percent_encoded(prefix)));
    if (!response.is_success()) throw http_error("the listing of " + url, response);
    for (const XmlElement& folder : xml_elements(page, "CommonPrefixes")) {
      for (const XmlElement& key : xml_elements(folder.content, "Prefix"))
        names.push_back(last_name(trimmed_end(key.text(), "/")));
    }
    const std::vector<XmlElement> next = xml_elements(page, "NextContinuationToken");
    if (next.empty() || next[0].content.empty()) return names;
    const std::string following =
        formatted("continuation-token={}&", percent_encoded(next[0].text()));
    if (std::exchange(continuation, following) == following)
      throw Error("the listing of {} does not end", url);
  }
}

}  // namespace ndc::io
