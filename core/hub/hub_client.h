#pragma once

#include "core/base/progress.h"
#include "core/hub/hub_name.h"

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

/// The hub gave no answer, or will not give this user the model, so a cached copy may stand in.
struct HubUnreachable : Error {
    using Error::Error;
};

/// Asks the hub for one repository's files. It blocks, and honours HF_ENDPOINT and the user's token.
class HubClient {
public:
    /// One that is not `patient` gives up at once when the hub is busy, as it can where there is a cached
    /// copy.
    HubClient(HubName name, bool patient, const Progress& progress);

    struct Answer {
        std::optional<RemoteFile> file;
        bool isKnownMissing = false; ///< the hub itself said so: a proxy's 404 may not last
    };
    Answer lookUp(const std::string& revision, const std::string& name);

    /// If the connection breaks, it goes on from there.
    void download(const RemoteFile& file, const ByteSink& sink);

private:
    /// Follows redirects. Without a sink it asks for headers only, and stops at a large file's redirect.
    std::unique_ptr<QNetworkReply> request(QUrl url, const ByteSink& sink, std::uint64_t from = 0);
    void await(QNetworkReply& reply, const ByteSink& sink, std::uint64_t from) const;
    /// False if it has failed too often, or in a way that will last.
    bool waitToTryAgain(const QNetworkReply& failed, int attempt) const;
    void refuseFailure(const QNetworkReply& reply) const;

    HubName m_name;
    bool m_isPatient;
    const Progress& m_progress;
    QUrl m_endpoint;
    QByteArray m_token;
    QNetworkAccessManager m_network;
};

} // namespace loupe
