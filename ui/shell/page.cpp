#include "ui/shell/page.h"

#include "ui/shell/samples.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/empty_state.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/python_dialog.h"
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

bool asksForPython(const Error& error) {
    return error.kind() == Error::Kind::NeedsPython ||
           (error.kind() == Error::Kind::UnknownArchitecture && error.option() == "--module");
}

void Page::showRequestForPython(const Error& error) {
    const Error request =
        error.kind() == Error::Kind::NeedsPython
            ? error.reworded("this model needs your Python", "Its library builds it once, from its config.")
            : error.reworded(error.cause(), "Your Python can build it from the file that defines it.");
    m_errors->showRequest(request, tr("Copy lines that export it"));
}

void Page::offerToBuild(const FileSet& files, const QString& script) {
    if (files.checkpoints.isEmpty()) {
        return m_errors->showError(
            Error("it came without a model's weights", "Drop the two together.", script.toStdString()));
    }
    m_errors->showRequest(
        Error("your Python can build the model from this file", "Nothing has run yet.", script.toStdString()),
        {});
    m_errors->offer(tr("Review and run…"), [=, this] {
        if (const auto agreed = askForModule(this, script, {.module = script.toStdString() + ':'})) {
            follow({.model = files.checkpoints.front(), .options = agreed});
            open(files);
        }
    });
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
