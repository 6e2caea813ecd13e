#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "proto/api.pb.h"
#include "providers/step.h"

namespace hostler::director {

api::Status to_status(const Error& error);

// An operation under way, as its thread reports it and its watchers see it.
class Progress {
 public:
  explicit Progress(api::Operation operation) : operation_(std::move(operation)) {}

  // For the operation's thread. Its turn has come: it can no longer be withdrawn.
  void start();
  // Performs each step once those before it are done. Throws the first failure, when all that had begun have ended.
  void perform(const std::vector<Step>& steps);
  void add_note(const std::string& note);
  // Watchers wait while `store` runs, so nobody finds it done in one place and under way in the other.
  void finish(const std::optional<Error>& error, const std::function<void(const api::Operation&)>& store);

  // For other threads.
  // Ends it at its next step or wait.
  void cancel(const std::string& why);
  // Ends it at its next wait, which comes after the steward has the change.
  void stop_waiting(const std::string& why);
  // Cancels it unless it has started, and says whether it did.
  bool withdraw(const std::string& why);
  void note_cancel_request();
  // As soon as it is done or has another version; after the limit, as it is.
  api::Operation next(int known_version, Duration limit);
  api::Operation now() { return next(-1, 0ms); }
  bool await_done(Duration limit);

 private:
  void edit(const std::function<void(api::Operation&)>& change);
  void perform_one(const Step& step, int index);
  void report(int index, const std::string& detail);

  std::mutex mutex_;
  std::condition_variable changed_;
  api::Operation operation_;
  std::optional<Error> failure_;
  bool started_ = false;
  std::string cancellation_;
  std::string impatience_;
};

}  // namespace hostler::director
