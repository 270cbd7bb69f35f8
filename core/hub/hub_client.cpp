#include "core/hub/hub_client.h"

#include "core/base/text.h"
#include "core/hub/hub_environment.h"

#include <fmt/format.h>

#include <QDateTime>
#include <QDeadlineTimer>
#include <QEventLoop>
#include <QNetworkProxyFactory>
#include <QNetworkReply>
#include <QRegularExpression>
#include <QThread>
#include <QTimer>

#include <algorithm>

namespace loupe {
namespace {

constexpr int kMaxRedirects = 10;
constexpr int kCancelPollMs = 50;
constexpr int kMostRetries = 5;

int statusOf(const QNetworkReply& reply) {
    return reply.attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
}

int timeoutMs(const char* variable, int usualSeconds) {
    const int seconds = qEnvironmentVariableIntValue(variable);
    return 1000 * (seconds > 0 ? std::min(seconds, 3600) : usualSeconds);
}

/// What the server asks for, or else 1, 2, 4 and then 8.
qint64 secondsToWait(const QNetworkReply& reply, int attempt) {
    static const QRegularExpression kUntilReset(R"(;\s*t=(\d+))");
    const QString asked = QString::fromLatin1(reply.rawHeader("Retry-After"));
    if (const auto seconds = parseInteger(asked.toStdString())) {
        return *seconds;
    }
    if (const QDateTime date = QDateTime::fromString(QString(asked).replace("GMT", "+0000"), Qt::RFC2822Date);
        date.isValid()) {
        return QDateTime::currentDateTimeUtc().secsTo(date);
    }
    const auto limit = kUntilReset.match(QString::fromLatin1(reply.rawHeader("RateLimit")));
    return statusOf(reply) == 429 && limit.hasMatch() ? limit.captured(1).toInt() + 1
                                                      : 1 << std::min(attempt, 3);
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

HubClient::HubClient(HubName name, bool patient, const Progress& progress)
    : m_name(std::move(name)), m_isPatient(patient), m_progress(progress),
      m_endpoint(QUrl(QString::fromStdString(hubEndpoint())).adjusted(QUrl::StripTrailingSlash)),
      m_token(QByteArray::fromStdString(hubToken())) {
    QNetworkProxyFactory::setUseSystemConfiguration(true);
}

HubClient::Answer HubClient::lookUp(const std::string& revision, const std::string& name) {
    const auto encoded = [](const std::string& text, const char* kept) {
        return QUrl::toPercentEncoding(QString::fromStdString(text), kept);
    };
    QByteArray address = m_endpoint.toEncoded();
    address += address.endsWith('/') ? "" : "/";
    address += m_name.kind == "models" ? QByteArray() : encoded(m_name.kind, "") + '/';
    address +=
        encoded(m_name.repository, "/") + "/resolve/" + encoded(revision, "") + '/' + encoded(name, "/");
    const QUrl url = QUrl::fromEncoded(address);
    auto reply = request(url, {});
    for (int attempt = 0; m_isPatient && waitToTryAgain(*reply, attempt); ++attempt) {
        reply = request(url, {});
    }
    const QByteArray reason = reply->rawHeader("X-Error-Code");
    if (statusOf(*reply) == 404 && (reason.isEmpty() || reason == "EntryNotFound")) {
        return {.isKnownMissing = !reason.isEmpty()};
    }
    refuseFailure(*reply);
    // A large file lies on another host, and the hub describes it in the redirect.
    const bool linked = reply->hasRawHeader("X-Linked-Etag");
    const QByteArray size = reply->rawHeader(statusOf(*reply) == 200 ? "Content-Length" : "X-Linked-Size");
    return {RemoteFile{name, hashHeader(*reply, "X-Repo-Commit"),
                       hashHeader(*reply, linked ? "X-Linked-Etag" : "ETag"), size.toULongLong(), url}};
}

void HubClient::download(const RemoteFile& file, const ByteSink& sink) {
    const std::string activity = fmt::format("Downloading {} ({})", file.name, formatBytes(file.size));
    std::uint64_t received = 0;
    m_progress.report({activity, 0, file.size, /*isDownload=*/true});
    const ByteSink counting = [&](std::string_view bytes) {
        received += bytes.size();
        if (file.size > 0 && received > file.size) {
            throw Error(fmt::format("the hub sends more of {} than it announced", file.name),
                        "Try again later.");
        }
        sink(bytes);
        m_progress.report({activity, received, file.size, /*isDownload=*/true});
    };
    for (int attempt = 0;; ++attempt) {
        const std::uint64_t before = received;
        const auto reply = request(file.url, counting, received);
        if (file.size > 0 && received == file.size) {
            return;
        }
        attempt = received > before ? 0 : attempt; // a line that keeps breaking still gets there
        if (received > before && file.size > 0) {
            continue;
        }
        if (!waitToTryAgain(*reply, attempt)) {
            return refuseFailure(*reply);
        }
    }
}

bool HubClient::waitToTryAgain(const QNetworkReply& failed, int attempt) const {
    constexpr qint64 kLongestWait = 600;
    const int status = statusOf(failed);
    const bool isBusy = status == 408 || status == 429 || status / 100 == 5;
    const bool wasCut = failed.error() == QNetworkReply::RemoteHostClosedError ||
                        (status / 100 == 2 && failed.error() != QNetworkReply::NoError);
    const qint64 seconds = std::max<qint64>(secondsToWait(failed, attempt), 0);
    if ((!isBusy && !wasCut) || attempt >= kMostRetries || seconds > kLongestWait) {
        return false;
    }
    const std::string activity =
        fmt::format("Downloading again in {} s: {}", seconds,
                    isBusy ? fmt::format("the hub is busy (HTTP {})", status) : "the connection broke");
    for (const QDeadlineTimer due(1000 * seconds); !due.hasExpired(); QThread::msleep(kCancelPollMs)) {
        m_progress.report(Progress::Step{.activity = activity, .isDownload = true});
    }
    return true;
}

std::unique_ptr<QNetworkReply> HubClient::request(QUrl url, const ByteSink& sink, std::uint64_t from) {
    for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
        QNetworkRequest asked(url);
        asked.setAttribute(QNetworkRequest::RedirectPolicyAttribute, QNetworkRequest::ManualRedirectPolicy);
        asked.setTransferTimeout(sink ? timeoutMs("HF_HUB_DOWNLOAD_TIMEOUT", 30)
                                      : timeoutMs("HF_HUB_ETAG_TIMEOUT", 10));
        asked.setHeader(QNetworkRequest::UserAgentHeader, "tensorloupe");
        asked.setRawHeader("Accept-Encoding", "identity");
        if (from > 0) {
            asked.setRawHeader("Range", "bytes=" + QByteArray::number(qulonglong{from}) + '-');
        }
        if (!m_token.isEmpty() && url.scheme() == m_endpoint.scheme() &&
            url.authority() == m_endpoint.authority()) {
            asked.setRawHeader("Authorization", "Bearer " + m_token);
        }
        std::unique_ptr<QNetworkReply> reply(sink ? m_network.get(asked) : m_network.head(asked));
        await(*reply, sink, from);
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

void HubClient::await(QNetworkReply& reply, const ByteSink& sink, std::uint64_t from) const {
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
        // A server that does not do ranges starts again from the beginning.
        const std::size_t known = statusOf(reply) == 200 ? std::min<std::uint64_t>(from, bytes.size()) : 0;
        from -= known;
        if (sink && statusOf(reply) / 100 == 2) {
            sink(std::string_view(bytes.data(), bytes.size()).substr(known));
        }
    }
}

void HubClient::refuseFailure(const QNetworkReply& reply) const {
    const int status = statusOf(reply);
    const QByteArray reason = reply.rawHeader("X-Error-Code");
    if (reason == "RevisionNotFound") {
        throw Error("the model has no revision " + inQuotes(m_name.revision),
                    "Name one of its branches, tags or commits after the @, or leave that out.");
    }
    const std::string signIn = m_token.isEmpty() ? "set HF_TOKEN, or run \"hf auth login\""
                                                 : "check that your token has access to it";
    if (reason == "GatedRepo") {
        throw HubUnreachable("the model is gated, and you have not been let in",
                             fmt::format("Accept its terms on its page, and {}.", signIn));
    }
    if (status == 401 || status == 403 || status == 404) {
        throw HubUnreachable(fmt::format("the hub has no such model, or keeps it private (HTTP {})", status),
                             fmt::format("Check its name. For a private model, {}.", signIn));
    }
    if (status == 429 || status / 100 == 5) {
        throw HubUnreachable(fmt::format("the hub is busy or down (HTTP {})", status), "Try again later.");
    }
    if (reply.error() != QNetworkReply::NoError) {
        const bool timedOut = reply.error() == QNetworkReply::OperationCanceledError;
        throw HubUnreachable(fmt::format("the download from {} failed ({})", reply.url().host().toStdString(),
                                         timedOut ? "no answer in time" : reply.errorString().toStdString()),
                             "Check the connection, and try again.");
    }
}

} // namespace loupe
