#include "core/tensor/derived.h"
#include "core/tensor/read_values.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

#include <numeric>
#include <random>
#include <utility>

using namespace loupe;
using namespace loupe::test;

namespace {

Shape randomShape(std::mt19937& random, int longest) {
    Shape shape(random() % 5);
    std::ranges::generate(shape, [&] { return 1 + random() % longest; });
    return shape;
}

Box randomBox(std::mt19937& random, const Shape& shape) {
    Box box = Box::whole(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        box.start[axis] = random() % shape[axis];
        box.size[axis] = 1 + random() % (shape[axis] - box.start[axis]);
    }
    return box;
}

/// Each element holds its own position.
SharedTensor countingTensor(const Shape& shape) {
    FloatArray array{shape, std::vector<float>(elementCount(shape))};
    std::iota(array.values.begin(), array.values.end(), 0);
    return tensorOf(array);
}

} // namespace

class BoxTest : public QObject {
    Q_OBJECT

private slots:
    void chunksAndRunsCoverEachPositionOnceInOrder() {
        std::mt19937 random(7);
        for (int round = 0; round < 300; ++round) {
            const Shape shape = randomShape(random, 6);
            std::int64_t next = 0;
            const auto follow = [&](const Box& box) {
                forEachRunInBox(shape, box, [&](std::int64_t first, std::int64_t count) {
                    QCOMPARE(std::exchange(next, first + count), first);
                });
            };
            const std::int64_t limit = 1 + random() % 40;
            const Chunks chunks(shape, limit);
            for (std::int64_t chunk = 0; chunk < chunks.count(); ++chunk) {
                QVERIFY(elementCount(chunks[chunk].size) <= limit);
                follow(chunks[chunk]);
            }
            QCOMPARE(next, elementCount(shape));

            const std::int64_t first = next = random() % elementCount(shape);
            const std::int64_t count = random() % (elementCount(shape) - first + 1);
            std::ranges::for_each(boxesOfRun(shape, first, count), follow);
            QCOMPARE(next, first + count);
        }
    }

    void anyBoxOfAnyViewHoldsItsOwnElements() {
        std::mt19937 random(8);
        for (int round = 0; round < 60; ++round) {
            const Shape stored =
                randomShape(random, round % 2 == 0 ? 5 : 24); // the large ones are read in parts
            Shape axes(stored.size());
            std::iota(axes.begin(), axes.end(), 0);
            std::ranges::shuffle(axes, random);
            const StoredTensor view = countingTensor(stored)->permuted(axes);
            const Box box = randomBox(random, view.shape);
            NumberReader<float> reader;
            const auto values = reader.read(view, box);
            for (std::int64_t at = 0; at < std::ssize(values); ++at) {
                Shape source(stored.size());
                for (std::size_t axis = 0; axis < axes.size(); ++axis) {
                    source[axes[axis]] = box.start[axis] + indexAt(at, box.size)[axis];
                }
                QCOMPARE(values[at], positionOf(source, stored));
            }
        }
    }

    void piecesMustFillTheirTensor() {
        const SharedTensor half = countingTensor({2, 2});
        const auto at = [&](std::int64_t column) {
            return Piece{{{0, column}, {2, 2}}, [&] { return SharedTensor(half); }};
        };
        QCOMPARE(readNumbers(assembled(DType::Float32, {2, 4}, {at(2), at(0)})),
                 std::vector<double>({0, 1, 0, 1, 2, 3, 2, 3}));
        VERIFY_FAILS(assembled(DType::Float32, {2, 4}, {at(0)}), "do not fill");
        VERIFY_FAILS(assembled(DType::Float32, {2, 4}, {at(0), at(3)}), "outside");
    }

    void elementsPrintExactly() {
        const auto text = [](DType dtype, const std::string& bytes) {
            return qt(readElementText(StoredTensor::dense(dtype, {}, ByteRange::inMemory(bytes)), {}));
        };
        QCOMPARE(text(DType::UInt64, std::string(8, '\xFF')), "18446744073709551615");
        QCOMPARE(text(DType::Int8, "\xFF"), "-1");
        QCOMPARE(text(DType::Float32, "\xCD\xCC\xCC\x3D"), "0.1");
        QCOMPARE(text(DType::BFloat16, "\xC0\xBF"), "-1.5");
        QCOMPARE(text(DType::Bool, "\x07"), "1");
    }
};

LOUPE_TEST(BoxTest);
#include "box_test.moc"
