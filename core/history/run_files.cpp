#include "core/history/run_files.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/folder.h"
#include "core/checkpoint/optimizer/slot_names.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <set>

namespace loupe {
namespace {

namespace fs = std::filesystem;

/// In natural order, without hidden ones.
std::vector<Path> entriesOf(const Path& folder) {
    std::vector<Path> entries;
    std::error_code ignored; // a running job deletes its old checkpoints
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        if (!entry.path().filename().string().starts_with('.')) {
            entries.push_back(entry.path());
        }
    }
    std::ranges::sort(entries, isNaturallyBefore,
                      [](const Path& path) -> const std::string& { return path.native(); });
    return entries;
}

bool isNamedAsStep(const Path& folder) {
    static const NameFilter kName(R"(^(tmp-)?(checkpoint|global_step)[-_]?\d+$)");
    return kName.matches(folder.filename().string());
}

/// Shards and their index are one checkpoint, and so are TensorFlow's files.
bool isLooseSave(const Path& file) {
    static const NameFilter kName(
        R"((?i)\.(pt|pth|ckpt|safetensors|bin|pth\.tar|pt\.tar|tar|npz|pkl|pdparams|h5|hdf5|keras|joblib|msgpack|index|gguf|chkpt|model)$)");
    static const NameFilter kSurely(R"((?i)\.(pt|pth|ckpt|safetensors|pth\.tar)$)");
    const std::string name = file.filename();
    if (!file.has_extension() && !isTrainingFile(name)) {
        std::string head(2, 0);
        std::ifstream(isFile(file) ? file : Path()).read(head.data(), 2);
        return (head == "PK" || head == "\x80\x02") && looksLikeCheckpoint(file); // as torch.save begins
    }
    if (!kName.matches(name) || (isTrainingFile(name) && !name.starts_with("optimizer"))) {
        return false;
    }
    return kSurely.matches(name) || looksLikeCheckpoint(file);
}

bool isEventFile(const Path& file) {
    return contains(file.filename().string(), "tfevents") && file.extension() != ".profile-empty";
}

bool isMetricsTable(const Path& file) {
    static const NameFilter kName(
        R"((?i)^((train|training|run)[-_])?(metrics|results|summary|logs?|history|progress|loss(es)?)\.[ct]sv$)");
    if (file.filename() == "training.log") { // Keras's manual calls its table so, and others their text
        std::string head(6, 0);
        std::ifstream(file).read(head.data(), 6);
        return head == "epoch,";
    }
    return kName.matches(file.filename().string());
}

class RunFinder {
public:
    explicit RunFinder(const Progress& progress) : m_progress(progress) {}

    void addNamed(const Path& given) {
        const Path path = given.has_filename() ? given : given.parent_path();
        if (isFolder(path)) {
            const std::size_t before = m_files.saves.size();
            search(path, 0);
            const bool isOneSave =
                std::all_of(m_files.saves.begin() + static_cast<std::ptrdiff_t>(before), m_files.saves.end(),
                            [&](const SavedFile& save) {
                                return save.path == path || save.path == optimizerFileIn(path);
                            });
            if (isOneSave && m_files.saves.size() > before) {
                m_files.saves[before].isNamed = true;
            }
            return;
        }
        blaming(path, [&] { openFile(path); });
        const std::string extension = suffixOf(path);
        if (isEventFile(path) || isOneOf(extension, ".csv .tsv .log .txt") ||
            (extension == ".json" && !looksLikeCheckpoint(path))) {
            auto& ofText = extension == ".json" ? m_files.trainerStates : m_files.tables;
            (isEventFile(path) ? m_files.eventFiles : ofText).push_back(path);
            m_files.namedLogs.push_back(path);
            return;
        }
        addSave(path, true);
        if (std::ranges::count(usualWeightFiles(), path.filename().string()) > 0) {
            const Path folder = fs::absolute(path).parent_path();
            addOptimizerIn(path.parent_path());
            addLog(folder / "trainer_state.json");
        }
    }

    RunFiles result() && { return std::move(m_files); }

private:
    void addSave(const Path& path, bool isNamed = false) {
        if (m_files.saves.size() >= kMostSaves) {
            throw Error("it has more checkpoints than the limit of " + formatCount(kMostSaves),
                        "Name some of them.", path.parent_path());
        }
        std::error_code ignored;
        if (m_seen.insert(fs::weakly_canonical(path, ignored)).second) {
            m_files.saves.push_back({path, isNamed});
        }
    }

    void addOptimizerIn(const Path& folder) {
        if (const Path optimizer = optimizerFileIn(folder); !optimizer.empty()) {
            addSave(optimizer);
        }
    }

    void addLog(const Path& file) {
        if (isEventFile(file)) {
            m_files.eventFiles.push_back(file);
        } else if (isMetricsTable(file)) {
            m_files.tables.push_back(file);
        } else if (file.filename() == "trainer_state.json" && isFile(file)) {
            m_files.trainerStates.push_back(file);
        }
    }

    void search(const Path& folder, int depth) {
        constexpr int kDeepest = 4;
        constexpr std::size_t kMostFolders = 20'000;
        m_progress.throwIfCancelled();
        if (++m_folderCount > kMostFolders) {
            throw Error("it has more folders than the limit of " + formatCount(kMostFolders),
                        "Name the folder of one run.", folder.parent_path());
        }
        const std::vector<Path> entries = entriesOf(folder);
        const auto hasContent = [](const Path& entry) {
            return isFolder(entry) || (isLooseSave(entry) && !isTrainingFile(entry.filename()));
        };
        const bool isIncomplete = isFile(folder / "__0_0.distcp") ||
                                  (isNamedAsStep(folder) && std::ranges::none_of(entries, hasContent));
        const bool isSave = hasWeights(folder) || isIncomplete;
        if (isSave) {
            addSave(folder);
            addOptimizerIn(folder);
        }
        // A link such as "latest" or "last.ckpt" comes after what it points to, and so is not counted.
        for (const bool takesLinks : {false, true}) {
            for (const Path& entry : entries) {
                std::error_code ignored;
                if (fs::is_symlink(entry, ignored) != takesLinks) {
                    continue;
                }
                if (!isFolder(entry)) {
                    addLog(entry);
                    if ((!isSave || isNumberedBesideFinal(entry, depth)) && isLooseSave(entry)) {
                        addSave(entry);
                    }
                } else if (depth < kDeepest && !(isSave && isNamedAsStep(folder)) &&
                           !isOneOf(entry.filename().string(), "wandb node_modules venv __pycache__") &&
                           m_entered.insert(fs::weakly_canonical(entry, ignored)).second) {
                    search(entry, depth + 1);
                }
            }
        }
    }

    /// A script's own checkpoints, in the folder where it also saved the finished model.
    static bool isNumberedBesideFinal(const Path& file, int depth) {
        static const NameFilter kName(R"((?i)(checkpoint|ckpt|epoch|step|iter)[-_=]?\d)");
        return depth == 0 && kName.matches(file.filename().string());
    }

    const Progress& m_progress;
    RunFiles m_files;
    std::set<Path> m_seen;
    std::set<Path> m_entered;
    std::size_t m_folderCount = 0;
};

/// Without the logs that grow beside a finished model.
std::vector<Path> filesOfSave(const Path& save) {
    if (!isFolder(save)) {
        return {save};
    }
    std::vector<Path> files{save / ".metadata"};
    for (const Path& entry : entriesOf(save)) {
        if (!isFolder(entry) && !isEventFile(entry) &&
            !isOneOf(entry.extension().string(), ".log .txt .csv .out")) {
            files.push_back(entry);
        }
    }
    return files;
}

} // namespace

bool hasWeights(const Path& folder) {
    return isFile(folder / ".metadata") || isDeepSpeedFolder(folder) ||
           (isNamedAsStep(folder) && !latestDeepSpeedStep(folder).empty()) ||
           std::ranges::any_of(usualWeightFiles(), [&](const char* name) { return isFile(folder / name); });
}

RunFiles findRunFiles(const std::vector<Path>& sources, const Progress& progress) {
    RunFinder finder(progress);
    for (const Path& source : sources) {
        finder.addNamed(source);
    }
    return std::move(finder).result();
}

bool looksLikeRun(const Path& path) {
    if (!isFolder(path)) {
        return isEventFile(path) || path.filename() == "trainer_state.json" ||
               path.filename() == "metrics.csv";
    }
    try {
        static const NameFilter kCounted(
            R"((?i)(checkpoint|ckpt|epoch|step|iter|model|weights|net)\w*[-_=.]?\d|^\d+(\.|$))");
        const RunFiles files = findRunFiles({path});
        const auto counted = std::ranges::count_if(files.saves, [&](const SavedFile& save) {
            return !save.isNamed && save.path != path && !contains(save.path.filename().string(), "-of-") &&
                   kCounted.matches(save.path.lexically_relative(path).string());
        });
        const bool isModel = looksLikeCheckpoint(path);
        const bool hasStepFolder = std::ranges::any_of(files.saves, [&](const SavedFile& save) {
            return save.path != path && isNamedAsStep(save.path);
        });
        return hasStepFolder ||
               (isModel ? counted >= 2 : counted >= 1 || files.hasLogs() || files.saves.size() >= 2);
    } catch (const std::exception&) {
        return false;
    }
}

std::string fingerprintOf(const Path& save) {
    std::string print;
    for (const Path& file : filesOfSave(save)) {
        struct stat status{};
        if (::stat(file.c_str(), &status) == 0) {
            // The time of the last change cannot be set back, as that of the last write can.
            print += fmt::format("{} {} {} {}.{} {}.{}\n", fs::absolute(file).string(), status.st_ino,
                                 status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                 status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
        }
    }
    return print;
}

std::string fingerprintOf(const RunFiles& files) {
    std::string print;
    for (const SavedFile& save : files.saves) {
        print += save.path.string();
        print += fingerprintOf(save.path);
    }
    for (const auto* logs : {&files.eventFiles, &files.tables, &files.trainerStates}) {
        for (const Path& log : *logs) {
            print += fingerprintOf(log);
        }
    }
    return print;
}

double secondsSinceWritten(const Path& save) {
    std::error_code ignored;
    fs::file_time_type newest = fs::last_write_time(save, ignored);
    for (const Path& file : filesOfSave(save)) {
        newest = std::max(newest, fs::last_write_time(file, ignored));
    }
    if (newest == fs::file_time_type::min()) {
        return 0; // it is gone: a running job has just removed it
    }
    return std::chrono::duration<double>(fs::file_time_type::clock::now() - newest).count();
}

} // namespace loupe
