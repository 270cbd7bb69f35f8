#include "core/checkpoint/formats/other_formats.h"

#include "core/base/error.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/formats/formats.h"

#include <fmt/format.h>

#include <array>
#include <span>

namespace loupe {
namespace {

struct OtherFormat {
    const char* what;
    const char* advice;
    const char* mark; ///< a pattern
};

constexpr const char* kSaveWithNumpy = "Save its weights with numpy.savez, and open that file.";
constexpr const char* kOpenTheSource = "Open the checkpoint that it was made from.";
constexpr const char* kOpenTheWeights = "Open the file that holds the model's weights.";
constexpr const char* kUnpack = "Unpack it, and open the checkpoint inside.";

/// Matched against the first bytes, in hexadecimal.
constexpr auto kMarkedFormats = std::to_array<OtherFormat>({
    {"compressed with gzip", "Unpack it with gunzip first.", "^1f8b"},
    {"compressed with zlib", kUnpack, "^78(01|5e|9c|da)"},
    {"compressed with bzip2", kUnpack, "^425a68"},
    {"compressed with xz", kUnpack, "^fd377a585a00"},
    {"compressed with LZMA", kUnpack, "^5d0000(10|20|40|80|00)0[0-4]ff"},
    {"compressed with Zstandard", kUnpack, "^28b52ffd"},
    {"compressed with LZ4", kUnpack, "^04224d18"},
    {"a 7-Zip archive", kUnpack, "^377abcaf271c"},
    {"a RAR archive", kUnpack, "^526172211a07"},
    {"a TensorFlow Lite model", kOpenTheSource, "^.{8}54464c33"},
    {"an ExecuTorch program", kOpenTheSource, "^.{8}45543[0-9]3[0-9]"},
    {"an ONNX Runtime model (.ort)", "Open the .onnx file that it was made from.", "^.{8}4f52544d"},
    {"a GGML file, from before GGUF", "Convert it to GGUF.", "^(6c6d|666d|746a|616c)6767"},
    {"a TensorRT engine", kOpenTheSource, "^(66|70)747274"},
    {"an MXNet parameter file", kSaveWithNumpy, "^1201000000000000"},
    {"a Parquet table", kOpenTheWeights, "^50415231"},
    {"an Arrow table", kOpenTheWeights, "^4152524f5731"},
    {"an SQLite database", kOpenTheWeights, "^53514c69746520"},
    {"a MATLAB file", kSaveWithNumpy, "^4d41544c4142"},
});

/// Protocol buffers and bare arrays have no mark, so these are matched against the file's name.
constexpr auto kNamedFormats = std::to_array<OtherFormat>({
    {"a part of a TensorFlow checkpoint", "Open the .index file beside it.", R"(\.(meta|data-\d+-of-\d+)$)"},
    {"the graph of a TensorFlow SavedModel", "Open its folder to see the variables.",
     R"(^(saved_model|keras_metadata|fingerprint)\.pb$)"},
    {"a protocol buffer, as TensorFlow's graphs are", kSaveWithNumpy, R"(\.pb$)"},
    {"a TensorBoard event file", "See its curves with tensorloupe history.", R"(\.tfevents\.)"},
    {"a Core ML model", kOpenTheSource, R"(\.mlmodel$)"},
    {"a Caffe model", kSaveWithNumpy, R"(\.caffemodel$)"},
    {"a Darknet weights file", kSaveWithNumpy, R"(\.weights$)"},
    {"the data of an ONNX model", "Open the .onnx file beside it.", R"(\.onnx[._]data(_\d+)?$)"},
    {"the data of an OpenVINO model", kOpenTheSource, R"(^openvino_.*\.bin$)"},
    {"the program of a Paddle model", "Open the .pdiparams file beside it.", R"(\.pdmodel$|^__model__$)"},
    {"a SentencePiece model", kOpenTheWeights, R"(^(tokenizer|spiece|sentencepiece.*|spm)\.model$|\.spm$)"},
});

void refuseIfMarked(std::span<const OtherFormat> formats, std::string_view subject) {
    for (const auto& [what, advice, mark] : formats) {
        if (NameFilter(mark).matches(subject)) {
            throw Error(fmt::format("this is {}, which tensorloupe does not read", what), advice);
        }
    }
}

} // namespace

void refuseOtherFormat(const Path& path, const ByteRange& file) {
    const std::string digits = inHex(file.head(8));
    refuseIfMarked(kNamedFormats, lowerCase(path.filename().string()));
    // A safetensors file begins with its header's length, which may equal any short mark.
    if ((!digits.ends_with("00000000") || digits.starts_with("12010000")) &&
        !looksLikeCompressedPickle(file.head(kSniffedBytes))) {
        refuseIfMarked(kMarkedFormats, digits);
    }
}

} // namespace loupe
