#include "core/io/hub.h"

#include "core/base/text.h"
#include "core/io/hub_cache.h"
#include "core/io/hub_client.h"

#include <fmt/format.h>

#include <QRegularExpression>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

constexpr std::string_view kHubScheme = "hf:";
constexpr std::array kWeightFiles{"model.safetensors", "pytorch_model.bin"};
constexpr std::array kConfigFiles{"config.json", "preprocessor_config.json"};

struct HubName {
    std::string repository;
    std::string revision;
};

HubName parseHubName(const std::string& source) {
    // These become parts of paths, so no part may begin with a dot.
    static const QRegularExpression kName(
        QRegularExpression::anchoredPattern(R"(hf:(?://)?((?:\w[\w.-]*/)?\w[\w.-]*)/?(?:@(\w[\w.-]*))?)"));
    const auto match = kName.match(QString::fromStdString(source));
    if (!match.hasMatch()) {
        throw Error("this is not the name of a Hugging Face model",
                    "Write hf:ORG/NAME, as in hf:timm/resnet18.a1_in1k.");
    }
    return {match.captured(1).toStdString(), match.hasCaptured(2) ? match.captured(2).toStdString() : "main"};
}

bool isOffline() {
    const std::string flag = lowerCase(qgetenv("HF_HUB_OFFLINE").toStdString());
    return flag == "1" || flag == "true" || flag == "yes" || flag == "on";
}

std::optional<Path> cachedSnapshot(const HubCache& cache, const std::string& revision) {
    const Path snapshot = cache.snapshot(cache.commitOf(revision));
    const bool complete =
        std::ranges::any_of(kWeightFiles, [&](const char* name) { return isFile(snapshot / name); });
    return complete ? std::optional(snapshot) : std::nullopt;
}

Path fetchSnapshot(const HubName& name, const HubCache& cache, const Progress& progress) {
    HubClient client(name.repository, progress);
    std::optional<RemoteFile> weights;
    for (const auto* file : kWeightFiles) {
        weights = weights ? weights : client.lookUp(name.revision, file);
    }
    if (!weights) {
        throw Error(fmt::format("the model has neither {} nor {}", kWeightFiles[0], kWeightFiles[1]),
                    "Check its name, or download its checkpoint and open that.");
    }
    const auto store = [&](const RemoteFile& file) {
        cache.store(file, progress, [&](const ByteSink& sink) { client.download(file, sink); });
    };
    // The weights come last, so that a snapshot which has them is whole.
    for (const auto* file : kConfigFiles) {
        if (!cache.knows(weights->commit, file)) {
            const auto config = client.lookUp(weights->commit, file);
            config ? store(*config) : cache.noteMissing(weights->commit, file);
        }
    }
    store(*weights);
    cache.noteRevision(name.revision, weights->commit);
    return cache.snapshot(weights->commit);
}

} // namespace

bool isHubName(std::string_view source) {
    return source.starts_with(kHubScheme);
}

Path locateModel(const std::string& source, const Progress& progress, std::vector<std::string>& warnings) {
    if (!isHubName(source)) {
        return source;
    }
    return blaming(source, [&] {
        const HubName name = parseHubName(source);
        const HubCache cache(name.repository);
        const std::optional<Path> cached = cachedSnapshot(cache, name.revision);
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

} // namespace loupe
