#include "core/base/output_file.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <random>
#include <set>

namespace loupe {
namespace {

using FileIdentity = std::pair<dev_t, ino_t>;

std::optional<FileIdentity> identityOf(const Path& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 ? std::optional(FileIdentity(status.st_dev, status.st_ino))
                                              : std::nullopt;
}

} // namespace

OutputFile::OutputFile(Path path) : m_path(std::move(path)), m_destination(m_path) {
    struct stat existing{};
    const bool replaces = ::stat(m_path.c_str(), &existing) == 0;
    if (replaces) {
        if (!S_ISREG(existing.st_mode)) {
            throw Error("this is a folder or a device, so a file cannot take its place",
                        "Choose another name for the output.", m_path);
        }
        m_destination = std::filesystem::canonical(m_path); // write through a link, as a shell would
    }
    m_partial =
        m_destination.parent_path() / fmt::format(".tensorloupe-{:08x}.partial", std::random_device()());
    // A file without a name vanishes even if the process is killed. Some file systems, such as NFS, have
    // none.
    const mode_t mode = replaces ? existing.st_mode & 0777 : 0666;
    m_descriptor =
        ::open((m_destination.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    m_isNameless = m_descriptor >= 0;
    if (!m_isNameless) {
        m_descriptor = ::open(m_partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    if (m_descriptor < 0) {
        failWithErrno();
    }
}

OutputFile::~OutputFile() {
    ::close(m_descriptor);
    if (!m_partial.empty()) {
        ::unlink(m_partial.c_str());
    }
}

void OutputFile::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written =
            ::pwrite(m_descriptor, bytes.data(), bytes.size(), static_cast<off_t>(m_position));
        if (written >= 0) {
            bytes.remove_prefix(written);
            m_position += written;
        } else if (errno != EINTR) {
            failWithErrno();
        }
    }
}

void OutputFile::commit() {
    const std::string self = fmt::format("/proc/self/fd/{}", m_descriptor);
    if (::fsync(m_descriptor) != 0 ||
        (m_isNameless &&
         ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, m_partial.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
        ::rename(m_partial.c_str(), m_destination.c_str()) != 0) {
        failWithErrno();
    }
    m_partial.clear();
}

void OutputFile::failWithErrno() const {
    const int code = errno;
    throw Error(fmt::format("the file cannot be written ({})", std::generic_category().message(code)),
                "Check that its folder exists, is writable and has room.", m_path);
}

void writeFile(const Path& path, std::string_view bytes) {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
}

void refuseToOverwrite(const std::vector<Path>& inputs, const std::vector<Path>& outputs) {
    std::set<std::optional<FileIdentity>> taken;
    for (const Path& input : inputs) {
        taken.insert(identityOf(input));
    }
    taken.erase(std::nullopt);
    for (const Path& output : outputs) {
        if (taken.contains(identityOf(output))) {
            throw Error("this is one of the inputs, and inputs are never overwritten",
                        "Choose another name for the output.", output);
        }
    }
}

} // namespace loupe
