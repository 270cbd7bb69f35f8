#include "ui/shell/page.h"

#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/parts.h"

namespace loupe {

Page::Page() : m_errors(new Banner), m_warnings(new Banner) {
    setLayout(column({m_errors, m_warnings}, 0));
}

void Page::setContent(QWidget* content) {
    static_cast<QBoxLayout*>(layout())->addWidget(content, 1);
}

void Page::openSample(const Sample& sample, const QString& pageId) {
    try {
        emit openRequested(unpackSample(sample), pageId);
    } catch (const Error& error) {
        m_errors->showError(error);
    }
}

} // namespace loupe
