#include "core/io/picture_file.h"

#include "core/base/error.h"
#include "core/base/failed_download.h"
#include "core/base/text.h"
#include "core/checkpoint/checkpoint.h"

#include <fmt/format.h>

#include <QBuffer>
#include <QFile>
#include <QImageReader>

#include <algorithm>
#include <array>

namespace loupe {
namespace {

/// Some decoders paint the missing part of a truncated file and report success. What gives it away is that
/// they asked for bytes past its end.
class WatchedFile final : public QFile {
public:
    using QFile::QFile;
    bool ranOut = false;
    bool fellShort = false;

protected:
    qint64 readData(char* out, qint64 count) override {
        const qint64 received = QFile::readData(out, count);
        ranOut = ranOut || (count > 0 && received == 0);
        fellShort = received < count;
        return received;
    }
};

Error notAPicture(const Path& path) {
    if (looksLikeCheckpoint(path)) {
        return Error("this is a checkpoint, not a picture", "Name the model first, then the pictures.");
    }
    return Error("this is not a picture in a known format", "Use PNG, JPEG, WebP, TIFF, BMP or GIF.");
}

QImage decode(const Path& path, std::vector<std::string>& notes) {
    refuseFailedDownload(openFile(path));
    WatchedFile file(path);
    file.open(QIODevice::ReadOnly | QIODevice::Unbuffered);
    QImageReader reader(&file);
    reader.setDecideFormatFromContent(true);
    reader.setAutoTransform(true);
    if (!reader.canRead()) {
        throw notAPicture(path);
    }
    const QSize size = reader.size();
    if (std::int64_t{size.width()} * size.height() > kMaxPicturePixels) {
        throw Error(fmt::format("the picture has {} × {} pixels, and the limit is {} pixels", size.width(),
                                size.height(), formatCount(kMaxPicturePixels)),
                    "Crop it or scale it down.");
    }
    QImageReader::setAllocationLimit(static_cast<int>(kMaxPicturePixels * sizeof(QRgba64) >> 20U) + 1);
    if (reader.transformation() != QImageIOHandler::TransformationNone) {
        notes.emplace_back(
            "The picture was turned upright by its EXIF orientation, which torchvision would ignore.");
    }
    const QByteArray format = reader.format();
    file.ranOut = false; // finding a GIF's size reads all of it
    QImage image = reader.read();
    if ((file.ranOut && (format == "jpeg" || format == "gif")) || (file.fellShort && format == "bmp")) {
        throw truncatedFile("the picture ends before its last row");
    }
    if (image.isNull()) {
        throw Error("the picture is truncated or damaged, so it cannot be decoded",
                    "Download or save it again.");
    }
    return image;
}

/// Calls `visit` with each pixel. One row is converted at a time, which halves the memory needed.
template <class Visit>
void forEachPixel(const QImage& image, Visit visit) {
    for (int y = 0; y < image.height(); ++y) {
        const QImage row = image.copy(0, y, image.width(), 1).convertToFormat(QImage::Format_RGBA64);
        const auto* pixels = reinterpret_cast<const QRgba64*>(row.constBits());
        std::for_each_n(pixels, row.width(), visit);
    }
}

std::pair<int, int> sampleRange(const QImage& image) {
    std::pair<int, int> range{UINT16_MAX, 0};
    forEachPixel(image, [&](QRgba64 pixel) {
        const auto [least, most] = std::minmax<int>({pixel.red(), pixel.green(), pixel.blue()});
        range = {std::min(range.first, least), std::max(range.second, most)};
    });
    return range;
}

} // namespace

PictureFile readPicture(const Path& path, bool stretch) {
    return blaming(path, [&] {
        PictureFile read;
        const QImage image = decode(path, read.notes);
        read.deep = image.format() == QImage::Format_Grayscale16 || image.depth() > 32;

        std::vector<std::uint8_t> levels(UINT16_MAX + 1);
        const auto used = read.deep ? sampleRange(image) : std::pair<int, int>(0, UINT16_MAX);
        const auto [black, white] =
            stretch && used.first < used.second ? used : std::pair<int, int>(0, UINT16_MAX);
        for (int sample = black; sample <= white; ++sample) {
            levels[sample] = ((sample - black) * 255 + (white - black) / 2) / (white - black);
        }
        if (!stretch && used.second < 1 << 14) {
            read.notes.push_back(
                fmt::format("The picture has 16 bits but no sample above {}, so it is nearly black. "
                            "Stretch it (--stretch) if it holds 12-bit data.",
                            used.second));
        }

        read.picture = Picture({image.width(), image.height()});
        auto sample = read.picture.samples.begin();
        bool opaque = true;
        forEachPixel(image, [&](QRgba64 pixel) {
            *sample++ = levels[pixel.red()];
            *sample++ = levels[pixel.green()];
            *sample++ = levels[pixel.blue()];
            opaque = opaque && pixel.isOpaque();
        });
        if (!opaque) {
            read.notes.emplace_back("The picture's transparency was dropped, so the model sees the colours "
                                    "under it, which are often black.");
        }
        return read;
    });
}

bool looksLikePicture(const Path& path) {
    QImageReader reader(QString::fromStdString(path));
    reader.setDecideFormatFromContent(true);
    return isFile(path) && reader.canRead();
}

bool isNamedLikePicture(const Path& path) {
    constexpr std::array kExtensions{".png", ".jpg", ".jpeg", ".webp", ".tif",  ".tiff",
                                     ".bmp", ".gif", ".ppm",  ".pgm",  ".heic", ".avif"};
    return std::ranges::find(kExtensions, lowerCase(path.extension().string())) != kExtensions.end();
}

std::vector<Path> picturesIn(const Path& folder) {
    return blaming(folder, [&] {
        std::vector<Path> pictures;
        for (auto entry = std::filesystem::recursive_directory_iterator(folder); entry != end(entry);
             ++entry) {
            if (entry->path().filename().string().starts_with('.')) {
                entry.disable_recursion_pending();
            } else if (isNamedLikePicture(entry->path()) && !isFolder(entry->path())) {
                pictures.push_back(entry->path());
            }
        }
        if (pictures.empty()) {
            throw Error("this folder holds no pictures", "Use PNG, JPEG, WebP, TIFF, BMP or GIF files.");
        }
        std::ranges::sort(pictures);
        return pictures;
    });
}

QImage toImage(const Picture& picture) {
    return QImage(picture.samples.data(), picture.size.width, picture.size.height,
                  picture.size.width * Picture::kChannels, QImage::Format_RGB888)
        .convertToFormat(QImage::Format_RGB32);
}

std::string encodePng(const QImage& image) {
    constexpr int kFastCompression = 80; // zlib's level 1: a tenth larger, and several times sooner
    QBuffer buffer;
    if (!image.save(&buffer, "PNG", kFastCompression)) {
        throw Error("the picture cannot be encoded as PNG");
    }
    return buffer.data().toStdString();
}

} // namespace loupe
