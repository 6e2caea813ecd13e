#pragma once

#include <climits>
#include <string>

#include "base/text.h"
#include "formats/cluster_file.h"
#include "formats/gcloud/given_flags.h"

namespace hostler::cli {

enum class Format { kTable, kJson, kYaml };

struct ListFlags {
  std::string filter;
  std::string sort_by;
  int limit = INT_MAX;
};

struct ServeFlags {
  std::string listen;
  std::string certificate_file;
  std::string key_file;
  int most_connections = 512;
  Strings allowed_projects;
  Strings allowed_service_accounts;
  Strings public_urls;
};

struct ConsoleFlags {
  int port = 0;
  bool no_browser = false;
  bool stop = false;
};

struct CheckFlags {
  std::string partition;
  // Each may hold commas and ranges.
  Strings nodes;
  // "nccl" or "mpi". Empty to choose.
  std::string test;
  // Of all_reduce_perf, on the nodes.
  std::string nccl_path;
  // A group is slow below this share of what is usual.
  int threshold_percent = 0;
  // In GB/s. 0 for none.
  double least_bandwidth = 0;
  bool drain = false;
  bool start_nodes = false;
};

struct NodeActionFlags {
  // What follows the action: the cluster, and then nodes.
  Strings words;
  std::string reason;
  std::string behavior;
};

struct JobFlags {
  std::string phases;
  std::string account;
};

struct WebhookFlags {
  std::string url;
  bool warnings_only = false;
  bool text_only = false;
};

// All that the command line can say. Each verb reads its own part.
struct Options {
  Format format = Format::kTable;
  std::string cluster;
  // The project is among the overrides.
  std::string location;
  bool approved = false;
  bool async = false;
  // 0 for none.
  int64_t timeout_seconds = 0;

  std::string file;
  Overrides overrides;
  gcloud::GivenFlags gcloud;
  bool skip_scripts = false;
  bool dry_run = false;
  bool delete_data = false;
  bool no_drain = false;
  bool replace_slurm = false;
  bool ignore_windows = false;
  bool ask_sudo_password = false;
  bool forget_unreachable = false;
  bool resolved = false;
  // Where `expand` writes. Empty for standard output.
  std::string out;
  bool keep_storage = false;

  std::string node;
  std::string host;
  std::string unit;
  std::string user;
  std::string subject;
  std::string fault;
  // Until the maintenance that a drill announces.
  std::string notice;
  std::string since;
  std::string until;
  int lines = 20;
  int limit = 100;
  bool follow = false;
  ListFlags listing;
  NodeActionFlags node_action;
  ServeFlags serve;
  JobFlags jobs;
  WebhookFlags webhook;
  ConsoleFlags console;
  CheckFlags check;
  std::string role;
  // What follows `--`.
  Strings command;
};

// Each returns the exit status.
int deploy(const Options& options);
int expand(const Options& options);
int create(const Options& options);
int update(const Options& options);
int templates(const Options& options);
int list(const Options& options);
int describe(const Options& options);
int nodes(const Options& options);
// Lists them, unless an action is named.
int act_on_nodes(const Options& options);
int events(const Options& options);
int logs(const Options& options);
int why(const Options& options);
int jobs(const Options& options);
int usage(const Options& options);
int topology(const Options& options);
int fault(const Options& options);
int ssh(const Options& options);
int ssh_config(const Options& options);
int doctor(const Options& options);
int check(const Options& options);
int stop(const Options& options);
int start(const Options& options);
int backup(const Options& options);
int restore(const Options& options);
int import_cluster(const Options& options);
int remove(const Options& options);
int serve(const Options& options);
int console(const Options& options);
int create_token(const Options& options);
int list_tokens(const Options& options);
int revoke_token(const Options& options);
int add_webhook(const Options& options);
int list_webhooks(const Options& options);
int remove_webhook(const Options& options);
int test_webhook(const Options& options);
int audit(const Options& options);

// A cluster may be named as Google's clients name it.
Options with_full_name_split(Options options);

// The process's settings for a role that runs for long.
void prepare_daemon();
// Raises the limit on open files, as far as that is allowed.
void allow_files(uint64_t count);

// `hostler internal ROLE ...`: the processes that hostler starts for itself. Not part of its interface.
int internal(const Strings& arguments);

}  // namespace hostler::cli
