#include "core/base/output_file.h"

#include "core/base/error.h"
#include "core/base/named_file.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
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

/// The descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, or that a shell has pointed at the
/// file; -1 if there is none.
int streamNamedBy(const Path& path) {
    std::error_code ignored;
    if (std::filesystem::equivalent(path.parent_path(), "/proc/self/fd", ignored)) {
        return static_cast<int>(parseInteger(path.filename().string()).value_or(-1));
    }
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
        struct stat status{};
        if (::fstat(descriptor, &status) == 0 &&
            identityOf(path) == FileIdentity(status.st_dev, status.st_ino)) {
            return descriptor;
        }
    }
    return -1;
}

void refuseToReplace(const Path& path, const struct stat& existing) {
    const auto* advice = "Choose another name for the output.";
    if (!S_ISREG(existing.st_mode)) {
        throw Error("this is a folder or a device, so a file cannot take its place", advice, path);
    }
    if (isHubBlob(std::filesystem::canonical(path))) {
        throw Error("this file is in the Hugging Face cache, where other programs rely on its content",
                    advice, path);
    }
    // Root may write anything, but the file was still marked to be kept.
    if ((existing.st_mode & 0222) == 0 || ::access(path.c_str(), W_OK) != 0) {
        throw Error("this file is read-only, so it is not replaced",
                    "Choose another name for the output, or make it writable.", path);
    }
}

} // namespace

OutputFile::OutputFile(Path path)
    : m_path(std::move(path)), m_destination(m_path), m_stream(streamNamedBy(m_path)) {
    struct stat existing{};
    const bool replaces = m_stream < 0 && ::stat(m_path.c_str(), &existing) == 0;
    if (replaces) {
        refuseToReplace(m_path, existing);
        m_destination = std::filesystem::canonical(m_path); // write through a link, as a shell would
    } else if (m_stream >= 0) {
        m_destination =
            std::filesystem::temp_directory_path() / "stream"; // writers go back to fill in headers
    }
    m_partial =
        m_destination.parent_path() / fmt::format(".tensorloupe-{:08x}.partial", std::random_device()());
    // A file without a name vanishes even if the process is killed. Some file systems, such as NFS, have
    // none.
    const mode_t modeIfNew = m_stream < 0 ? 0666 : 0600;
    const mode_t mode = replaces ? existing.st_mode & 0777 : modeIfNew;
    m_descriptor = ::open((m_destination.parent_path() / ".").c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    m_isNameless = m_descriptor >= 0;
    if (!m_isNameless) {
        m_descriptor = ::open(m_partial.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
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

void OutputFile::appendToStream() const {
    std::fflush(stdout); // what was printed before comes before
    std::string buffer(1 << 16, '\0');
    for (off_t copied = 0;;) {
        const ssize_t count = ::pread(m_descriptor, buffer.data(), buffer.size(), copied);
        if (count == 0) {
            return;
        }
        const ssize_t written = count < 0 ? count : ::write(m_stream, buffer.data(), count);
        if (written < 0 && errno != EINTR) {
            failWithErrno();
        }
        copied += std::max<ssize_t>(written, 0);
    }
}

void OutputFile::commit() {
    if (m_stream >= 0) {
        return appendToStream();
    }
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
