#include "cli/watch.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/user.h"
#include "cli/output.h"
#include "director/node_text.h"
#include "director/windows.h"
#include "spec/machines.h"
#include "spec/script_advice.h"

namespace hostler::cli {
namespace {

extern "C" void stop_waiting(int number) {
  static constexpr char kWords[] = "\nStopped waiting. The request goes on.\n";
  static_cast<void>(write(STDERR_FILENO, kWords, sizeof(kWords) - 1) < 0);
  static_cast<void>(signal(number, SIG_DFL));
  static_cast<void>(raise(number));
}

// A wrapped line would break the redrawing.
size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 10 ? size.ws_col : 80;
}

std::string step_text(const api::Step& step, const std::vector<api::Step>& all) {
  size_t width = 22;
  for (const api::Step& other : all) width = std::max(width, other.title().size());
  if (step.state() == api::Step::DONE && step.detail().empty())
    return fmt::format("{:<{}} {:.1f}s", step.title(), width, step.seconds());
  return std::string(trim(fmt::format("{:<{}} {}", step.title(), width, step.detail())));
}

std::string coloured(int colour, std::string_view text) {
  return environment("NO_COLOR") ? std::string(text) : fmt::format("\033[{}m{}\033[0m", colour, text);
}

std::string mark(api::Step::State state, size_t frame) {
  constexpr std::array kSpinner{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  switch (state) {
    case api::Step::DONE:
      return coloured(32, "✓");
    case api::Step::FAILED:
      return coloured(31, "✗");
    case api::Step::IN_PROGRESS:
      return coloured(36, kSpinner.at(frame % kSpinner.size()));
    default:
      return "·";
  }
}

struct NodeTally {
  int wanted = 0;
  int ready = 0;
  // Flex-start nodes whose time is up. They come back for a job, not for a deploy.
  int expired = 0;
  std::vector<const rpc::Node*> awaited;
  std::vector<const rpc::Node*> failed;
  // Hosts that no waiting brings back.
  std::vector<const rpc::Node*> troubled;
};

NodeTally tally(const api::NodeList& list) {
  NodeTally count;
  for (const rpc::Node& node : list.nodes()) {
    const bool computes = has_role(node, rpc::COMPUTE);
    const bool fixed = !node.dynamic() && (node.role() != rpc::CONTROLLER || computes);
    if (!director::host_trouble(node).empty()) {
      count.troubled.push_back(&node);
    } else if (fixed && node.state() == rpc::Node::FAILED) {
      count.failed.push_back(&node);
    } else if (fixed && node.state() == rpc::Node::UNPROVISIONED) {
      ++count.expired;
    } else if (node.outdated() || (fixed && node.state() != rpc::Node::ACTIVE)) {
      count.awaited.push_back(&node);
    } else if (fixed && computes) {
      ++count.ready;
    }
    if (fixed && computes && node.state() != rpc::Node::DELETING) ++count.wanted;
  }
  return count;
}

Error shortfall(const NodeTally& count, const std::string& cluster) {
  constexpr size_t kMostShown = 3;
  Strings failures;
  for (size_t i = 0; i < std::min(kMostShown, count.failed.size()); ++i) {
    failures.push_back(director::describe_failure(*count.failed[i]));
  }
  if (count.failed.size() > kMostShown)
    failures.push_back(fmt::format("and {} more", count.failed.size() - kMostShown));
  return {ErrorKind::kFailed, join(failures, "\n"),
          fmt::format("The cluster runs, and keeps trying. See `hostler logs {} --node {}`, then deploy again.",
                      cluster, count.failed.front()->name()) +
              script_advice(count.failed.front()->state_message())};
}

}  // namespace

StepDisplay::StepDisplay() : terminal_(isatty(STDERR_FILENO) == 1 && environment("TERM").value_or("dumb") != "dumb") {}

void StepDisplay::show(const std::vector<api::Step>& steps) {
  if (terminal_) {
    std::string frame = lines_drawn_ > 0 ? fmt::format("\033[{}F\033[J", lines_drawn_) : "";
    for (const api::Step& step : steps) {
      frame += fmt::format("  {} {}\n", mark(step.state(), frame_),
                           printable(step_text(step, steps).substr(0, terminal_width() - 5)));
    }
    fmt::print(stderr, "{}", frame);
    lines_drawn_ = steps.size();
    ++frame_;
    return;
  }
  for (const api::Step& step : steps) {
    if (step.state() == api::Step::WAITING) continue;
    // A long wait is explained now and then, so that a log does not fall silent.
    if (step.state() == api::Step::IN_PROGRESS) {
      const auto [since, is_new] = started_.try_emplace(step.id(), Clock::now());
      if (Clock::now() - since->second < 5s) continue;
      since->second = Clock::now();
    }
    const char* word = step.state() == api::Step::DONE ? "done" : step.state() == api::Step::FAILED ? "FAILED" : "...";
    const std::string line = fmt::format("  {:<7}{}", word, step_text(step, steps));
    if (std::exchange(said_[step.id()], line) != line) remark(line);
  }
}

Patience::Patience(int64_t seconds, std::string cluster) : seconds_(seconds), cluster_(std::move(cluster)) {
  static_cast<void>(std::signal(SIGINT, stop_waiting));
}

void Patience::check() const {
  if (seconds_ == 0 || seconds_since(start_) < static_cast<double>(seconds_)) return;
  throw Error(ErrorKind::kFailed, fmt::format("stopped waiting after {}", format_duration(seconds_)),
              fmt::format("The request goes on. See `hostler describe {}`.", cluster_));
}

api::Operation watch_operation(const Client& client, api::Operation operation, const Patience& patience) {
  StepDisplay display;
  // Of an update that waits, the steps that need no window end in a moment.
  for (auto last_busy = Clock::now(); !operation.done() && Clock::now() - last_busy < 1s;) {
    patience.check();
    operation =
        client.get<api::Operation>("operations/" + operation.id(), {{"wait", std::to_string(operation.version())}});
    display.show({operation.steps().begin(), operation.steps().end()});
    if (!director::waits_for_window(operation)) last_busy = Clock::now();
  }
  if (operation.has_error()) throw to_error(operation.error());
  return operation;
}

void watch_nodes(const Client& client, const std::string& cluster, const Patience& patience) {
  StepDisplay display;
  api::Step step;
  step.set_title("Static nodes");
  bool told_of_wait = false;
  for (api::NodeList list;; patience.check()) {
    list = client.get<api::NodeList>(cluster_path(cluster, "nodes"), {{"wait", list.version()}});
    if (!list.problem().empty()) throw Error(ErrorKind::kFailed, list.problem());
    const NodeTally count = tally(list);
    std::string detail = fmt::format("{} of {} up", count.ready, count.wanted);
    if (count.expired > 0) detail += fmt::format(", {} expired until a job waits", count.expired);
    if (!count.awaited.empty() && count.failed.empty()) {
      detail += fmt::format("; {}: {}", count.awaited.front()->name(), count.awaited.front()->state_message());
    }
    if (std::ranges::any_of(count.awaited, &rpc::Node::awaits_capacity) && !std::exchange(told_of_wait, true)) {
      remark("Some nodes wait for capacity. The cluster is usable meanwhile, and the request goes on after Ctrl-C.");
      display = StepDisplay();
    }
    step.set_detail(detail);
    step.set_state(!count.failed.empty()   ? api::Step::FAILED
                   : count.awaited.empty() ? api::Step::DONE
                                           : api::Step::IN_PROGRESS);
    display.show({step});
    if (count.failed.empty() && !count.awaited.empty()) continue;
    for (const rpc::Node* host : count.troubled) {
      remark(fmt::format("Warning: {0}: {1}. See `hostler why {2} {0}`.", host->name(), director::host_trouble(*host),
                         cluster));
    }
    if (!count.failed.empty()) throw shortfall(count, cluster);
    return;
  }
}

}  // namespace hostler::cli
