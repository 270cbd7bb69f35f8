#include "core/jobs/saliency/shard_lines.h"

#include "core/base/json.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/jobs/saliency/stored_line.h"

#include <fmt/ranges.h>

#include <fstream>
#include <ranges>
#include <set>

namespace loupe {
namespace {

constexpr std::size_t kMostNamedShards = 20;

/// "shard 2 of 4 is" or "shards 1, 3 of 4 are"
std::string shardsAre(const std::vector<std::size_t>& indexes, std::size_t count) {
    const std::string more = indexes.size() > kMostNamedShards
                                 ? fmt::format(" and {} more", indexes.size() - kMostNamedShards)
                                 : "";
    return fmt::format("shard{} {}{} of {} {}", indexes.size() == 1 ? "" : "s",
                       fmt::join(indexes | std::views::take(kMostNamedShards), ", "), more, count,
                       indexes.size() == 1 ? "is" : "are");
}

class ShardGathering {
public:
    void read(const std::string& file, const Progress& progress) {
        openFile(file); // which says why it cannot be read
        std::ifstream stream(file);
        std::size_t number = 0;
        for (std::string text; std::getline(stream, text);) {
            progress.report("Reading the shards", ++number);
            if (trimmed(text).empty()) {
                continue;
            }
            if (stream.eof() && !Json::accept(text)) {
                m_gaps.push_back(fmt::format("{} ends in the middle of a line", file));
                return;
            }
            blaming(fmt::format("{}, line {}", file, number), [&] { add(parseStoredLine(text, file)); });
        }
    }

    StoredFolder finish(const std::string& firstFile) {
        if (!m_run) {
            throw Error("there is no whole line of results", "Run the shard again.", firstFile);
        }
        findGaps();
        StoredFolder stored{.result = {.first = m_run->first, .second = m_run->second},
                            .settings = m_run->settings,
                            .gaps = m_gaps};
        for (auto& [place, judged] : m_pictures) {
            stored.result.first.add(std::move(judged.first));
            if (stored.result.second) {
                stored.result.second->add(std::move(judged.second));
            }
        }
        const std::vector<JudgedPicture>& all = stored.result.first.pictures;
        if (const auto lost = std::ranges::find_if_not(all, isFile, &JudgedPicture::picture);
            lost != all.end()) {
            stored.result.warnings.push_back(
                fmt::format("Some pictures are not here, such as {}. They are sought where the job ran, "
                            "beside its lines and one folder up.",
                            inQuotes(lost->picture)));
        }
        stored.result.first.tally.accuracy.unread = m_unread;
        if (m_unread > 0) {
            stored.result.warnings.push_back(
                fmt::format("The shards could not read {}, which their logs name.",
                            formatCount(static_cast<std::int64_t>(m_unread), "picture")));
        }
        return stored;
    }

private:
    struct Seen {
        std::size_t lines = 0;
        bool hasEnd = false;
    };

    void add(StoredLine line) {
        if (!m_run) {
            m_run = line.run;
        }
        if (const std::string difference = m_run->differenceTo(line.run); !difference.empty()) {
            throw Error("this is from another run than the lines before it: " + difference,
                        "Open the shards of one run.");
        }
        const std::size_t place = line.place ? line.place->place : m_pictures.size();
        if (m_pictures.contains(place) || (!line.place && !m_names.insert(line.judged.picture).second)) {
            throw Error(fmt::format("{} has a result already", inQuotes(line.judged.picture)),
                        "Give each shard once. Shard N of N is shard 0.");
        }
        m_pictures[place] = {std::move(line.judged), std::move(line.bySecond)};
        if (line.place) {
            const Shard& shard = line.place->shard;
            Seen& seen = m_shards[shard.index % shard.count];
            ++seen.lines;
            seen.hasEnd = seen.hasEnd || line.isLast;
            m_countsFromOne = m_countsFromOne || shard.index == shard.count;
            m_split = line.place;
        }
    }

    void findGaps() {
        if (!m_split) {
            return;
        }
        const std::size_t count = m_split->shard.count;
        std::vector<std::size_t> missing;
        std::vector<std::size_t> cutShort;
        for (std::size_t index = 0; index < std::min(count, m_split->pictures); ++index) {
            const std::size_t name = index == 0 && m_countsFromOne ? count : index;
            const auto seen = m_shards.find(index);
            if (seen == m_shards.end()) {
                missing.push_back(name);
            } else if (!seen->second.hasEnd) {
                cutShort.push_back(name);
            } else {
                m_unread += ((m_split->pictures - index + count - 1) / count) - seen->second.lines;
            }
        }
        if (!missing.empty()) {
            m_gaps.push_back(
                fmt::format("{} missing{}", shardsAre(missing, count),
                            missing.front() == 0 ? fmt::format(" (0 is also written {})", count) : ""));
        }
        if (!cutShort.empty()) {
            m_gaps.push_back(shardsAre(cutShort, count) + " cut short");
        }
    }

    std::optional<StoredRun> m_run;
    std::optional<ShardPlace> m_split;
    std::map<std::size_t, std::pair<JudgedPicture, JudgedPicture>> m_pictures;
    std::set<std::string> m_names;
    std::map<std::size_t, Seen> m_shards;
    bool m_countsFromOne = false;
    std::size_t m_unread = 0;
    std::vector<std::string> m_gaps;
};

} // namespace

bool looksLikeShardLines(const Path& path) {
    constexpr std::size_t kSniffed = 8192;
    try {
        const std::string head = isFile(path) ? openFile(path).head(kSniffed) : "";
        return contains(head, R"("image":)") && contains(head, R"("architecture":)") &&
               contains(head, R"("input_shape":)");
    } catch (const Error&) {
        return false;
    }
}

StoredFolder readShardLines(const std::vector<std::string>& files, const Progress& progress) {
    ShardGathering gathering;
    for (const std::string& file : files) {
        blaming(file, [&] { gathering.read(file, progress); });
    }
    return gathering.finish(files.front());
}

SaliencyRequest requestToContinue(SaliencyRequest request, const StoredFolder& stored) {
    const bool asksForMaps = !request.output.empty() || !request.raw.empty() || !request.figure.empty() ||
                             request.faithfulness || !request.shard.empty() ||
                             !request.options.method.empty() || !request.options.target.empty();
    if (asksForMaps || (!request.summarises && request.reports.empty())) {
        throw Error("this holds results, which serve only --summary and --report",
                    "Give one of those, without options for maps.", request.images.front());
    }
    if (!request.against.empty() && !stored.result.second) {
        throw Error("the shards ran with one model", "Run them again with --against, or leave it out.",
                    request.images.front());
    }
    request.modelOptions.overrides.merge(Overrides(stored.settings));
    request.images = {stored.result.first.pictures.front().picture};
    return request;
}

void requireModelOfShards(const SaliencyResult& loaded, const JudgedFolder& stored,
                          const Progress& progress) {
    constexpr std::size_t kChecked = 4;
    constexpr double kMostDifference = 0.02; // the shards may have run on a GPU
    const SaliencyModel& model = *loaded.model;
    const Error other(fmt::format("its predictions are not those in the shards, which {} made", stored.model),
                      "Give that model, with the same options.", loaded.request.model);
    if (model.labels.size() != stored.tally.classCount || model.classifier.task != stored.tally.task) {
        throw Error(other);
    }
    if (!hasTrueClass(stored.tally.task)) {
        return;
    }
    for (const JudgedPicture& judged : evenlySpaced(stored.pictures, kChecked)) {
        const ModelInput input =
            readSaliencyInput(judged.picture, model.recipe, loaded.request.stretch).input;
        if (std::abs(predict(model, input.values, progress).at(judged.top.index) - judged.top.probability) >
            kMostDifference) {
            throw Error(other);
        }
    }
}

} // namespace loupe
