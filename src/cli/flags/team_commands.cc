#include "cli/flags/flags.h"

namespace hostler::cli {
namespace {

void add_console(const Flags& program) {
  Options& options = program.options();
  const Flags command =
      program.command("console", console, "Open the web console",
                      "Prints a link that signs you in once, and returns. The director serves the console, to you\n"
                      "alone, until you sign out or leave it unused for a day. With HOSTLER_URL, the link is that\n"
                      "of the team's server, which asks for a token.\n\n"
                      "Example:  hostler console hello");
  command.text("CLUSTER", options.cluster, "", "Start on this cluster's page");
  add_scope(command);
  command.number("--port", options.console.port, "On 127.0.0.1 (default: the last one, or any that is free)");
  command.toggle("--no-browser", options.console.no_browser, "Only print the link");
  command.toggle("--stop", options.console.stop, "Sign out everywhere, and close the port");
}

void add_serve(const Flags& program) {
  ServeFlags& flags = program.options().serve;
  const Flags command =
      program.command("serve", serve, "Run the director for a team, and for Google's clients",
                      "Runs until it is stopped; the clusters go on without it. Every request needs a token.\n"
                      "Others reach it with HOSTLER_URL and HOSTLER_TOKEN.\n\n"
                      "Example:  hostler serve --listen 127.0.0.1:8080");
  command.required_text("--listen", flags.listen, "HOST:PORT", "Any address but loopback needs TLS");
  command.text("--tls-cert", flags.certificate_file, "FILE", "The server's certificate chain, as PEM");
  command.text("--tls-key", flags.key_file, "FILE", "Its private key, as PEM");
  command.text("--provider", program.options().overrides.provider, "NAME",
               "For clusters made through the API: local (the default) or gce");
  command.read_each("--allow-project", "ID", "A cloud project that editors may use; repeatable",
                    [&flags](const std::string& id) { flags.allowed_projects.push_back(id); });
  command.read_each("--allow-service-account", "EMAIL", "One that editors may give to machines; repeatable",
                    [&flags](const std::string& email) { flags.allowed_service_accounts.push_back(email); });
  command.read_each("--public-url", "URL", "Where browsers reach the console through a proxy; repeatable",
                    [&flags](const std::string& url) { flags.public_urls.push_back(url); });
  command.number("--max-connections", flags.most_connections, "Open at one time (default 512)");
}

void add_token(const Flags& program) {
  Options& options = program.options();
  const Flags tokens = program.command("token", nullptr, "Create, list and revoke the tokens of a team's director",
                                       "A viewer reads. An editor also changes clusters and opens shells. An admin\n"
                                       "also manages tokens, and clusters that reach the director's own machine.");
  const Flags make = tokens.command("create", create_token, "Make a token, and print its secret once",
                                    "Example:  hostler token create ci --role editor --project physics");
  make.text("NAME", options.subject, "", "Who or what holds it, for the audit log");
  make.required_text("--role", options.role, "ROLE", "viewer, editor or admin");
  make.text("--project", options.overrides.project, "ID", "For this project alone (default: all)");
  add_format(make);

  const Flags show = tokens.command("list", list_tokens, "List the tokens", "Secrets are not stored, and not shown.");
  show.text("--project", options.overrides.project, "ID", "Only those for this project");
  add_format(show);

  const Flags end = tokens.command("revoke", revoke_token, "Revoke a token", "The shells that it opened are closed.");
  end.required_text("TOKEN", options.subject, "", "Its id or name");
  add_format(end);
}

void add_webhook_commands(const Flags& program) {
  Options& options = program.options();
  const Flags hooks = program.command("webhook", nullptr, "Send clusters' events to a chat tool or another receiver",
                                      "On a team's director, these need an admin of all projects.");
  const Flags make = hooks.command("add", add_webhook, "Add a webhook, and print the key of its signatures once",
                                   "Example:  hostler webhook add chat - --warnings-only < url.txt");
  make.required_text("NAME", options.subject, "", "What to call it");
  make.required_text("URL", options.webhook.url, "", "Where to post, or - to read that from standard input");
  make.text("--cluster", options.cluster, "NAME", "For this cluster alone (default: all)");
  make.text("--project", options.overrides.project, "ID", "For this project's clusters alone");
  make.toggle("--warnings-only", options.webhook.warnings_only, "Leave out events that are no warnings");
  make.toggle("--text-only", options.webhook.text_only, "Send no key but `text`, for a receiver that refuses others");
  add_format(make);

  add_format(
      hooks.command("list", list_webhooks, "List the webhooks, and how sending goes", "URLs' paths are not shown."));

  const Flags end =
      hooks.command("remove", remove_webhook, "Remove a webhook", "Events that wait for it are not sent.");
  const Flags trial =
      hooks.command("test", test_webhook, "Send a test message", "Exits 1 unless the receiver takes it.");
  for (const Flags& command : {end, trial}) {
    command.required_text("NAME", options.subject, "", "The webhook");
    add_format(command);
  }
}

}  // namespace

void add_team_commands(const Flags& program) {
  add_console(program);
  add_serve(program);
  add_token(program);
  add_webhook_commands(program);
  const Flags log = program.command("audit", audit, "Show who changed what, opened a shell or was refused",
                                    "Example:  hostler audit --limit 20");
  log.number("--limit", program.options().limit, "The newest so many (default 100)");
  log.text("--project", program.options().overrides.project, "ID", "Only in this project");
  add_format(log);
}

}  // namespace hostler::cli
