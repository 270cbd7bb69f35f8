#include "core/saliency/python/export_cache.h"

#include "core/base/cache_folder.h"
#include "core/base/text.h"
#include "core/checkpoint/writers/writers.h"
#include "core/protocol/child_process.h"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace loupe {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExportModule =
#include "export_module.py.inc"
    ;
constexpr std::string_view kFileGuard =
#include "file_guard.py.inc"
    ;
constexpr std::string_view kModuleBuilding =
#include "module_building.py.inc"
    ;
constexpr std::string_view kScriptPlan =
#include "script_plan.py.inc"
    ;
constexpr std::array kPythonFiles{
    std::pair("export_module.py", kExportModule), std::pair("file_guard.py", kFileGuard),
    std::pair("module_building.py", kModuleBuilding), std::pair("script_plan.py", kScriptPlan)};
constexpr std::size_t kExportsKept = 8;
constexpr int kPythonPollMs = 50;
constexpr std::size_t kMostLinesOfPython = 16;

std::string jsonBytes(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// All that decides an export, apart from the files that Python reads.
std::string keyOfExport(const PythonModel& model, const Json& request) {
    Json key{request, model.python.string()};
    for (const auto& [name, text] : kPythonFiles) {
        key.push_back(std::hash<std::string_view>()(text));
    }
    for (const Path& file : model.files) {
        const auto [inode, size, modified] = stampOf(file);
        key.push_back({fs::absolute(file).string(), inode, size, modified});
    }
    if (const std::string source = request["module"][0]; !source.empty() && !source.ends_with(".py")) {
        key.push_back(fs::current_path().string()); // where a package may lie
    }
    return jsonBytes(key);
}

bool isCurrentExport(const Path& folder, const std::string& key) {
    if (!isFile(folder / "key") || !isFile(folder / "model.pt2") ||
        openFile(folder / "key").readAll() != key) {
        return false;
    }
    const Json made = readJsonFile(folder / "made.json");
    return std::ranges::all_of(made.at("sources").items(), [](const auto& source) {
        const FileStamp stamp = stampOf(source.key());
        return source.value() == Json{stamp.size, stamp.modified};
    });
}

/// A folder that is removed unless it has been renamed.
class ScratchFolder {
public:
    explicit ScratchFolder(const Path& parent) {
        fs::create_directories(parent);
        std::string pattern = parent / "unfinished-XXXXXX";
        if (::mkdtemp(pattern.data()) == nullptr) {
            throw Error("no folder can be made in it",
                        "Set XDG_CACHE_HOME to a folder that you can write to.", parent);
        }
        m_path = pattern;
    }
    ~ScratchFolder() {
        std::error_code ignored;
        fs::remove_all(m_path, ignored);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    const Path& path() const { return m_path; }

private:
    Path m_path;
};

void writeWeightsForPython(const std::vector<NamedTensor>& weights, const Path& path,
                           const Progress& progress) {
    ValueArena arena;
    Value& root = arena.add(Value::Kind::Dict);
    for (const NamedTensor& named : weights) {
        arena.insert(root, named.name, arena.addTensor(*named.tensor));
    }
    OutputFile file(path);
    std::vector<std::string> warnings;
    writeSafetensors({root, {}, file, warnings, progress});
    file.commit();
}

Error failureOfPython(const Path& python, const Path& folder, const ChildProcess& child) {
    if (!isFile(folder / "failure.json")) {
        const std::string lastWords = printable(child.lastErrorLine());
        return Error("it ended before the model was exported" + (lastWords.empty() ? "" : ": " + lastWords),
                     "Check that it is a Python with torch 2.4 or later, and that there is memory to spare.",
                     python);
    }
    const Json failure = readJsonFile(folder / "failure.json");
    const std::string words = failure.at("words");
    const std::string whole = failure.at("traceback").get<std::string>() + words;
    std::vector<std::string_view> lines = split(whole, "\n");
    lines.resize(std::min(lines.size(), kMostLinesOfPython));
    std::string snippet;
    for (const std::string_view line : lines) {
        constexpr std::size_t kLongestLine = 400;
        snippet +=
            (snippet.empty() ? "" : "\n") +
            printable(line.starts_with('\t') ? line.substr(1, kLongestLine) : line.substr(0, kLongestLine));
    }
    const bool hasMore = lines.size() > 1;
    const std::string_view first = split(words, "\n").front();
    return Error("Python could not build and export the model: " +
                     printable(first.substr(0, first.find_last_not_of(":. ") + 1)),
                 fmt::format("It ran in {}.{}", python.string(), hasMore ? " It says:" : ""))
        .withSnippet(hasMore ? snippet : "")
        .ofKind(Error::Kind::PythonFailed);
}

void runExportScript(const Path& python, const Path& folder, const Progress& progress) {
    for (const auto& [name, text] : kPythonFiles) {
        writeFile(folder / name, text);
    }
    ChildProcess child({python, folder / "export_module.py", folder},
                       {.leadsGroup = true, .adviceIfMissing = "Name a Python that has torch."});
    while (!child.hasEnded()) {
        progress.report("Exporting the model with Python");
        pollfd errors{child.errors(), POLLIN};
        ::poll(&errors, 1, kPythonPollMs);
        child.readErrors();
    }
    child.kill(); // with anything that the user's code has left running
    child.wait();
    if (!isFile(folder / "made.json")) {
        throw failureOfPython(python, folder, child);
    }
}

/// Another process may be at work on an unfinished one, unless it is old.
void pruneExports(const Path& parent) {
    const auto dayAgo = fs::file_time_type::clock::now() - std::chrono::hours(24);
    std::vector<std::pair<fs::file_time_type, Path>> finished;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(parent, ignored)) {
        if (!entry.path().filename().string().starts_with("unfinished-")) {
            finished.emplace_back(entry.last_write_time(ignored), entry.path());
        } else if (entry.last_write_time(ignored) < dayAgo) {
            fs::remove_all(entry.path(), ignored);
        }
    }
    std::ranges::sort(finished, std::greater());
    for (std::size_t place = kExportsKept; place < finished.size(); ++place) {
        fs::remove_all(finished[place].second, ignored);
    }
}

void makeExport(const PythonModel& model, const Json& request, const std::string& key, const Path& folder,
                const Progress& progress) {
    const ScratchFolder scratch(folder.parent_path());
    writeFile(scratch.path() / "request.json", jsonBytes(request));
    writeWeightsForPython(model.weights, scratch.path() / "model.safetensors", progress);
    runExportScript(model.python, scratch.path(), progress);
    fs::remove(scratch.path() / "model.safetensors");
    writeFile(scratch.path() / "key", key);
    if (!isCurrentExport(folder, key)) { // or another shard was quicker, and may be reading its own
        std::error_code ignored;
        fs::remove_all(folder, ignored);
        fs::rename(scratch.path(), folder, ignored);
    }
}

} // namespace

PythonExport cachedExport(const PythonModel& model, const std::vector<Shape>& inputs,
                          const Progress& progress) {
    Json request = model.request;
    request["shapes"] = inputs;
    const std::string key = keyOfExport(model, request);
    const Path folder = cacheFolder("exports") / fmt::format("{:016x}", std::hash<std::string>()(key));
    if (!isCurrentExport(folder, key)) {
        makeExport(model, request, key, folder, progress);
    }
    std::error_code ignored;
    fs::last_write_time(folder, fs::file_time_type::clock::now(), ignored);
    pruneExports(folder.parent_path());
    const Json made = readJsonFile(folder / "made.json");
    return {folder / "model.pt2", made.at("title"), made.at("prefixes"), made.at("notes")};
}

} // namespace loupe
