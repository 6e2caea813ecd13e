#include "steward/accounting/bookkeeper.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "base/log.h"
#include "steward/database.h"

namespace hostler::steward {
namespace {

using slurm::Books;
using slurm::Subject;
using slurm::Subjects;

constexpr const char* kDeclaredSeries = "declared";

std::set<std::string> encode(const Subjects& subjects) {
  std::set<std::string> texts;
  for (const Subject& subject : subjects) {
    texts.insert(
        fmt::format("{}|{}|{}|{}", static_cast<int>(subject.kind), subject.name, subject.account, subject.partition));
  }
  return texts;
}

Subjects decode(const std::set<std::string>& texts) {
  Subjects subjects;
  for (const std::string& text : texts) {
    const Strings parts = split(text, '|');
    subjects.insert({static_cast<Holder>(std::stoi(parts.at(0))), parts.at(1), parts.at(2), parts.at(3)});
  }
  return subjects;
}

Subjects subjects_of(const Books& books) {
  Subjects subjects;
  for (const auto& [subject, entry] : books) subjects.insert(subjects.end(), subject);
  return subjects;
}

std::set<std::string> descriptions(const Subjects& subjects) {
  std::set<std::string> texts;
  for (const Subject& subject : subjects) texts.insert(subject.describe());
  return texts;
}

std::string first_few(Strings texts) {
  constexpr size_t kMostListed = 5;
  const size_t rest = texts.size() - std::min(texts.size(), kMostListed);
  texts.resize(texts.size() - rest);
  return join(texts, "; ") + (rest > 0 ? fmt::format("; and {} more", rest) : "");
}

// A file without users or accounting says only that the owner is an administrator; the rest is theirs to change.
void leave_owners_settings(const Books& observed, Books& wanted) {
  for (auto& [subject, entry] : wanted) {
    const auto found = observed.find(subject);
    if (found == observed.end()) continue;
    Limits limits = found->second.limits;
    if (subject.kind == Holder::kUser) limits["adminLevel"] = entry.limits.at("adminLevel");
    entry.limits = limits;
  }
}

// Without it, waiting jobs start at Slurm's next pass, within a minute.
void nudge_waiting_jobs(const resolved::Cluster& cluster) {
  if (!cluster.has_accounting() || cluster.partitions().empty()) return;
  try {
    slurm::start_scheduling_pass(cluster.default_partition());
  } catch (const Error& error) {
    log("{}", error.what());
  }
}

}  // namespace

Bookkeeper::Outcome Bookkeeper::reconcile(const resolved::Cluster& cluster, const std::set<std::string>& closed) {
  Books wanted = slurm::wanted_books(cluster, closed);
  const Subjects in_file = subjects_of(wanted);
  // Stored before anything is made, so that nothing made is ever taken for someone else's.
  Subjects declared = decode(state_.marks(kDeclaredSeries));
  declared.insert(in_file.begin(), in_file.end());
  state_.set_marks(kDeclaredSeries, encode(declared));
  // Slurm's own QOS cannot go, so it is cleared.
  if (const Subject normal{Holder::kQos, kNormalQos}; declared.contains(normal)) wanted.try_emplace(normal);

  Books observed = slurm::read_books(cluster.name());
  if (!cluster.has_accounting() && cluster.users_size() == 1 && declared == in_file) {
    leave_owners_settings(observed, wanted);
  }
  Books unchanged_in_file;
  for (const auto& [subject, entry] : wanted) {
    const auto agreed = agreed_.find(subject);
    if (agreed != agreed_.end() && agreed->second.limits == entry.limits) unchanged_in_file.insert(*agreed);
  }
  const Strings undone = slurm::differences(unchanged_in_file, observed);
  const bool differed = !slurm::differences(wanted, observed).empty();
  agreed_.clear();

  Outcome outcome{.problem = differed ? apply_changes(cluster.name(), wanted, observed) : ""};
  if (!undone.empty()) {
    state_.save({}, {make_event("accounting", "undoing changes made by hand: " + first_few(undone), true)});
  }
  if (!outcome.problem.empty()) return outcome;
  agreed_ = wanted;
  if (differed) nudge_waiting_jobs(cluster);

  const Subjects waiting = apply_removals(cluster.name(), wanted, declared, observed);
  Subjects still_declared = waiting;
  still_declared.insert(in_file.begin(), in_file.end());
  state_.set_marks(kDeclaredSeries, encode(still_declared));
  announce_new("waiting", descriptions(waiting), "these go once their jobs have ended or been cancelled: ");
  const std::set<std::string> undeclared = descriptions(slurm::undeclared(wanted, observed, waiting));
  announce_new("undeclared", undeclared, "these are not in the cluster file, and are left alone: ");
  outcome.undeclared.assign(undeclared.begin(), undeclared.end());
  return outcome;
}

std::string Bookkeeper::apply_changes(const std::string& cluster, const Books& wanted, Books& observed) {
  // A change may have to follow another, as when two QOS swap which preempts which.
  constexpr int kRounds = 3;
  std::string said;
  for (int round = 0; round < kRounds; ++round) {
    said = slurm::run_sacctmgr(slurm::qos_creations(wanted, observed));
    said += slurm::run_sacctmgr(slurm::changes(wanted, observed));
    // sacctmgr can fail and exit with 0, so only reading back tells.
    observed = slurm::read_books(cluster);
    if (slurm::differences(wanted, observed).empty()) return {};
    log("accounting still differs: {}. {}", first_few(slurm::differences(wanted, observed)), said);
  }
  return fmt::format("Slurm's accounting does not take these changes: {}{}",
                     first_few(slurm::differences(wanted, observed)), said.empty() ? "" : ". sacctmgr said: " + said);
}

Subjects Bookkeeper::apply_removals(const std::string& cluster, const Books& wanted, const Subjects& declared,
                                    Books& observed) {
  Subjects going = slurm::retired(wanted, observed, declared);
  for (const bool singly : {false, true}) {
    if (going.empty()) break;
    if (const std::string handover = slurm::default_handover(cluster, going, observed); singly && !handover.empty()) {
      if (const RunResult done = run_statement(handover); !done.ok)
        log("cannot move the mark of a default association: {}", last_lines(done.err, 1));
    }
    Strings commands = singly ? slurm::fences(going, observed) : Strings();
    for (std::string& command : slurm::removals(going, observed, singly)) commands.push_back(std::move(command));
    // Refusals are expected while jobs remain; reading back shows what went.
    slurm::run_sacctmgr(commands);
    observed = slurm::read_books(cluster);
    going = slurm::retired(wanted, observed, declared);
  }
  return going;
}

void Bookkeeper::announce_new(const std::string& series, const std::set<std::string>& texts, const std::string& lead) {
  Strings fresh;
  std::ranges::set_difference(texts, state_.marks(series), std::back_inserter(fresh));
  if (!fresh.empty()) state_.save({}, {make_event("accounting", lead + first_few(fresh), true)});
  state_.set_marks(series, texts);
}

}  // namespace hostler::steward
