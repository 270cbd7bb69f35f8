#include "core/hub/hub.h"

#include "core/base/json.h"
#include "core/base/lists.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/folder.h"
#include "core/checkpoint/formats/formats.h"
#include "core/checkpoint/formats/shards.h"
#include "core/hub/hub_cache.h"
#include "core/hub/hub_client.h"
#include "core/hub/hub_environment.h"

#include <fmt/format.h>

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

/// A file to look for, and what the name stands for if it is there.
struct Candidate {
    Path file;
    Path location;
};

/// A path may be a file's or a folder's.
std::vector<Candidate> candidatesFor(const HubName& name, const Wanted& wanted) {
    std::vector<Candidate> candidates;
    if (!name.path.empty()) {
        candidates.push_back({name.path, name.path});
    }
    for (const char* file : wanted.files) {
        candidates.push_back({Path(name.path) / file, name.path});
    }
    return candidates;
}

Path locationIn(const Path& snapshot, const Candidate& found) {
    return found.location.empty() ? snapshot : snapshot / found.location;
}

/// The files that cannot be done without, relative to the weights' folder.
std::vector<std::string> shardsOf(const Path& weights) {
    std::vector<std::string> shards = ggufShardNames(weights.filename());
    if (weights.string().ends_with(".index.json")) {
        for (const auto& [shard, tensors] : shardsIn(weights)) {
            if (!isPlainHubPath(shard)) {
                throw Error(
                    fmt::format("its index names the file {}, which is not in its folder", inQuotes(shard)));
            }
            shards.push_back(shard);
        }
    }
    return shards;
}

std::optional<Path> cachedSnapshot(const HubCache& cache, const HubName& name, const Wanted& wanted) {
    const Path snapshot = cache.snapshot(cache.commitOf(name.revision));
    for (const Candidate& candidate : candidatesFor(name, wanted)) {
        const Path weights = snapshot / candidate.file;
        const auto isHere = [&](const std::string& shard) { return isFile(weights.parent_path() / shard); };
        if (isFile(weights) && std::ranges::all_of(shardsOf(weights), isHere)) {
            return locationIn(snapshot, candidate);
        }
    }
    return std::nullopt;
}

class SnapshotFetcher {
public:
    SnapshotFetcher(const HubName& name, const HubCache& cache, bool hasCopy, const Progress& progress)
        : m_name(name), m_cache(cache), m_client(name, !hasCopy, progress), m_progress(progress) {}

    Path fetch(const Wanted& wanted) {
        for (const Candidate& candidate : candidatesFor(m_name, wanted)) {
            if (const auto weights = m_client.lookUp(m_name.revision, candidate.file).file) {
                fetchWith(*weights, wanted);
                m_cache.noteRevision(m_name.revision, weights->commit);
                return locationIn(m_cache.snapshot(weights->commit), candidate);
            }
        }
        throw Error(m_name.path.empty()
                        ? fmt::format("the model has no {} under the usual names", wanted.noun)
                        : "the model has no such file",
                    "Name its file, as in hf:ORG/NAME/model.gguf.");
    }

private:
    void fetchWith(const RemoteFile& weights, const Wanted& wanted) {
        // The weights come last, so that a snapshot which has them is whole.
        for (const auto* file : wanted.companions) {
            fetchBeside(weights, file);
        }
        if (isFile(m_cache.snapshot(weights.commit) /
                   Path(weights.name).replace_filename("adapter_config.json")) &&
            !fetchBeside(weights, "adapter_model.safetensors")) {
            fetchBeside(weights, "adapter_model.bin");
        }
        if (isFile(m_cache.snapshot(weights.commit) / Path(weights.name).replace_filename("modules.json"))) {
            fetchLaterModules(weights);
        }
        store(weights);
        for (const std::string& shard : shardsOf(m_cache.snapshot(weights.commit) / weights.name)) {
            if (!fetchBeside(weights, shard)) {
                throw Error(fmt::format("the model lacks its shard {}", inQuotes(shard)),
                            "Tell its authors.");
            }
        }
    }

    /// sentence-transformers keeps the layers after its encoder in folders of their own.
    void fetchLaterModules(const RemoteFile& weights) {
        static const NameFilter kModuleFolder(R"(^\d+_\w+$)");
        const Path list =
            m_cache.snapshot(weights.commit) / Path(weights.name).replace_filename("modules.json");
        for (const Json& module : readJsonFile(list)) {
            const Json& path = member(module, "path");
            const std::string folder = path.is_string() ? path.get<std::string>() : "";
            if (kModuleFolder.matches(folder) && !fetchBeside(weights, folder + "/model.safetensors")) {
                fetchBeside(weights, folder + "/pytorch_model.bin");
            }
        }
    }

    /// Returns whether there is such a file.
    bool fetchBeside(const RemoteFile& weights, const std::string& name) {
        const std::string file = Path(weights.name).replace_filename(name);
        if (!m_cache.knows(weights.commit, file)) {
            const HubClient::Answer answer = m_client.lookUp(weights.commit, file);
            if (answer.file) {
                store(*answer.file);
            } else if (answer.isKnownMissing) {
                m_cache.noteMissing(weights.commit, file);
            }
        }
        return isFile(m_cache.snapshot(weights.commit) / file);
    }

    void store(const RemoteFile& file) {
        m_cache.store(file, m_progress, [&](const ByteSink& sink) { m_client.download(file, sink); });
    }

    const HubName& m_name;
    const HubCache& m_cache;
    HubClient m_client;
    const Progress& m_progress;
};

/// The tokenizer's files and the config, which names its class.
std::vector<const char*> withTokenizerFiles(std::vector<const char*> others) {
    others.insert(others.end(),
                  {"config.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
                   "merges.txt", "chat_template.jinja", "chat_template.json", "generation_config.json"});
    return others;
}

Path locate(const std::string& source, const Wanted& wanted, const Progress& progress,
            std::vector<std::string>& warnings) {
    if (!isHubName(source)) {
        return source;
    }
    return blaming(source, [&] {
        const HubName name = parseHubName(source);
        const HubCache cache(name);
        const std::optional<Path> cached = cachedSnapshot(cache, name, wanted);
        if (const std::string variable = hubOfflineVariable(); !variable.empty()) {
            if (!cached) {
                throw Error(
                    fmt::format("the model is not in the cache, and {} forbids downloading it", variable),
                    fmt::format("Unset {}.", variable));
            }
            return *cached;
        }
        progress.report("Looking up " + name.repository);
        try {
            return SnapshotFetcher(name, cache, cached.has_value(), progress).fetch(wanted);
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
    return locate(source,
                  {usualWeightFiles(),
                   {"config.json", "preprocessor_config.json", "processor_config.json", "adapter_config.json",
                    "modules.json"},
                   "weights"},
                  progress, warnings);
}

Path locateLanguageModel(const std::string& source, const Progress& progress,
                         std::vector<std::string>& warnings) {
    return locate(source,
                  {usualWeightFiles(),
                   withTokenizerFiles({"adapter_config.json", "tokenizer.json", "vocab.txt", "vocab.json"}),
                   "weights"},
                  progress, warnings);
}

std::optional<Path> cachedModel(const std::string& repository) {
    try {
        const HubName name = parseHubName(std::string(kHubScheme) + repository);
        return cachedSnapshot(HubCache(name), name, {usualWeightFiles(), {}, "weights"});
    } catch (const Error&) {
        return std::nullopt;
    }
}

Path locateTokenizer(const std::string& source, const Progress& progress,
                     std::vector<std::string>& warnings) {
    constexpr std::array kFiles{"tokenizer.json", "vocab.txt", "vocab.json"};
    return locate(source, {kFiles, withTokenizerFiles({}), "tokenizer"}, progress, warnings);
}

Checkpoint openSource(const std::string& source, const Progress& progress) {
    std::vector<std::string> warnings;
    Checkpoint checkpoint = openCheckpoint(locateModel(source, progress, warnings), progress);
    append(checkpoint.warnings, warnings);
    return checkpoint;
}

} // namespace loupe
