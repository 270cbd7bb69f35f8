#include "core/hub/hub_environment.h"

#include "core/base/text.h"

#include <QDir>
#include <QRegularExpression>

namespace loupe {
namespace {

std::string firstSet(std::initializer_list<const char*> variables) {
    for (const char* variable : variables) {
        if (!qEnvironmentVariableIsEmpty(variable)) {
            return qgetenv(variable).toStdString();
        }
    }
    return {};
}

bool isSwitchedOn(const char* variable) {
    return isOneOf(lowerCase(qgetenv(variable).toStdString()), "1 true yes on");
}

/// With ~ and $NAME expanded, as no shell has done it where the value comes from a .env file.
Path pathFromEnvironment(std::initializer_list<const char*> variables, const Path& fallback) {
    static const QRegularExpression kReference(R"(^~(?=/|$)|\$(\w+)|\$\{(\w+)\})");
    const QString value = QString::fromStdString(firstSet(variables));
    QString expanded;
    qsizetype done = 0;
    for (const QRegularExpressionMatch& match : kReference.globalMatch(value)) {
        const QByteArray name = (match.captured(1) + match.captured(2)).toUtf8();
        expanded += value.mid(done, match.capturedStart() - done);
        expanded +=
            name.isEmpty() ? QDir::homePath() : qEnvironmentVariable(name.constData(), match.captured());
        done = match.capturedEnd();
    }
    return value.isEmpty() ? fallback : Path((expanded + value.mid(done)).toStdString());
}

Path hubHome() {
    const Path caches =
        pathFromEnvironment({"XDG_CACHE_HOME"}, Path(QDir::homePath().toStdString()) / ".cache");
    return pathFromEnvironment({"HF_HOME"}, caches / "huggingface");
}

} // namespace

Path hubCacheFolder() {
    return pathFromEnvironment({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, hubHome() / "hub");
}

std::string hubEndpoint() {
    const std::string endpoint = firstSet({"HF_ENDPOINT"});
    return endpoint.empty() ? "https://huggingface.co" : endpoint;
}

std::string hubOfflineVariable() {
    const char* variable =
        qEnvironmentVariableIsEmpty("HF_HUB_OFFLINE") ? "TRANSFORMERS_OFFLINE" : "HF_HUB_OFFLINE";
    return isSwitchedOn(variable) ? variable : "";
}

std::string hubToken() {
    if (isSwitchedOn("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
        return {};
    }
    const Path saved = pathFromEnvironment({"HF_TOKEN_PATH"}, hubHome() / "token");
    const std::string given = firstSet({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
    return std::string(trimmed(given.empty() && isFile(saved) ? readTextFile(saved) : given));
}

} // namespace loupe
