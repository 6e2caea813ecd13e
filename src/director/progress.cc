#include "director/progress.h"

#include <cmath>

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

void Progress::perform(const std::vector<Task>& tasks) {
  edit([&](api::Operation& operation) {
    operation.clear_steps();
    for (const Task& task : tasks) {
      api::Step& step = *operation.add_steps();
      step.set_id(task.id);
      step.set_title(task.title);
      step.set_state(api::Step::WAITING);
    }
  });
  for (current_step_ = 0; current_step_ < std::ssize(tasks); ++current_step_) {
    report("");
    const auto start = Clock::now();
    edit([&](api::Operation& operation) { operation.mutable_steps(current_step_)->set_state(api::Step::IN_PROGRESS); });
    tasks[current_step_].perform();
    edit([&](api::Operation& operation) {
      api::Step& step = *operation.mutable_steps(current_step_);
      step.set_state(api::Step::DONE);
      step.clear_detail();
      step.set_seconds(std::round(seconds_since(start) * 1000) / 1000);
    });
  }
}

void Progress::report(const std::string& detail) {
  {
    const std::scoped_lock lock(mutex_);
    if (!cancellation_.empty()) throw Error(ErrorKind::kCancelled, cancellation_);
    if (started_ && !detail.empty() && !impatience_.empty()) throw Error(ErrorKind::kCancelled, impatience_);
    if (operation_.steps(current_step_).detail() == detail) return;
  }
  edit([&](api::Operation& operation) { operation.mutable_steps(current_step_)->set_detail(detail); });
}

void Progress::add_note(const std::string& note) {
  edit([&](api::Operation& operation) { operation.add_notes(note); });
}

void Progress::finish(const std::optional<Error>& error, const std::function<void(const api::Operation&)>& store) {
  api::Operation outcome = now();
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
  edit([&](api::Operation& operation) { operation = outcome; });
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
