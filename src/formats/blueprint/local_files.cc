#include "formats/blueprint/local_files.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/document.h"

namespace hostler::blueprint {

std::string read_local_file(const fs::path& path) {
  const auto refusal = [&](const std::string& cause) {
    return Error(ErrorKind::kInvalid,
                 fmt::format("cannot read {}: {}", printable(path.lexically_normal().string()), cause));
  };
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (failure) throw refusal(failure.message());
  // A pipe or a device might never end.
  if (!fs::is_regular_file(status)) throw refusal(fs::is_directory(status) ? "it is a folder" : "it is no plain file");
  std::string content;
  try {
    content = read_file(path, kLargestDocument + 1);
  } catch (const Error& error) {
    throw Error(ErrorKind::kInvalid, error.what());
  }
  if (content.size() > kLargestDocument) throw refusal("it is larger than 10 MB");
  return content;
}

}  // namespace hostler::blueprint
