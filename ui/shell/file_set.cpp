#include "ui/shell/file_set.h"

#include "core/checkpoint/checkpoint.h"
#include "core/hub/hub.h"
#include "core/image/qt/picture_folder.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/text/input/column_names.h"
#include "ui/widgets/parts.h"

#include <QDir>
#include <QFile>
#include <QFileInfo>
#include <QRegularExpression>

namespace loupe {
namespace {

bool isNamedLikeCheckpoint(const QString& source) {
    static const QStringList kSuffixes{"pt",          "pth", "th",  "ckpt", "bin",
                                       "safetensors", "tar", "pt2", "onnx", "gguf"};
    return kSuffixes.contains(QFileInfo(source).suffix(), Qt::CaseInsensitive);
}

bool isNamedLikeText(const QString& source) {
    static const QStringList kSuffixes{"txt", "csv", "tsv", "jsonl", "ndjson", "xlsx", "xls", "parquet"};
    return kSuffixes.contains(QFileInfo(source).suffix(), Qt::CaseInsensitive);
}

/// Such files come along when the contents of a model's folder are dropped, and are found beside the weights.
bool isModelConfig(const QString& source) {
    return source.endsWith("config.json") || source.endsWith(".yaml") || source.endsWith(".yml") ||
           source.endsWith(".pdmodel") || source.endsWith(".info");
}

/// When all of a sharded model's files are dropped, its index stands for them.
void keepOnlyIndexes(QStringList& checkpoints) {
    for (const QString& source : QStringList(checkpoints)) {
        if (source.endsWith(".index.json") || source.endsWith("/.metadata")) {
            static const QRegularExpression kShard("-of-\\d+\\.\\w+$|\\.distcp$");
            checkpoints.removeIf([&](const QString& other) {
                return QFileInfo(other).path() == QFileInfo(source).path() && other.contains(kShard);
            });
        }
    }
}

} // namespace

bool looksLikeText(const QString& source) {
    QFile file(source);
    const QByteArray head =
        QFileInfo(source).isFile() && file.open(QIODevice::ReadOnly) ? file.read(1024) : "";
    static const QStringList kTables{"xlsx", "xls", "parquet"};
    return !head.isEmpty() && (hasUtf16Mark(head.toStdString()) ||
                               kTables.contains(QFileInfo(source).suffix(), Qt::CaseInsensitive) ||
                               std::ranges::none_of(head, [](unsigned char byte) { return byte < '\t'; }));
}

bool FileSet::hasTextsForModel() const {
    return !pictures.isEmpty() && std::ranges::all_of(pictures, [](const QString& source) {
        return looksLikeText(source) && !isNamedLikePicture(source.toStdString());
    });
}

FileSet sortFiles(const QStringList& sources, bool hasModel) {
    FileSet files;
    QStringList arrays;
    QStringList unknown;
    for (const QString& given : sources) {
        if (isHubName(given.toStdString())) {
            files.checkpoints << given;
            continue;
        }
        const QString source = QDir::cleanPath(QFileInfo(given).absoluteFilePath());
        const Path path = source.toStdString();
        if (sources.size() > 1 && isModelConfig(source)) {
            continue;
        }
        if (isNamedLikeText(source) && looksLikeText(source)) {
            files.texts << source;
        } else if (looksLikeArray(path)) {
            arrays << source;
        } else if (looksLikeCheckpoint(path) || (isNamedLikeCheckpoint(source) && !looksLikePicture(path))) {
            files.checkpoints << source;
        } else if (isNamedLikePicture(path) || looksLikePicture(path)) {
            files.pictures << source;
        } else {
            (isNamedLikeText(source) || looksLikeText(source) ? files.texts : unknown) << source;
        }
    }
    if (!files.checkpoints.isEmpty() || !files.pictures.isEmpty() || !arrays.isEmpty()) {
        unknown += std::exchange(files.texts, {});
    } else if (!files.texts.isEmpty() && !unknown.isEmpty()) {
        files.texts = sources; // in their order, which tells the reference
        return files;
    }
    for (const QString& source : arrays + unknown) {
        (hasModel || !files.checkpoints.isEmpty() ? files.pictures : files.checkpoints) << source;
    }
    keepOnlyIndexes(files.checkpoints);
    return files;
}

QStringList referencesFirst(QStringList sources) {
    std::ranges::stable_partition(sources, [](const QString& source) {
        return isNamedLikeReference(shortName(source).toStdString()) && looksLikeText(source);
    });
    return sources;
}

QString shortName(const QString& source) {
    return shown((isHubName(source.toStdString()) ? source : QFileInfo(source).fileName()).toStdString());
}

std::vector<Path> pathsOf(const QStringList& sources) {
    std::vector<Path> paths;
    std::ranges::transform(sources, std::back_inserter(paths), &QString::toStdString);
    return paths;
}

} // namespace loupe
