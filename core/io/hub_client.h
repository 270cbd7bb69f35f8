#pragma once

#include "core/base/progress.h"

#include <QNetworkAccessManager>
#include <QUrl>

#include <functional>
#include <memory>
#include <optional>

class QNetworkReply;

namespace loupe {

struct RemoteFile {
    std::string name;
    std::string commit;
    std::string etag; ///< the content's SHA-256, or its git hash
    std::uint64_t size = 0;
    QUrl url;
};

using ByteSink = std::function<void(std::string_view)>;

/// The hub gave no answer, so a cached copy may stand in.
struct HubUnreachable : Error {
    using Error::Error;
};

/// Asks the hub for one repository's files. It blocks, and honours HF_ENDPOINT and the user's token.
class HubClient {
public:
    HubClient(std::string repository, const Progress& progress);

    /// Nothing if the repository lacks the file.
    std::optional<RemoteFile> lookUp(const std::string& revision, const std::string& name);
    void download(const RemoteFile& file, const ByteSink& sink);

private:
    /// Follows redirects. Without a sink it asks for headers only, and stops at a large file's redirect.
    std::unique_ptr<QNetworkReply> request(QUrl url, const ByteSink& sink);
    void await(QNetworkReply& reply, const ByteSink& sink) const;
    void refuseFailure(const QNetworkReply& reply) const;

    std::string m_repository;
    const Progress& m_progress;
    QUrl m_endpoint;
    QByteArray m_token;
    QNetworkAccessManager m_network;
};

} // namespace loupe
