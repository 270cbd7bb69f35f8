#pragma once

#include <QStringList>

#include <span>

namespace loupe {

struct Sample {
    const char* title;
    const char* description;
    const char* model;   ///< in the resources, or an hf: name
    const char* picture; ///< in the resources
};

/// The first works offline.
std::span<const Sample> sampleTable();

/// The model and the picture as sources to open. What the program embeds is copied to the user's cache
/// folder, so that it opens like any file and a copied command works.
QStringList unpackSample(const Sample& sample);

} // namespace loupe
