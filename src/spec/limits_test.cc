#include "spec/limits.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace hostler {
namespace {

const LimitRow& row(const std::string& key) {
  for (const Holder holder : {Holder::kQos, Holder::kAssociation}) {
    for (const LimitRow* found : limit_rows(holder)) {
      if (found->key == key) return *found;
    }
  }
  throw std::out_of_range(key);
}

TEST(Limits, FilesAndSacctmgrHaveOneNormalForm) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"maxWall", "12:00:00", "12:00:00"},
      {"maxWall", "720", "12:00:00"},
      {"maxWall", "48:00:00", "2-00:00:00"},
      {"maxWall", "2-12", "2-12:00:00"},
      {"maxWall", "1d 1.5h", "1-01:30:00"},
      {"maxWall", "1:01", "00:02:00"},
      {"maxWall", "UNLIMITED", ""},
      {"graceTime", "120", "120"},
      {"graceTime", "00:02:00", "120"},
      {"graceTime", "00:00:00", ""},
      {"grpJobs", "0", "0"},
      {"grpJobs", "-1", ""},
      {"priority", "0", ""},
      {"fairshare", "1", ""},
      {"fairshare", "Parent", "parent"},
      {"fairshare", "2147483647", "parent"},
      {"usageFactor", "1.000000", ""},
      {"usageFactor", "0.500000", "0.5"},
      {"grpTres", "gres/GPU=1, cpu = 2", "cpu=2,gres/gpu=1"},
      {"grpTres", "mem=2048", "mem=2G"},
      {"grpTres", "mem=1.50G", "mem=1536M"},
      {"grpTres", "mem=64GiB,cpu=-1", "mem=64G"},
      {"flags", "nodecay,DenyOnLimit", "DenyOnLimit,NoDecay"},
      {"preempt", "Low,high", "high,low"},
      {"preempt", "none", "none"},
      {"preemptMode", "CANCEL", "cancel"},
      {"preemptMode", "cluster", ""},
  };
  for (const auto& [key, text, normal] : cases) {
    EXPECT_EQ(normalise_limit(row(key), text), normal) << key << ": " << text;
    EXPECT_EQ(normalise_limit(row(key), normal), normal) << key << ": " << text;
  }
}

TEST(Limits, RefusesWithTheCause) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"maxWall", "1:2:3:4", "not a time"},
      {"maxWall", "1:2-3", "not a time"},
      {"maxWall", "soon", "not a time"},
      {"maxWall", "99999d", "too long"},
      {"grpJobs", "2 Priority=9", "whole number"},
      {"grpJobs", "4294967295", "whole number"},
      {"usageFactor", "nan", "not a number"},
      {"grpTres", "cpu", "not a list"},
      {"grpTres", "cpu=1\nshutdown", "whole number"},
      {"grpTres", "cpu=1,cpu=2", "twice"},
      {"grpTres", "mem=lots", "amount of memory"},
      {"flags", "DenyOnLimits", "did you mean \"DenyOnLimit\"?"},
      {"preemptMode", "suspend", "not one of cancel, requeue"},
  };
  for (const auto& [key, text, cause] : cases) {
    const auto normalise = [&limit = row(key), &given = text] { normalise_limit(limit, given); };
    EXPECT_THAT(normalise, testing::ThrowsMessage<Error>(testing::HasSubstr(cause))) << text;
  }
}

}  // namespace
}  // namespace hostler
