#include "cli/ssh_options.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "api/identity.h"
#include "base/crypto.h"
#include "base/process.h"
#include "net/socket.h"

namespace hostler::cli {
namespace {

// OpenSSH splits these as a shell does, and expands % in all but a program's name.
std::string word(const std::string& text) {
  if (text.find_first_of("\n\\") != std::string::npos || text.find("${") != std::string::npos)
    throw Error(ErrorKind::kInvalid, "OpenSSH cannot be given " + quote(text));
  return shell_quote(replace_all(text, "%", "%%"));
}

std::string reference(const Client& client, const std::string& cluster) {
  const ClusterRef ref{client.scope().project, client.scope().location, cluster};
  return ref.project.empty() && ref.location.empty() ? cluster : ref.full_name();
}

bool names_node(const std::string& role) { return role == "connect" || role == "node-key"; }

// "internal ROLE HOME CLUSTER [%h] [URL]". The token stays in the environment.
std::string callback(const Client& client, const std::string& role, const std::string& cluster) {
  return fmt::format("internal {} {} {}{}{}", role, word(client.home().path), word(reference(client, cluster)),
                     names_node(role) ? " %h" : "", client.remote() ? " " + word(client.remote()->url) : "");
}

fs::path certificate_file(const Client& client, const std::string& cluster) {
  return client.home().ssh_key().parent_path() /
         fmt::format("{}-cert.pub", fingerprint(client.remote()->url + reference(client, cluster)));
}

// An entry in ssh_config outlives the shell that wrote it, and a token must not go to another server than its own.
std::optional<Remote> remote_at(const std::string& url) {
  if (url.empty()) return std::nullopt;
  auto remote = Remote::from_environment();
  if (remote && remote->url == url) return remote;
  throw Error(ErrorKind::kInvalid, fmt::format("this cluster needs HOSTLER_URL={} and its HOSTLER_TOKEN", url));
}

// As OpenSSH's ProxyCommand, with ProxyUseFdpass.
void pass_connection(const Client& client, const std::string& cluster, const std::string& node) {
  auto [stream, response] = client.exchange({"POST", cluster_path(cluster, "ssh"), {{"node", node}}});
  if (response.status != kSwitchingProtocols) throw Error(ErrorKind::kFailed, "the director passed no connection");
  if (response.handed_over) return send_descriptor(STDOUT_FILENO, response.handed_over.get());

  auto [ours, theirs] = socket_pair();
  // ssh waits for this command to end, so a child relays.
  if (checked(fork(), "start a relay") != 0) return send_descriptor(STDOUT_FILENO, theirs.get());
  theirs.close();
  setsid();
  const Fd nothing = open_file("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), standard);
  Stream ssh(std::move(ours));
  Stream::relay(ssh, stream, "", [] { return true; });
}

}  // namespace

Strings ssh_options(const Client& client, const std::string& cluster) {
  Strings options{
      "IdentityFile " + word(client.home().ssh_key()),
      "IdentitiesOnly yes",
      // On this machine ssh is handed the connection itself, so a session needs neither a relay nor the director.
      fmt::format("ProxyCommand {} {}", word(own_program()), callback(client, "connect", cluster)),
      "ProxyUseFdpass yes",
      // The key is asked for each time, so the entry still holds for a later cluster of this name.
      fmt::format("KnownHostsCommand {} {}", shell_quote(own_program().string()),
                  callback(client, "node-key", cluster)),
      "HostKeyAlias " + cluster,
      "HostKeyAlgorithms ssh-ed25519",
      "UserKnownHostsFile /dev/null",
      "StrictHostKeyChecking yes",
      // A third of the default's time.
      "KexAlgorithms curve25519-sha256",
  };
  if (client.remote()) options.push_back("CertificateFile " + word(certificate_file(client, cluster)));
  return options;
}

Strings ssh_command(const Client& client, const std::string& cluster, const std::string& node, const std::string& user,
                    const Strings& flags) {
  const auto access = client.get<api::SshAccess>(cluster_path(cluster, "ssh"), {{"node", node}});
  if (client.remote()) fetch_certificate(client, cluster);
  Strings argv{"ssh", "-F", "none", "-o", "LogLevel ERROR", "-l", user.empty() ? access.login() : user};
  for (const std::string& option : ssh_options(client, cluster)) argv.insert(argv.end(), {"-o", option});
  argv.insert(argv.end(), flags.begin(), flags.end());
  argv.insert(argv.end(), {"--", access.node()});
  return argv;
}

std::string certify_command(const Client& client, const std::string& cluster) {
  return fmt::format("{} {}", word(own_program()), callback(client, "certify", cluster));
}

void fetch_certificate(const Client& client, const std::string& cluster) {
  api::SshCertificateRequest request;
  request.set_public_key(api::owner_identity(client.home()).ssh_public_key());
  const auto reply = client.ask<api::SshCertificate>(
      {.method = "POST", .path = cluster_path(cluster, "ssh-certificate"), .body = to_json(request)});
  write_file(certificate_file(client, cluster), reply.certificate() + "\n");
}

void answer_ssh(const std::string& role, const Strings& arguments) {
  const ClusterRef ref = ClusterRef::parse(arguments.at(1));
  const size_t url_index = names_node(role) ? 3 : 2;
  const Client client({arguments.at(0)}, remote_at(arguments.size() > url_index ? arguments[url_index] : ""), ref);
  if (role == "connect") return pass_connection(client, ref.name, arguments.at(2));
  if (role == "certify") return fetch_certificate(client, ref.name);
  // "host-key" is in the entries of releases whose machines all shared one key.
  const std::string node = names_node(role) ? arguments.at(2) : "controller";
  fmt::print("{} {}\n", ref.name,
             client.get<api::SshAccess>(cluster_path(ref.name, "ssh"), {{"node", node}}).host_key());
}

}  // namespace hostler::cli
