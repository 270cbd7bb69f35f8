#include "ui/checkpoint/checkpoint_records.h"

#include "ui/widgets/parts.h"
#include "ui/widgets/theme.h"

#include <cmath>
#include <set>

namespace loupe {
namespace {

RecordCell numberCell(double number, bool known) {
    return known ? RecordCell{shown(formatNumber(number)), number} : RecordCell();
}

} // namespace

RecordTable* makeFindingTable() {
    return new RecordTable(QObject::tr("Findings"), {{QObject::tr("Finding"), RecordColumn::Text, 150},
                                                     {QObject::tr("Tensor"), RecordColumn::Name, 190},
                                                     {QObject::tr("Detail")}});
}

void showFindings(RecordTable& table, const CheckpointSession& session) {
    QString nothing = QObject::tr("The check was stopped before it found anything. F5 runs it again.");
    if (session.isSurveying()) {
        nothing = QObject::tr("Checking the values…");
    } else if (session.isSurveyComplete()) {
        nothing = QObject::tr(
            "Nothing found: no NaN or infinity, no constant tensor, no dead or outlier "
            "channel, no float16 overflow, no negative variance, no wrong checksum and no unsafe call.");
    }
    table.setRecords(
        session.findings().size(),
        [findings = session.findings()](std::size_t record, int column) -> RecordCell {
            const Finding& finding = findings[record];
            if (column == 0) {
                return {.text = shown(finding.id), .icon = findingIcon(finding.isError)};
            }
            return {shown(column == 1 ? finding.subject() : finding.message)};
        },
        nothing);
}

RecordTable* makeChangeTable() {
    return new RecordTable(QObject::tr("Changes"), {{QObject::tr("Tensor"), RecordColumn::Name},
                                                    {QObject::tr("Relative L2"), RecordColumn::Bar, 100},
                                                    {QObject::tr("Max abs"), RecordColumn::Number, 80},
                                                    {QObject::tr("Cosine"), RecordColumn::Number, 76},
                                                    {QObject::tr("Note"), RecordColumn::Text, 110}});
}

void showChanges(RecordTable& table, const CheckpointSession& session) {
    const std::shared_ptr<const Diff>& diff = session.diff();
    if (!diff) {
        return table.setRecords(0, {},
                                session.isComparing()
                                    ? QObject::tr("Comparing the values…")
                                    : QObject::tr("The comparison was stopped. F5 runs it again."));
    }
    double largest = 0;
    for (const Change& change : diff->changes) {
        largest = std::isfinite(change.distance.relativeL2()) && change.role == diff->changes.front().role
                      ? std::max(largest, change.distance.relativeL2())
                      : largest;
    }
    table.setRecords(
        diff->changes.size() - diff->count(Change::Kind::Same),
        [diff, largest](std::size_t record, int column) -> RecordCell {
            const Change& change = diff->changes[record];
            const Distance& distance = change.distance;
            const bool measured = change.kind == Change::Kind::Changed;
            switch (column) {
            case 0:
                return {.text = shown(change.name()),
                        .icon = distance.nonFiniteChanges > 0 ? findingIcon(true) : QIcon()};
            case 1:
                return measured
                           ? RecordCell{shown(formatNumber(distance.relativeL2())), distance.relativeL2(),
                                        distance.relativeL2() / std::min(largest, 1.0)}
                           : RecordCell();
            case 2:
                return numberCell(distance.maxAbs(), measured);
            case 3:
                return measured && !std::isnan(distance.cosine())
                           ? RecordCell{QString::number(distance.cosine(), 'f', 5), distance.cosine()}
                           : RecordCell();
            default:
                return {shown(remarkOn(change))};
            }
        },
        session.diffOptions().tolerance > 0 ? QObject::tr("Every tensor is equal, within the tolerance.")
                                            : QObject::tr("Every tensor is exactly equal."));
}

RecordTable* makeSettingTable() {
    return new RecordTable(QObject::tr("Settings"), {{QObject::tr("Setting"), RecordColumn::Name, 215},
                                                     {QObject::tr("Value")},
                                                     {QObject::tr("In B")},
                                                     {QObject::tr("Meaning")},
                                                     {QObject::tr("File"), RecordColumn::Text, 88}});
}

void showSettings(RecordTable& table, const CheckpointSession& session) {
    using Row = std::array<QString, 5>;
    std::vector<Row> rows;
    std::set<std::pair<std::string_view, std::string_view>> changed;
    for (const auto& [name, a, b, source] :
         session.diff() ? std::span(session.diff()->settings) : std::span<const SettingChange>()) {
        changed.emplace(source, name);
        rows.push_back(
            {shown(name), shown(a.value_or("(absent)")), shown(b.value_or("(absent)")), {}, shown(source)});
    }
    for (const auto& [source, name, value, meaning] : session.current()->listing->settings) {
        if (!changed.contains({source, name})) {
            rows.push_back({shown(name), shown(value), session.diff() ? QObject::tr("the same") : QString(),
                            shown(meaning), shown(source)});
        }
    }
    for (int column = 2; column < std::ssize(Row()); ++column) {
        table.setColumnHidden(
            column, std::ranges::all_of(rows, [&](const Row& row) { return row[column].isEmpty(); }));
    }
    table.setRecords(
        rows.size(), [rows](std::size_t record, int column) { return RecordCell{rows[record][column]}; },
        QObject::tr("The file holds nothing but tensors, and no config lies beside it."));
}

} // namespace loupe
