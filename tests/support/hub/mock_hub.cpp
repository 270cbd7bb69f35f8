#include "tests/support/hub/mock_hub.h"

#include <QCryptographicHash>
#include <QHostAddress>
#include <QRegularExpression>
#include <QTcpSocket>
#include <QUrl>

namespace loupe::test {
namespace {

QByteArray response(const QByteArray& status, const QByteArray& headers, const QByteArray& body = {}) {
    return "HTTP/1.1 " + status + "\r\nConnection: close\r\n" + headers +
           "Content-Length: " + QByteArray::number(body.size()) + "\r\n\r\n" + body;
}

QByteArray addressOf(const QTcpServer& server) {
    return "http://127.0.0.1:" + QByteArray::number(server.serverPort());
}

} // namespace

MockHub::MockHub() {
    serve(m_hub, requests);
    serve(m_storage, storageRequests);
    const std::initializer_list<std::pair<const char*, QByteArray>> variables{
        {"HF_ENDPOINT", addressOf(m_hub)},
        {"HF_HOME", (m_home / "").c_str()},
        {"HF_HUB_CACHE", ""},
        {"HF_HUB_OFFLINE", ""},
        {"HF_TOKEN", ""},
        {"HF_TOKEN_PATH", ""},
        {"TRANSFORMERS_OFFLINE", ""},
        {"HUGGING_FACE_HUB_TOKEN", ""},
        {"HUGGINGFACE_HUB_CACHE", ""},
        {"HF_HUB_DISABLE_IMPLICIT_TOKEN", ""},
        {"no_proxy", "127.0.0.1"}};
    for (const auto& [name, value] : variables) {
        m_savedEnvironment[name] = qgetenv(name);
        qputenv(name, value);
    }
}

MockHub::~MockHub() {
    for (const auto& [name, value] : m_savedEnvironment) {
        if (value.isEmpty()) {
            qunsetenv(name);
        } else {
            qputenv(name, value);
        }
    }
}

void MockHub::serve(QTcpServer& server, QList<QByteArray>& log) {
    server.listen(QHostAddress::LocalHost);
    QObject::connect(&server, &QTcpServer::newConnection, &server, [this, &server, &log] {
        QTcpSocket* socket = server.nextPendingConnection();
        QObject::connect(socket, &QTcpSocket::readyRead, socket, [this, socket, &server, &log] {
            if (!socket->peek(1 << 16).endsWith("\r\n\r\n")) {
                return;
            }
            const QByteArray request = log.emplace_back(socket->readAll());
            const QByteArray whole = answer(request, &server == &m_storage);
            const bool broken = &server == &m_storage &&
                                (fault == Fault::CutShort || fault == Fault::Stalls) &&
                                !request.contains("Range:");
            socket->write(request.startsWith("HEAD") ? whole.left(whole.indexOf("\r\n\r\n") + 4)
                                                     : whole.chopped(broken ? 100 : 0));
            if (!broken || fault == Fault::CutShort) {
                socket->disconnectFromHost();
            }
        });
    });
}

QByteArray MockHub::answer(const QByteArray& request, bool asStorage) {
    if (fault == Fault::Unavailable || busyAnswers-- > 0) {
        return response(busyAnswers % 2 == 0 ? "429 Too Many Requests" : "503 Unavailable",
                        "Retry-After: 0\r\n");
    }
    if (fault == Fault::SignInPage) {
        return response("200 OK", {}, "<html>Sign in</html>");
    }
    if (fault == Fault::Gated) {
        return response("401 Unauthorized", "X-Error-Code: GatedRepo\r\n");
    }
    const QByteArray path = request.split(' ').value(1);
    if (!path.startsWith("/org/model/resolve/")) {
        return response("404 Not Found", "X-Error-Code: RepoNotFound\r\n");
    }
    if (!QByteArrayList{"main", kCommit, "refs%2Fpr%2F1"}.contains(path.split('/').value(4))) {
        return response("404 Not Found", "X-Error-Code: RevisionNotFound\r\n");
    }
    const auto file = files.find(QUrl::fromPercentEncoding(path.split('/').mid(5).join('/')).toStdString());
    if (file == files.end() || (fault == Fault::Bare404 && path.endsWith(".json"))) {
        return response("404 Not Found", fault == Fault::Bare404 ? "" : "X-Error-Code: EntryNotFound\r\n");
    }
    const QByteArray content = QByteArray::fromStdString(file->second);
    const QByteArray size = QByteArray::number(content.size());
    const QByteArray commit = QByteArray("X-Repo-Commit: ") + kCommit + "\r\n";
    if (const auto range = QRegularExpression("Range: bytes=(\\d+)-").match(request);
        asStorage && range.hasMatch() && honoursRange) {
        return response("206 Partial Content", {}, content.mid(range.captured(1).toInt()));
    }
    if (asStorage) {
        return response("200 OK", {},
                        fault == Fault::WrongContent ? QByteArray(content.size(), 'x') : content);
    }
    if (path.endsWith(".json")) {
        const QByteArray hash =
            QCryptographicHash::hash("blob " + size + '\0' + content, QCryptographicHash::Sha1);
        return response("200 OK", commit + "ETag: \"" + hash.toHex() + "\"\r\n", content);
    }
    const QByteArray hash = QCryptographicHash::hash(content, QCryptographicHash::Sha256);
    return response("302 Found", commit + "X-Linked-Etag: \"" + hash.toHex() + "\"\r\nX-Linked-Size: " +
                                     size + "\r\nLocation: " + addressOf(m_storage) + path + "\r\n");
}

} // namespace loupe::test
