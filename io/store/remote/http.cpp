#include "io/store/remote/http.h"

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <memory>
#include <mutex>
#include <thread>

#include "engine/base/interrupt.h"
#include "engine/base/machine.h"
#include "engine/base/profile.h"
#include "engine/base/shared_library.h"
#include "io/store/remote/url.h"
#include "io/store/xml.h"

namespace ndc::io {
namespace {

void* libcurl_symbol(const char* name) {
  static const SharedLibrary library(NDC_LIBCURL);
  return library.required_symbol(name, "URLs");
}

#define LIBCURL(function) NDC_LOADED(libcurl_symbol, function)

/// The calling thread's handle, which keeps its connections open between requests.
CURL* connection_of_thread() {
  [[maybe_unused]] static const CURLcode started = LIBCURL(curl_global_init)(CURL_GLOBAL_DEFAULT);
  thread_local CURL* handle = nullptr;
  thread_local pid_t owner = 0;
  // A forked process must neither use nor close the connections of its parent.
  if (std::exchange(owner, getpid()) != getpid()) handle = LIBCURL(curl_easy_init)();
  if (handle == nullptr) throw std::bad_alloc();
  LIBCURL(curl_easy_reset)(handle);
  return handle;
}

Index leading_number(std::string_view text) {
  Index number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// One request and its response, with neither retries nor redirects.
class Exchange {
 public:
  Exchange(const HttpRequest& request, const std::string& url) : request_(request) {
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_USERAGENT, "ndc");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 15L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 30L);
    set(CURLOPT_BUFFERSIZE, 256L * 1024);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, is_cancelled);
    set(CURLOPT_HEADERFUNCTION, deliver<&Exchange::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, deliver<&Exchange::take_body>);
    set(CURLOPT_WRITEDATA, this);
    for (const char* variable : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
      if (const char* bundle = std::getenv(variable)) set(CURLOPT_CAINFO, bundle);
    }
    if (request.count > 0) {
      set(CURLOPT_RANGE,
          formatted("{}-{}", request.first, request.first + request.count - 1).c_str());
    } else {
      set(CURLOPT_ACCEPT_ENCODING, "");
    }
    if (request.credentials && origin_of_url(url) == origin_of_url(request.url))
      sign(*request.credentials);
    result = LIBCURL(curl_easy_perform)(handle_);
    if (failure_) std::rethrow_exception(failure_);
    throw_if_interrupted();
    const char* target = nullptr;
    LIBCURL(curl_easy_getinfo)(handle_, CURLINFO_REDIRECT_URL, &target);
    if (target != nullptr) redirect = target;
    if (response.status == 200) response.total = response.received;
    for (const XmlElement& code : xml_elements(error_body_, "Code"))
      response.error_code = shortened_line(code.text(), 60);
  }

  bool is_transient_failure() const {
    constexpr std::array statuses{408L, 429L, 500L, 502L, 503L, 504L};
    constexpr std::array failures{
        CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE,
        CURLE_RECV_ERROR,      CURLE_SEND_ERROR,         CURLE_GOT_NOTHING,
        CURLE_HTTP2,           CURLE_HTTP2_STREAM,       CURLE_SSL_CONNECT_ERROR};
    return result == CURLE_OK ? std::ranges::count(statuses, response.status) > 0
                              : std::ranges::count(failures, result) > 0;
  }

  CURLcode result;
  HttpResponse response;
  std::string redirect;
  Index seconds_to_wait = 0;

 private:
  template <class Setting>
  void set(CURLoption option, Setting setting) {
    const CURLcode code = LIBCURL(curl_easy_setopt)(handle_, option, setting);
    if (code != CURLE_OK)
      throw Error("cannot read {}: {}", request_.name, LIBCURL(curl_easy_strerror)(code));
  }

  void sign(const Credentials& credentials) {
    set(CURLOPT_AWS_SIGV4, formatted("aws:amz:{}:s3", request_.region).c_str());
    set(CURLOPT_USERNAME, credentials.key_id.c_str());
    set(CURLOPT_PASSWORD, credentials.secret.c_str());
    const auto add = [&](const std::string& header) {
      headers_.reset(LIBCURL(curl_slist_append)(headers_.release(), header.c_str()));
    };
    // S3 requires the SHA-256 of the body, which is empty. Before version 8, curl leaves it out.
    add("x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    if (!credentials.token.empty()) add("x-amz-security-token: " + credentials.token);
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  static int is_cancelled(void* /*data*/, curl_off_t /*total*/, curl_off_t /*now*/,
                          curl_off_t /*total_sent*/, curl_off_t /*sent*/) {
    return interrupt_requested && Uninterruptible::count == 0 ? 1 : 0;
  }

  /// An exception cannot pass through the library, so it waits in `failure_`.
  template <void (Exchange::*Take)(std::string_view)>
  static std::size_t deliver(char* bytes, std::size_t /*one*/, std::size_t count, void* data) {
    auto& exchange = *static_cast<Exchange*>(data);
    try {
      (exchange.*Take)({bytes, count});
      return count;
    } catch (...) {
      exchange.failure_ = std::current_exception();
      return 0;
    }
  }

  void take_header(std::string_view line) {
    if (line.starts_with("HTTP/")) {
      response = {leading_number(line.substr(line.find(' ') + 1))};
      return;
    }
    const std::string name = lower_case(line.substr(0, line.find(':')));
    const std::string_view value = trimmed(line.substr(line.find(':') + 1), " \t\r\n");
    if (name == "etag" || (name == "last-modified" && response.version.empty()))
      response.version = value;
    if (name == "x-amz-bucket-region") response.region = value;
    if (name == "retry-after") seconds_to_wait = leading_number(value);
    if (name == "content-range") {
      response.first = leading_number(value.substr(value.find(' ') + 1));
      response.total = leading_number(value.substr(value.find('/') + 1));
    }
    if (name == "content-encoding" && value != "identity" && request_.count > 0 &&
        response.is_success())
      throw Error("cannot read parts of {}: the server sends it encoded with {}", request_.name,
                  value)
          .hint("download it first");
  }

  void take_body(std::string_view bytes) {
    if (!response.is_success()) {
      if (std::ssize(error_body_) < 4 * kibibyte) error_body_ += bytes;
      return;
    }
    count_event(Event::byte_read, std::ssize(bytes));
    request_.take(std::exchange(response.received, response.received + std::ssize(bytes)), bytes,
                  response.status == 206);
  }

  const HttpRequest& request_;
  CURL* handle_ = connection_of_thread();
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr,
                                                              LIBCURL(curl_slist_free_all)};
  std::string error_body_;
  std::exception_ptr failure_;
};

void pause_for(std::chrono::milliseconds time) {
  constexpr std::chrono::milliseconds step(20);
  for (; time.count() > 0; time -= step) {
    throw_if_interrupted();
    std::this_thread::sleep_for(step);
  }
}

void require_safe_redirect(const std::string& from, const std::string& to,
                           const std::string& name) {
  const auto has_scheme = [](const std::string& url, const char* scheme) {
    return lower_case(url).starts_with(scheme);
  };
  if (has_scheme(to, "https://") || (has_scheme(to, "http://") && has_scheme(from, "http://")))
    return;
  throw Error("cannot read {}: it redirects from {} to {}, which is not safe", name,
              from.substr(0, from.find(':')), to.substr(0, to.find(':')));
}

}  // namespace

HttpResponse http_get(const HttpRequest& request) {
  constexpr int most_retries = 5;
  constexpr int most_redirects = 10;
  constexpr Index longest_wait = 10;
  std::string url = percent_encoded(request.url, ":/?#[]@!$&'()*+,;=%");
  for (int retries = 0, redirects = 0;;) {
    const Exchange exchange(request, url);
    if (exchange.is_transient_failure() && retries < most_retries) {
      pause_for(std::chrono::milliseconds(std::max<Index>(
          100 << retries++, 1000 * std::clamp<Index>(exchange.seconds_to_wait, 0, longest_wait))));
    } else if (exchange.result != CURLE_OK) {
      Error error("cannot read {}: {}", request.name, LIBCURL(curl_easy_strerror)(exchange.result));
      if (exchange.result == CURLE_PEER_FAILED_VERIFICATION)
        error.hint("if you trust who signed its certificate, name theirs in SSL_CERT_FILE");
      throw std::move(error);
    } else if (exchange.redirect.empty()) {
      return exchange.response;
    } else {
      if (++redirects > most_redirects)
        throw Error("cannot read {}: it redirects more than {} times", request.name,
                    most_redirects);
      require_safe_redirect(url, exchange.redirect, request.name);
      url = exchange.redirect;
    }
  }
}

Error http_error(const std::string& name, const HttpResponse& response) {
  const bool is_denied = response.status == 401 || response.status == 403;
  const std::string reason = !response.error_code.empty() ? response.error_code
                             : response.status == 404     ? "not found"
                             : is_denied                  ? "access denied"
                                                          : "";
  return Error("cannot read {}: the server answers {}{}", name, response.status,
               reason.empty() ? "" : " (" + reason + ")")
      .as(ExceptionClass::os_error)
      .because(is_denied ? Error::Cause::access_denied : Error::Cause::general);
}

}  // namespace ndc::io
