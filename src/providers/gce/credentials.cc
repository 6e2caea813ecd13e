#include "providers/gce/credentials.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "base/text.h"

namespace hostler::gce {
namespace {

constexpr const char* kTokenUrl = "https://oauth2.googleapis.com/token";
constexpr int64_t kHour = 3600;
constexpr int64_t kMarginSeconds = 120;
constexpr size_t kLargestKeyFile = 1 << 20;

[[noreturn]] void refuse(const std::string& message) {
  throw Error(ErrorKind::kUnauthenticated, message,
              "Run `gcloud auth application-default login`, or name a service account's key in "
              "GOOGLE_APPLICATION_CREDENTIALS.");
}

std::optional<fs::path> key_file(const Caller& caller) {
  if (const auto given = caller.variable("GOOGLE_APPLICATION_CREDENTIALS")) return *given;
  const fs::path folder =
      caller.variable("CLOUDSDK_CONFIG").value_or(caller.variable("HOME").value_or("") + "/.config/gcloud");
  const fs::path path = folder / "application_default_credentials.json";
  return fs::exists(path) ? std::optional(path) : std::nullopt;
}

std::string sign_rs256(const std::string& pem, const std::string& data) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                                         BIO_free);
  // With a password, OpenSSL asks the terminal for none.
  std::string password;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, password.data()), EVP_PKEY_free);
  if (!key || EVP_PKEY_is_a(key.get(), "RSA") != 1)
    refuse("the service account's private_key is not an RSA key in PEM");
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(EVP_PKEY_get_size(key.get()), '\0');
  size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(data.data()), data.size()) != 1) {
    refuse("cannot sign with the service account's private_key");
  }
  return signature.substr(0, size);
}

std::string grant_of(const Json& key, const std::string& url) {
  if (key["type"].text() == "service_account") {
    return fmt::format("grant_type={}&assertion={}", url_encode("urn:ietf:params:oauth:grant-type:jwt-bearer"),
                       make_assertion(key, url, unix_seconds()));
  }
  std::string grant = "grant_type=refresh_token";
  for (const char* field : {"client_id", "client_secret", "refresh_token"})
    grant += fmt::format("&{}={}", field, url_encode(key[field].text()));
  return grant;
}

}  // namespace

std::string make_assertion(const Json& key, const std::string& audience, int64_t now) {
  const Json header{{"alg", "RS256"}, {"typ", "JWT"}, {"kid", key["private_key_id"]}};
  const Json claims{{"iss", key["client_email"]},
                    {"scope", "https://www.googleapis.com/auth/cloud-platform"},
                    {"aud", audience},
                    {"iat", now},
                    {"exp", now + kHour}};
  const std::string text = absl::WebSafeBase64Escape(header.dump()) + "." + absl::WebSafeBase64Escape(claims.dump());
  return text + "." + absl::WebSafeBase64Escape(sign_rs256(key["private_key"].text(), text));
}

Json Credentials::read_key_file() const {
  const std::optional<fs::path> path =
      options_.identity == Identity::kMachine ? std::nullopt : key_file(options_.caller);
  if (!path) return {};
  Json key;
  try {
    key = Json::parse(read_file(*path, kLargestKeyFile));
  } catch (const Error& error) {
    refuse(fmt::format("cannot use the credentials in {}: {}", path->string(), error.what()));
  }
  const std::string& type = key["type"].text();
  if (type != "authorized_user" && type != "service_account") {
    refuse(fmt::format("the credentials in {} are of the type {}; hostler takes authorized_user and service_account",
                       path->string(), quote(type)));
  }
  const Strings needed = type == "service_account" ? Strings{"client_email", "private_key"}
                                                   : Strings{"client_id", "client_secret", "refresh_token"};
  for (const std::string& field : needed) {
    if (key[field].text().empty()) refuse(fmt::format("the credentials in {} have no {}", path->string(), field));
  }
  return key;
}

Json Credentials::trade(const Json& key) {
  const auto given = options_.endpoints.overrides.find("token");
  const std::string url = given != options_.endpoints.overrides.end() ? given->second
                          : key.has("token_uri")                      ? key["token_uri"].text()
                                                                      : kTokenUrl;
  const HttpResponse reply = transport_.send(url,
                                             {.method = "POST",
                                              .body = grant_of(key, url),
                                              .headers = {{"Content-Type", "application/x-www-form-urlencoded"}}},
                                             30s);
  if (reply.status == 200) return Json::parse(reply.body);
  if (reply.status != 400 && reply.status != 401) throw error_of_reply(reply.status, reply.body);
  const Json why = reply.body.starts_with('{') ? Json::parse(reply.body) : Json();
  refuse("Google refused the credentials: " +
         quote(why[why.has("error_description") ? "error_description" : "error"].text()));
}

std::string Credentials::ask_metadata(const std::string& key) {
  // Away from Google Cloud no server answers, and trying again would only delay the message.
  const bool expected = options_.identity == Identity::kMachine || !token_.value.empty();
  try {
    const HttpResponse reply =
        transport_.send(options_.endpoints.metadata_url() + "instance/service-accounts/default/" + key,
                        {.method = "GET", .headers = {{"Metadata-Flavor", "Google"}}}, expected ? 15s : 3s);
    if (reply.status == 200) return reply.body;
    if (reply.status == 404)
      refuse("there are no Google Cloud credentials: no file has any, and this machine has no service account");
    throw error_of_reply(reply.status, reply.body);
  } catch (const Error& error) {
    if (expected || error.kind() != ErrorKind::kTransient) throw;
    refuse(fmt::format("there are no Google Cloud credentials: no file has any, and no metadata server gives any ({})",
                       error.what()));
  }
}

AccessToken Credentials::token() {
  const std::lock_guard held(mutex_);
  if (unix_seconds() < renew_at_) return token_;
  const Json key = read_key_file();
  const Json reply = key.is_null() ? Json::parse(ask_metadata("token")) : trade(key);
  if (reply["access_token"].text().empty()) refuse("the reply to a request for a token has none");
  token_ = {reply["access_token"].text(), key["quota_project_id"].text()};
  const int64_t life = reply.has("expires_in") ? reply["expires_in"].number() : kHour;
  renew_at_ = unix_seconds() + life - std::min(kMarginSeconds, life / 2);
  return token_;
}

void Credentials::forget(const AccessToken& token) {
  const std::lock_guard held(mutex_);
  if (token.value == token_.value) renew_at_ = 0;
}

std::string Credentials::account() {
  const std::lock_guard held(mutex_);
  const Json key = read_key_file();
  if (key.is_null()) return std::string(trim(ask_metadata("email")));
  return key[key.has("client_email") ? "client_email" : "account"].text();
}

}  // namespace hostler::gce
