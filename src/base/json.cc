#include "base/json.h"

#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <google/protobuf/util/time_util.h>

#include "base/error.h"

namespace hostler {

namespace util = google::protobuf::util;

std::string to_json(const google::protobuf::Message& message) {
  std::string json;
  const auto status = util::MessageToJsonString(message, &json);
  if (!status.ok()) throw Error(ErrorKind::kFailed, "cannot write JSON: " + status.ToString());
  return json;
}

void parse_json(std::string_view json, google::protobuf::Message& message, UnknownFields unknown) {
  util::JsonParseOptions options;
  options.ignore_unknown_fields = unknown == UnknownFields::kIgnore;
  const auto status = util::JsonStringToMessage({json.data(), json.size()}, &message, options);
  if (!status.ok()) throw Error(ErrorKind::kInvalid, "invalid JSON: " + status.message().ToString());
}

bool same_message(const google::protobuf::Message& a, const google::protobuf::Message& b) {
  return util::MessageDifferencer::Equals(a, b);
}

google::protobuf::Timestamp timestamp_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return util::TimeUtil::MillisecondsToTimestamp(std::chrono::duration_cast<std::chrono::milliseconds>(now).count());
}

}  // namespace hostler
