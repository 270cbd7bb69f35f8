#include "core/image/qt/picture_file.h"

#include "core/base/error.h"
#include "core/base/failed_download.h"
#include "core/base/text.h"
#include "core/checkpoint/checkpoint.h"
#include "core/image/qt/tiff_samples.h"

#include <exiv2/exiv2.hpp>
#include <fmt/format.h>

#include <QBuffer>
#include <QFile>
#include <QImageReader>
#include <QTransform>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <span>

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

/// From 1 to 8, as Pillow finds it: in the EXIF data, or else in the XMP. Qt looks only in JPEG and TIFF.
long orientationOf(const Path& path) {
    static const bool kIsReady =
        (Exiv2::LogMsg::setLevel(Exiv2::LogMsg::mute), Exiv2::XmpParser::initialize());
    using OwnedIo = decltype(Exiv2::ImageFactory::createIo("")); // each version has another name for it
    static std::mutex xmpParser;                                 // it is not made for threads
    const std::scoped_lock lock(xmpParser);
    try {
        // Given a name, the library would take one like "http://…" for an address.
        const auto file = Exiv2::ImageFactory::open(OwnedIo(new Exiv2::FileIo(path)));
        if (!kIsReady || file.get() == nullptr) {
            return 1;
        }
        file->readMetadata();
        if (const auto tag = file->exifData().findKey(Exiv2::ExifKey("Exif.Image.Orientation"));
            tag != file->exifData().end()) {
            return tag->count() > 0 ? std::lround(tag->toFloat()) : 1;
        }
        const auto tag = file->xmpData().findKey(Exiv2::XmpKey("Xmp.tiff.Orientation"));
        return tag != file->xmpData().end() && tag->count() > 0 ? std::lround(tag->toFloat()) : 1;
    } catch (const std::exception&) {
        return 1; // metadata that cannot be read turns the picture in no viewer either
    }
}

QImage upright(const QImage& image, long orientation) {
    constexpr std::array kDegrees{0, 0, 180, 180, 270, 90, 90, 270};
    const bool isMirrored = orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7;
    return image.mirrored(isMirrored, false).transformed(QTransform().rotate(kDegrees.at(orientation - 1)));
}

/// As it is stored.
QImage decode(const Path& path, bool stretch, std::vector<std::string>& notes) {
    const ByteRange bytes = openFile(path);
    refuseFailedDownload(bytes);
    const bool mayBeTiff = bytes.head(2) == "II" || bytes.head(2) == "MM";
    if (auto unusual = mayBeTiff ? readUnusualTiff(path, stretch, notes) : std::nullopt) {
        return *unusual;
    }
    WatchedFile file(path);
    file.open(QIODevice::ReadOnly | QIODevice::Unbuffered);
    QImageReader reader(&file);
    reader.setDecideFormatFromContent(true);
    reader.setAutoTransform(false);
    if (!reader.canRead()) {
        throw notAPicture(path);
    }
    const QSize size = reader.size();
    refuseHugePicture(std::max(size.width(), 0), std::max(size.height(), 0));
    QImageReader::setAllocationLimit(static_cast<int>(kMaxPicturePixels * sizeof(QRgba64) >> 20U) + 1);
    if (!mayBeTiff && reader.imageCount() > 1) {
        notes.push_back(
            fmt::format("The file has {} frames or pages, and the first is taken.", reader.imageCount()));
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

/// Without a sensor's hot pixels: a few that are over twice as bright as all the rest.
std::pair<int, int> sampleRange(const QImage& image) {
    int black = UINT16_MAX;
    std::vector<std::int64_t> counts(UINT16_MAX + 1);
    forEachPixel(image, [&](QRgba64 pixel) {
        const auto [least, most] = std::minmax<int>({pixel.red(), pixel.green(), pixel.blue()});
        black = std::min(black, least);
        ++counts[most];
    });
    const std::int64_t pixels = std::int64_t{image.width()} * image.height();
    std::int64_t mayBeHot = std::max(std::min<std::int64_t>(pixels / 100, 4), pixels / 2000);
    int bulk = UINT16_MAX;
    for (; bulk > 0 && (mayBeHot -= counts[bulk]) >= 0; --bulk) {
    }
    int white = bulk > black ? std::min(2 * bulk, UINT16_MAX) : UINT16_MAX;
    for (; white > 0 && counts[white] == 0; --white) {
    }
    return {black, white};
}

// These return whether the picture is opaque.

bool takeSamples(const QImage& image, Picture& picture) {
    const bool isReady = image.format() == QImage::Format_RGB32 || image.format() == QImage::Format_ARGB32;
    std::uint8_t* sample = picture.samples.data();
    QRgb common = ~QRgb{0};
    for (int y = 0; y < image.height(); ++y) {
        const QImage row =
            isReady ? QImage() : image.copy(0, y, image.width(), 1).convertToFormat(QImage::Format_ARGB32);
        const auto* pixels =
            reinterpret_cast<const QRgb*>(isReady ? image.constScanLine(y) : row.constBits());
        for (const QRgb pixel : std::span(pixels, image.width())) {
            *sample++ = qRed(pixel);
            *sample++ = qGreen(pixel);
            *sample++ = qBlue(pixel);
            common &= pixel;
        }
    }
    return qAlpha(common) == UINT8_MAX;
}

bool takeDeepSamples(const QImage& image, bool stretch, PictureFile& read) {
    const auto used = sampleRange(image);
    const auto [black, white] =
        stretch && used.first < used.second ? used : std::pair<int, int>(0, UINT16_MAX);
    std::vector<std::uint8_t> levels(UINT16_MAX + 1, UINT8_MAX);
    for (int sample = black; sample <= white; ++sample) {
        levels[sample] = ((sample - black) * 255 + (white - black) / 2) / (white - black);
    }
    if (!stretch && used.second < 1 << 14) {
        read.notes.push_back(
            fmt::format("The picture's samples reach only {:.1f}% of their range, so it is nearly black. "
                        "Stretch it (--stretch) if it holds 12-bit data.",
                        100.0 * used.second / UINT16_MAX));
    }
    auto sample = read.picture.samples.begin();
    bool opaque = true;
    forEachPixel(image, [&](QRgba64 pixel) {
        *sample++ = levels[pixel.red()];
        *sample++ = levels[pixel.green()];
        *sample++ = levels[pixel.blue()];
        opaque = opaque && pixel.isOpaque();
    });
    return opaque;
}

} // namespace

PictureFile readPicture(const Path& path, bool stretch) {
    return blaming(path, [&] {
        PictureFile read;
        QImage image = decode(path, stretch, read.notes);
        if (const long orientation = orientationOf(path); orientation > 1 && orientation <= 8) {
            image = upright(image, orientation);
            read.notes.emplace_back(
                "The picture was turned upright by its EXIF orientation, which torchvision would ignore.");
        }
        read.deep = image.format() == QImage::Format_Grayscale16 || image.depth() > 32;

        read.picture = Picture({image.width(), image.height()});
        const bool opaque =
            read.deep ? takeDeepSamples(image, stretch, read) : takeSamples(image, read.picture);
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

void refuseHugePicture(std::uint64_t width, std::uint64_t height) {
    if (std::cmp_greater(width * height, kMaxPicturePixels)) {
        throw Error(fmt::format("the picture has {} × {} pixels, and the limit is {} pixels", width, height,
                                formatCount(kMaxPicturePixels)),
                    "Crop it or scale it down.");
    }
}

QImage toImage(const Picture& picture) {
    return QImage(picture.samples.data(), picture.size.width, picture.size.height,
                  picture.size.width * Picture::kChannels, QImage::Format_RGB888)
        .convertToFormat(QImage::Format_RGB32);
}

bool isOwnPng(const Path& path) {
    return QImageReader(QString::fromStdString(path), "png").text("Software") == "tensorloupe";
}

std::string encodePng(QImage image) {
    image.setText("Software", "tensorloupe");
    constexpr int kFastCompression = 80; // zlib's level 1: a tenth larger, and several times sooner
    QBuffer buffer;
    if (!image.save(&buffer, "PNG", kFastCompression)) {
        throw Error("the picture cannot be encoded as PNG");
    }
    return buffer.data().toStdString();
}

} // namespace loupe
