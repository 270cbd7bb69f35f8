#include "core/io/hub.h"

#include "core/base/text.h"
#include "core/checkpoint/folder.h"
#include "core/checkpoint/formats/shards.h"
#include "core/io/hub_cache.h"
#include "core/io/hub_client.h"

#include <fmt/format.h>

#include <QRegularExpression>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

constexpr std::string_view kHubScheme = "hf:";

/// One of some files, with whichever of its companions there are.
struct Wanted {
    std::span<const char* const> files;
    std::vector<const char*> companions;
    const char* noun;
};

struct HubName {
    std::string repository;
    std::string revision;
    std::vector<std::string> candidates; ///< the file that was named, or the usual ones
    const Wanted& wanted;
};

HubName parseHubName(const std::string& source, const Wanted& wanted) {
    // These become parts of paths, so no part may begin with a dot.
    static const QRegularExpression kName(QRegularExpression::anchoredPattern(
        R"(hf:(?://)?((?:\w[\w.-]*/)?\w[\w.-]*)((?:/\w[\w.+-]*)*)/?(?:@(\w[\w.-]*))?)"));
    const auto match = kName.match(QString::fromStdString(source));
    if (!match.hasMatch()) {
        throw Error("this is not the name of a Hugging Face model",
                    "Write hf:ORG/NAME, as in hf:timm/resnet18.a1_in1k.");
    }
    HubName name{match.captured(1).toStdString(),
                 match.hasCaptured(3) ? match.captured(3).toStdString() : "main",
                 {match.captured(2).mid(1).toStdString()},
                 wanted};
    if (name.candidates.front().empty()) {
        name.candidates.assign(wanted.files.begin(), wanted.files.end());
    }
    return name;
}

/// A model's folder, or the one file that was named.
Path locationIn(const Path& snapshot, const HubName& name) {
    return name.candidates.size() == 1 ? snapshot / name.candidates.front() : snapshot;
}

/// The shards of an index, which must have plain names, as they become paths in the cache.
std::vector<std::string> shardsOf(const Path& weights) {
    static const QRegularExpression kPlain(QRegularExpression::anchoredPattern(R"(\w[\w.+-]*)"));
    std::vector<std::string> shards;
    if (weights.string().ends_with(".index.json")) {
        for (const auto& [shard, tensors] : shardsIn(weights)) {
            if (!kPlain.match(QString::fromStdString(shard)).hasMatch()) {
                throw Error(
                    fmt::format("its index names the file {}, which is not in its folder", inQuotes(shard)));
            }
            shards.push_back(shard);
        }
    }
    return shards;
}

bool isOffline() {
    const std::string flag = lowerCase(qgetenv("HF_HUB_OFFLINE").toStdString());
    return flag == "1" || flag == "true" || flag == "yes" || flag == "on";
}

std::optional<Path> cachedSnapshot(const HubCache& cache, const HubName& name) {
    const Path snapshot = cache.snapshot(cache.commitOf(name.revision));
    const auto isWhole = [&](const std::string& file) {
        const Path weights = snapshot / file;
        return isFile(weights) && std::ranges::all_of(shardsOf(weights), [&](const std::string& shard) {
                   return isFile(weights.parent_path() / shard);
               });
    };
    return std::ranges::any_of(name.candidates, isWhole) ? std::optional(locationIn(snapshot, name))
                                                         : std::nullopt;
}

Path fetchSnapshot(const HubName& name, const HubCache& cache, const Progress& progress) {
    HubClient client(name.repository, progress);
    std::optional<RemoteFile> weights;
    for (const std::string& file : name.candidates) {
        weights = weights ? weights : client.lookUp(name.revision, file);
    }
    if (!weights) {
        throw Error(name.candidates.size() == 1
                        ? "the model has no such file"
                        : fmt::format("the model has no {} under the usual names", name.wanted.noun),
                    "Name its file, as in hf:ORG/NAME/model.gguf.");
    }
    const auto store = [&](const RemoteFile& file) {
        cache.store(file, progress, [&](const ByteSink& sink) { client.download(file, sink); });
    };
    // The weights come last, so that a snapshot which has them is whole.
    for (const auto* file : name.wanted.companions) {
        if (!cache.knows(weights->commit, file)) {
            const auto config = client.lookUp(weights->commit, file);
            config ? store(*config) : cache.noteMissing(weights->commit, file);
        }
    }
    store(*weights);
    for (const std::string& shard : shardsOf(cache.snapshot(weights->commit) / weights->name)) {
        const std::string file = Path(weights->name).replace_filename(shard);
        if (!isFile(cache.snapshot(weights->commit) / file)) {
            const auto remote = client.lookUp(weights->commit, file);
            if (!remote) {
                throw Error(fmt::format("the model lacks its shard {}", inQuotes(shard)),
                            "Tell its authors.");
            }
            store(*remote);
        }
    }
    cache.noteRevision(name.revision, weights->commit);
    return locationIn(cache.snapshot(weights->commit), name);
}

Path locate(const std::string& source, const Wanted& wanted, const Progress& progress,
            std::vector<std::string>& warnings) {
    if (!isHubName(source)) {
        return source;
    }
    return blaming(source, [&] {
        const HubName name = parseHubName(source, wanted);
        const HubCache cache(name.repository);
        const std::optional<Path> cached = cachedSnapshot(cache, name);
        if (isOffline()) {
            if (!cached) {
                throw Error("the model is not in the cache, and HF_HUB_OFFLINE forbids downloading it",
                            "Unset HF_HUB_OFFLINE.");
            }
            return *cached;
        }
        progress.report("Looking up " + name.repository);
        try {
            return fetchSnapshot(name, cache, progress);
        } catch (const HubUnreachable& error) {
            if (!cached) {
                throw;
            }
            warnings.push_back(
                fmt::format("Using the cached copy of {}, because {}.", name.repository, error.cause()));
            return *cached;
        }
    });
}

} // namespace

bool isHubName(std::string_view source) {
    return source.starts_with(kHubScheme);
}

Path locateModel(const std::string& source, const Progress& progress, std::vector<std::string>& warnings) {
    return locate(source, {usualWeightFiles(), {"config.json", "preprocessor_config.json"}, "weights"},
                  progress, warnings);
}

Path locateLanguageModel(const std::string& source, const Progress& progress,
                         std::vector<std::string>& warnings) {
    return locate(source,
                  {usualWeightFiles(),
                   {"config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json",
                    "vocab.txt", "vocab.json", "merges.txt"},
                   "weights"},
                  progress, warnings);
}

Path locateTokenizer(const std::string& source, const Progress& progress,
                     std::vector<std::string>& warnings) {
    constexpr std::array kFiles{"tokenizer.json", "vocab.txt", "vocab.json"};
    return locate(source, {kFiles, {"tokenizer_config.json", "merges.txt"}, "tokenizer"}, progress, warnings);
}

Checkpoint openSource(const std::string& source, const Progress& progress) {
    std::vector<std::string> warnings;
    Checkpoint checkpoint = openCheckpoint(locateModel(source, progress, warnings), progress);
    checkpoint.warnings.insert(checkpoint.warnings.end(), warnings.begin(), warnings.end());
    return checkpoint;
}

} // namespace loupe
