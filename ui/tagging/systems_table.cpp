#include "ui/tagging/systems_table.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/record_table.h"

namespace loupe {
namespace {

constexpr int kMostSystemsOnShow = 4;

RecordCell systemCell(const ScoredTagger& system, const Resampled* tested, int place) {
    const SpanMeasures micro = system.scores.total.measures();
    const std::array shares{micro.f,
                            tested == nullptr ? qQNaN() : tested->halfWidth,
                            micro.precision,
                            micro.recall,
                            system.scores.macro.f,
                            system.scores.accuracy,
                            tested == nullptr ? qQNaN() : tested->pValue.value_or(qQNaN())};
    if (place == 0) {
        return {shown(system.name)};
    }
    const double value = shares.at(place - 1);
    const bool isPValue = place == std::ssize(shares);
    return std::isnan(value)
               ? RecordCell()
               : RecordCell{QString::number(isPValue ? value : 100 * value, 'f', isPValue ? 3 : 2), value};
}

} // namespace

QWidget* makeSystemsTable(TaggingSession& session) {
    std::vector<RecordColumn> columns{{QObject::tr("System"), RecordColumn::Name}};
    for (const char* title : {"F1", "± 95%", "Precision", "Recall", "Macro F1", "Accuracy", "p"}) {
        columns.push_back({title, RecordColumn::Number, 84});
    }
    auto* table = new RecordTable(QObject::tr("Systems"), columns);
    QLabel* verdict = makeParagraph({}, "");
    QWidget* whole =
        framed(column({row({verdict}, 0, {12, 6, 12, 0}), row({table}, 0, {4, 0, 4, 1})}, 0), "top");
    whole->hide();
    QObject::connect(&session, &TaggingSession::changed, whole, [=, &session] {
        const ShownTagging& result = session.result();
        const int count =
            result.systems && result.systems->size() > 1 ? static_cast<int>(result.systems->size()) : 0;
        whole->setVisible(count > 0);
        table->setRecords(
            count, [systems = result.systems, comparison = result.comparison](std::size_t system, int place) {
                return systemCell(systems->at(system), comparison ? &comparison->resampled[system] : nullptr,
                                  place);
            });
        verdict->setVisible(result.comparison != nullptr);
        verdict->setText(result.comparison ? shown(result.comparison->verdicts.at(
                                                 std::max<std::size_t>(result.request.shownSystem, 1)))
                                           : QString());
        if (count > 0) {
            table->select(result.request.shownSystem);
            table->fitRows(kMostSystemsOnShow);
        }
    });
    QObject::connect(table, &RecordTable::recordChosen, &session, [&session](std::size_t system) {
        session.change([&](TaggingRequest& request) { request.shownSystem = system; });
    });
    return whole;
}

} // namespace loupe
