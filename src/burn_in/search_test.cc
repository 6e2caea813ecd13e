#include "burn_in/search.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <bit>
#include <random>
#include <set>

namespace hostler::burn_in {
namespace {

using api::CheckedNode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using Verdicts = std::map<int, CheckedNode::Verdict>;

constexpr double kUsual = 100;

// Nodes that are named by their numbers. A group is as fast as its slowest, and fails with any that fails.
struct Fabric {
  int size = 0;
  // The bandwidth of each bad node; 0 if it fails.
  std::map<int, double> bad;
  // Changes a group's reading.
  std::function<void(const std::set<int>& group, Reading&)> disturb = [](const std::set<int>&, Reading&) {};
  Limits limits{.share = 0.7};
  int rounds = 0;
  Outcome outcome;

  Reading read(const std::set<int>& group) const {
    Reading reading{.bandwidth = kUsual};
    for (const auto& [node, bandwidth] : bad) {
      if (group.contains(node)) reading.bandwidth = std::min(reading.bandwidth, bandwidth);
    }
    if (reading.bandwidth == 0) reading.failure = "link down";
    if (group.size() == 1) reading.bandwidth = 0;
    disturb(group, reading);
    return reading;
  }

  std::vector<Reading> measure(const std::vector<Strings>& groups) {
    ++rounds;
    std::set<std::string> busy;
    std::vector<Reading> readings;
    for (const Strings& names : groups) {
      std::set<int> group;
      for (const std::string& name : names) {
        if (!busy.insert(name).second) throw std::logic_error("node " + name + " is in a round twice");
        group.insert(std::stoi(name));
      }
      readings.push_back(read(group));
    }
    return readings;
  }

  // All verdicts but GOOD.
  Verdicts findings() {
    Strings names;
    for (int node = 0; node < size; ++node) names.push_back(std::to_string(node));
    const Measure on_fabric = [this](const std::string&, const std::vector<Strings>& groups) {
      return measure(groups);
    };
    search_pairs(names, limits, on_fabric, outcome);
    search_whole(names, on_fabric, outcome);
    Verdicts found;
    for (int node = 0; node < size; ++node) {
      if (const auto verdict = outcome.nodes.at(names[node]).verdict(); verdict != CheckedNode::GOOD)
        found[node] = verdict;
    }
    return found;
  }

  const std::string& message(int node) const { return outcome.nodes.at(std::to_string(node)).message(); }
  int doublings() const { return static_cast<int>(std::bit_width(static_cast<unsigned>(size))); }
};

int any_from(int least, int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }

bool blames_nobody(const Verdicts& found) {
  return std::ranges::all_of(found, [](const auto& entry) { return entry.second == CheckedNode::UNCLEAR; });
}

TEST(Search, FindsOneBadNodeAnywhereInAtMostEightRounds) {
  for (const int size : {3, 4, 5, 6, 7, 16, 17, 1000}) {
    for (int node = 0; node < size; node += 1 + (size / 20)) {
      for (const auto& [bandwidth, verdict] : {std::pair(50.0, CheckedNode::SLOW), {0.0, CheckedNode::FAILING}}) {
        Fabric fabric{size, {{node, bandwidth}}};
        ASSERT_THAT(fabric.findings(), ElementsAre(Pair(node, verdict))) << node << " of " << size;
        ASSERT_LE(fabric.rounds, 8);
        ASSERT_EQ(fabric.outcome.whole_nodes, size - 1);
      }
    }
  }
}

TEST(Search, ControlPairsThatHaveBecomeFasterCastNoDoubtOnTheRest) {
  Fabric fabric{16, {{11, 10}}};
  // After three rounds of pairs and three of suspects.
  fabric.disturb = [&](const std::set<int>&, Reading& reading) { reading.bandwidth *= fabric.rounds > 6 ? 2 : 1; };
  EXPECT_THAT(fabric.findings(), ElementsAre(Pair(11, CheckedNode::SLOW)));
}

TEST(Search, FindsAnyMinorityInLogarithmicRounds) {
  EXPECT_TRUE(rc::check([] {
    Fabric fabric{any_from(3, 300)};
    Verdicts wanted;
    // Neighbours often fail together.
    const bool adjacent = *rc::gen::arbitrary<bool>();
    const int first = any_from(0, fabric.size - 1);
    for (int left = any_from(0, (fabric.size - 1) / 2); left > 0; --left) {
      const int node = adjacent ? (first + left) % fabric.size : any_from(0, fabric.size - 1);
      fabric.bad[node] = *rc::gen::element(0.0, 1.0, 30.0, 65.0);
      wanted[node] = fabric.bad[node] == 0 ? CheckedNode::FAILING : CheckedNode::SLOW;
    }
    RC_ASSERT(fabric.findings() == wanted);
    RC_ASSERT(fabric.rounds <= 8 + fabric.doublings());
  }));
}

TEST(Search, NeverBlamesASoundNodeHoweverManyAreBad) {
  EXPECT_TRUE(rc::check([] {
    Fabric fabric{any_from(1, 100)};
    for (int left = any_from(0, 3 * fabric.size); left > 0; --left)
      fabric.bad[any_from(0, fabric.size - 1)] = *rc::gen::element(0.0, 1.0, 30.0);
    for (const auto& [node, verdict] : fabric.findings())
      RC_ASSERT(verdict == CheckedNode::UNCLEAR || fabric.bad.contains(node));
    RC_ASSERT(fabric.rounds <= 12 + (3 * fabric.doublings()));
  }));
}

TEST(Search, SeesThroughRunsThatAreSlowByChance) {
  for (unsigned seed = 1; seed <= 200; ++seed) {
    std::mt19937 random(seed);
    Fabric fabric{16, {{11, 10}}};
    fabric.disturb = [&](const std::set<int>&, Reading& reading) {
      reading.bandwidth *= random() % 10 == 0 ? 0.01 : std::uniform_real_distribution(0.8, 1.0)(random);
    };
    ASSERT_THAT(fabric.findings(), ElementsAre(Pair(11, CheckedNode::SLOW))) << seed;
  }
}

TEST(Search, DoesNotBlameASuspectForLoadThatSlowsAllFromThenOn) {
  // Node 4 has its first run in round 4.
  Fabric fabric{5};
  fabric.disturb = [&](const std::set<int>&, Reading& reading) { reading.bandwidth /= fabric.rounds > 3 ? 10 : 1; };
  EXPECT_THAT(fabric.findings(), IsEmpty());
}

TEST(Search, DoesNotBlameASuspectWhenAllFailFromThenOn) {
  Fabric fabric{5};
  fabric.disturb = [&](const std::set<int>&, Reading& reading) { reading.failure = fabric.rounds > 3 ? "gone" : ""; };
  const Verdicts found = fabric.findings();
  EXPECT_TRUE(found.contains(4) && blames_nobody(found));
}

TEST(Search, BisectsToAPathThatOnlyTheWholeUses) {
  EXPECT_TRUE(rc::check([] {
    Fabric fabric{any_from(8, 500)};
    const int near = any_from(0, 3);
    const int far = any_from(4, fabric.size - 1);
    fabric.disturb = [&](const std::set<int>& group, Reading& reading) {
      if (group.contains(near) && group.contains(far)) reading.failure = "no route";
    };
    RC_ASSERT(fabric.findings() == Verdicts({{near, CheckedNode::UNCLEAR}, {far, CheckedNode::UNCLEAR}}));
    RC_ASSERT(fabric.rounds <= 12 + (2 * fabric.doublings()));
    RC_ASSERT(fabric.outcome.whole_nodes == fabric.size - 2);
  }));
}

TEST(Search, BisectsToANodeThatBreaksAfterThePairs) {
  for (int broken = 0; broken < 16; ++broken) {
    Fabric fabric{16};
    fabric.disturb = [&](const std::set<int>& group, Reading& reading) {
      if (fabric.rounds > 3 && group.contains(broken)) reading.failure = "overheated";
    };
    EXPECT_THAT(fabric.findings(), ElementsAre(Pair(broken, CheckedNode::FAILING)));
    EXPECT_EQ(fabric.outcome.whole_nodes, 15);
  }
}

TEST(Search, ClearsThePartnersOfANodeThatBreaksAfterItsFirstPair) {
  Fabric fabric{8};
  fabric.disturb = [&](const std::set<int>& group, Reading& reading) {
    if (fabric.rounds > 1 && group.contains(3)) reading.failure = "gone";
  };
  EXPECT_THAT(fabric.findings(), ElementsAre(Pair(3, CheckedNode::UNCLEAR)));
  EXPECT_EQ(fabric.outcome.whole_nodes, 7);
}

TEST(Search, BlamesNobodyForAFailureThatComesWithSize) {
  Fabric fabric{16};
  fabric.disturb = [](const std::set<int>& group, Reading& reading) { reading.failure = group.size() > 9 ? "x" : ""; };
  EXPECT_TRUE(blames_nobody(fabric.findings()));
  EXPECT_THAT(fabric.message(0), HasSubstr("these 10 fail as a group"));
  EXPECT_EQ(fabric.outcome.whole_nodes, 0);
}

TEST(Search, ForgivesOneFailureButNotWrongSums) {
  for (const bool wrong_sums : {false, true}) {
    Fabric fabric{8};
    fabric.disturb = [&](const std::set<int>& group, Reading& reading) {
      if (fabric.rounds == 1 && group.contains(2)) reading = {.failure = "hiccup", .wrong_sums = wrong_sums};
    };
    EXPECT_EQ(fabric.findings().size(), wrong_sums ? 2U : 0U);
    EXPECT_EQ(fabric.message(2), "failed once with 3, and passed otherwise: hiccup");
  }
}

TEST(Search, ALeastBandwidthShowsThatAllAreSlow) {
  Fabric fabric{4};
  fabric.limits.least_bandwidth = 2 * kUsual;
  EXPECT_EQ(fabric.findings().size(), 4U);
  EXPECT_EQ(fabric.message(3), "no pair reaches 200.0 GB/s, and 100.0 GB/s is usual");
}

TEST(Search, SaysWhatOneOrTwoNodesCannotShow) {
  Fabric one{1};
  EXPECT_THAT(one.findings(), IsEmpty());
  EXPECT_THAT(one.message(0), HasSubstr("its speed was not judged"));
  Fabric slow{2, {{1, 5}}};
  EXPECT_THAT(slow.findings(), IsEmpty());
  EXPECT_THAT(slow.outcome.notes, ElementsAre(HasSubstr("no other pair to be compared with")));
  EXPECT_THAT((Fabric{2, {{1, 0}}}.findings()), ElementsAre(Pair(1, CheckedNode::FAILING)));
}

}  // namespace
}  // namespace hostler::burn_in
