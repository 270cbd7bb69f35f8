#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/engine/importers/recorder.h"

namespace loupe {

/// A model in a foreign form, which can be run through a Recorder.
struct Program {
    std::string title;
    /// Returns the program's outputs, flattened, with any that is named "logits" first.
    std::function<std::vector<c10::IValue>(Recorder&)> run;
    /// [1, C, H, W], if the file tells.
    Shape example;
    bool takesOtherSizes = true;
};

Program readExportedProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress);
/// The file's code runs through a Recorder, also as it loads, and so reaches nothing but its tensors.
Program readScriptProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress);

} // namespace loupe
