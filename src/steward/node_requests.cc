#include "base/crypto.h"
#include "base/log.h"
#include "slurm/config.h"
#include "spec/offers.h"
#include "steward/node_keeper.h"

// The keeper's requests to the provider, and what their answers mean.
namespace hostler::steward {
namespace {

std::string making_text(const MachineSlot& slot, const rpc::MachineRecord& record) {
  std::string text = slot.dynamic ? "making its machine for a job" : "making its machine";
  if (record.has_offer()) text += ": " + offer_title(*slot.group, record.offer());
  return record.fallback().empty() ? text : text + ", because " + record.fallback();
}

template <typename Item>
std::vector<std::vector<Item>> in_batches(std::vector<Item> items, size_t size) {
  std::vector<std::vector<Item>> batches;
  for (Item& item : items) {
    if (batches.empty() || batches.back().size() == size) batches.emplace_back();
    batches.back().push_back(std::move(item));
  }
  return batches;
}

// An offer that cannot be used, such as a reservation that has ended, must not stand in the way of the next.
bool is_refusal(const Error& error, const rpc::MachineRecord& record, const std::string& group, const OrderBook& book) {
  if (error.kind() == ErrorKind::kNoCapacity || error.kind() == ErrorKind::kQuota) return true;
  const auto set = std::ranges::find(book.cluster().node_sets(), group, &resolved::MachineGroup::id);
  if (set == book.cluster().node_sets().end()) return false;
  if (error.kind() == ErrorKind::kWrongState && !set->cloud().placement().future_reservation().empty()) return true;
  return !record.offer().reservation().empty() && !set->offers().empty() &&
         offer_name(*set->offers().rbegin()) != offer_name(record.offer());
}

}  // namespace

bool NodeKeeper::choose_offer(const NodeView& node) {
  const resolved::MachineGroup& group = *node.slot.group;
  std::optional<Choice> choice = market_.choose(group, node.slot.name, node.now);
  if (!choice) return false;
  if (node.slot.dynamic && group.cloud().placement().flex_start_for_job_duration() &&
      choice->offer.provisioning_model() == resolved::FLEX_START) {
    if (const int64_t limit = jobs_.time_limit_on(node.slot.name); limit > 0) {
      choice->offer.set_max_run_seconds(std::clamp<int64_t>(limit + slurm::boot_limit_seconds(group),
                                                            kShortestFlexStart, choice->offer.max_run_seconds()));
    }
  }
  rpc::MachineRecord& record = change(node.slot.name);
  *record.mutable_offer() = choice->offer;
  record.set_fallback(choice->fallback);
  record.set_asking(true);
  return true;
}

void NodeKeeper::gather_create(const NodeView& node, const OrderBook& book) {
  const MachineSlot& slot = node.slot;
  // The offer stays until a delete is confirmed. A steward that died before it asked would adopt the old machine.
  if (node.record.identity().empty() && node.record.has_offer()) return gather_delete(slot.name, "");
  if (!node.record.asking()) {
    if (!slot.group->offers().empty() && !choose_offer(node)) return;
    rpc::MachineRecord& record = change(slot.name);
    if (!record.asking()) record.clear_offer();
    record.set_identity(random_hex(16));
    record.set_create_time(unix_seconds());
    record.set_resumed(node.slurm != nullptr && node.slurm->is("POWERING_UP"));
    record.set_revision(book.revision(slot));
    record.set_lacks_credentials(fleet_.hands_over_later());
    hub_.admit(record.identity());
    gather_event(make_event(slot.name, making_text(slot, record)));
  }

  const rpc::MachineRecord& known = record(slot.name);
  rpc::MachineRequest& request = creates_[{slot.group->id(), known.offer().SerializeAsString()}].emplace_back();
  request.set_name(slot.name);
  request.set_role(slot.role);
  request.set_address(book.address(slot.name));
  *request.mutable_shape() = slot.group->shape();
  *request.mutable_mounts() = machine_mounts(*slot.group);
  request.set_group(slot.group->id());
  if (known.has_offer()) *request.mutable_offer() = known.offer();
  request.mutable_avoid_hosts()->Assign(avoided_hosts_.begin(), avoided_hosts_.end());
  if (!known.repair().host().empty()) request.add_avoid_hosts(known.repair().host());
  busy_.insert(slot.name);
}

void NodeKeeper::ask_provider(Strings names, std::string group, std::function<Failures()> request, bool of_reboot) {
  workers_.submit([this, names = std::move(names), group = std::move(group), request = std::move(request), of_reboot] {
    Failures failures;
    note_failure(failures, names, [&] { failures = request(); });
    const std::scoped_lock lock(mutex_);
    for (const std::string& name : names) {
      const auto failure = failures.find(name);
      finished_.push_back(
          {name, group, failure == failures.end() ? std::nullopt : std::optional(failure->second), of_reboot});
    }
    loop_.ring();
  });
}

void NodeKeeper::send_requests() {
  for (const std::string& name : std::exchange(reboots_, {})) {
    const auto reboot = [this, name] {
      fleet_.reboot_machine(name);
      return Failures();
    };
    ask_provider({name}, "", reboot, true);
  }
  for (const Strings& names : in_batches(std::exchange(deletes_, {}), fleet_.batch_size())) {
    ask_provider(names, "", [this, names] { return fleet_.delete_machines(names); });
  }
  for (auto& [key, requests] : std::exchange(creates_, {})) {
    for (std::vector<rpc::MachineRequest>& batch : in_batches(std::move(requests), fleet_.batch_size())) {
      Strings names;
      Strings identities;
      for (const rpc::MachineRequest& request : batch) {
        names.push_back(request.name());
        if (!fleet_.hands_over_later()) identities.push_back(record(request.name()).identity());
      }
      ask_provider(std::move(names), key.first, [this, batch = std::move(batch), identities]() mutable {
        for (size_t i = 0; i < identities.size(); ++i)
          batch[i].set_credentials(credentials_.for_machine(identities[i]));
        return fleet_.create_machines(batch);
      });
    }
  }
}

void NodeKeeper::take_in(const Finished& finished, const OrderBook& book) {
  const auto& [name, group, error, of_reboot] = finished;
  const rpc::MachineRecord& known = record(name);
  busy_.erase(name);
  passing_faults_.erase(name);
  if (error) counters_.count_provider_error(group, error->kind());
  if (of_reboot) return take_in_reboot(finished);
  const auto set = std::ranges::find(book.cluster().node_sets(), group, &resolved::MachineGroup::id);
  const resolved::Offer offer =
      known.has_offer() || set == book.cluster().node_sets().end() ? known.offer() : plain_offer(*set);
  if (!error) {
    if (group.empty() && known.has_offer()) {
      market_.note_freed(known.offer());
      change(name).clear_offer();
    } else if (known.asking() && known.offer().provisioning_model() != resolved::FLEX_START) {
      arrive(name, group);
    } else if (!known.has_offer()) {
      note_room(name, group, offer);
    }
  } else if (error->kind() == ErrorKind::kTransient || known.identity().empty()) {
    // After a passing fault, what is then observed says whether the request took effect.
    log("{}: {}", name, error->what());
    if (known.asking()) passing_faults_[name] = as_reason(error->what(), "");
  } else if (is_refusal(*error, known, group, book)) {
    *change(name).mutable_offer() = offer;
    refuse(name, group, *error);
  } else {
    fail(name, fmt::format("its machine could not be made: {}", error->what()), "");
  }
}

void NodeKeeper::take_in_reboot(const Finished& finished) {
  if (!finished.error || !record(finished.name).has_repair()) return;
  gather_event(make_event(finished.name, "could not be rebooted: " + as_reason(finished.error->what(), ""), true));
  change(finished.name).mutable_repair()->set_under_way(false);
}

void NodeKeeper::arrive(const std::string& name, const std::string& group) {
  rpc::MachineRecord& record = change(name);
  record.clear_asking();
  record.set_start_time(unix_seconds());
  passing_faults_.erase(name);
  note_room(name, group, record.offer());
}

void NodeKeeper::note_room(const std::string& name, const std::string& group, const resolved::Offer& offer) {
  if (market_.note_made(group, offer, name, unix_seconds()))
    gather_event(make_event(group, offer_name(offer) + " has room again"));
}

void NodeKeeper::refuse(const std::string& name, const std::string& group, const Error& error) {
  const resolved::Offer offer = record(name).offer();
  const Error cause(error.kind(), as_reason(error.what(), ""));
  if (const int rest = market_.note_refusal(group, offer, name, cause, unix_seconds()); rest > 0) {
    const std::string way = error.kind() == ErrorKind::kWrongState ? "its reservation" : offer_name(offer);
    gather_event(make_event(group,
                            fmt::format("{} had no machine for {}, and is not asked again for {}: {}", way, name,
                                        format_duration(rest), cause.what()),
                            true));
  }
  disown(name);
  change(name).clear_offer();
}

}  // namespace hostler::steward
