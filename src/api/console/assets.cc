#include "api/console/assets.h"

#include "base/error.h"
#include "base/text.h"

// From cmake/Embed.cmake.
extern "C" const char hostler_console_files[];

namespace hostler::api {
namespace {

constexpr std::string_view kRoot = "/console/";
// Vite puts a hash of the content into each name there.
constexpr std::string_view kLasting = "assets/";
constexpr int kFound = 302;

// xterm.js writes style elements and attributes, and cannot give them a nonce.
constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

using Files = std::map<std::string_view, std::string_view>;

Files embedded_files() {
  const char* next = hostler_console_files;
  const auto take_text = [&] {
    const std::string_view text = next;
    next += text.size() + 1;
    return text;
  };
  Files files;
  for (std::string_view name = take_text(); !name.empty(); name = take_text()) {
    const size_t size = parse_int(take_text()).value();
    files[name] = {next, size};
    next += size;
  }
  return files;
}

std::string type_of(std::string_view name) {
  static const std::map<std::string, std::string> kTypes{{".html", "text/html; charset=utf-8"},
                                                         {".js", "text/javascript; charset=utf-8"},
                                                         {".css", "text/css; charset=utf-8"},
                                                         {".txt", "text/plain; charset=utf-8"},
                                                         {".json", "application/json"},
                                                         {".svg", "image/svg+xml"},
                                                         {".png", "image/png"},
                                                         {".woff2", "font/woff2"}};
  const auto found = kTypes.find(fs::path(name).extension());
  return found == kTypes.end() ? "application/octet-stream" : found->second;
}

}  // namespace

bool asks_for_asset(const HttpRequest& request) {
  return request.method == "GET" &&
         (request.path == "/" || request.path == "/console" || request.path.starts_with(kRoot));
}

HttpResponse serve_asset(const HttpRequest& request) {
  static const Files kFiles = embedded_files();
  if (!request.path.starts_with(kRoot))
    return {.status = kFound, .content_type = "text/plain", .headers = {{"Location", std::string(kRoot)}}};
  const std::string_view name = std::string_view(request.path).substr(kRoot.size());
  const bool lasting = name.starts_with(kLasting);
  if (lasting && !kFiles.contains(name))
    throw Error(ErrorKind::kNotFound, "the console has no file " + quote(name), "Reload the page.");
  const std::string_view file = kFiles.contains(name) ? name : "index.html";
  return {.body = std::string(kFiles.at(file)),
          .content_type = type_of(file),
          .headers = {{"Cache-Control", lasting ? "public, max-age=31536000, immutable" : "no-cache"},
                      {"Content-Security-Policy", kPolicy},
                      {"Cross-Origin-Opener-Policy", "same-origin"},
                      {"Cross-Origin-Resource-Policy", "same-origin"},
                      {"Referrer-Policy", "no-referrer"},
                      {"X-Frame-Options", "DENY"}}};
}

}  // namespace hostler::api
