#include "steward/market.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "spec/offers.h"

namespace hostler::steward {

resolved::Offer plain_offer(const resolved::MachineGroup& group) {
  resolved::Offer offer;
  offer.set_provisioning_model(group.provisioning_model());
  offer.set_zone(group.zone());
  return offer;
}

int offer_rest_seconds(int refusals, ErrorKind kind) {
  constexpr int kLongest = 300;
  // Machines come free by themselves; a quota seldom does.
  const int first = kind == ErrorKind::kQuota ? 30 : 10;
  return std::min(kLongest, first << std::clamp(refusals - 1, 0, 5));
}

void Market::count_machine(const std::string& group, const resolved::Offer& offer) {
  ++machines_[{group, offer_name(offer)}];
}

bool Market::is_full(const Key& key, const resolved::Offer& offer) const {
  const auto found = machines_.find(key);
  return offer.has_max_nodes() && found != machines_.end() && found->second >= offer.max_nodes();
}

bool Market::rests(const Key& key, int64_t now) const {
  const auto found = shortages_.find(key);
  return found != shortages_.end() && now < found->second.retry_time;
}

std::string Market::obstacle(const Key& key, const resolved::Offer& offer) const {
  if (is_full(key, offer)) return fmt::format("{} is at its cap of {}", key.second, counted(offer.max_nodes(), "node"));
  const auto found = shortages_.find(key);
  return found == shortages_.end() ? key.second + " had no room" : found->second.cause;
}

std::optional<Choice> Market::choose(const resolved::MachineGroup& group, const std::string& node, int64_t now) {
  const auto refused = refused_.find(node);
  Strings obstacles;
  for (const resolved::Offer& offer : group.offers()) {
    const Key key{group.id(), offer_name(offer)};
    if (is_full(key, offer) || rests(key, now) || (refused != refused_.end() && refused->second.contains(key.second))) {
      obstacles.push_back(obstacle(key, offer));
      continue;
    }
    ++machines_[key];
    return Choice{offer, join(obstacles, "; ")};
  }
  if (refused == refused_.end()) return std::nullopt;
  refused_.erase(refused);
  return choose(group, node, now);
}

std::optional<Scarcity> Market::scarcity(const resolved::MachineGroup& group, int64_t now) const {
  if (group.offers().empty()) {
    if (shortages_.empty()) return std::nullopt;
    const Key key{group.id(), offer_name(plain_offer(group))};
    if (!rests(key, now)) return std::nullopt;
    return Scarcity{shortages_.at(key).cause, shortages_.at(key).retry_time};
  }
  Scarcity scarcity;
  Strings obstacles;
  for (const resolved::Offer& offer : group.offers()) {
    const Key key{group.id(), offer_name(offer)};
    if (!is_full(key, offer)) {
      if (!rests(key, now)) return std::nullopt;
      const int64_t end = shortages_.at(key).retry_time;
      scarcity.retry_time = scarcity.retry_time == 0 ? end : std::min(scarcity.retry_time, end);
    }
    obstacles.push_back(obstacle(key, offer));
  }
  scarcity.cause = join(obstacles, "; ");
  return scarcity;
}

int Market::note_refusal(const std::string& group, const resolved::Offer& offer, const std::string& node,
                         const Error& error, int64_t now) {
  const Key key{group, offer_name(offer)};
  refused_[node].insert(key.second);
  if (rests(key, now)) return 0;
  Shortage& shortage = shortages_[key];
  const int rest = offer_rest_seconds(++shortage.refusals, error.kind());
  shortage.retry_time = now + rest;
  shortage.quota = error.kind() == ErrorKind::kQuota;
  shortage.reservation = whole_reservation(offer.reservation());
  const char* state = shortage.quota                           ? "is over a quota"
                      : error.kind() != ErrorKind::kNoCapacity ? "was refused"
                      : offer.reservation().empty()            ? "is sold out"
                                                               : "has no room";
  const std::string words = replace_all(error.what(), "\n", " ");
  shortage.cause = error.kind() == ErrorKind::kWrongState ? words : fmt::format("{} {} ({})", key.second, state, words);
  return rest;
}

bool Market::note_made(const std::string& group, const resolved::Offer& offer, const std::string& node, int64_t now) {
  refused_.erase(node);
  const Key key{group, offer_name(offer)};
  // The request that got this machine may be the one that came short.
  return !rests(key, now) && shortages_.erase(key) > 0;
}

void Market::note_freed(const resolved::Offer& offer) {
  const std::string reservation = whole_reservation(offer.reservation());
  for (auto& [key, shortage] : shortages_) {
    const bool same =
        reservation.empty() ? shortage.quota && key.second == offer_name(offer) : shortage.reservation == reservation;
    if (same) shortage.retry_time = 0;
  }
}

void Market::end_rests() {
  for (auto& [key, shortage] : shortages_) shortage.retry_time = 0;
  refused_.clear();
}

}  // namespace hostler::steward
