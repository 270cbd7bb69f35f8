#include "core/text/input/file_roles.h"

#include "core/base/file.h"
#include "core/text/input/columns.h"
#include "core/text/input/likeness.h"

namespace loupe {
namespace {

TextRole roleByContent(const TextFile& file, const ColumnChoice& columns) {
    if (carriesReferences(file, columns)) {
        return TextRole::Candidate;
    }
    for (const TextRole role : {TextRole::Candidate, TextRole::Reference, TextRole::Source}) {
        if (std::ranges::any_of(file.columns, [&](const TextColumn& column) {
                return column.role.value_or(roleOfName(column.name).role) == role;
            })) {
            return role;
        }
    }
    return TextRole::Unknown;
}

double likenessOfFiles(const FileInRole& first, const FileInRole& second) {
    const auto textOf = [](const FileInRole& each) -> const Segments& {
        const auto guessed =
            guessColumns(*each.file, each.role == TextRole::Candidate ? each.role : TextRole::Reference);
        return *(guessed.empty() ? each.file->columns.front() : *guessed.front()).texts.front();
    };
    return likenessOf(textOf(first), textOf(second));
}

/// As test.de and test.en are.
bool areLanguagePair(const Path& first, const Path& second) {
    return first.stem() == second.stem() && first.extension() != second.extension();
}

/// One side of a pair of languages is the source: the one that is less like the third file.
void findSourceOfPair(std::vector<FileInRole>& files) {
    for (FileInRole& each : files) {
        const auto isPartner = [&](const FileInRole& other) {
            return other.role != TextRole::Source && other.role != TextRole::Candidate &&
                   areLanguagePair(each.file->name, other.file->name);
        };
        const auto partner = std::ranges::find_if(files, isPartner);
        const auto third = std::ranges::find_if(
            files, [&](const FileInRole& other) { return &other != &each && !isPartner(other); });
        if (each.role == TextRole::Unknown && partner != files.end() && third != files.end() &&
            likenessOfFiles(each, *partner) < kAlike &&
            likenessOfFiles(each, *third) < likenessOfFiles(*partner, *third)) {
            each.role = TextRole::Source;
            partner->role = TextRole::Reference;
        }
    }
}

} // namespace

void guessFileRoles(std::vector<FileInRole>& files, const ColumnChoice& columns) {
    std::vector<FileInRole*> open;
    for (FileInRole& each : files) {
        if (each.role == TextRole::Unknown) {
            open.push_back(&each);
            const bool isLoneTable =
                files.size() == 1 && !holdsOneText(*each.file); // whose columns the user can choose
            each.role = isLoneTable && !carriesReferences(*each.file, columns)
                            ? TextRole::Unknown
                            : roleByContent(*each.file, columns);
            each.role = each.role == TextRole::Unknown ? roleOfFileName(each.file->shortName()) : each.role;
        }
    }
    findSourceOfPair(files);
    const auto count = [&](TextRole role) { return std::ranges::count(files, role, &FileInRole::role); };
    const bool hasOwnReferences = std::ranges::any_of(
        files, [&](const FileInRole& each) { return carriesReferences(*each.file, columns); });
    const auto first = std::ranges::find(files, TextRole::Unknown, &FileInRole::role);
    if (count(TextRole::Reference) == 0 && !hasOwnReferences && first != files.end() &&
        (files.size() > 1 || holdsOneText(*first->file))) {
        first->role = TextRole::Reference;
    }
    for (FileInRole& each : files) {
        each.role = each.role == TextRole::Unknown ? TextRole::Candidate : each.role;
    }
    // Where all have names of one kind, their order decides.
    if (open.size() > 1 && count(TextRole::Candidate) == 0 && count(TextRole::Reference) > 1) {
        open.back()->role = TextRole::Candidate;
    }
}

} // namespace loupe
