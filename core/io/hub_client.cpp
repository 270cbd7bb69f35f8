#include "core/io/hub_client.h"

#include "core/base/text.h"
#include "core/io/hub_cache.h"

#include <fmt/format.h>

#include <QEventLoop>
#include <QNetworkProxyFactory>
#include <QNetworkReply>
#include <QRegularExpression>
#include <QTimer>

#include <algorithm>

namespace loupe {
namespace {

constexpr int kMaxRedirects = 10;
constexpr int kCancelPollMs = 50;

int statusOf(const QNetworkReply& reply) {
    return reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
}

int timeoutMs(const char* variable, int usualSeconds) {
    const int seconds = qEnvironmentVariableIntValue(variable);
    return 1000 * (seconds > 0 ? std::min(seconds, 3600) : usualSeconds);
}

/// A header that will be a file's name, so nothing but hexadecimal digits is accepted.
std::string hashHeader(const QNetworkReply& reply, const QByteArray& header) {
    static const QRegularExpression kHash(
        QRegularExpression::anchoredPattern(R"x((?:W/)?"?([0-9a-f]{40,64})"?)x"));
    const auto match = kHash.match(QString::fromLatin1(reply.rawHeader(header)));
    if (!match.hasMatch()) {
        throw HubUnreachable(
            fmt::format("{} does not answer like the Hugging Face hub", reply.url().host().toStdString()),
            "Check HF_ENDPOINT, and whether the network wants you to sign in.");
    }
    return match.captured(1).toStdString();
}

} // namespace

HubClient::HubClient(std::string repository, const Progress& progress)
    : m_repository(std::move(repository)), m_progress(progress),
      m_endpoint(QUrl(qEnvironmentVariable("HF_ENDPOINT", "https://huggingface.co"))
                     .adjusted(QUrl::StripTrailingSlash)),
      m_token(QByteArray::fromStdString(hubToken())) {
    QNetworkProxyFactory::setUseSystemConfiguration(true);
}

std::optional<RemoteFile> HubClient::lookUp(const std::string& revision, const std::string& name) {
    QUrl url = m_endpoint;
    const QString base = url.path() == "/" ? QString() : url.path();
    url.setPath(base +
                QString::fromStdString(fmt::format("/{}/resolve/{}/{}", m_repository, revision, name)));
    const auto reply = request(url, {});
    const QByteArray reason = reply->rawHeader("X-Error-Code");
    if (statusOf(*reply) == 404 && (reason.isEmpty() || reason == "EntryNotFound")) {
        return std::nullopt;
    }
    refuseFailure(*reply);
    // A large file lies on another host, and the hub describes it in the redirect.
    const bool linked = reply->hasRawHeader("X-Linked-Etag");
    const QByteArray size = reply->rawHeader(statusOf(*reply) == 200 ? "Content-Length" : "X-Linked-Size");
    return RemoteFile{name, hashHeader(*reply, "X-Repo-Commit"),
                      hashHeader(*reply, linked ? "X-Linked-Etag" : "ETag"), size.toULongLong(), url};
}

void HubClient::download(const RemoteFile& file, const ByteSink& sink) {
    const std::string activity = fmt::format("Downloading {} ({})", file.name, formatBytes(file.size));
    std::uint64_t received = 0;
    m_progress.report(activity, 0, file.size);
    const auto reply = request(file.url, [&](std::string_view bytes) {
        received += bytes.size();
        if (file.size > 0 && received > file.size) {
            throw Error(fmt::format("the hub sends more of {} than it announced", file.name),
                        "Try again later.");
        }
        sink(bytes);
        m_progress.report(activity, received, file.size);
    });
    refuseFailure(*reply);
}

std::unique_ptr<QNetworkReply> HubClient::request(QUrl url, const ByteSink& sink) {
    for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
        QNetworkRequest asked(url);
        asked.setAttribute(QNetworkRequest::RedirectPolicyAttribute, QNetworkRequest::ManualRedirectPolicy);
        asked.setTransferTimeout(sink ? timeoutMs("HF_HUB_DOWNLOAD_TIMEOUT", 30)
                                      : timeoutMs("HF_HUB_ETAG_TIMEOUT", 10));
        asked.setHeader(QNetworkRequest::UserAgentHeader, "tensorloupe");
        asked.setRawHeader("Accept-Encoding", "identity");
        if (!m_token.isEmpty() && url.scheme() == m_endpoint.scheme() &&
            url.authority() == m_endpoint.authority()) {
            asked.setRawHeader("Authorization", "Bearer " + m_token);
        }
        std::unique_ptr<QNetworkReply> reply(sink ? m_network.get(asked) : m_network.head(asked));
        await(*reply, sink);
        if (statusOf(*reply) / 100 != 3 || (!sink && reply->hasRawHeader("X-Linked-Size"))) {
            return reply;
        }
        url = url.resolved(QUrl::fromEncoded(reply->rawHeader("Location")));
        if (url.scheme() != "https" && url.scheme() != m_endpoint.scheme()) {
            break;
        }
    }
    throw HubUnreachable("the hub redirects in a circle, or to an insecure address", "Check HF_ENDPOINT.");
}

void HubClient::await(QNetworkReply& reply, const ByteSink& sink) const {
    // The sink runs between turns of the loop, because an exception must not cross it.
    QEventLoop loop;
    QTimer poll;
    QObject::connect(&poll, &QTimer::timeout, &loop, &QEventLoop::quit);
    QObject::connect(&reply, &QNetworkReply::readyRead, &loop, &QEventLoop::quit);
    QObject::connect(&reply, &QNetworkReply::finished, &loop, &QEventLoop::quit);
    poll.start(kCancelPollMs);
    while (!reply.isFinished() || reply.bytesAvailable() > 0) {
        m_progress.throwIfCancelled();
        if (reply.bytesAvailable() == 0) {
            loop.exec();
            continue;
        }
        const QByteArray bytes = reply.readAll();
        if (sink && statusOf(reply) == 200) {
            sink({bytes.data(), static_cast<std::size_t>(bytes.size())});
        }
    }
}

void HubClient::refuseFailure(const QNetworkReply& reply) const {
    const int status = statusOf(reply);
    if (status == 401 || status == 403 || status == 404) {
        throw Error(fmt::format("the hub has no such model, or keeps it private (HTTP {})", status),
                    "Check its name. For a private or gated model, set HF_TOKEN.");
    }
    if (reply.error() != QNetworkReply::NoError) {
        const bool timedOut = reply.error() == QNetworkReply::OperationCanceledError;
        throw HubUnreachable(fmt::format("the download from {} failed ({})", reply.url().host().toStdString(),
                                         timedOut ? "no answer in time" : reply.errorString().toStdString()),
                             "Check the connection, and try again.");
    }
}

} // namespace loupe
