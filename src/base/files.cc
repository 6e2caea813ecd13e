#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/side_effect.h"
#include "base/text.h"

namespace hostler {
namespace {

void write_or_fail(int fd, std::string_view data, const std::string& action) {
  while (!data.empty()) data.remove_prefix(checked(TEMP_FAILURE_RETRY(write(fd, data.data(), data.size())), action));
}

}  // namespace

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  read_end = Fd(ends[0]);
  write_end = Fd(ends[1]);
}

Fd open_file(const fs::path& path, int flags, mode_t mode) {
  const std::string action = "open " + path.string();
  return Fd(checked(open(path.c_str(), flags | O_CLOEXEC, mode), action));
}

std::string read_all(int fd, size_t limit) {
  std::string data;
  std::array<char, 16384> buffer{};
  while (data.size() < limit) {
    const size_t wanted = std::min(buffer.size(), limit - data.size());
    const ssize_t count = checked(TEMP_FAILURE_RETRY(read(fd, buffer.data(), wanted)), "read");
    if (count == 0) break;
    data.append(buffer.data(), count);
  }
  return data;
}

void write_all(int fd, std::string_view data) { write_or_fail(fd, data, "write"); }

std::string read_file(const fs::path& path, size_t limit) { return read_all(open_file(path, O_RDONLY).get(), limit); }

std::optional<std::string> read_file_if_present(const fs::path& path) {
  // Not by catching: a static program's first exception costs it milliseconds, and every agent starts here.
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file) return read_all(file.get());
  if (errno != ENOENT) throw_errno("open " + path.string());
  return std::nullopt;
}

std::string tail_file(const fs::path& path, size_t lines) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return {};
  constexpr size_t kBytesPerLine = 400;
  const size_t window = (lines + 10) * kBytesPerLine;
  const off_t size = lseek(file.get(), 0, SEEK_END);
  lseek(file.get(), std::max<off_t>(0, size - static_cast<off_t>(window)), SEEK_SET);
  return printable(last_lines(read_all(file.get(), window), lines));
}

void write_file(const fs::path& path, std::string_view content, const FileOptions& options) {
  const std::string action = "write " + path.string();
  const SideEffect effect(action);
  std::string draft = (path.parent_path() / ("." + path.filename().string() + ".XXXXXX")).string();
  const Fd file(checked(mkostemp(draft.data(), O_CLOEXEC), action));
  try {
    write_or_fail(file.get(), content, action);
    if (options.owner) checked(fchown(file.get(), *options.owner, *options.owner), action);
    checked(fchmod(file.get(), options.mode), action);
    if (options.durable) checked(fsync(file.get()), action);
    checked(rename(draft.c_str(), path.c_str()), action);
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
  if (options.durable) checked(fsync(open_file(path.parent_path(), O_RDONLY).get()), action);
}

void make_folder(const fs::path& path, mode_t mode, std::optional<uid_t> owner) {
  const std::string action = "make the folder " + path.string();
  std::error_code failure;
  fs::create_directories(path, failure);
  if (failure) {
    errno = failure.value();
    throw_errno(action);
  }
  if (owner) checked(chown(path.c_str(), *owner, *owner), action);
  checked(chmod(path.c_str(), mode), action);
}

bool try_lock(int fd) {
  struct flock whole{.l_type = F_WRLCK};
  return fcntl(fd, F_SETLK, &whole) == 0;
}

std::optional<Fd> try_lock(const fs::path& path) {
  Fd file = open_file(path, O_RDWR | O_CREAT, 0600);
  if (!try_lock(file.get())) return std::nullopt;
  return file;
}

std::optional<pid_t> lock_holder(const fs::path& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock whole{.l_type = F_WRLCK};
  if (!file || fcntl(file.get(), F_GETLK, &whole) < 0 || whole.l_type == F_UNLCK) return std::nullopt;
  return whole.l_pid;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = (fs::temp_directory_path() / "hostler-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw_errno("make a temporary folder");
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace hostler
