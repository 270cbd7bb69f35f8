#pragma once

#include "core/checkpoint/checkpoint.h"
#include "core/engine/importers/recorder.h"

namespace loupe {

/// A model in a foreign form, which can be run through a Recorder.
struct Program {
    std::string title;
    /// `input` has the program's own layout.
    std::function<std::vector<ProgramOutput>(Recorder&, const at::Tensor& input)> run;
    /// In its own layout, with 0 for a size that is left open. Empty if the file does not tell.
    Shape example;
    bool isExampleGuessed = false; ///< it is only a size at which the model runs
    bool takesOtherSizes = true;
    bool takesBytes = false;
    bool isFromKeras = false;
};

Program readExportedProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress);
/// The file's code runs through a Recorder, also as it loads, and so reaches nothing but its tensors.
Program readScriptProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress);
Program readOnnxProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress);
/// Of a module that findStandardModule() finds. No code of the file runs: its classes are known by name.
Program readPickledProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress);

/// Records a model on made-up inputs, whatever they are, of which the first has the given shape.
struct AnyInputProgram {
    std::string title;
    Shape usualInput;
    std::function<Graph(const Shape& first, const Progress&)> record;
};

AnyInputProgram readAnyExportedProgram(const Checkpoint& checkpoint, at::Device device,
                                       const Progress& progress);
AnyInputProgram readAnyScriptProgram(const Checkpoint& checkpoint, at::Device device,
                                     const Progress& progress);
AnyInputProgram readAnyOnnxProgram(const Checkpoint& checkpoint, at::Device device, const Progress& progress);

} // namespace loupe
