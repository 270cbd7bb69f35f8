#include "ui/shell/page.h"

#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/parts.h"

#include <fmt/format.h>

namespace loupe {

Page::Page() : m_errors(new Banner), m_warnings(new Banner) {
    setLayout(column({m_errors, m_warnings}, 0));
}

void Page::setContent(QWidget* content) {
    static_cast<QBoxLayout*>(layout())->addWidget(content, 1);
}

QStringList Page::unpackOrReport(const Sample& sample) {
    try {
        return unpackSample(sample);
    } catch (const Error& error) {
        m_errors->showError(error);
        return {};
    }
}

void Page::offerReload(const Path& file) {
    const bool exists = isFile(file);
    warnings().showWarnings({fmt::format("{} has been {} since it was opened.", file.filename().string(),
                                         exists ? "rewritten" : "removed")});
    if (exists) {
        warnings().offer(tr("Reload"), [this] { reload(); });
    }
}

} // namespace loupe
