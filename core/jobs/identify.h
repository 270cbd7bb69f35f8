#pragma once

#include "core/base/file.h"
#include "core/base/progress.h"

#include <map>
#include <vector>

namespace loupe {

/// What a look at one file shows. Several may hold: a model's folder has a tokenizer too.
struct FileFacts {
    bool isOnHub = false;
    bool isFolder = false;
    bool isText = false; ///< lines or records, a workbook too
    bool isPicture = false;
    bool isArray = false;
    bool isShardLines = false; ///< what saliency --json wrote
    bool isCheckpoint = false;
    bool isGraph = false; ///< ONNX or .pt2
    bool isRun = false;   ///< a folder of checkpoints, or a training log
    bool isSound = false;
    bool isBatch = false;
    bool isTokenizer = false;
    bool isTextModel = false; ///< of a family that runs, or an adapter of one
    bool isAdapter = false;
    bool isGenerator = false;
    bool isTagger = false;
    bool hasTags = false;
    bool hasTagScores = false;

    bool mayBeModel() const { return isOnHub || isFolder || (isCheckpoint && !isText); }
    bool mayBeVocabulary() const { return isOnHub || isTokenizer; }
};

/// Files that were opened together. Paths are absolute.
struct Identified {
    std::vector<std::string> checkpoints; ///< files, model folders and hf: names
    std::vector<std::string> pictures;    ///< files, folders of them, and whatever else came with a model
    std::vector<std::string> texts;       ///< lines, JSONL or tables
    std::map<std::string, FileFacts> facts;
    /// "history", "saliency", "batch", "tagging", "text" or "prompt" where their content shows the job.
    /// Otherwise it depends on what is open.
    std::string job;
};

struct IdentifyOptions {
    /// A model is open and waits for pictures.
    bool hasModel = false;
    /// As for dropped, picked or globbed files. Those named like a reference are then put first.
    bool isOrderChance = false;
};

/// A file of no known kind goes where it was most likely meant, so that its error names what is missing.
Identified identify(std::vector<std::string> sources, const IdentifyOptions& options,
                    const Progress& progress);

/// Without dots or a last slash. Links stay as they are.
Path absolutePathOf(const Path& given);
bool looksLikeText(const Path& path);
void putReferencesFirst(std::vector<std::string>& sources);

} // namespace loupe
