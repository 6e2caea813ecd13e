"""Networks, subnetworks, firewall rules, routers and addresses."""

from ipaddress import ip_address, ip_network

from .calls import invalid
from .catalogue import NETWORK_PROFILES
from .collection import Collection, Scope, action, in_use
from .names import REGIONS, ZONES, last, link, path_of
from .operations import Failure


def rdma_kind(network):
    """The interfaces that its profile asks for, or nothing."""
    profile = network.body.get("networkProfile", "")
    return next((kind for suffix, kind in NETWORK_PROFILES.items() if profile.endswith(suffix)), "")


def ranges_of(store, network):
    subnets = [ip_network(one.body["ipCidrRange"]) for one in store.users(network, "subnetworks")]
    reserved = [one.body for one in store.users(network, "addresses")]
    return subnets + [ip_network(f"{one['address']}/{one['prefixLength']}") for one in reserved]


def free_range(store, network, prefix_length):
    taken = ranges_of(store, network)
    choices = ip_network("172.16.0.0/12").subnets(new_prefix=prefix_length)
    return next(choice for choice in choices if not any(map(choice.overlaps, taken)))


def admits(store, instance, source, port):
    """Whether the rules of its first network let TCP from an address, or from another instance, reach the port."""
    network = store.get(path_of(instance.body["networkInterfaces"][0]["network"], "", "networks", "network"))

    def known_by(machine, rule, side):
        tags = machine.body.get("tags", {}).get("items", [])
        accounts = [account["email"] for account in machine.body.get("serviceAccounts", [])]
        return set(rule.get(f"{side}Tags", []) + rule.get(f"{side}ServiceAccounts", [])) & {*tags, *accounts}

    def covers(entry):
        spans = [[int(end) for end in span.split("-")] for span in entry.get("ports", ["0-65535"])]
        return entry["IPProtocol"] in ("tcp", "all") and any(span[0] <= port <= span[-1] for span in spans)

    def applies(rule):
        targeted = not (rule.get("targetTags") or rule.get("targetServiceAccounts"))
        outside = isinstance(source, str)
        address = ip_address(source if outside else source.body["networkInterfaces"][0]["networkIP"])
        sent = any(address in ip_network(span, strict=False) for span in rule.get("sourceRanges", []))
        return (
            rule["direction"] == "INGRESS"
            and (targeted or known_by(instance, rule, "target"))
            and (sent or not outside and known_by(source, rule, "source"))
            and any(map(covers, rule.get("allowed", []) + rule.get("denied", [])))
        )

    rules = [rule.body for rule in store.users(network, "firewalls") if applies(rule.body)]
    return "allowed" in min(rules, key=lambda rule: (rule["priority"], "allowed" in rule), default={})


class Networks(Collection):
    kind, item_kind = "networks", "network"

    def check(self, call, scope, body):
        if "autoCreateSubnetworks" not in body:
            raise invalid("resource.autoCreateSubnetworks", "", "Creation of legacy mode networks is deprecated.")
        if not 1300 <= body.setdefault("mtu", 1460) <= 8896:
            raise invalid("resource.mtu", body["mtu"], "Must be between 1300 and 8896.")
        if profile := body.get("networkProfile"):
            name = last(path_of(profile, scope.project, "networkProfiles", "resource.networkProfile"))
            if name not in [f"{zone}-{suffix}" for zone in ZONES for suffix in NETWORK_PROFILES]:
                raise invalid("resource.networkProfile", profile, "There is no such profile.")
        return []

    def made(self, network):
        for index, region in enumerate(REGIONS if network.body["autoCreateSubnetworks"] else []):
            body = {"name": network.name, "network": link(network.path), "ipCidrRange": f"10.{128 + index}.0.0/20"}
            subnets = self.cloud.compute.collections["subnetworks"]
            subnet = subnets.new(Scope(network.part("projects"), f"regions/{region}"), body, [network])
            subnet.ready = True
            subnets.made(subnet)

    def check_unused(self, network):
        """Google accepts the call, and its operation fails."""

    def remove(self, network):
        automatic = self.store.users(network, "subnetworks") if network.body["autoCreateSubnetworks"] else []
        for used in [*automatic, network]:
            if users := [user for user in self.store.users(used) if user not in automatic]:
                raise Failure(400, "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", in_use(used, users[0]))
        for resource in [*automatic, network]:
            self.store.remove(resource)

    @action("POST", "removePeering")
    def remove_peering(self, call, scope, name):
        network = self.item(call, "removePeering", scope, name)
        peerings = [one for one in self.store.users(network, "connections") if one.body["peering"] == call.body["name"]]
        if not peerings:
            raise invalid("name", call.body["name"], "There is no such peering.")
        return self.operate(call, "removePeering", network, lambda: self.cloud.peerings.remove(peerings[0]))


class OnNetwork(Collection):
    def network(self, scope, body):
        network = self.referred(scope, body.get("network"), "networks", "resource.network")
        if network.part("projects") != scope.project:
            raise invalid("resource.network", body["network"], "Cross-project references are not allowed here.")
        body["network"] = link(network.path)
        return network


class Subnetworks(OnNetwork):
    kind, item_kind, levels = "subnetworks", "subnetwork", ("regions",)

    def check(self, call, scope, body):
        network = self.network(scope, body)
        try:
            span = ip_network(body.get("ipCidrRange"))
        except ValueError:
            raise invalid("resource.ipCidrRange", body.get("ipCidrRange"), "Must be a CIDR address range.") from None
        if any(map(span.overlaps, ranges_of(self.store, network))):
            raise invalid("resource.ipCidrRange", span, "It conflicts with an existing subnetwork.")
        body["gatewayAddress"] = str(span[1])
        return [network]

    def made(self, subnet):
        (network,) = subnet.uses
        network.body.setdefault("subnetworks", []).append(link(subnet.path))

    def remove(self, subnet):
        for network in subnet.uses:
            network.body["subnetworks"].remove(link(subnet.path))
        super().remove(subnet)

    @action("GET", "getIamPolicy")
    def get_policy(self, call, scope, name):
        return self.cloud.access.policy(self.item(call, "getIamPolicy", scope, name).path)

    @action("POST", "setIamPolicy")
    def set_policy(self, call, scope, name):
        return self.cloud.access.set_policy(self.item(call, "setIamPolicy", scope, name).path, call.body["policy"])


class Firewalls(OnNetwork):
    kind, item_kind = "firewalls", "firewall"

    def check(self, call, scope, body):
        network = self.network(scope, body)
        if rdma_kind(network) == "MRDMA":
            raise invalid("resource.network", network.path, "The network's profile does not allow firewall rules.")
        if bool(body.get("allowed")) == bool(body.get("denied")):
            raise invalid("resource.allowed", "", "Exactly one of allowed and denied must be given.")
        by_tag = body.get("sourceTags") or body.get("targetTags")
        if by_tag and (body.get("sourceServiceAccounts") or body.get("targetServiceAccounts")):
            raise invalid("resource.targetTags", by_tag, "Tags and service accounts cannot be used together.")
        body.setdefault("priority", 1000)
        has_source = any(body.get(f"source{kind}") for kind in ("Ranges", "Tags", "ServiceAccounts"))
        if body.setdefault("direction", "INGRESS") == "INGRESS" and not has_source:
            body["sourceRanges"] = ["0.0.0.0/0"]
        return [network]


class Routes(OnNetwork):
    kind, item_kind = "routes", "route"

    def check(self, call, scope, body):
        return [self.network(scope, body)]


class Routers(OnNetwork):
    kind, item_kind, levels = "routers", "router", ("regions",)

    def check(self, call, scope, body):
        uses = [self.network(scope, body)]
        if rdma_kind(uses[0]):
            raise invalid("resource.network", uses[0].path, "The network's profile does not allow Cloud Router.")
        for nat in body.get("nats", []):
            if not nat.get("sourceSubnetworkIpRangesToNat"):
                raise invalid("resource.nats[0].sourceSubnetworkIpRangesToNat", "", "Must be specified.")
            uses += [self.referred(scope, one["name"], "subnetworks", "nats") for one in nat.get("subnetworks", [])]
            uses += [self.referred(scope, one, "addresses", "natIps") for one in nat.get("natIps", [])]
        return uses


class Addresses(OnNetwork):
    kind, item_kind, levels = "addresses", "address", ("global", "regions")

    def check(self, call, scope, body):
        body["status"] = "RESERVED"
        if body.get("purpose") == "VPC_PEERING":
            if scope.level != "global" or body.get("addressType") != "INTERNAL" or not body.get("prefixLength"):
                raise invalid("resource.purpose", "VPC_PEERING", "Needs a global, internal range with a prefixLength.")
            network = self.network(scope, body)
            body.setdefault("address", str(free_range(self.store, network, body["prefixLength"])[0]))
            return [network]
        if body.get("addressType") == "INTERNAL":
            subnet = self.referred(scope, body.get("subnetwork"), "subnetworks", "resource.subnetwork")
            body.setdefault("address", self.cloud.addresses.inside(subnet))
            return [subnet]
        body["address"] = self.cloud.addresses.public()
        return []


class AddressPool:
    """No address is given out twice, even in different networks, as all the machines share one site."""

    # Reserved for benchmarks of networks.
    PUBLIC = "198.18.0.0/15"

    def __init__(self):
        self._next = {}
        self._given = set()

    def inside(self, subnet):
        return self.within(subnet.body["ipCidrRange"])

    def public(self):
        return self.within(self.PUBLIC)

    def within(self, text):
        span = ip_network(text)
        # Google keeps the first two and the last two.
        for index in range(self._next.get(text, 2), span.num_addresses - 2):
            if span[index] not in self._given:
                self._given.add(span[index])
                self._next[text] = index + 1
                return str(span[index])
        raise Failure(400, "IP_SPACE_EXHAUSTED", f"IP space of '{text}' is exhausted.")
