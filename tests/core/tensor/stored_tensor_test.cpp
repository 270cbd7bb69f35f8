#include "core/tensor/in_memory.h"
#include "tests/support/testing.h"

#include <numeric>
#include <random>

using namespace loupe;
using namespace loupe::test;

class StoredTensorTest : public QObject {
    Q_OBJECT

private slots:
    void aViewIsValidExactlyWhenItsElementsAreInside() {
        std::mt19937 random(4);
        std::string bytes(60, ' ');
        std::iota(bytes.begin(), bytes.end(), 0); // each element holds its own position
        for (int round = 0; round < 400; ++round) {
            const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
            StoredTensor tensor =
                StoredTensor::dense(DType::UInt8, {below(5), below(5)}, ByteRange::inMemory(bytes));
            auto& layout = std::get<Strided>(tensor.encoding);
            layout.offset = below(40);
            layout.strides = {below(12), below(12)};

            std::vector<float> expected;
            for (std::int64_t index = 0; index < tensor.elementCount(); ++index) {
                const std::int64_t row = index / tensor.shape[1];
                expected.push_back(layout.offset + row * layout.strides[0] +
                                   index % tensor.shape[1] * layout.strides[1]);
            }
            if (expected.empty() || expected.back() < 60) {
                tensor.validate();
                QCOMPARE(readFloats(tensor).values, expected);
            } else {
                VERIFY_FAILS(tensor.validate(), "its storage has 60");
            }
        }
    }

    void impossibleShapesAreRefused() {
        VERIFY_FAILS(elementCount({1LL << 40, 1LL << 40}), "too large");
        VERIFY_FAILS(elementCount({2, -1}), "the shape [2, -1]");
        VERIFY_FAILS(elementCount(Shape(65, 1)), "65 axes");
    }

    void bigEndianValuesAreSwapped() {
        const auto tensor =
            StoredTensor::dense(DType::Int16, {2}, ByteRange::inMemory("\x01\x02\xFF\xFE"), true);
        QCOMPARE(readFloats(tensor).values, std::vector<float>({258, -2}));
    }
};

LOUPE_TEST(StoredTensorTest);
#include "stored_tensor_test.moc"
