#include "ui/shell/file_set.h"

#include "core/hub/hub.h"
#include "ui/widgets/parts.h"

#include <QFileInfo>

namespace loupe {

FileFacts FileSet::factsOf(const QString& source) const {
    const auto found = facts.find(source.toStdString());
    return found == facts.end() ? FileFacts() : found->second;
}

qsizetype FileSet::countOf(const QStringList& sources,
                           const std::function<bool(const FileFacts&)>& test) const {
    return std::ranges::count_if(sources, [&](const QString& source) { return test(factsOf(source)); });
}

bool FileSet::hasTextsForModel() const {
    return !pictures.isEmpty() && countOf(pictures, [](const FileFacts& file) {
                                      return file.isText && !file.isPicture;
                                  }) == pictures.size();
}

FileSet fileSetOf(const Identified& identified) {
    return {qtStrings(identified.checkpoints), qtStrings(identified.pictures), qtStrings(identified.texts),
            identified.facts};
}

QString shortName(const QString& source) {
    return shown((isHubName(source.toStdString()) ? source : QFileInfo(source).fileName()).toStdString());
}

std::vector<Path> pathsOf(const QStringList& sources) {
    std::vector<Path> paths;
    std::ranges::transform(sources, std::back_inserter(paths), &QString::toStdString);
    return paths;
}

std::vector<std::string> stdStrings(const QStringList& texts) {
    std::vector<std::string> converted;
    std::ranges::transform(texts, std::back_inserter(converted), &QString::toStdString);
    return converted;
}

QStringList qtStrings(const std::vector<std::string>& texts) {
    QStringList converted;
    std::ranges::transform(texts, std::back_inserter(converted), QString::fromStdString);
    return converted;
}

} // namespace loupe
