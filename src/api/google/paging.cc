#include "api/google/paging.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include "base/crypto.h"
#include "formats/scalars.h"

namespace hostler::api {
namespace {

constexpr int kDefaultPageSize = 100;
constexpr int kLargestPageSize = 1000;
// A page ends early rather than grow far past this.
constexpr size_t kFullPageBytes = size_t{16} << 20;

struct Order {
  bool by_time = false;
  bool descending = false;

  std::string key(const Listed& item) const {
    return by_time ? fmt::format("{:012}{:09}{}", item.create_time.seconds(), item.create_time.nanos(), item.name)
                   : item.name;
  }
};

Order parse_order(const std::string& text) {
  Strings words = split_nonempty(lower(text), ' ');
  if (words.empty()) return {};
  const Order order{fold(words[0]) == "createtime", words.back() == "desc"};
  const bool direction_fits = words.size() == 1 || (words.size() == 2 && (order.descending || words[1] == "asc"));
  if (direction_fits && (order.by_time || words[0] == "name")) return order;
  throw Error(ErrorKind::kInvalid,
              fmt::format("orderBy is name or create_time, perhaps followed by \" desc\", not {}", quote(text)));
}

// The key of the last resource on the page before. Empty for the first page.
std::string place_of(const std::string& token, const std::string& query_mark) {
  std::string decoded;
  if (token.empty()) return {};
  if (absl::WebSafeBase64Unescape(token, &decoded) && decoded.starts_with(query_mark))
    return decoded.substr(query_mark.size());
  throw Error(ErrorKind::kInvalid, "pageToken is not from a list with this parent, filter and orderBy");
}

}  // namespace

HttpResponse list_page(const Call& call, const std::string& collection, const google::protobuf::Descriptor& type,
                       std::vector<Listed> items) {
  const Filter filter = parse_filter(call.text("filter"), type);
  const Order order = parse_order(call.text("orderBy"));
  const int asked = call.number("pageSize", 0, 0, INT_MAX);
  const size_t size = asked == 0 ? kDefaultPageSize : std::min(asked, kLargestPageSize);
  const std::string mark =
      fingerprint(join(Strings{call.request.path, call.text("filter"), call.text("orderBy")}, "\n"));
  const std::string place = place_of(call.text("pageToken"), mark);

  std::vector<std::pair<std::string, Listed>> sorted;
  for (Listed& item : items) {
    std::string key = order.key(item);
    if (place.empty() || (order.descending ? key < place : key > place))
      sorted.emplace_back(std::move(key), std::move(item));
  }
  std::ranges::sort(
      sorted, [&](const auto& a, const auto& b) { return order.descending ? a.first > b.first : a.first < b.first; });

  std::string written;
  size_t count = 0;
  std::string last_key;
  std::string more;
  for (const auto& [key, item] : sorted) {
    if (filter && !item.passes(filter)) continue;
    if (count == size || written.size() > kFullPageBytes) {
      more = fmt::format(R"(,"nextPageToken":"{}")", absl::WebSafeBase64Escape(mark + last_key));
      break;
    }
    written += (count++ == 0 ? "" : ",") + item.write();
    last_key = key;
  }
  return {.body = count == 0 ? "{}" : fmt::format(R"({{"{}":[{}]{}}})", collection, written, more)};
}

}  // namespace hostler::api
