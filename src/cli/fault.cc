#include <fmt/core.h>

#include "cli/client.h"
#include "cli/output.h"
#include "formats/scalars.h"
#include "proto/drill.pb.h"

namespace hostler::cli {
namespace {

rpc::Drill::Kind parse_kind(const std::string& given) {
  Strings words;
  for (int number = rpc::Drill::CRASH; number <= rpc::Drill::Kind_MAX; ++number) {
    const auto kind = static_cast<rpc::Drill::Kind>(number);
    words.push_back(replace_all(lower(rpc::Drill::Kind_Name(kind)), "_", "-"));
    if (fold(words.back()) == fold(trim(given))) return kind;
  }
  const auto meant = closest(lower(given), words);
  throw Error(ErrorKind::kInvalid, "there is no fault " + quote(given),
              meant ? fmt::format("Did you mean {}?", *meant) : fmt::format("The kinds are {}.", join(words, ", ")));
}

}  // namespace

int fault(const Options& options) {
  rpc::Drill drill;
  drill.set_kind(parse_kind(options.fault));
  drill.set_target(printable(options.subject));
  if (!options.notice.empty()) *drill.mutable_notice() = parse_duration(options.notice);
  const auto reply = Client(options).ask<rpc::DrillReply>(
      {.method = "POST", .path = cluster_path(options.cluster, "faults"), .body = to_json(drill)});
  if (print_structured(reply, options.format)) return 0;
  for (const rpc::DrillReply::Effect& effect : reply.effects())
    fmt::print("{}: {}\n", effect.subject(), effect.message());
  if (reply.effects().empty()) {
    fmt::print("There was nothing to clear.\n");
  } else if (drill.kind() != rpc::Drill::CLEAR) {
    remark(fmt::format("`hostler events {} -f` shows what the cluster does about it.", options.cluster));
  }
  return 0;
}

}  // namespace hostler::cli
