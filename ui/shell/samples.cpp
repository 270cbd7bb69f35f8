#include "ui/shell/samples.h"

#include "core/base/output_file.h"
#include "core/hub/hub.h"

#include <QDir>
#include <QFile>
#include <QFileInfo>
#include <QStandardPaths>

#include <array>

namespace loupe {
namespace {

QString unpacked(const QString& name) {
    const QString embedded = ":/samples/" + name;
    QString target = QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) +
                     "/tensorloupe/samples/" + name;
    for (const QString& child : QDir(embedded).entryList(QDir::Files)) {
        unpacked(name + '/' + child);
    }
    QFile source(embedded);
    QFile existing(target);
    if (QFileInfo(embedded).isFile() && source.open(QIODevice::ReadOnly)) {
        const QByteArray content = source.readAll();
        if (!existing.open(QIODevice::ReadOnly) || existing.readAll() != content) {
            QDir().mkpath(QFileInfo(target).path());
            writeFile(target.toStdString(), content.toStdString());
        }
    }
    return target;
}

} // namespace

std::span<const Sample> sampleTable() {
    static constexpr auto kSamples = std::to_array<Sample>({
        {"saliency", "Shapes", "A small network that names shapes. Click a class, and watch the map move.",
         "shapes shapes.png", "shapes.png"},
        {"saliency", "ResNet-18 on a cat", "An ImageNet model on a real photo. Downloads 45 MiB once.",
         "hf:timm/resnet18.a1_in1k cat.png", "cat.png"},
        {"batch", "A model that never stops", "A fine-tuning batch with a common bug in its labels.",
         "batch/batch.pt batch/vocab.txt", nullptr},
        {"tagging", "A tagger of names",
         "A small CRF on made-up sentences. Pin a tag, and see what it costs.", "names.pt", nullptr},
        {"text", "Two translators",
         "Made-up outputs: one is too literal, and one gives up on long sentences.",
         "text/reference.txt text/literal.txt text/fluent.txt", nullptr},
        {"history", "A run that was resumed badly",
         "Eight checkpoints of a small network. See where it went wrong.", "run", nullptr},
        {"prompt", "A classifier with a grudge",
         "It calls a glowing review negative. See which word it really goes by.", "reviews review.txt",
         nullptr},
        {"prompt", "A small chat model", "Ask SmolLM2, and see why it answered so. Downloads 260 MiB once.",
         "hf:HuggingFaceTB/SmolLM2-135M-Instruct question.txt", nullptr},
    });
    return kSamples;
}

const Sample& sampleFor(std::string_view page) {
    return *std::ranges::find(sampleTable(), page, &Sample::page);
}

QStringList unpackSample(const Sample& sample) {
    QStringList sources = QString(sample.files).split(' ');
    for (QString& source : sources) {
        source = isHubName(source.toStdString()) ? source : unpacked(source);
    }
    return sources;
}

} // namespace loupe
