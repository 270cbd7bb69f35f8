#include "core/jobs/workspace/workspace.h"

#include "core/base/error.h"
#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/hub/hub.h"
#include "core/jobs/identify.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr const char* kWorkspaceFormat = "tensorloupe workspace";
constexpr std::uintmax_t kLargestWorkspace = 64 << 20;

using PathRewriter = std::function<std::string(const std::string&)>;

Error misshapenWorkspace(const std::string& cause) {
    return Error(cause, "Correct it, or save the workspace again.");
}

void refuseOtherKeys(const Json& object, const std::vector<std::string>& known, const std::string& owner) {
    for (const auto& entry : object.items()) {
        if (std::ranges::count(known, entry.key()) == 0) {
            throw Error(fmt::format("{} has the unknown key {}", owner, inQuotes(entry.key())),
                        suggestNearest(entry.key(), known));
        }
    }
}

/// `absent` also gives its type.
Json typedMember(const Json& object, const char* key, const Json& absent, const std::string& owner) {
    const Json& found = member(object, key);
    if (!found.is_null() && found.type() != absent.type()) {
        throw misshapenWorkspace(fmt::format("in {}, {} is of the type {}, not {}", owner, inQuotes(key),
                                             found.type_name(), absent.type_name()));
    }
    return found.is_null() ? absent : found;
}

Document documentIn(const Json& json, const std::string& owner) {
    if (!json.is_object()) {
        throw misshapenWorkspace(owner + " is not an object");
    }
    refuseOtherKeys(json, {"page", "title", "front", "current", "may-download", "files", "options", "view"},
                    owner);
    Document document{.page = lowerCase(typedMember(json, "page", "", owner).get<std::string>()),
                      .title = typedMember(json, "title", "", owner),
                      .options = typedMember(json, "options", Json::object(), owner),
                      .view = typedMember(json, "view", Json::object(), owner),
                      .isInFront = typedMember(json, "front", false, owner),
                      .isCurrent = typedMember(json, "current", false, owner),
                      .mayDownload = typedMember(json, "may-download", false, owner)};
    const Json files = typedMember(json, "files", Json::object(), owner);
    for (const auto& role : files.items()) {
        for (const Json& source : role.value()) { // a single value is a range of one
            if (!source.is_string() || source.get<std::string>().empty() || role.value().is_object()) {
                throw misshapenWorkspace(
                    fmt::format("in {}, {} is not a path or a list of paths", owner, inQuotes(role.key())));
            }
            document.files[role.key()].push_back(source);
        }
    }
    const bool isUnsorted = document.files.contains(Document::kGiven);
    if (isUnsorted && (document.files.size() > 1 || !document.options.empty() || !document.view.empty())) {
        throw misshapenWorkspace(owner + " has “given” files, which take no other files, options or view");
    }
    if (document.isEmpty() || (!isUnsorted && document.page.empty())) {
        throw misshapenWorkspace(owner + (document.isEmpty() ? " has no files" : " names no page"));
    }
    return document;
}

std::vector<Document> documentsIn(const Json& json) {
    const Json& version = member(json, "version");
    if (member(json, "format") != kWorkspaceFormat || !version.is_number_unsigned() || version < 1) {
        throw Error("this is no workspace, as it lacks the format and the version of one",
                    "Save one from the window, or with --save-workspace.");
    }
    if (version > kWorkspaceVersion) {
        throw Error(fmt::format("it is a workspace of version {}, and this program reads up to {}",
                                version.dump(), kWorkspaceVersion),
                    "Upgrade tensorloupe.");
    }
    refuseOtherKeys(json, {"format", "version", "documents"}, "it");
    const Json listed = typedMember(json, "documents", Json::array(), "it");
    if (listed.size() > kMostDocuments) {
        throw Error(fmt::format("it has {} documents, and the limit is {}", listed.size(), kMostDocuments),
                    "Split it.");
    }
    std::vector<Document> documents;
    for (const Json& each : listed) {
        documents.push_back(documentIn(each, fmt::format("document {}", documents.size() + 1)));
    }
    return documents;
}

std::vector<Document> forSharing(std::vector<Document> documents, const PathRewriter& rewrite) {
    for (Document& document : documents) {
        document.mayDownload = false;
        for (auto& [role, sources] : document.files) {
            for (std::string& source : sources) {
                source = isHubName(source) ? source : rewrite(source);
            }
        }
    }
    return documents;
}

/// With no link in it, so that ".." means the same by whichever way the workspace is reached.
Path realFolderOf(const Path& workspace) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(workspace)).parent_path();
}

std::string relativeTo(const Path& workspace, const Path& file) {
    const auto leaves = [](const Path& relative) { return relative.empty() || *relative.begin() == ".."; };
    const Path folder = realFolderOf(workspace);
    const Path namedFolder = absolutePathOf(workspace).parent_path();
    Path relative = file.lexically_relative(folder);
    // A link within the folder, as to a data set on another disk, stays a part of the path.
    if (leaves(relative) && !leaves(file.lexically_relative(namedFolder)) &&
        std::filesystem::weakly_canonical(namedFolder) == folder) {
        relative = file.lexically_relative(namedFolder);
    } else if (leaves(relative)) {
        relative = (std::filesystem::weakly_canonical(file.parent_path()) / file.filename())
                       .lexically_relative(folder);
    }
    return isHubName(relative.string()) ? "." / relative : relative;
}

} // namespace

bool isWorkspaceName(const Path& path) {
    return suffixOf(path) == kWorkspaceExtension && !isHubName(path.string());
}

std::vector<Document> readWorkspace(const Path& path) {
    return blaming(path, [&] {
        if (isFile(path) && std::filesystem::file_size(path) > kLargestWorkspace) {
            throw Error(
                fmt::format("it is larger than a workspace's limit of {} MiB", kLargestWorkspace >> 20),
                "Check that it is the right file.");
        }
        const std::vector<Document> documents = documentsIn(readJsonFile(path));
        if (documents.empty()) {
            throw misshapenWorkspace("it has no documents");
        }
        const Path folder = realFolderOf(path);
        return forSharing(documents,
                          [&](const std::string& source) { return absolutePathOf(folder / source); });
    });
}

void writeWorkspace(const Path& path, const std::vector<Document>& documents) {
    for (const Document& document : documents) {
        const std::vector<std::string> files = document.allFiles();
        refuseToOverwrite({files.begin(), files.end()}, {path});
    }
    writeFile(path, keptTextOf(forSharing(documents, std::bind_front(relativeTo, path))));
}

std::string keptTextOf(const std::vector<Document>& documents) {
    using Ordered = nlohmann::ordered_json;
    Ordered listed = Ordered::array();
    for (const Document& document : documents) {
        Ordered json = Ordered::object();
        const auto put = [&](const char* key, const Json& value, bool isWorthIt) {
            if (isWorthIt) {
                json[key] = value;
            }
        };
        put("page", document.page, !document.page.empty());
        put("title", document.title, !document.title.empty());
        put("front", true, document.isInFront);
        put("current", true, document.isCurrent);
        put("may-download", true, document.mayDownload);
        put("files", document.files, !document.files.empty());
        put("options", document.options, !document.options.empty());
        put("view", document.view, !document.view.empty());
        listed.push_back(std::move(json));
    }
    const Ordered all{{"format", kWorkspaceFormat}, {"version", kWorkspaceVersion}, {"documents", listed}};
    return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<Document> keptDocumentsIn(std::string_view text) {
    return documentsIn(parseJson(text, "it"));
}

std::vector<Document> documentsFor(const std::vector<std::string>& sources, const std::string& page) {
    std::vector<Document> documents;
    std::vector<std::string> given;
    for (const std::string& source : sources) {
        if (isWorkspaceName(source)) {
            append(documents, readWorkspace(source));
        } else {
            given.push_back(isHubName(source) ? source : absolutePathOf(source).string());
        }
    }
    if (!given.empty()) {
        putReferencesFirst(given);
        documents.push_back({.page = page, .files = {{Document::kGiven, given}}});
        if (const std::vector<std::string> missing = documents.back().missingFiles(); !missing.empty()) {
            throw Error("there is no such file or folder", "Check the path.", missing.front());
        }
    }
    if (documents.size() > kMostDocuments) {
        throw Error(
            fmt::format("these are {} documents, and the limit is {}", documents.size(), kMostDocuments),
            "Give fewer workspaces.");
    }
    return documents;
}

} // namespace loupe
