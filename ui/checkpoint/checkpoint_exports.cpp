#include "ui/checkpoint/checkpoint_exports.h"

#include "core/base/output_file.h"
#include "core/jobs/checkpoint/writing.h"
#include "ui/shell/file_set.h"
#include "ui/tensor/operation_dialogs.h"
#include "ui/widgets/parts.h"

#include <QFileInfo>

namespace loupe {

QString exportStem(const OpenedCheckpoints& opened) {
    const QFileInfo file(opened.sources.front());
    return file.isFile() ? file.completeBaseName() : file.fileName();
}

Export convertExport(const std::shared_ptr<const OpenedCheckpoints>& opened) {
    return {.title = QObject::tr("Converted checkpoint"),
            .prepare = [opened](Export& prepared, QWidget* parent) {
                const auto choice = askHowToConvert(parent, opened->a());
                if (choice) {
                    prepared.suggestedName = exportStem(*opened) +
                                             (choice->options.weightsOnly ? "-weights." : "-converted.") +
                                             choice->suffix;
                    prepared.write = [opened, options = choice->options](const Exporting& to) {
                        to.warnings = convertCheckpoint(opened->a(), to.path, options, to.progress).warnings;
                    };
                }
            }};
}

Export mergeExport(const std::shared_ptr<const OpenedCheckpoints>& opened) {
    const auto write = [sources = stdStrings(opened->sources)](const Exporting& to) {
        to.warnings =
            run(ConvertRequest{.source = sources.at(1), .output = to.path, .base = sources[0]}, to.progress)
                .warnings;
    };
    return {.title = QObject::tr("Model with the adapter merged"),
            .suggestedName = "merged.safetensors",
            .write = write,
            .otherSuffixes = {"pt"}};
}

} // namespace loupe
