#include "ui/text/text_inputs.h"

#include "ui/text/generation_panel.h"
#include "ui/text/text_files_panel.h"
#include "ui/widgets/parts.h"

#include <QCheckBox>
#include <QPlainTextEdit>
#include <QStackedWidget>

namespace loupe {
namespace {

QWidget* makeTypingPanel(TextSession& session) {
    QPlainTextEdit* reference = makeTextEditor(QObject::tr("Reference"), QObject::tr("What it should say"));
    QPlainTextEdit* candidate = makeTextEditor(QObject::tr("Candidate"), QObject::tr("What the model wrote"));
    auto* byLine = new QCheckBox(QObject::tr("Each line is a segment"));
    byLine->setChecked(true);
    const auto pass = [=, &session] {
        session.setTyped({reference->toPlainText(), candidate->toPlainText(), byLine->isChecked()});
    };
    QObject::connect(reference, &QPlainTextEdit::textChanged, &session, pass);
    QObject::connect(candidate, &QPlainTextEdit::textChanged, &session, pass);
    QObject::connect(byLine, &QCheckBox::clicked, &session, pass);
    QObject::connect(&session, &TextSession::changed, byLine, [=, &session] {
        fillIfUntouched(*reference, session.request().typed.reference);
        fillIfUntouched(*candidate, session.request().typed.candidate);
        byLine->setChecked(session.request().typed.byLine);
    });
    return framed(column({makeLabel(QObject::tr("REFERENCE"), "section"), Grow{reference}, 4,
                          makeLabel(QObject::tr("CANDIDATE"), "section"), Grow{candidate}, 4, byLine},
                         4, {12, 10, 12, 10}));
}

} // namespace

TextInputs::TextInputs(TextSession& session) {
    setProperty("surface", "panel");
    QTabBar* tabs = makeTabBar(tr("Source of the texts"), {tr("Type"), tr("Files"), tr("Generate")});
    auto* files = new TextFilesPanel(session);
    auto* panels = new QStackedWidget;
    panels->addWidget(makeTypingPanel(session));
    panels->addWidget(files);
    panels->addWidget(makeGenerationPanel(session.generation()));
    setLayout(column({framed(row({tabs, Stretch{}}, 0, {4, 0, 0, 0}), "top"), Grow{panels}}, 0));

    connect(files, &TextFilesPanel::browseRequested, this, &TextInputs::browseRequested);
    connect(tabs, &QTabBar::currentChanged, this, [&session, panels](int index) {
        panels->setCurrentIndex(index);
        session.setSource(static_cast<TextSession::Source>(index));
    });
    connect(&session, &TextSession::filesChanged, this,
            [&session, tabs] { tabs->setCurrentIndex(static_cast<int>(session.source())); });
}

} // namespace loupe
