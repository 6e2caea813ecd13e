#pragma once

#include <gmock/gmock.h>

#include "base/error.h"
#include "formats/cluster_file.h"

namespace hostler {

// For tests that read a file called "f.yaml".
class ReadingTest : public testing::Test {
 protected:
  std::string write(const std::string& name, const std::string& text) {
    write_file(folder_.path() / name, text);
    return folder_.path() / name;
  }

  ClusterFile read(const std::string& text) {
    ClusterFile file = read_cluster_file(write("f.yaml", text), overrides);
    for (std::string& note : file.notes) note = without_folder(note);
    return file;
  }

  // The lines of the refusal.
  Strings faults(const std::string& text) {
    try {
      read(text);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kInvalid);
      return split(without_folder(error.what()), '\n');
    }
    return {};
  }

  Overrides overrides;

 private:
  std::string without_folder(const std::string& text) const {
    return replace_all(text, folder_.path().string() + "/", "");
  }

  TemporaryFolder folder_;
};

// A line that starts with `start` and holds `rest`.
inline auto Says(const std::string& start, const std::string& rest = "") {
  return testing::AllOf(testing::StartsWith(start), testing::HasSubstr(rest));
}

}  // namespace hostler
