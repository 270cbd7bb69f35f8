#include "core/text/input/fairseq_log.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <map>

namespace loupe {
namespace {

/// Room for the configuration that it prints first.
constexpr std::size_t kMostPreambleBytes = 1 << 18;
constexpr std::string_view kLineKinds = "STHD";

struct LogLine {
    std::size_t kind = 0; ///< in kLineKinds
    std::int64_t id = 0;
    std::string_view text;
};

/// As in "T-7<tab>text" and "D-7<tab>score<tab>text". An empty text may have lost its tab.
std::optional<LogLine> parseLogLine(std::string_view line) {
    const std::size_t kind =
        line.size() > 2 && line[1] == '-' ? kLineKinds.find(line[0]) : std::string_view::npos;
    if (kind == std::string_view::npos) {
        return std::nullopt;
    }
    const auto take = [&line] {
        const std::string_view cell = line.substr(0, line.find('\t'));
        line.remove_prefix(std::min(cell.size() + 1, line.size()));
        return trimmed(cell);
    };
    const std::optional<std::int64_t> id = parseInteger(take().substr(2));
    return id && (kind < 2 || parseReal(take())) ? std::optional(LogLine{kind, *id, line}) : std::nullopt;
}

} // namespace

bool isFairseqLog(std::string_view text) {
    bool hasHypothesis = false;
    forEachLine(text.substr(0, kMostPreambleBytes), [&](std::string_view line, std::size_t) {
        hasHypothesis = hasHypothesis || parseLogLine(line).value_or(LogLine()).kind >= 2;
    });
    return hasHypothesis;
}

void readFairseqLog(std::string_view text, TextFile& file, const Progress& progress) {
    std::map<std::int64_t, std::array<std::optional<std::string_view>, kLineKinds.size()>> sentences;
    std::array<bool, kLineKinds.size()> has{};
    forEachLine(text, [&](std::string_view line, std::size_t number) {
        progress.throwIfCancelled();
        if (const std::optional<LogLine> parsed = parseLogLine(line)) {
            std::optional<std::string_view>& known = sentences[parsed->id].at(parsed->kind);
            if (known && parsed->kind < 2) {
                throw Error(fmt::format("line {} repeats the id {}", number, parsed->id),
                            "Keep the log of one run.");
            }
            known = known.value_or(parsed->text);
            has.at(parsed->kind) = true;
        }
    });
    file.hasNames = true;
    file.segments = sentences.size();
    const auto ids = std::make_shared<Segments>();
    for (const auto& [id, lines] : sentences) {
        ids->add(std::to_string(id));
    }
    file.columns.push_back({"id", {ids}});
    using Part = std::pair<const char*, std::size_t>;
    for (const auto& [name, kind] : {Part{"source", 0}, {"reference", 1}, {"candidate", has[3] ? 3 : 2}}) {
        TextColumn column{name, {std::make_shared<Segments>()}};
        for (const auto& [id, lines] : sentences) {
            column.texts.front()->add(lines.at(kind).value_or(""));
            if (!lines.at(kind) && column.fault.empty()) {
                column.fault = fmt::format("it has no line {}-{}", kLineKinds[kind], id);
            }
        }
        if (has.at(kind)) {
            file.columns.push_back(std::move(column));
        }
    }
}

} // namespace loupe
