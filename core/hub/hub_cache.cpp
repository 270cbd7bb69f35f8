#include "core/hub/hub_cache.h"

#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/hub/hub_environment.h"

#include <fmt/format.h>
#include <sys/file.h>

#include <QCryptographicHash>
#include <QFile>
#include <QThread>

namespace loupe {
namespace {

/// `path`, once its folder exists.
Path withFolder(Path path) {
    std::error_code failure;
    if (std::filesystem::create_directories(path.parent_path(), failure); failure) {
        throw Error(fmt::format("the cache folder {} cannot be made ({})", path.parent_path().string(),
                                failure.message()),
                    "Set HF_HOME to a folder that you can write to.");
    }
    return path;
}

void downloadBlob(const RemoteFile& file, const Path& blob,
                  const std::function<void(const ByteSink&)>& download) {
    const bool inGit = file.etag.size() == 40;
    QCryptographicHash hash(inGit ? QCryptographicHash::Sha1 : QCryptographicHash::Sha256);
    if (inGit) {
        hash.addData(QByteArray::fromStdString(fmt::format("blob {}", file.size) + '\0'));
    }
    OutputFile output(blob);
    download([&](std::string_view bytes) {
        hash.addData(QByteArrayView(bytes));
        output.write(bytes);
    });
    if (hash.result().toHex().toStdString() != file.etag) {
        throw Error(fmt::format("the download of {} is damaged: its checksum is wrong", file.name),
                    "Try again.");
    }
    output.commit();
}

} // namespace

HubCache::HubCache(const HubName& repository) {
    const Path root = hubCacheFolder();
    const std::string name = repository.kind + "--" +
                             QString::fromStdString(repository.repository).replace('/', "--").toStdString();
    m_folder = root / name;
    m_locks = root / ".locks" / name;
}

std::string HubCache::commitOf(const std::string& revision) const {
    const Path reference = m_folder / "refs" / revision;
    return isFile(reference) ? std::string(trimmed(readTextFile(reference))) : revision;
}

bool HubCache::knows(const std::string& commit, const std::string& name) const {
    return isFile(snapshot(commit) / name) || isFile(m_folder / ".no_exist" / commit / name);
}

void HubCache::store(const RemoteFile& file, const Progress& progress,
                     const std::function<void(const ByteSink&)>& download) const {
    const Path link = snapshot(file.commit) / file.name;
    if (isFile(link)) {
        return;
    }
    // The lock that huggingface_hub takes, so that two programs do not fetch one file.
    QFile lock(withFolder(m_locks / (file.etag + ".lock")));
    while ((lock.isOpen() || lock.open(QIODevice::Append)) &&
           ::flock(lock.handle(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        progress.report("Waiting for another download of " + file.name);
        QThread::msleep(100);
    }
    if (const Path blob = m_folder / "blobs" / file.etag; !isFile(blob)) {
        downloadBlob(file, withFolder(blob), download);
    }
    if (!isFile(link)) {
        std::filesystem::remove(link); // one whose blob was deleted
        std::filesystem::create_symlink(
            (m_folder / "blobs" / file.etag).lexically_relative(link.parent_path()), withFolder(link));
    }
}

void HubCache::noteMissing(const std::string& commit, const std::string& name) const {
    writeFile(withFolder(m_folder / ".no_exist" / commit / name), "");
}

void HubCache::noteRevision(const std::string& revision, const std::string& commit) const {
    if (commitOf(revision) != commit) {
        writeFile(withFolder(m_folder / "refs" / revision), commit);
    }
}

} // namespace loupe
