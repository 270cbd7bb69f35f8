#include "ui/saliency/methods_view.h"

#include "ui/shell/file_set.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"

#include <QPushButton>

namespace loupe {
namespace {

bool isRandomScore(const MethodScore& score) {
    return score.methodId == "random";
}

RecordCell scoreCell(const MethodScore& score, int column) {
    if (column == 0) {
        return {isRandomScore(score) ? QObject::tr("A random map") : shown(findMethod(score.methodId).title)};
    }
    const double value = std::array{score.deletion, score.insertion, score.merit()}.at(column - 1);
    return {QString::number(std::abs(value) < 5e-4 ? 0 : value, 'f', 3), value, std::max(value, 0.0)};
}

} // namespace

MethodsView::MethodsView(SaliencySession& session, SaliencyMaps& maps, JobRunner& runner)
    : SaliencyView(session, maps), m_verdict(makeParagraph({}, "title")),
      m_onPicture(new QPushButton(tr("Rank on this picture"))), m_onSample(new QPushButton),
      m_table(new RecordTable(tr("Ranking of the methods"), {{tr("Method"), RecordColumn::Text, 200},
                                                             {tr("Deletion"), RecordColumn::Number, 76},
                                                             {tr("Insertion"), RecordColumn::Number, 76},
                                                             {tr("Difference"), RecordColumn::Bar}})),
      m_job(runner, {.failed =
                         [this](const Error& error) {
                             m_verdict->setText(tr("The ranking failed"));
                             m_onPicture->show();
                             emit failed(error);
                         },
                     .cancelled =
                         [this] {
                             m_verdict->setText(tr("Cancelled"));
                             m_onPicture->show();
                         }}) {
    setProperty("surface", "panel");
    QLabel* about = makeParagraph(
        tr("Pixels are deleted and inserted in each map's order, as in Trust. A good map has a small area "
           "under the first curve and a large one under the second. Click a method to see its map."));
    setLayout(column({column({row({Grow{m_verdict}, m_onPicture, m_onSample}), about}, 2, {16, 10, 16, 8}),
                      Grow{framed(row({m_table}, 0, {8, 0, 8, 0}))}},
                     0));
    connect(m_onPicture, &QPushButton::clicked, this, [this] { rank(/*onSample=*/false); });
    connect(m_onSample, &QPushButton::clicked, this, [this] { rank(/*onSample=*/true); });
    connect(m_table, &RecordTable::recordOpened, this, [this](std::size_t place) {
        if (!isRandomScore(m_rows[place])) {
            emit methodChosen(m_rows[place].methodId);
        }
    });
}

void MethodsView::refresh() {
    const SaliencyOptions& chosen = maps().current().options;
    const SaliencyOptions options{
        .method = "", .target = chosen.target, .region = chosen.region, .box = chosen.box};
    const auto& subject = session().subject();
    if (subject && !subject->lacksLike() && (m_subject != subject || m_options != options)) {
        m_subject = subject;
        m_options = options;
        rank(/*onSample=*/false);
    }
}

void MethodsView::rank(bool onSample) {
    m_isOnSample = onSample;
    const qsizetype count = session().pictures().size();
    m_onPicture->setVisible(onSample);
    m_onSample->setVisible(count > 1);
    m_onSample->setText(
        tr("Rank on %1 pictures").arg(std::min<qsizetype>(count, MethodRanking::kMostPictures)));
    m_verdict->setText(tr("Which method suits this model?"));
    m_table->setRecords(0, {}, tr("Making each method's map and testing it…"));
    m_rows.clear();
    emit exportsChanged();
    m_job.start(
        [subject = m_subject, pictures = onSample ? session().pictures() : QStringList(m_subject->picture()),
         options = onSample ? SaliencyOptions() : m_options](const Progress& progress) {
            return rankMethods(subject->prepared, stdStrings(pictures), options, {}, progress);
        },
        std::bind_front(&MethodsView::showRanking, this));
}

void MethodsView::showRanking(const MethodRanking& ranking) {
    m_rows = ranking.withRandom();
    m_verdict->setText(shown(ranking.verdict()));
    m_table->setRecords(m_rows.size(), [rows = m_rows](std::size_t place, int column) {
        return scoreCell(rows[place], column);
    });
    emit exportsChanged();
}

std::vector<Export> MethodsView::exports() const {
    if (m_rows.empty()) {
        return {};
    }
    return {textExport(tr("Ranking of the methods (CSV)"), "ranking.csv",
                       [table = m_table] { return table->csv(); })};
}

void MethodsView::amend(SaliencyRequest& request) const {
    request.options = m_isOnSample ? SaliencyRequest().options : m_options;
    request.images = m_isOnSample ? stdStrings(session().request().sources) : request.images;
    request.output.clear();
    request.ranksMethods = true;
}

} // namespace loupe
