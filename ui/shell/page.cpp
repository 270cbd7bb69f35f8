#include "ui/shell/page.h"

#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <fmt/format.h>

#include <QPushButton>

namespace loupe {

Page::Page() : m_errors(new Banner), m_warnings(new Banner) {
    setLayout(column({m_errors, m_warnings}, 0));
}

void Page::setContent(QWidget* content) {
    static_cast<QBoxLayout*>(layout())->addWidget(m_content = content, 1);
}

void Page::setTopBar(QWidget* bar) {
    static_cast<QBoxLayout*>(layout())->insertWidget(0, bar);
}

QAction* Page::makeCommand(const char* icon, const QString& title, const std::function<void()>& act) {
    auto* command = new QAction(themedIcon(icon), title, this);
    command->setVisible(false);
    connect(command, &QAction::triggered, this, act);
    return command;
}

QStringList Page::unpackOrReport(const Sample& sample) {
    try {
        return unpackSample(sample);
    } catch (const Error& error) {
        m_errors->showError(error);
        return {};
    }
}

std::pair<QPushButton*, QPushButton*> Page::offerToStart(EmptyState& empty, const Sample& sample) {
    QPushButton* browse = empty.addButton(tr("Open files…"));
    QPushButton* trySample = empty.addButton(tr("Try the sample"));
    connect(browse, &QPushButton::clicked, this, &Page::browseRequested);
    connect(trySample, &QPushButton::clicked, this,
            [this, sample] { emit openRequested(unpackOrReport(sample), sample.page); });
    return {browse, trySample};
}

bool Page::warnOf(const std::vector<std::string>& warnings) {
    const bool areNew = std::exchange(m_warned, warnings) != warnings;
    if (areNew) {
        m_warnings->showWarnings(warnings);
    }
    return areNew;
}

void Page::announce(const QStringList& sources) {
    if (!sources.isEmpty() && std::exchange(m_announced, sources) != sources) {
        emit opened(sources);
    }
}

void Page::offerReload(const Path& file) {
    const bool exists = isFile(file);
    m_warned.clear(); // a second rewrite is news too
    warnOf({fmt::format("{} has been {} since it was opened.", file.filename().string(),
                        exists ? "rewritten" : "removed")});
    if (exists) {
        warnings().offer(tr("Reload"), [this] { reload(); });
    }
}

void Page::showFailure(const Error& error) {
    m_errors->showError(error);
    if (error.kind() == Error::Kind::NeedsLibTorch) {
        m_errors->offer(tr("Download"), [this] { emit libTorchRequested(); });
    } else if (error.kind() == Error::Kind::Unfinished || error.kind() == Error::Kind::EngineStopped) {
        m_errors->offer(error.kind() == Error::Kind::Unfinished ? tr("Reload") : tr("Try again"), [this] {
            m_errors->hide();
            retry();
        });
    }
}

} // namespace loupe
