#include "core/image/qt/tiff_samples.h"

#include "core/base/error.h"
#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/image/qt/picture_file.h"
#include "core/tensor/numbers.h"

#include <fmt/format.h>
#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace loupe {
namespace {

/// Reads a TIFF's samples as numbers, whether they lie in strips or tiles, together or in planes.
class TiffSamples {
public:
    using Take = std::function<void(int x, int y, int channel, double sample)>;

    explicit TiffSamples(const Path& path)
        : m_tiff(TIFFOpen(path.c_str(), "rm"), TIFFClose) {} // "m": not mapped

    bool isOpen() const { return m_tiff != nullptr; }

    template <class Number = std::uint16_t>
    Number field(std::uint32_t tag) const {
        Number number{};
        TIFFGetFieldDefaulted(m_tiff.get(), tag, &number);
        return number;
    }

    std::int64_t pageCount() const { return TIFFNumberOfDirectories(m_tiff.get()); }

    int colours() const { return field(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_RGB ? 3 : 1; }

    /// What the sample after the colours is: one of libtiff's EXTRASAMPLE numbers.
    int extraSample() const {
        std::uint16_t count = 0;
        const std::uint16_t* kinds = nullptr;
        TIFFGetFieldDefaulted(m_tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
        return count > 0 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
    }

    std::optional<DType> type() const {
        const int format = field(TIFFTAG_SAMPLEFORMAT);
        const int bits = field(TIFFTAG_BITSPERSAMPLE);
        const char* whole = format == SAMPLEFORMAT_INT ? "int" : "uint";
        return format > SAMPLEFORMAT_VOID
                   ? std::nullopt
                   : findDType(&DTypeTraits::name,
                               fmt::format("{}{}", format == SAMPLEFORMAT_IEEEFP ? "float" : whole, bits));
    }

    void forEach(const Take& take) const {
        const bool isTiled = TIFFIsTiled(m_tiff.get()) != 0;
        const auto width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
        const auto height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
        const auto blockWidth = isTiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
        const auto blockHeight = isTiled ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                         : std::min(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
        if (blockWidth == 0 || blockHeight == 0 ||
            std::cmp_greater(std::uint64_t{blockWidth} * blockHeight, kMaxPicturePixels)) {
            throw damagedFile("its strips or tiles have an impossible size");
        }
        const int samples = field(TIFFTAG_SAMPLESPERPIXEL);
        const int planes = field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? samples : 1;
        for (int plane = 0; plane < planes; ++plane) {
            for (std::uint32_t top = 0; top < height; top += blockHeight) {
                for (std::uint32_t left = 0; left < width; left += blockWidth) {
                    const QRect inside(left, top, std::min(blockWidth, width - left),
                                       std::min(blockHeight, height - top));
                    readBlock(inside, blockWidth, plane, samples / planes, take);
                }
            }
        }
    }

private:
    void readBlock(const QRect& inside, std::size_t blockWidth, int plane, int together,
                   const Take& take) const {
        TIFF* tiff = m_tiff.get();
        const DType dtype = type().value();
        const std::size_t rowBytes = blockWidth * together * traits(dtype).bytes;
        std::vector<std::byte> block(rowBytes * inside.height());
        const tmsize_t read =
            TIFFIsTiled(tiff) != 0
                ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, inside.left(), inside.top(), 0, plane),
                                      block.data(), std::ssize(block))
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, inside.top(), plane), block.data(),
                                       std::ssize(block));
        if (read != std::ssize(block)) {
            throw Error("the picture is truncated or damaged, so it cannot be decoded",
                        "Download or save it again.");
        }
        std::vector<double> row(static_cast<std::size_t>(inside.width()) * together);
        for (int y = 0; y < inside.height(); ++y) {
            widen(dtype, &block[y * rowBytes], std::span(row));
            for (int at = 0; at < std::ssize(row); ++at) {
                take(inside.left() + at / together, inside.top() + y, plane + at % together, row[at]);
            }
        }
    }

    std::unique_ptr<TIFF, decltype(&TIFFClose)> m_tiff;
};

void accountForPages(const TiffSamples& tiff, std::vector<std::string>& notes) {
    static const NameFilter kChannelsAsPages(
        R"re(^ImageJ=(?s:.*)\nchannels=(?!1\n)\d|<Pixels [^>]*SizeC="(?!1")\d)re");
    const std::int64_t pages = tiff.pageCount();
    if (pages < 2) {
        return;
    }
    const auto* description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
    if (tiff.colours() == 1 && description != nullptr && kChannelsAsPages.matches(description)) {
        throw Error("this TIFF keeps each channel as a page of its own",
                    "Save the ones that the model takes as RGB, or give a .npy file.");
    }
    if ((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) {
        throw Error("this TIFF's first page is a thumbnail", "Save the full picture as a file of its own.");
    }
    notes.push_back(fmt::format("The file has {} frames or pages, and the first is taken.", pages));
}

/// The samples that stand for black and for white.
std::pair<double, double> rangeOf(const TiffSamples& tiff, DType dtype, bool stretch) {
    if (dtype == DType::UInt8 || dtype == DType::UInt16) {
        return {0, dtype == DType::UInt8 ? UINT8_MAX : UINT16_MAX};
    }
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    tiff.forEach([&, colours = tiff.colours()](int, int, int channel, double sample) {
        if (!std::isfinite(sample)) {
            throw Error("the picture has NaN or infinite samples", "Fill them in, as with numpy.nan_to_num.");
        }
        least = channel < colours ? std::min(least, sample) : least;
        most = channel < colours ? std::max(most, sample) : most;
    });
    if (stretch && least < most) {
        return {least, most};
    }
    const bool isFloat = traits(dtype).kind == DTypeKind::Float;
    const double overshoot = isFloat ? 0.05 : 0; // as resampling leaves
    for (const double white : {isFloat ? 1.0 : 255.0, 255.0, 65535.0}) {
        if (least >= -overshoot * std::min(white, most) && most <= (1 + overshoot) * white) {
            return {0, white};
        }
    }
    throw Error(fmt::format("its {} samples run from {} to {}, so black and white are not known",
                            traits(dtype).name, formatNumber(least), formatNumber(most)),
                "Stretch that range (--stretch), or give the preprocessed input as a .npy file.");
}

template <class Sample>
QImage imageOf(const TiffSamples& tiff, QSize size, std::pair<double, double> range) {
    constexpr double kFull = std::numeric_limits<Sample>::max();
    const bool isPremultiplied = tiff.extraSample() == EXTRASAMPLE_ASSOCALPHA;
    const bool hasAlpha = isPremultiplied || tiff.extraSample() == EXTRASAMPLE_UNASSALPHA;
    const auto formats = sizeof(Sample) == 1
                             ? std::pair(QImage::Format_RGBA8888, QImage::Format_RGBA8888_Premultiplied)
                             : std::pair(QImage::Format_RGBA64, QImage::Format_RGBA64_Premultiplied);
    QImage image(size, isPremultiplied ? formats.second : formats.first);
    if (image.isNull()) {
        throw std::bad_alloc();
    }
    image.fill(Qt::black);
    const bool isInverted = tiff.field(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE;
    tiff.forEach([&, colours = tiff.colours()](int x, int y, int channel, double sample) {
        Sample* pixel = reinterpret_cast<Sample*>(image.scanLine(y)) + std::ptrdiff_t{4} * x;
        const double share = std::clamp((sample - range.first) / (range.second - range.first), 0.0, 1.0);
        if (channel < colours) {
            std::fill_n(pixel + channel, 4 - colours,
                        static_cast<Sample>(std::lround(kFull * (isInverted ? 1 - share : share))));
        } else if (hasAlpha) {
            pixel[3] = static_cast<Sample>(std::lround(kFull * share));
        }
    });
    return image.convertToFormat(formats.first);
}

} // namespace

std::optional<QImage> readUnusualTiff(const Path& path, bool stretch, std::vector<std::string>& notes) {
    TIFFSetErrorHandler(nullptr); // it would print; a failure shows in what it returns
    TIFFSetWarningHandler(nullptr);
    const TiffSamples tiff(path);
    if (tiff.isOpen()) {
        accountForPages(tiff, notes);
    }
    if (!tiff.isOpen() || tiff.field(TIFFTAG_PHOTOMETRIC) > PHOTOMETRIC_RGB) {
        return std::nullopt;
    }
    const std::optional<DType> dtype = tiff.type();
    const int samples = tiff.field(TIFFTAG_SAMPLESPERPIXEL);
    const int bits = tiff.field(TIFFTAG_BITSPERSAMPLE);
    if (!dtype && bits > 8) {
        throw Error(
            fmt::format("this TIFF has samples of {} bits, or complex ones, which cannot be read", bits),
            "Save it with 16 or 32.");
    }
    if (!dtype || (samples == tiff.colours() && (dtype == DType::UInt8 || dtype == DType::UInt16))) {
        return std::nullopt;
    }
    if (samples < tiff.colours() || samples > tiff.colours() + 1) {
        throw Error(fmt::format("this TIFF has {} bands that are not named as colours", samples),
                    "Save the ones that the model takes as RGB, or give a .npy file.");
    }
    const auto width = tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
    const auto height = tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    refuseHugePicture(width, height);
    const QSize size(static_cast<int>(width), static_cast<int>(height));
    const auto range = rangeOf(tiff, *dtype, stretch);
    return dtype == DType::UInt8 ? imageOf<std::uint8_t>(tiff, size, range)
                                 : imageOf<std::uint16_t>(tiff, size, range);
}

} // namespace loupe
