#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "proto/access.pb.h"

namespace hostler::cli {
namespace {

std::string role_of(const api::Token& token) { return lower(api::Role_Name(token.role())); }

std::string summary(const api::Token& token) {
  return fmt::format("the token {} ({} of {})", token.name(), role_of(token),
                     token.project().empty() ? "all projects" : token.project());
}

}  // namespace

int create_token(const Options& options) {
  api::Token wanted;
  api::Role role = api::ROLE_UNSPECIFIED;
  if (!api::Role_Parse(absl::AsciiStrToUpper(options.role), &role))
    throw Error(ErrorKind::kInvalid, "--role is viewer, editor or admin, not " + quote(options.role));
  wanted.set_role(role);
  wanted.set_name(printable(options.subject));
  wanted.set_project(printable(options.overrides.project));
  const auto token = Client(options).ask<api::Token>({.method = "POST", .path = "tokens", .body = to_json(wanted)});
  remark(fmt::format("Made {}. Its secret is shown only now.", summary(token)));
  if (!print_structured(token, options.format)) fmt::print("{}\n", token.secret());
  return 0;
}

int list_tokens(const Options& options) {
  const auto list = Client(options).get<api::TokenList>("tokens", {{"project", options.overrides.project}});
  if (print_structured(list, options.format)) return 0;
  if (list.tokens().empty()) {
    remark("No tokens. Make one with: hostler token create NAME --role ROLE");
    return 0;
  }
  std::vector<Strings> rows{{"ID", "NAME", "ROLE", "PROJECT", "CREATED"}};
  for (const api::Token& token : list.tokens()) {
    rows.push_back({token.id(), token.name(), role_of(token), token.project().empty() ? "(all)" : token.project(),
                    format_time(token.create_time().seconds())});
  }
  fmt::print("{}", table(rows));
  return 0;
}

int revoke_token(const Options& options) {
  if (options.subject.empty()) throw Error(ErrorKind::kInvalid, "the token's name is empty");
  const auto token = Client(options).ask<api::Token>({"DELETE", "tokens/" + url_encode(options.subject)});
  if (!print_structured(token, options.format)) fmt::print("Revoked {}.\n", summary(token));
  return 0;
}

}  // namespace hostler::cli
