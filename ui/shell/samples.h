#pragma once

#include <QStringList>

#include <span>
#include <string_view>

namespace loupe {

struct Sample {
    const char* page;
    const char* title;
    const char* description;
    const char* files;   ///< in the resources, or hf: names, with spaces between
    const char* picture; ///< for its card; without one, the page's icon serves
};

std::span<const Sample> sampleTable();
/// The page's first. It works offline.
const Sample& sampleFor(std::string_view page);

/// Its files as sources to open. What the program embeds is copied to the user's cache
/// folder, so that it opens like any file and a copied command works.
QStringList unpackSample(const Sample& sample);

} // namespace loupe
