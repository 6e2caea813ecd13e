#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include <iostream>
#include <thread>

#include "cli/client.h"
#include "cli/output.h"

namespace hostler::cli {
namespace {

void print_events(const rpc::EventList& list, const Options& options) {
  if (options.follow && options.format != Format::kTable) {
    // A stream of documents: a line each in JSON.
    for (const rpc::Event& event : list.events()) {
      fmt::print("{}\n", options.format == Format::kJson ? to_json(event) : "---");
      if (options.format == Format::kYaml) print_structured(event, options.format);
    }
  } else if (!print_structured(list, options.format)) {
    std::vector<Strings> rows;
    for (const rpc::Event& event : list.events()) {
      rows.push_back({format_time(event.time().seconds()), event.subject(),
                      (event.warning() ? "warning: " : "") + event.message()});
    }
    fmt::print("{}", table(rows));
  }
  std::cout.flush();
}

}  // namespace

int events(const Options& options) {
  const Client client(options);
  Client::Query query{{"limit", std::to_string(options.limit)}};
  while (true) {
    try {
      const auto list = client.get<rpc::EventList>(cluster_path(options.cluster, "events"), query);
      print_events(list, options);
      if (!options.follow) return 0;
      if (!list.events().empty()) {
        query = {{"limit", "50000"},
                 {"after", google::protobuf::util::TimeUtil::ToString(list.events().rbegin()->time())}};
      }
    } catch (const Error& error) {
      if (!options.follow || error.kind() != ErrorKind::kTransient) throw;
    }
    std::this_thread::sleep_for(500ms);
  }
}

}  // namespace hostler::cli
