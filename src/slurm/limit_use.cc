#include "slurm/limit_use.h"

#include <algorithm>
#include <map>

#include "base/process.h"

namespace hostler::slurm {
namespace {

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// The value of KEY= among a text's words, without any "(id)".
std::string word_value(const std::string& text, const std::string& key) {
  for (const std::string& word : split_nonempty(replace_all(text, "\n", " "), ' ')) {
    if (word.starts_with(key + "=")) return word.substr(key.size() + 1, word.find('(') - key.size() - 1);
  }
  return {};
}

// A line such as "MaxJobsPU=4(1) MaxTRESPU=cpu=2(0),mem=N(0)", where N is no limit.
void add_line(const std::string& line, const std::string& owner, std::vector<LimitUse>& limits) {
  for (const std::string& word : split_nonempty(line, ' ')) {
    const std::string name = word.substr(0, word.find('='));
    if (name == word || !(name.starts_with("Max") || name.starts_with("Grp") || name.starts_with("MinTRES"))) continue;
    for (const std::string& item : split_nonempty(word.substr(name.size() + 1), ',')) {
      const size_t equals = item.find('=');
      const Strings amounts = split(replace_all(item.substr(equals + 1), ")", ""), '(');
      if (amounts.front() == "N") continue;
      limits.push_back({owner, name, equals == std::string::npos ? "" : item.substr(0, equals), amounts.front(),
                        amounts.size() > 1 ? amounts[1] : ""});
    }
  }
}

// A QOS lists its use by each account and each user, under a line with nothing but the name or the uid.
void add_qos(const std::string& record, const JobDetail& job, const std::string& uid, std::vector<LimitUse>& limits) {
  std::string wanted;
  bool applies = true;
  for (const std::string& untrimmed : split(record, '\n')) {
    const std::string line(trim(untrimmed));
    if (line == "Account Limits" || line == "User Limits") {
      wanted = line.starts_with("Account") ? job.account : uid;
    } else if (!wanted.empty() && !has(line, "=")) {
      applies = line == wanted || line.ends_with("(" + wanted + ")");
    } else if (applies) {
      add_line(line, "QOS " + word_value(record, "QOS"), limits);
    }
  }
}

// Each starts with a line that is not indented.
Strings records_of(std::string_view output) {
  Strings records;
  for (const std::string& line : split_nonempty(output, '\n')) {
    if (records.empty() || !line.starts_with(' ')) records.emplace_back();
    records.back() += line + "\n";
  }
  return records;
}

// What stands between the kind and the scope in the reasons, for each resource.
bool resource_fits(const LimitUse& limit, const std::string& reason) {
  if (has(limit.name, "TRES")) {
    const std::string word = limit.resource.starts_with("gres/") ? "gres" : limit.resource;
    const std::string subject = reason.substr(0, reason.find("per"));
    return has(subject, word) && has(limit.name, "Mins") == has(reason, "minutes") &&
           has(limit.name, "Run") == has(reason, "run");
  }
  if (has(limit.name, "Wall")) return has(reason, "wall");
  if (has(limit.name, "Accrue")) return false;
  return has(limit.name, "Submit") ? has(reason, "submit")
                                   : has(reason.substr(0, reason.find("per")), "job") && !has(reason, "submit");
}

}  // namespace

std::vector<LimitUse> parse_limits(std::string_view output, const JobDetail& job, const std::string& uid,
                                   const std::vector<std::string>& qos_names) {
  std::vector<LimitUse> limits;
  std::map<std::string, std::string> accounts;
  for (const std::string& record : records_of(output)) {
    if (record.starts_with("QOS=") && std::ranges::find(qos_names, word_value(record, "QOS")) != qos_names.end()) {
      add_qos(record, job, uid, limits);
    }
    if (!record.starts_with("ClusterName=")) continue;
    const std::string user = word_value(record, "UserName");
    const std::string partition = word_value(record, "Partition");
    if (user.empty()) accounts[word_value(record, "Account")] = record;
    if (user == job.user && word_value(record, "Account") == job.account &&
        (partition.empty() || partition == job.partition)) {
      add_line(replace_all(record, "\n", " "), "user " + user, limits);
    }
  }
  for (auto account = accounts.extract(job.account); account;
       account = accounts.extract(word_value(account.mapped(), "ParentAccount"))) {
    add_line(replace_all(account.mapped(), "\n", " "), "account " + account.key(), limits);
  }
  return limits;
}

std::vector<LimitUse> read_limits(const JobDetail& job) {
  const std::string partition = run({.argv = {"scontrol", "--all", "show", "partition", job.partition}}).out;
  return parse_limits(run_checked({.argv = {"scontrol", "show", "assoc_mgr", "flags=assoc,qos"}}), job,
                      std::string(trim(run({.argv = {"id", "-u", "--", job.user}}).out)),
                      {job.qos, word_value(partition, "QoS")});
}

bool explains(const LimitUse& limit, std::string_view reason) {
  const std::string text = lower(reason);
  if (!has(text, "max") && !has(text, "grp") && !has(text, "min")) return false;
  // The limits for each account are a QOS's, though their reasons do not say so.
  if (limit.owner.starts_with("QOS") == text.starts_with("assoc")) return false;
  if (limit.name.starts_with("Grp") != has(text, "grp") || limit.name.starts_with("Min") != text.starts_with("qosmin"))
    return false;
  if (limit.name.ends_with("PU") != has(text, "peruser") || limit.name.ends_with("PA") != has(text, "peraccount") ||
      limit.name.ends_with("PN") != has(text, "pernode")) {
    return false;
  }
  return resource_fits(limit, text);
}

}  // namespace hostler::slurm
