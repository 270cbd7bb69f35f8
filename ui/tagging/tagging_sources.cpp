#include "ui/tagging/tagging_sources.h"

#include "ui/tagging/tagging_files.h"
#include "ui/widgets/assumptions_form.h"
#include "ui/widgets/parts.h"

#include <QLineEdit>

namespace loupe {

TaggingSources::TaggingSources(TaggingSession& session) : m_session(session) {
    setProperty("surface", "panel");
    setMinimumWidth(220);
    QCheckBox* strict = makeSwitch(tr("Strict"), tr("Drop ill-formed spans, which are otherwise repaired"),
                                   &TaggingRequest::isStrict);
    QCheckBox* constrained = makeSwitch(tr("Only the scheme's moves"),
                                        tr("Decode again with every forbidden move made impossible"),
                                        &TaggingRequest::isConstrained);
    auto* form = new AssumptionsForm;
    QLabel* heading = makeLabel(tr("HOW IT WAS READ"), "section");
    setLayout(column({new TaggingFiles(session), Grow{makeTyping()}, makeTagField(), strict, constrained, 6,
                      heading, form, Stretch{}},
                     6, {12, 10, 12, 10}));
    connect(&session, &TaggingSession::changed, this, [=, &session] {
        form->showAssumptions(session.result().assumptions.all());
        heading->setVisible(!session.result().assumptions.all().empty());
        constrained->setVisible(session.request().systems.empty());
    });
    connect(form, &AssumptionsForm::overridden, this,
            [&session](const std::string& name, const std::string& value) {
                session.change([&](TaggingRequest& request) { setOverride(request.overrides, name, value); });
            });
}

QWidget* TaggingSources::makeTyping() {
    QPlainTextEdit* editor =
        makeTextEditor(tr("Text to tag"), tr("Type a sentence on each line, or drop a file of them"));
    connect(editor, &QPlainTextEdit::textChanged, this, [this, editor] {
        m_session.change([&](TaggingRequest& request) {
            request.typed = editor->toPlainText().toStdString();
            request.text.clear();
        });
    });
    QWidget* typing = framed(column({makeLabel(tr("TEXT"), "section"), Grow{editor}}, 4, {0, 0, 0, 6}));
    connect(&m_session, &TaggingSession::changed, typing, [this, typing, editor] {
        typing->setVisible(!m_session.request().model.empty());
        fillIfUntouched(*editor, QString::fromStdString(m_session.request().typed));
    });
    return typing;
}

QWidget* TaggingSources::makeTagField() {
    QLineEdit* field = makeCommittedField(tr("Tags"), {}, [this](const QString& names) {
        m_session.change([&](TaggingRequest& request) { request.tags = names.trimmed().toStdString(); });
    });
    QWidget* tags =
        framed(column({makeLabel(tr("TAGS, IN THE ORDER OF THEIR IDS"), "section"), field}, 4, {0, 0, 0, 6}));
    connect(&m_session, &TaggingSession::changed, tags, [this, tags, field] {
        const auto& review = m_session.result().review;
        tags->setVisible(!m_session.request().scores.empty() || !m_session.request().tags.empty() ||
                         (m_session.result().failure && !m_session.request().systems.empty()));
        field->setPlaceholderText(review && review->tagged->tags.scheme != Scheme::None
                                      ? tr("As the file names them")
                                      : "O, B-PER, I-PER");
        if (!field->isModified()) {
            field->setText(QString::fromStdString(m_session.request().tags));
        }
    });
    return tags;
}

QCheckBox* TaggingSources::makeSwitch(const QString& title, const QString& meaning,
                                      bool TaggingRequest::* option) {
    auto* box = new QCheckBox(title);
    box->setToolTip(meaning);
    connect(box, &QCheckBox::clicked, this, [this, option](bool isOn) {
        m_session.change([&](TaggingRequest& request) { request.*option = isOn; });
    });
    connect(&m_session, &TaggingSession::changed, box,
            [this, box, option] { box->setChecked(m_session.request().*option); });
    return box;
}

} // namespace loupe
