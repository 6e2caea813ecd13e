#include "spec/references.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "spec/names.h"

namespace hostler {
namespace {

constexpr std::string_view kOpening = "${hostler:storage.";

std::string substitute(std::string_view text, const std::function<std::string(const Reference&)>& value_of) {
  constexpr size_t kLongest = 100;
  std::string result;
  for (size_t start = text.find(kOpening); start != std::string_view::npos; start = text.find(kOpening)) {
    result += text.substr(0, start);
    text.remove_prefix(start + kOpening.size());
    const size_t end = text.substr(0, kLongest).find('}');
    const size_t dot = text.substr(0, std::min(end, kLongest)).find('.');
    if (end == std::string_view::npos || dot == std::string_view::npos) {
      result += kOpening;
      continue;
    }
    result += value_of({std::string(text.substr(0, dot)), std::string(text.substr(dot + 1, end - dot - 1))});
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

}  // namespace

std::string Reference::text() const { return fmt::format("{}{}.{}}}", kOpening, storage_id, attribute); }

std::vector<Reference> references_in(std::string_view text) {
  std::vector<Reference> found;
  substitute(text, [&](const Reference& reference) {
    found.push_back(reference);
    return std::string();
  });
  return found;
}

std::string fill_references(std::string_view text, const resolved::Cluster& cluster,
                            const std::string& controller_address) {
  return substitute(text, [&](const Reference& reference) {
    const auto storage = std::ranges::find(cluster.storage(), reference.storage_id, &resolved::Storage::id);
    if (storage == cluster.storage().end()) return reference.text();
    if (reference.attribute == kServerIp) {
      return storage->server_address().empty() ? controller_address : storage->server_address();
    }
    const std::string name(last_name(storage->resource().substr(0, storage->resource().find(':'))));
    return storage->random_suffix() ? name + "-" + cluster.uid().substr(0, 8) : name;
  });
}

}  // namespace hostler
