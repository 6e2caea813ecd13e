#include "director/progress.h"

#include <cmath>
#include <future>
#include <map>

#include "base/caller.h"
#include "base/json.h"
#include "base/text.h"

namespace hostler::director {

api::Status to_status(const Error& error) {
  api::Status status;
  status.set_code(code_of(error.kind()).canonical);
  status.set_status(std::string(code_of(error.kind()).name));
  status.set_message(printable(error.what()));
  status.set_hint(printable(error.hint()));
  return status;
}

void Progress::edit(const std::function<void(api::Operation&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(operation_);
  operation_.set_version(operation_.version() + 1);
  changed_.notify_all();
}

void Progress::start() {
  const std::scoped_lock lock(mutex_);
  if (!cancellation_.empty()) throw Error(ErrorKind::kCancelled, cancellation_);
  started_ = true;
}

void Progress::perform(const std::vector<Step>& steps) {
  edit([&](api::Operation& operation) {
    failure_.reset();
    operation.clear_steps();
    for (const Step& step : steps) {
      api::Step& shown = *operation.add_steps();
      shown.set_id(step.id);
      shown.set_title(step.title);
      shown.set_state(api::Step::WAITING);
    }
  });
  std::map<std::string, std::shared_future<void>> begun;
  for (int index = 0; index < std::ssize(steps); ++index) {
    std::vector<std::shared_future<void>> earlier;
    for (const std::string& id : steps[index].after) {
      if (begun.contains(id)) earlier.push_back(begun[id]);
    }
    begun[steps[index].id] = std::async(std::launch::async, [&, index, earlier, caller = current_caller()] {
      const CallerScope scope(caller);
      for (const auto& other : earlier) other.wait();
      perform_one(steps[index], index);
    });
  }
  for (const auto& [id, step] : begun) step.wait();
  if (failure_) throw Error(*failure_);
}

void Progress::perform_one(const Step& step, int index) {
  try {
    report(index, "");
    const auto start = Clock::now();
    edit([&](api::Operation& operation) { operation.mutable_steps(index)->set_state(api::Step::IN_PROGRESS); });
    step.perform([this, index](const std::string& detail) { report(index, detail); });
    edit([&](api::Operation& operation) {
      api::Step& shown = *operation.mutable_steps(index);
      shown.set_state(api::Step::DONE);
      shown.clear_detail();
      shown.set_seconds(std::round(seconds_since(start) * 1000) / 1000);
    });
  } catch (const std::exception& thrown) {
    const Error error = Error::from(thrown);
    edit([&](api::Operation& operation) {
      // One that only gave way to another's failure has not failed itself.
      if (failure_ && error.kind() == ErrorKind::kCancelled)
        operation.mutable_steps(index)->set_state(api::Step::WAITING);
      if (!failure_) failure_ = error;
    });
  }
}

void Progress::report(int index, const std::string& detail) {
  {
    const std::scoped_lock lock(mutex_);
    if (!cancellation_.empty()) throw Error(ErrorKind::kCancelled, cancellation_);
    if (failure_) throw Error(ErrorKind::kCancelled, "another step has failed");
    if (started_ && !detail.empty() && !impatience_.empty()) throw Error(ErrorKind::kCancelled, impatience_);
    if (operation_.steps(index).detail() == detail) return;
  }
  edit([&](api::Operation& operation) { operation.mutable_steps(index)->set_detail(detail); });
}

void Progress::add_note(const std::string& note) {
  edit([&](api::Operation& operation) { operation.add_notes(note); });
}

void Progress::finish(const std::optional<Error>& error, const std::function<void(const api::Operation&)>& store) {
  edit([&](api::Operation& outcome) {
    outcome.set_done(true);
    *outcome.mutable_end_time() = timestamp_now();
    if (error) *outcome.mutable_error() = to_status(*error);
    for (api::Step& step : *outcome.mutable_steps()) {
      if (step.state() == api::Step::IN_PROGRESS) step.set_state(api::Step::FAILED);
    }
    try {
      store(outcome);
    } catch (const std::exception& failure) {
      *outcome.mutable_error() = to_status(Error::from(failure));
    }
  });
}

void Progress::cancel(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  cancellation_ = why;
}

void Progress::stop_waiting(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  impatience_ = why;
}

bool Progress::withdraw(const std::string& why) {
  const std::scoped_lock lock(mutex_);
  if (!started_) cancellation_ = why;
  return !started_;
}

void Progress::note_cancel_request() {
  edit([](api::Operation& operation) { operation.set_requested_cancellation(true); });
}

api::Operation Progress::next(int known_version, Duration limit) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, limit, [&] { return operation_.done() || operation_.version() != known_version; });
  return operation_;
}

bool Progress::await_done(Duration limit) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, limit, [&] { return operation_.done(); });
}

}  // namespace hostler::director
