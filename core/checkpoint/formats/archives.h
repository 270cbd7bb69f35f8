#pragma once

#include "core/base/zip_archive.h"
#include "core/checkpoint/formats/formats.h"
#include "core/tensor/walk.h"

namespace loupe {

// The kinds of zip archive. `top` is the one folder that holds everything, with its slash.

Contents readTorchZip(const Reading& reading, const ZipArchive& archive, const std::string& top);
Contents readTorchScript(const Reading& reading, const ZipArchive& archive, const std::string& top);
Contents readPt2(const Reading& reading, const ZipArchive& archive, const std::string& top);
/// From before PyTorch 2.8.
Contents readEarlyPt2(const Reading& reading, const ZipArchive& archive, const std::string& top);
Contents readKeras(const Reading& reading, const ZipArchive& archive);
Contents readNpz(const Reading& reading, const ZipArchive& archive);

/// The inputs that a TorchScript file was traced with, without their values. None if the file does not say.
std::vector<NamedTensor> tracedInputsOf(const Path& script, const Progress& progress);

bool isBigEndian(const ZipArchive& archive, const std::string& top);

/// What torch.save wrote into a part of a file. Nothing is read from inside that in turn.
const Value& readNestedTorchSave(const Reading& reading, const ByteRange& bytes);

} // namespace loupe
