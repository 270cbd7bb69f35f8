#include "ui/checkpoint/checkpoint_exports.h"

#include "core/base/output_file.h"
#include "core/jobs/checkpoint/writing.h"
#include "ui/checkpoint/operation_dialogs.h"
#include "ui/shell/file_set.h"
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

Export averageExport(const std::shared_ptr<const OpenedCheckpoints>& opened) {
    return {.title = QObject::tr("Average of checkpoints"),
            .prepare = [sources = opened->sources](Export& prepared, QWidget* parent) {
                const auto choice = askWhatToAverage(parent, sources);
                if (choice) {
                    prepared.suggestedName = "average." + choice->suffix;
                    prepared.write = [choice](const Exporting& to) {
                        to.warnings =
                            run(AverageRequest{stdStrings(choice->sources), to.path, choice->weights},
                                to.progress)
                                .warnings;
                    };
                }
            }};
}

} // namespace loupe
