#include <fmt/core.h>
#include <unistd.h>

#include "base/process.h"
#include "base/user.h"
#include "cli/client.h"
#include "cli/output.h"
#include "proto/console.pb.h"

namespace hostler::cli {
namespace {

std::string page_of(const Client& client, const std::string& name) {
  if (name.empty()) return "/console/";
  const auto cluster = client.get<api::Cluster>(cluster_path(name), {{"storedOnly", "true"}});
  return fmt::format("/console/clusters/{}?project={}&location={}", url_encode(cluster.name()),
                     url_encode(cluster.project()), url_encode(cluster.location()));
}

// Without a display, xdg-open would start a text browser.
bool open_browser(const std::string& url) {
  const bool has_display = environment("DISPLAY") || environment("WAYLAND_DISPLAY");
  const std::string browser = environment("BROWSER").value_or(has_display ? "xdg-open" : "");
  if (browser.empty()) return false;
  // Through env, which looks in the caller's PATH.
  Command command{.argv = {"env", "PATH=" + environment("PATH").value_or(kSystemPath)}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("HOSTLER_TOKEN=")) command.env.emplace_back(*entry);
  }
  const Strings words = split_nonempty(browser.substr(0, browser.find(':')), ' ');
  for (const std::string& word : words) command.argv.push_back(word == "%s" ? url : word);
  if (std::ranges::count(words, "%s") == 0) command.argv.push_back(url);
  Process opener = Process::spawn(command, {});
  // A browser that was not running yet does not return.
  return !opener.wait(500ms) || opener.succeeded();
}

void show(const std::string& url, const ConsoleFlags& flags) {
  fmt::print("{}\n", url);
  static_cast<void>(std::fflush(stdout));
  if (!flags.no_browser) remark(open_browser(url) ? "Opened it in your browser." : "Open it in a browser.");
}

void point_to_server(const Client& client, const Options& options) {
  if (options.console.port != 0 || options.console.stop) {
    throw Error(ErrorKind::kInvalid, "--port and --stop are for this machine's director, and HOSTLER_URL is set",
                "A team's server serves the console itself.");
  }
  if (!client.remote()->base_path.empty()) {
    throw Error(ErrorKind::kInvalid, "HOSTLER_URL has a path, and the console is served only at the root of a host",
                "Give the server a host name or a port of its own in the proxy.");
  }
  // An older server does not have this route.
  client.get<api::TemplateList>("templates");
  show(client.remote()->url.substr(0, client.remote()->url.find('/', std::string_view("https://").size())) +
           page_of(client, options.cluster),
       options.console);
  remark("Sign in with your token.");
}

}  // namespace

int console(const Options& options) {
  const ConsoleFlags& flags = options.console;
  if (flags.port < 0 || flags.port > UINT16_MAX) throw Error(ErrorKind::kInvalid, "--port is from 1 to 65535");
  if (flags.stop && (flags.port != 0 || !options.cluster.empty()))
    throw Error(ErrorKind::kInvalid, "--stop closes the whole console, and takes no cluster and no --port");
  const Client client(options);
  if (client.remote()) {
    point_to_server(client, options);
    return 0;
  }
  if (flags.stop) {
    client.send({"DELETE", "console"});
    remark("The console is closed.");
    return 0;
  }
  const std::string page = page_of(client, options.cluster);
  api::ConsoleLinkRequest request;
  request.set_port(flags.port);
  const auto link = client.ask<api::ConsoleLink>({.method = "POST", .path = "console", .body = to_json(request)});
  // A browser sends no fragment, so the code reaches no log.
  show(link.origin() + page + "#code=" + link.code(), flags);
  remark("The link signs you in once, within 5 minutes. `hostler console --stop` closes the console.");
  if (environment("SSH_CONNECTION")) {
    const std::string port = link.origin().substr(link.origin().rfind(':') + 1);
    remark(fmt::format("From another machine, forward the port first: ssh -L {0}:127.0.0.1:{0} HOST", port));
  }
  return 0;
}

}  // namespace hostler::cli
