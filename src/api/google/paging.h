#pragma once

#include <functional>

#include "api/call.h"
#include "api/google/filter.h"

namespace hostler::api {

// One resource of a list. Only those that a page needs are looked at and written.
struct Listed {
  std::string name;
  // Zero for a kind of resource that has none.
  google::protobuf::Timestamp create_time;
  std::function<bool(const Filter&)> passes;
  std::function<std::string()> write;
};

// The page that the call's filter, orderBy, pageSize and pageToken ask for. A token marks a place in the order, so
// resources that come and go between pages shift nothing.
HttpResponse list_page(const Call& call, const std::string& collection, const google::protobuf::Descriptor& type,
                       std::vector<Listed> items);

}  // namespace hostler::api
