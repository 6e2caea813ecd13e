#include <fmt/core.h>

#include <algorithm>

#include "providers/hosts/checks.h"

namespace hostler::hosts {
namespace {

constexpr int64_t kFirstPersonsId = 1000;
constexpr int64_t kLastPersonsId = 59999;
// Clear of what a host's own adduser hands out next.
constexpr int64_t kFirstNewId = 20000;
// Debian's.
constexpr int64_t kUsualSlurmUid = 64030;

bool is_persons(int64_t id) { return id >= kFirstPersonsId && (id <= kLastPersonsId || id > UINT16_MAX); }

// One kind of id, over all hosts.
class Ids {
 public:
  struct Holder {
    int64_t id;
    std::string name;
    std::string host;
  };

  void add(const std::string& name, int64_t id, const std::string& host) {
    // One host stands for all that agree with it.
    if (by_name_[name].empty()) first_ids_[name] = id;
    by_name_[name].try_emplace(id, host);
    by_id_[id].try_emplace(name, host);
  }

  // As the first host that has the name has it.
  std::optional<Holder> of(const std::string& name) const {
    if (!first_ids_.contains(name)) return std::nullopt;
    return Holder{first_ids_.at(name), name, by_name_.at(name).at(first_ids_.at(name))};
  }

  std::optional<Holder> other_id(const std::string& name, int64_t id) const {
    if (!by_name_.contains(name)) return std::nullopt;
    for (const auto& [other, host] : by_name_.at(name)) {
      if (other != id) return Holder{other, name, host};
    }
    return std::nullopt;
  }

  std::optional<Holder> other_name(const std::string& name, int64_t id) const {
    if (!by_id_.contains(id)) return std::nullopt;
    for (const auto& [other, host] : by_id_.at(id)) {
      if (other != name) return Holder{id, other, host};
    }
    return std::nullopt;
  }

  const std::map<std::string, int64_t>& all() const { return first_ids_; }

 private:
  std::map<std::string, int64_t> first_ids_;
  std::map<std::string, std::map<int64_t, std::string>> by_name_;
  std::map<int64_t, std::map<std::string, std::string>> by_id_;
};

class AccountChecks {
 public:
  explicit AccountChecks(Inspection& inspection) : inspection_(inspection), cluster_(inspection.cluster) {
    for (const Surveyed& host : inspection.hosts) {
      for (const auto& [name, login] : host.facts.logins) {
        uids_.add(name, login.uid, host.name());
        logins_.try_emplace(name, &login);
        taken_.insert({login.uid, login.gid});
      }
      for (const auto& [name, gid] : host.facts.groups) {
        gids_.add(name, gid, host.name());
        taken_.insert(gid);
      }
      // A new user must not come to own the files of one who has left.
      for (const auto& [name, uid] : host.facts.home_owners) taken_.insert(uid);
    }
    for (const resolved::User& user : before_.users()) earlier_[user.name()] = &user;
    for (const resolved::User& user : before_.users()) taken_.insert(user.uid());
    for (const auto& [name, gid] : before_.group_ids()) taken_.insert(gid);
    for (const resolved::User& user : cluster_.users()) taken_.insert(user.uid());
  }

  void run() {
    settle_slurm();
    for (resolved::User& user : *cluster_.mutable_users()) settle_user(user);
    settle_owners_sudo(*cluster_.mutable_users(0));
    for (const resolved::User& user : cluster_.users()) {
      for (const std::string& group : user.groups()) settle_group(group);
    }
    tell_of_others();
  }

 private:
  int64_t free_id() {
    while (!taken_.insert(next_id_).second) ++next_id_;
    return next_id_;
  }

  // `source` says where the id comes from, as in "on head".
  void require_agreement(const std::string& name, int64_t uid, const std::string& source) {
    if (const auto other = uids_.other_id(name, uid)) {
      inspection_.faults.add(
          other->host, fmt::format("{} has the uid {} here, and {} {}", name, other->id, uid, source),
          "Slurm and NFS know a user by number. Make the hosts agree, with `usermod -u` and `chown`.");
    } else if (const auto holder = uids_.other_name(name, uid)) {
      inspection_.faults.add(
          holder->host, fmt::format("the uid {} is {}'s here, and {}'s {}", uid, holder->name, name, source),
          "Slurm and NFS know a user by number. Make the hosts agree, with `usermod -u` and `chown`.");
    }
  }

  void settle_slurm() {
    const auto found = uids_.of("slurm");
    const int64_t uid = before_.slurm_uid() != 0               ? before_.slurm_uid()
                        : found                                ? found->id
                        : taken_.insert(kUsualSlurmUid).second ? kUsualSlurmUid
                                                               : free_id();
    require_agreement("slurm", uid, found && found->id == uid ? "on " + found->host : "in the cluster");
    cluster_.set_slurm_uid(static_cast<int>(uid));
  }

  // A home that was left behind is its user's again.
  int64_t new_uid(const std::string& name) {
    const auto& owners = inspection_.controller().facts.home_owners;
    const auto home = owners.find(name);
    const bool usable = home != owners.end() && is_persons(home->second) && !uids_.other_name(name, home->second) &&
                        !gids_.other_name(name, home->second) &&
                        std::ranges::count(cluster_.users(), home->second, &resolved::User::uid) == 0;
    return usable ? home->second : free_id();
  }

  void settle_user(resolved::User& user) {
    const std::string& name = user.name();
    const auto found = uids_.of(name);
    const resolved::User* earlier = earlier_.contains(name) ? earlier_.at(name) : nullptr;
    if (found && (found->id < kFirstPersonsId || found->id > INT32_MAX)) {
      return inspection_.faults.add(found->host,
                                    fmt::format("{} is a system account here, with the uid {}", name, found->id),
                                    "Choose another name in `users`.");
    }
    const bool stated = user.uid() != 0;
    if (!stated)
      user.set_uid(static_cast<int>(earlier != nullptr ? earlier->uid() : found ? found->id : new_uid(name)));
    require_agreement(name, user.uid(),
                      stated                             ? "in the file"
                      : found && found->id == user.uid() ? "on " + found->host
                                                         : "in the cluster");
    if (earlier != nullptr) {
      user.set_gid(earlier->gid());
      user.set_home(earlier->home());
    } else {
      const auto own_group = gids_.of(name);
      const int64_t new_gid = own_group ? own_group->id : gids_.other_name(name, user.uid()) ? free_id() : user.uid();
      user.set_gid(static_cast<int>(found ? logins_.at(name)->gid : new_gid));
      user.set_home(found ? logins_.at(name)->home : "/home/" + name);
    }
    own_gids_[name] = user.gid();
  }

  // An account that needs a password for sudo must not lose that need unasked.
  void settle_owners_sudo(resolved::User& owner) {
    const auto& listed = inspection_.request.spec.users();
    const bool asked = std::ranges::any_of(
        listed, [&](const model::User& user) { return lower(user.name()) == lower(owner.name()) && user.sudo(); });
    const bool made_by_us =
        earlier_.contains(owner.name()) ? earlier_.at(owner.name())->sudo() : !uids_.of(owner.name());
    owner.set_sudo(asked || made_by_us);
    if (earlier_.contains(owner.name()) || !made_by_us) return;
    inspection_.told.notes.push_back(fmt::format("you get the account {} on every host, with sudo", owner.name()));
  }

  void settle_group(const std::string& name) {
    auto& ids = *cluster_.mutable_group_ids();
    if (ids.contains(name)) return;
    const auto found = gids_.of(name);
    // A system group, such as docker, guards what is on one host, and may have another number on each.
    const bool shared = found && is_persons(found->id) && found->id <= INT32_MAX;
    const int64_t gid = before_.group_ids().contains(name) ? before_.group_ids().at(name)
                        : shared                           ? found->id
                        : own_gids_.contains(name)         ? own_gids_.at(name)
                                                           : free_id();
    ids[name] = static_cast<int>(gid);
    if (!shared) return;
    const auto other = gids_.other_id(name, gid) ? gids_.other_id(name, gid) : gids_.other_name(name, gid);
    if (!other) return;
    inspection_.faults.add(
        other->host,
        fmt::format("the group {} has the gid {} here, and the cluster's {} has {}", other->name, other->id, name, gid),
        "Make the hosts agree, with `groupmod -g`.");
  }

  // hostler leaves them alone, but they share /home and may submit jobs.
  void tell_of_others() {
    if (std::ranges::all_of(inspection_.hosts, [](const Surveyed& host) { return host.known != nullptr; })) return;
    Strings clashing;
    Strings missing;
    for (const auto& [name, uid] : uids_.all()) {
      if (!is_persons(uid) || own_gids_.contains(name) || earlier_.contains(name) || name == "slurm") continue;
      const auto lacks = [&name](const Surveyed& host) { return host.computes && !host.facts.logins.contains(name); };
      if (uids_.other_id(name, uid) || uids_.other_name(name, uid)) {
        clashing.push_back(name);
      } else if (inspection_.controller().facts.logins.contains(name) &&
                 std::ranges::any_of(inspection_.hosts, lacks)) {
        missing.push_back(name);
      }
    }
    if (!clashing.empty()) {
      inspection_.told.warnings.push_back(fmt::format(
          "The hosts disagree on the uids of {}, whose shared files may then be another's.", some_hosts(clashing)));
    }
    if (!missing.empty()) {
      inspection_.told.notes.push_back(
          "some nodes lack these accounts of the controller; list them in `users` to run jobs as them: " +
          some_hosts(missing));
    }
  }

  Inspection& inspection_;
  resolved::Cluster& cluster_;
  const resolved::Cluster& before_ =
      inspection_.request.before != nullptr ? *inspection_.request.before : resolved::Cluster::default_instance();
  std::map<std::string, const resolved::User*> earlier_;
  Ids uids_;
  Ids gids_;
  std::map<std::string, const Login*> logins_;
  // Of the cluster's users.
  std::map<std::string, int64_t> own_gids_;
  std::set<int64_t> taken_;
  int64_t next_id_ = kFirstNewId;
};

}  // namespace

void check_accounts(Inspection& inspection) { AccountChecks(inspection).run(); }

}  // namespace hostler::hosts
