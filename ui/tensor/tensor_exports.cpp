#include "ui/tensor/tensor_exports.h"

#include "ui/widgets/parts.h"

#include <QRegularExpression>

namespace loupe {

std::vector<Export> tensorExports(const TensorPane& pane) {
    if (!pane.tensor()) {
        return {};
    }
    static const QRegularExpression kUnsafe("[^\\w.-]");
    const QString stem = pane.name().empty() ? "tensor" : shown(pane.name()).right(100).replace(kUnsafe, "_");
    const auto write = [tensor = pane.tensor(),
                        options = pane.views().pictureOptions()](const Exporting& to) {
        to.warnings = extractTensor(tensor, to.path, options, to.progress);
    };
    return {{QObject::tr("This tensor (NumPy)"), stem + ".npy", write},
            {QObject::tr("This tensor (CSV)"), stem + ".csv", write},
            {QObject::tr("Its heat map (PNG)"), stem + ".png", write},
            chartExport(QObject::tr("Its histogram"), stem + "-histogram", pane.views().histogram())};
}

} // namespace loupe
