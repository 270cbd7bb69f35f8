#include "core/jobs/identify.h"

#include "core/base/lists.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/batch/building/sounds.h"
#include "core/batch/reading/saved_batches.h"
#include "core/generation/text_families.h"
#include "core/history/run_files.h"
#include "core/hub/hub.h"
#include "core/image/qt/picture_folder.h"
#include "core/jobs/saliency/saliency_input.h"
#include "core/jobs/saliency/shard_lines.h"
#include "core/tagging/reading/score_file.h"
#include "core/tagging/reading/tag_file.h"
#include "core/tagging/tagger.h"
#include "core/text/input/column_names.h"
#include "core/tokenizer/tokenizer.h"

namespace loupe {
namespace {

/// Only so many checkpoints are opened to see whether they hold a batch or tags' scores, and the last.
constexpr std::size_t kMostOpened = 4;
constexpr std::size_t kSniffedTextBytes = 1024;

bool hasExtension(const Path& path, std::initializer_list<std::string_view> extensions) {
    return std::ranges::count(extensions, suffixOf(path)) > 0;
}

bool isNamedLikeTable(const Path& path) {
    return hasExtension(path, {".xlsx", ".xls", ".parquet"});
}

bool isNamedLikeText(const Path& path) {
    return isNamedLikeTable(path) || hasExtension(path, {".txt", ".csv", ".tsv", ".jsonl", ".ndjson"});
}

bool isNamedLikeCheckpoint(const Path& path) {
    return hasExtension(
        path, {".pt", ".pth", ".th", ".ckpt", ".bin", ".safetensors", ".tar", ".pt2", ".onnx", ".gguf"});
}

/// Such files come along when the contents of a model's folder are dropped, and are found beside the weights.
bool isModelConfig(const std::string& source) {
    return source.ends_with("config.json") || hasExtension(source, {".yaml", ".yml", ".pdmodel", ".info"});
}

FileFacts factsOf(const std::string& source, bool opensCheckpoint) {
    if (isHubName(source)) {
        return {.isOnHub = true};
    }
    const Path path = source;
    if (looksLikeShardLines(path)) {
        return {.isShardLines = true};
    }
    FileFacts facts{.isFolder = isFolder(path),
                    .isText = looksLikeText(path),
                    .isArray = looksLikeArray(path),
                    .isCheckpoint = looksLikeCheckpoint(path),
                    .isGraph = hasExtension(path, {".onnx", ".pt2"}),
                    .isRun = looksLikeRun(path),
                    .isSound = isNamedLikeSound(path)};
    if (!facts.isCheckpoint && !(facts.isText && isNamedLikeText(path))) {
        facts.isPicture = isNamedLikePicture(path) || looksLikePicture(path);
    }
    if (facts.isPicture) {
        return facts;
    }
    facts.isTokenizer = looksLikeTokenizer(path);
    if (facts.isFolder || facts.isCheckpoint) {
        const TextHead head = headOfFolder(path);
        facts.isGenerator = head == TextHead::NextToken;
        facts.isTextModel = head != TextHead::Other;
        facts.isAdapter = isAdapterFolder(path);
    }
    if (opensCheckpoint) {
        facts.isBatch = looksLikeBatch(path);
        facts.isTagger = looksLikeTagger(path);
        facts.hasTags = glimpseTagFile(path).isTagFile;
        facts.hasTagScores = looksLikeScoreFile(path);
    }
    return facts;
}

/// When all of a sharded model's files are dropped, its index stands for them.
void keepOnlyIndexes(std::vector<std::string>& checkpoints) {
    static const NameFilter kShard(R"(-of-\d+\.\w+$|\.distcp$)");
    for (const std::string& source : std::vector(checkpoints)) {
        if (source.ends_with(".index.json") || source.ends_with("/.metadata")) {
            std::erase_if(checkpoints, [&](const std::string& other) {
                return Path(other).parent_path() == Path(source).parent_path() && kShard.matches(other);
            });
        }
    }
}

void sortByKind(const std::vector<std::string>& sources, bool hasModel, Identified& files) {
    std::vector<std::string> arrays;
    std::vector<std::string> unknown;
    for (const std::string& source : sources) {
        const FileFacts& facts = files.facts.at(source);
        const bool isPlainlyText = facts.isText && isNamedLikeText(source);
        const bool isCheckpoint =
            facts.isOnHub || facts.isCheckpoint || (isNamedLikeCheckpoint(source) && !facts.isPicture);
        if (facts.isArray) {
            arrays.push_back(source);
        } else if (isCheckpoint && !isPlainlyText) {
            files.checkpoints.push_back(source);
        } else if (facts.isPicture || facts.isShardLines) {
            files.pictures.push_back(source);
        } else if (facts.isText || isNamedLikeText(source)) {
            files.texts.push_back(source);
        } else {
            unknown.push_back(source);
        }
    }
    if (!files.checkpoints.empty() || !files.pictures.empty() || !arrays.empty()) {
        append(unknown, std::exchange(files.texts, {}));
    } else if (!files.texts.empty() && !unknown.empty()) {
        files.texts = sources; // in their order, which tells the reference
        return;
    }
    append(arrays, unknown);
    // A shard that failed at its start leaves an empty file.
    const bool hasShards = std::ranges::any_of(
        files.pictures, [&](const std::string& source) { return files.facts.at(source).isShardLines; });
    for (const std::string& source : arrays) {
        if (hasModel || hasShards || !files.checkpoints.empty()) {
            files.pictures.push_back(source);
        } else {
            files.checkpoints.push_back(source);
        }
    }
    keepOnlyIndexes(files.checkpoints);
}

bool isTrainingRun(const Identified& files, const std::vector<FileFacts>& all) {
    const auto isStep = [](const FileFacts& facts) {
        return facts.isCheckpoint && !facts.isArray && !facts.isGraph && !facts.isBatch &&
               !facts.hasTagScores;
    };
    const auto isOfRun = [&](const FileFacts& facts) {
        return (facts.isRun && !facts.isBatch) || isStep(facts);
    };
    if (all.size() >= 2 && std::ranges::all_of(all, isStep)) {
        // Two are compared. With one adapter, a third asks whether it was merged.
        return all.size() >= 3 && std::ranges::count_if(files.checkpoints, [](const Path& path) {
                                      return path.stem() == "adapter_model" ||
                                             isFile(path / "adapter_config.json");
                                  }) != 1;
    }
    return std::ranges::any_of(all, &FileFacts::isRun) && std::ranges::all_of(all, isOfRun);
}

std::string jobShownBy(const Identified& files) {
    std::vector<FileFacts> all;
    for (const auto* kind : {&files.checkpoints, &files.pictures, &files.texts}) {
        for (const std::string& source : *kind) {
            all.push_back(files.facts.at(source));
        }
    }
    if (all.empty()) {
        return {};
    }
    if (std::ranges::any_of(all, &FileFacts::isShardLines)) {
        return "saliency";
    }
    if (isTrainingRun(files, all)) {
        return "history";
    }
    const auto isForBatches = [](const FileFacts& facts) { return facts.isSound || facts.isBatch; };
    const auto isVocabularyFile = [](const FileFacts& facts) { return facts.isTokenizer && !facts.isFolder; };
    if (isForBatches(all.front()) || isForBatches(all.back()) ||
        (all.size() <= 2 && std::ranges::any_of(all, isVocabularyFile))) {
        return "batch";
    }
    if (std::ranges::any_of(all, [](const FileFacts& facts) {
            return facts.isTagger || facts.hasTags || facts.hasTagScores;
        })) {
        return "tagging";
    }
    const auto generators = std::ranges::count_if(all, [](const FileFacts& facts) {
        return facts.isOnHub || (facts.mayBeModel() && facts.isGenerator);
    });
    const auto texts = std::ranges::count_if(all, &FileFacts::isText);
    if (all.size() == 2 && texts == 1 && all.front().isTextModel && !all.front().isGenerator) {
        return "prompt";
    }
    // With one text, a name on the hub may as well be a tagger's or a tokenizer's.
    const bool lacksOnlyReferences = texts == 1 && std::ranges::none_of(all, &FileFacts::isOnHub);
    return generators > 0 && (texts == 2 || lacksOnlyReferences) && generators + texts == std::ssize(all)
               ? "text"
               : "";
}

} // namespace

Identified identify(std::vector<std::string> sources, const IdentifyOptions& options,
                    const Progress& progress) {
    if (options.isOrderChance) {
        putReferencesFirst(sources);
    }
    if (sources.size() > 1) {
        std::erase_if(sources,
                      [](const std::string& source) { return !isHubName(source) && isModelConfig(source); });
    }
    Identified files;
    for (std::size_t place = 0; place < sources.size(); ++place) {
        progress.report("Looking at the files", place, sources.size());
        std::string& source = sources[place];
        if (!isHubName(source)) {
            source = absolutePathOf(source.empty() ? "." : source).string();
        }
        files.facts.try_emplace(source, factsOf(source, place < kMostOpened || place + 1 == sources.size()));
    }
    sortByKind(sources, options.hasModel, files);
    files.job = jobShownBy(files);
    return files;
}

Path absolutePathOf(const Path& given) {
    const Path path = std::filesystem::absolute(given).lexically_normal();
    return path.has_filename() ? path : path.parent_path();
}

bool looksLikeText(const Path& path) {
    try {
        const std::string head = isFile(path) ? openFile(path).head(kSniffedTextBytes) : "";
        return !head.empty() && (hasUtf16Mark(head) || isNamedLikeTable(path) ||
                                 std::ranges::none_of(head, [](unsigned char byte) { return byte < '\t'; }));
    } catch (const Error&) {
        return false;
    }
}

void putReferencesFirst(std::vector<std::string>& sources) {
    std::ranges::stable_partition(sources, [](const Path& source) {
        return isNamedLikeReference(source.filename().string()) && looksLikeText(source);
    });
}

} // namespace loupe
