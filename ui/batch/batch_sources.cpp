#include "ui/batch/batch_sources.h"

#include "ui/batch/build_panel.h"
#include "ui/widgets/assumptions_form.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <QSplitter>
#include <QStackedWidget>

namespace loupe {

BatchSources::BatchSources(BatchSession& session) : m_session(session) {
    setProperty("surface", "panel");
    setMinimumWidth(250);
    QTabBar* tabs = makeTabBar(tr("Source of the batch"), {tr("Build"), tr("Saved")});
    auto* panels = new QStackedWidget;
    panels->addWidget(scrolling(new BuildPanel(session)));
    panels->addWidget(makeSavedPanel());
    setLayout(column({framed(row({tabs, Stretch{}}, 0, {4, 0, 0, 0}), "top"),
                      column({makeLabel(tr("VOCABULARY"), "section"), makeVocabularyField(), 2,
                              makeLabel(tr("MODEL, FOR THE LOSS"), "section"), makeModelField()},
                             4, {12, 10, 12, 6}),
                      Grow{panels}},
                     0));
    connect(tabs, &QTabBar::currentChanged, this, [&session, panels](int index) {
        panels->setCurrentIndex(index);
        if (session.request().isBuilding != (index == 0)) {
            session.change([&](BatchRequest& request) {
                request.isBuilding = index == 0;
                request.index = 0;
            });
        }
    });
    connect(&session, &BatchSession::changed, this,
            [&session, tabs] { tabs->setCurrentIndex(session.request().isBuilding ? 0 : 1); });
}

QLineEdit* BatchSources::makeVocabularyField() {
    QLineEdit* field = makeCommittedField(tr("Vocabulary"), tr("Drop one, or type hf:ORG/NAME"),
                                          [this](const QString& source) {
                                              m_session.change([&](BatchRequest& request) {
                                                  request.vocabulary = source.trimmed().toStdString();
                                              });
                                          });
    connect(&m_session, &BatchSession::changed, this, [this, field] {
        const auto& tokenizer = m_session.result().tokenizer;
        if (!field->isModified()) {
            field->setText(QString::fromStdString(m_session.request().vocabulary));
        }
        field->setToolTip(tokenizer ? plainToolTip(shown(formatCount(tokenizer->vocabulary.size(), "token") +
                                                         ": " + tokenizer->description))
                                    : QString());
    });
    return field;
}

QLineEdit* BatchSources::makeModelField() {
    QLineEdit* field =
        makeCommittedField(tr("Model"), tr("Drop one, or type hf:ORG/NAME"), [this](const QString& source) {
            m_session.change([&](BatchRequest& request) {
                request.model = source.trimmed().toStdString();
                request.adapter.clear();
            });
        });
    connect(&m_session, &BatchSession::changed, this, [this, field] {
        const BatchRequest& request = m_session.request();
        if (!field->isModified()) {
            field->setText(QString::fromStdString(request.model));
        }
        field->setToolTip(request.adapter.empty()
                              ? QString()
                              : plainToolTip(tr("With the adapter %1").arg(shown(request.adapter))));
    });
    return field;
}

RecordTable* BatchSources::makeBatchList() {
    auto* list = new RecordTable(tr("Batches"), {{tr("Batch"), RecordColumn::Name, 110}, {tr("Faults")}});
    list->hide();
    connect(&m_session, &BatchSession::surveyed, this, [this, list] {
        const auto saved = m_session.result().saved;
        list->setVisible(saved && saved->size() > 1);
        list->setRecords(saved ? saved->size() : 0,
                         [saved, verdicts = m_session.verdicts()](std::size_t index, int column) {
                             if (column == 0 || verdicts.empty()) {
                                 return RecordCell{column == 0 ? shown(saved->at(index).name) : QString(),
                                                   static_cast<double>(index)};
                             }
                             return verdicts[index].empty() ? RecordCell{.text = tr("none")}
                                                            : RecordCell{.text = shown(verdicts[index]),
                                                                         .icon = findingIcon(true)};
                         });
    });
    const auto followIndex = [this, list] {
        if (!m_session.request().isBuilding && m_session.result().batchCount() > m_session.request().index) {
            list->select(m_session.request().index);
        }
    };
    connect(&m_session, &BatchSession::surveyed, this, followIndex);
    connect(&m_session, &BatchSession::changed, this, followIndex);
    connect(list, &RecordTable::recordChosen, this, [this](std::size_t index) {
        m_session.change([&](BatchRequest& request) { request.index = static_cast<std::int64_t>(index); });
    });
    return list;
}

QWidget* BatchSources::makeSavedPanel() {
    auto* form = new AssumptionsForm;
    QLabel* heading = makeLabel({}, "section");
    connect(&m_session, &BatchSession::changed, this, [this, form, heading] {
        form->showAssumptions(m_session.result().assumptions);
        heading->setText(m_session.result().assumptions.empty() ? QString()
                         : m_session.result().checked && m_session.result().checked->size() > 1
                             ? tr("HOW THE FIRST SEQUENCE WAS READ")
                             : tr("HOW IT WAS READ"));
    });
    connect(form, &AssumptionsForm::overridden, this,
            [this](const std::string& name, const std::string& value) {
                m_session.change([&](BatchRequest& request) { setOverride(request.overrides, name, value); });
            });
    QWidget* scroller = scrolling(framed(column({heading, form, Stretch{}}, 4, {12, 6, 12, 8})));
    return makeSplitter("batch-list", Qt::Vertical, {makeBatchList(), scroller}, {170, 380}, 1);
}

} // namespace loupe
