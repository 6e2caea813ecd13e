#include "providers/hosts/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "spec/hostlist.h"

namespace hostler::hosts {
namespace {

constexpr size_t kMostLines = 20;

// A deploy asks each host for the plan, again before it acts, and then to install.
class SlowFailures {
 public:
  void note(const std::string& destination, const Error& error) {
    const std::scoped_lock lock(mutex_);
    failures_.insert_or_assign(destination, std::pair{Clock::now(), error});
  }

  void throw_if_recent(const std::string& destination) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(failures_, [](const auto& entry) { return Clock::now() - entry.second.first > 5s; });
    if (const auto found = failures_.find(destination); found != failures_.end()) throw Error(found->second.second);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::pair<Clock::time_point, Error>> failures_;
};

}  // namespace

RemoteShell Access::shell(const std::string& destination) const {
  SshTarget target{destination};
  if (const auto file = caller_.variable("HOSTLER_SSH_CONFIG")) target.options = {"-F", *file};
  make_folder(folder_, 0700);
  return {std::move(target), folder_, caller_};
}

RemoteShell Access::reach(const std::string& destination) const {
  constexpr int kAttempts = 3;
  static SlowFailures slow;
  slow.throw_if_recent(destination);
  RemoteShell remote = shell(destination);
  for (int attempt = 1;; ++attempt) {
    const auto start = Clock::now();
    try {
      remote.open();
      return remote;
    } catch (const Error& error) {
      const bool was_slow = Clock::now() - start > 2s;
      if (was_slow) slow.note(destination, error);
      if (was_slow || error.kind() != ErrorKind::kTransient || attempt == kAttempts) throw;
    }
    // A jump host drops some of many connections that begin together.
    std::this_thread::sleep_for(attempt * 150ms);
  }
}

std::string output_of(RunResult result, std::string_view what) {
  if (result.ok) return std::move(result.out);
  const std::string said = printable(last_lines(trim(result.err), 6));
  throw Error(ErrorKind::kFailed, fmt::format("{} {}{}", what, result.exit_description,
                                              said.empty() ? "" : ":\n" + indent(said, "    | ")));
}

void Findings::add(const std::string& host, const std::string& message, const std::string& remedy) {
  auto line = std::ranges::find(lines_, message, &decltype(lines_)::value_type::first);
  if (line == lines_.end()) {
    line = lines_.insert(line, {message, {}});
    if (!remedy.empty() && lines_.size() <= kMostLines && std::ranges::count(remedies_, remedy) == 0)
      remedies_.push_back(remedy);
  }
  line->second.push_back(host);
}

void Findings::throw_if_any(const std::string& headline) const {
  if (lines_.empty()) return;
  Strings text{headline};
  for (size_t i = 0; i < std::min(lines_.size(), kMostLines); ++i)
    text.push_back(fmt::format("  {}: {}", some_hosts(lines_[i].second), lines_[i].first));
  if (lines_.size() > kMostLines) text.push_back(fmt::format("  and {} more", lines_.size() - kMostLines));
  throw Error(ErrorKind::kFailed, join(text, "\n"), join(remedies_, "\n"));
}

std::string some_hosts(const Strings& names) {
  constexpr size_t kLongest = 100;
  std::string all = compress_hostlist(names);
  if (all.size() <= kLongest || names.size() == 1) return all;
  return fmt::format("{} and {} more", names.front(), names.size() - 1);
}

}  // namespace hostler::hosts
