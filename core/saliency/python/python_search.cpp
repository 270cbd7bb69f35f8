#include "core/saliency/python/python_search.h"

#include "core/base/lists.h"
#include "core/base/text.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <ranges>

namespace loupe {
namespace {

constexpr int kFoldersAboveSource = 3;

std::string environmentValue(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// Under lib/python3.N.
std::vector<Path> packageFoldersIn(const Path& prefix) {
    std::vector<Path> folders;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(prefix / "lib", ignored)) {
        if (entry.path().filename().string().starts_with("python3")) {
            folders.insert(folders.end(), {entry.path() / "site-packages", entry.path() / "dist-packages"});
        }
    }
    return folders;
}

Path launchingPrefix() {
    return Path(environmentValue("TENSORLOUPE_LAUNCHING_PYTHON")).parent_path().parent_path();
}

bool hasPackages(const Path& prefix, const std::vector<std::string>& packages) {
    std::vector<Path> folders = packageFoldersIn(prefix);
    if (prefix == "/usr" || prefix == "/usr/local") { // pip installs elsewhere for the system's Python
        append(folders, packageFoldersIn("/usr/local"));
        append(folders, packageFoldersIn(Path(environmentValue("HOME")) / ".local"));
    }
    // The wheel's launcher has seen where its own Python imports from.
    if (const Path torch = environmentValue("TENSORLOUPE_OWN_TORCH");
        !torch.empty() && prefix == launchingPrefix()) {
        folders.push_back(torch.parent_path());
    }
    return std::ranges::all_of(packages, [&](const std::string& package) {
        return std::ranges::any_of(folders, [&](const Path& folder) { return isFolder(folder / package); });
    });
}

std::vector<Path> environmentsNear(const Path& source) {
    std::vector<Path> prefixes;
    Path folder = source.parent_path();
    for (int level = 0; level <= kFoldersAboveSource && folder.has_relative_path(); ++level) {
        prefixes.insert(prefixes.end(), {folder / ".venv", folder / "venv", folder / "env"});
        folder = folder.parent_path();
    }
    return prefixes;
}

std::vector<Path> condaEnvironments() {
    const Path list = Path(environmentValue("HOME")) / ".conda" / "environments.txt";
    const std::string text = isFile(list) ? readTextFile(list) : "";
    const std::vector<std::string_view> lines = split(text, "\r\n");
    return {lines.begin(), lines.end()};
}

/// The names that must be given, from the text after a function's opening bracket.
std::string requiredParameters(std::string_view text, bool skipsFirst = false) {
    std::string names;
    std::string parameter;
    int depth = 0;
    for (const char letter : text) {
        if (depth == 0 && (letter == ',' || letter == ')')) {
            const std::string_view name = trimmed(split(parameter, ":").front());
            if (!std::exchange(skipsFirst, false) && !name.empty() && !contains(parameter, "=") &&
                !name.starts_with('*') && name != "/") {
                names += (names.empty() ? "" : ", ") + std::string(name);
            }
            parameter.clear();
            if (letter == ')') {
                break;
            }
            continue;
        }
        if (contains("([{", {&letter, 1})) {
            ++depth;
        } else if (contains(")]}", {&letter, 1})) {
            --depth;
        }
        parameter += letter;
    }
    return names;
}

/// Each class and function at the top level, from its keyword to the next one's.
std::vector<std::string_view> topLevelDefinitions(std::string_view source) {
    std::vector<std::string_view> definitions;
    for (const std::string_view line : split(source, "\n")) {
        if (line.starts_with("class ") || line.starts_with("def ")) {
            definitions.push_back(line);
        } else if (!definitions.empty()) {
            definitions.back() = {definitions.back().begin(), line.end()};
        }
    }
    return definitions;
}

struct ModuleClass {
    std::string name;
    std::string call;
    std::string_view definition;
};

bool isPartOfAnother(const ModuleClass& part, const std::vector<ModuleClass>& classes) {
    return std::ranges::any_of(classes, [&](const ModuleClass& other) {
        const std::string_view beforeForward =
            other.definition.substr(0, other.definition.rfind("def forward("));
        return other.call != part.call && contains(beforeForward, part.name + '(');
    });
}

/// Their calls: whole models before parts, and those with layers before those without.
std::vector<std::string> likeliestFirst(const std::vector<ModuleClass>& classes) {
    std::multimap<std::pair<bool, bool>, std::string> ranked;
    for (const ModuleClass& each : classes) {
        const bool hasLayers = contains(each.definition, "Linear") || contains(each.definition, "Conv");
        ranked.emplace(std::pair(isPartOfAnother(each, classes), !hasLayers), each.call);
    }
    const auto calls = ranked | std::views::values;
    return {calls.begin(), calls.end()};
}

} // namespace

std::vector<Path> findPythons(const std::vector<std::string>& packages, const Path& source) {
    std::vector<Path> prefixes{environmentValue("VIRTUAL_ENV"), environmentValue("CONDA_PREFIX"),
                               launchingPrefix()};
    append(prefixes, environmentsNear(source));
    const std::string searched = environmentValue("PATH");
    for (const std::string_view folder : split(searched, ":")) {
        prefixes.push_back(Path(folder).parent_path());
    }
    append(prefixes, condaEnvironments());

    std::vector<Path> pythons;
    for (const Path& prefix : prefixes) {
        const Path python = prefix / "bin" / "python3";
        if (prefix.is_absolute() && std::ranges::count(pythons, python) == 0 &&
            ::access(python.c_str(), X_OK) == 0 && hasPackages(prefix, packages)) {
            pythons.push_back(python);
        }
    }
    return pythons;
}

std::vector<std::string> listModelBuilders(std::string_view source) {
    std::vector<std::string> known{"Module", "Sequential", "Model", "Net"};
    const auto namesModule = [&](std::string_view text) {
        return std::ranges::any_of(known, [&](const std::string& name) { return contains(text, name); });
    };
    std::vector<ModuleClass> classes;
    std::vector<std::string> functions;
    for (const std::string_view definition : topLevelDefinitions(source)) {
        const std::size_t start = definition.find(' ') + 1;
        const std::size_t bracket = std::min(definition.find_first_of("(:"), definition.size());
        const std::string name(trimmed(definition.substr(start, bracket - start)));
        const std::string_view rest = definition.substr(std::min(bracket + 1, definition.size()));
        if (name.empty() || name.starts_with('_')) {
            continue;
        }
        if (definition.starts_with("def ")) {
            const bool builds =
                namesModule(rest) || contains(rest, "models.") || contains(rest, "create_model");
            if (builds && contains(rest, "return ")) {
                functions.push_back(name + '(' + requiredParameters(rest) + ')');
            }
        } else if (namesModule(rest.substr(0, rest.find(':'))) || contains(rest, "def forward(")) {
            constexpr std::string_view kConstructor = "def __init__(";
            const std::size_t constructor = rest.find(kConstructor);
            const std::string parameters =
                constructor == std::string_view::npos
                    ? ""
                    : requiredParameters(rest.substr(constructor + kConstructor.size()), /*skipsFirst=*/true);
            classes.insert(classes.begin(), {name, fmt::format("{}({})", name, parameters), definition});
            known.push_back(name);
        }
    }
    std::vector<std::string> builders = likeliestFirst(classes);
    append(builders, functions);
    return builders;
}

} // namespace loupe
