#include "core/hub/hub_name.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <QRegularExpression>
#include <QUrl>

#include <algorithm>

namespace loupe {

bool isPlainHubPath(const std::string& path) {
    return printable(path) == path && std::ranges::none_of(split(path, "/"), [](std::string_view part) {
               return part.empty() || part == "." || part == "..";
           });
}

HubName parseHubName(const std::string& source) {
    static const QString kStart =
        R"(^hf:(?<slashes>//)?(?:(?<kind>models|datasets|spaces)/(?=[^/@]+/[^/@]))?(?<repository>(?:\w[\w.-]*/)?\w[\w.-]*))";
    // A revision may have slashes, so one that comes before a path is a single word or one of the hub's own
    // refs.
    static const QRegularExpression kRevisionFirst(
        kStart + R"(@(?<revision>refs/(?:pr|convert)/[^/]+|[^/]+)(?:/(?<path>.+?))?/?$)");
    static const QRegularExpression kRevisionLast(kStart +
                                                  R"((?:/(?<path>.+?))??/?(?:@(?<revision>[^@]+))?$)");
    const QString text = QString::fromStdString(source);
    QRegularExpressionMatch match = kRevisionFirst.match(text);
    if (!match.hasMatch() ||
        (!match.hasCaptured("slashes") && !match.captured("revision").startsWith("refs/"))) {
        match = kRevisionLast.match(text);
    }
    HubName name{.repository = match.captured("repository").toStdString(),
                 .path = match.captured("path").toStdString()};
    if (match.hasCaptured("kind")) {
        name.kind = match.captured("kind").toStdString();
    }
    if (match.hasCaptured("revision")) {
        name.revision = QUrl::fromPercentEncoding(match.captured("revision").toUtf8()).toStdString();
    }
    if (!match.hasMatch() || !isPlainHubPath(name.revision) ||
        (!name.path.empty() && !isPlainHubPath(name.path))) {
        throw Error("this is not the name of a Hugging Face model",
                    "Write hf:ORG/NAME, as in hf:timm/resnet18.a1_in1k.");
    }
    return name;
}

} // namespace loupe
