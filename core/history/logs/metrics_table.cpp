#include "core/base/csv.h"
#include "core/base/ledger.h"
#include "core/base/text.h"
#include "core/history/logs/curves.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace loupe {
namespace {

constexpr std::array kStepColumns{
    "global_step", "trainer/global_step", "step", "steps", "_step", "iteration", "iter", "epoch", "epochs"};

bool isStepColumn(std::string_view name) {
    return std::ranges::count(kStepColumns, lowerCase(trimmed(name))) > 0;
}

std::size_t stepColumnOf(const CsvRow& header) {
    for (const std::string_view known : kStepColumns) {
        const auto found =
            std::ranges::find(header, known, [](const std::string& name) { return lowerCase(name); });
        if (found != header.end()) {
            return found - header.begin();
        }
    }
    throw Error("it has no column of steps", "Name one \"step\" or \"epoch\".");
}

class MetricsReader {
public:
    MetricsReader(CsvRow header, char separator) : m_header(std::move(header)), m_separator(separator) {
        m_header.resize(filledWidth(m_header));
        std::set<std::string> seen;
        for (std::string& name : m_header) {
            name = trimmed(name);
            if (!name.empty() && !seen.insert(name).second) {
                throw Error("two columns are named " + inQuotes(name), "Rename one of them.");
            }
        }
        m_stepColumn = stepColumnOf(m_header);
        m_epochColumn = std::ranges::find(m_header, "epoch", lowerCase) - m_header.begin();
        m_columns.resize(m_header.size());
    }

    void add(const CsvRow& row, std::size_t line) {
        if (filledWidth(row) > m_header.size()) {
            throw Error(fmt::format("line {} has {} cells, and the header has {}", line, filledWidth(row),
                                    m_header.size()),
                        "Give every column a name, and write decimals with a point.");
        }
        const std::string_view stepText = m_stepColumn < row.size() ? trimmed(row[m_stepColumn]) : "";
        const bool isEmpty =
            std::ranges::all_of(row, [](const std::string& cell) { return trimmed(cell).empty(); });
        if (isEmpty || stepText == m_header[m_stepColumn]) { // a resumed run repeats its header
            return;
        }
        const double step = numberIn(stepText, line).value_or(NAN);
        if (!std::isfinite(step)) {
            throw Error(
                fmt::format("line {} has {} for its {}", line, inQuotes(stepText), m_header[m_stepColumn]),
                "Give every row a number there.");
        }
        refuseStepsWithinEpochs(row, step, line);
        for (std::size_t column = 0; column < std::min(row.size(), m_header.size()); ++column) {
            const std::string_view text = trimmed(row[column]);
            if (column == m_stepColumn || m_header[column].empty() ||
                isOneOf(lowerCase(text), "na n/a #n/a none null -") || text.empty()) {
                continue;
            }
            if (const auto number = numberIn(text, line)) {
                addPoint(m_columns[column].curve, step, *number);
            } else {
                m_columns[column].hasText = true;
            }
        }
    }

    Log result() && {
        Log log;
        std::vector<std::string> ofText;
        for (std::size_t column = 0; column < m_header.size(); ++column) {
            if (m_columns[column].hasText) {
                ofText.push_back(m_header[column]);
            } else if (!m_columns[column].curve.steps.empty()) {
                curveNamed(log.curves, m_header[column]) = std::move(m_columns[column].curve);
            }
        }
        if (!ofText.empty()) {
            log.warnings.push_back("columns with text are not drawn: " + listNames(ofText));
        }
        return log;
    }

private:
    struct Column {
        Curve curve;
        bool hasText = false;
    };

    /// A run that is resumed appends its rows from an earlier step on.
    static void addPoint(Curve& curve, double step, double value) {
        if (!curve.steps.empty() && step < curve.steps.back()) {
            curve.steps.erase(std::ranges::lower_bound(curve.steps, step), curve.steps.end());
            curve.values.resize(curve.steps.size());
        }
        curve.add(step, value);
    }

    void refuseStepsWithinEpochs(const CsvRow& row, double step, std::size_t line) {
        const auto epoch = m_epochColumn < row.size() ? parseReal(trimmed(row[m_epochColumn])) : std::nullopt;
        if (!epoch) {
            return;
        }
        if (*epoch > m_lastEpoch && step < m_lastStep) {
            throw Error(fmt::format("its steps start again with each epoch, as on line {}", line),
                        "Add a column \"global_step\" that counts through the whole run.");
        }
        m_lastEpoch = *epoch;
        m_lastStep = step;
    }

    /// With a decimal comma, where that is not the separator.
    std::optional<double> numberIn(std::string_view text, std::size_t line) const {
        const std::size_t comma = text.find(',');
        if (comma == std::string_view::npos) {
            return parseReal(text);
        }
        std::string pointed(text);
        pointed[comma] = '.';
        const auto number = parseReal(pointed);
        if (number && m_separator != ';' && text.size() - comma == 4 && !text.starts_with("0,")) {
            throw Error(fmt::format("{} on line {} may be thousands or a decimal", inQuotes(text), line),
                        "Write numbers with a decimal point and no commas.");
        }
        return number;
    }

    CsvRow m_header;
    char m_separator;
    std::size_t m_stepColumn = 0;
    std::size_t m_epochColumn = 0;
    std::vector<Column> m_columns;
    double m_lastEpoch = NAN;
    double m_lastStep = NAN;
};

} // namespace

Log readMetricsTable(const Path& path) {
    constexpr std::uint64_t kLargest = 1ULL << 30;
    const std::string text = decodedText(readWholeFile(path, kLargest));
    const TableLayout layout = findTableLayout(text, ",;\t|", isStepColumn);
    CsvReader reader(text, layout.separator, Quoting::Rfc4180);
    CsvRow row;
    while (reader.next(row) && reader.line() < layout.headerLine) {
    }
    MetricsReader metrics(row, layout.separator);
    while (reader.next(row)) {
        metrics.add(row, reader.line());
    }
    return std::move(metrics).result();
}

} // namespace loupe
