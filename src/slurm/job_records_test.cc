#include "slurm/job_records.h"

#include <gmock/gmock.h>

namespace hostler::slurm {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(JobRecords, HasTheJobsThatStarted) {
  EXPECT_THAT(
      parse_job_records("ada|optics|100|160|lab-gpu-[0-1]|billing=4,cpu=4,gres/gpu:a100=2,gres/"
                        "gpu=2,mem=1.5G,node=2|7|CANCELLED by 0\n"
                        "bob|root|150|Unknown|lab-cpu-0|cpu=2,mem=900M,node=1|8|RUNNING\n"
                        "bob|root|Unknown|Unknown|None assigned||9|PENDING\n"
                        "bob|root|170|170|None assigned||10|CANCELLED\n"),
      ElementsAre(
          FieldsAre("ada", "optics", 100, 160, ElementsAre("lab-gpu-0", "lab-gpu-1"), 4, 1536, 2, "7", "CANCELLED"),
          FieldsAre("bob", "root", 150, INT64_MAX, ElementsAre("lab-cpu-0"), 2, 900, 0, "8", "RUNNING")));
}

}  // namespace
}  // namespace hostler::slurm
