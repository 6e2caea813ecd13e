#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hardware/discovery.h"
#include "proto/installation.pb.h"
#include "providers/hosts/access.h"

// What a survey learns of one host. The scripts only look.
namespace hostler::hosts {

struct Login {
  std::string name;
  int64_t uid = 0;
  int64_t gid = 0;
  std::string home;
};

struct Folder {
  // Of the network file system that it is on, as SERVER:/PATH of the folder itself. Empty on a local one.
  std::string source;
  // The same for two hosts that see one local folder, as containers may.
  std::string identity;
  // The first few.
  Strings entries;
};

struct Facts {
  std::string login;
  // Where the connection arrived.
  std::string ssh_address;
  int ssh_port = 22;
  // Of its clock over this machine's, and how far that figure may be off.
  double clock_ahead_seconds = 0;
  double clock_doubt_seconds = 0;

  std::string name;
  // ID and VERSION_ID, as in "debian 12".
  std::string system;
  bool has_apt = false;
  bool has_systemd = false;
  bool can_confine = false;
  bool forwards = true;
  // With their prefix lengths.
  Strings addresses;
  std::set<int64_t> listening;
  // What is installed, and what apt would install. Empty for none.
  std::string slurm_version;
  std::string offered_slurm_version;
  // Files and processes of any Slurm set-up.
  Strings slurm_traces;
  // Absent where hostler is not installed.
  std::optional<rpc::MachineSettings> installed;
  std::map<std::string, Login> logins;
  std::map<std::string, int64_t> groups;
  // The uids that own the folders in /home, by their names.
  std::map<std::string, int64_t> home_owners;
  std::map<std::string, Folder> folders;
  Hardware hardware;
};

struct Questions {
  // Users and groups to ask for by name, as a directory service may not list them.
  Strings names;
  std::set<std::string> folders;
};

std::string facts_script(const Questions& questions);
// Fills in all but what the connection tells.
void parse_facts(std::string_view output, Facts& facts);

Facts gather_facts(const RemoteShell& shell, const Questions& questions);

// Of ADDRESS:PORT pairs, those that something drops or rejects on the way from the host. A closed port is not blocked.
Strings blocked_from(const RemoteShell& shell, const Strings& endpoints);

}  // namespace hostler::hosts
