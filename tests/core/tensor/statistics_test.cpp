#include "core/tensor/distance.h"
#include "core/tensor/histogram.h"
#include "core/tensor/measure.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

#include <cmath>
#include <numeric>
#include <random>

using namespace loupe;
using namespace loupe::test;

class StatisticsTest : public QObject {
    Q_OBJECT

private slots:
    void theyEqualTheirDefinitionsAroundNanAndALargeOffset() {
        std::mt19937 random(9);
        for (int round = 0; round < 12; ++round) {
            FloatArray array = noise({3 + static_cast<std::int64_t>(random() % 150'000)}, round);
            std::ranges::for_each(array.values, [&](float& value) { value += round % 2 * 1e5F; });
            const std::size_t nanAt = random() % (array.values.size() - 2);
            std::ranges::copy(std::array{NAN, -INFINITY, 0.0F}, &array.values[nanAt]);

            std::vector<long double> finite;
            std::ranges::copy_if(array.values, std::back_inserter(finite),
                                 [](float value) { return std::isfinite(value); });
            const long double mean = std::accumulate(finite.begin(), finite.end(), 0.0L) / finite.size();
            const long double squares =
                std::accumulate(finite.begin(), finite.end(), 0.0L,
                                [&](auto sum, auto value) { return sum + (value - mean) * (value - mean); });

            const Statistics found = statisticsOf(tensorOf(array));
            VERIFY_BELOW(std::abs(found.mean() - mean), 1e-9);
            VERIFY_BELOW(std::abs(found.deviation() / std::sqrt(squares / (finite.size() - 1)) - 1), 1e-10);
            QCOMPARE(Shape({found.nanCount, found.infCount, found.zeroCount}), Shape({1, 1, 1}));
            QCOMPARE(found.firstNanAt, nanAt);
            QCOMPARE(found.max, double(std::ranges::max(finite)));
            QCOMPARE(array.values[found.minAt], float(std::ranges::min(finite)));
        }
    }

    void aTensorThatThreadsShareKeepsItsPlacesAndPeaks() {
        const Shape shape{4200, 4096};                  // more than one thread's run
        std::string bytes(elementCount(shape), '\x38'); // 1 in float8_e4m3fn
        bytes[positionOf({4150, 7}, shape)] = '\xC8';   // -4
        const auto tensor = std::make_shared<StoredTensor>(
            StoredTensor::dense(DType::Float8E4M3, shape, ByteRange::inMemory(bytes)));
        Measurement found;
        measureTensors({{"", tensor}}, true, {}, [&](std::size_t, const Measurement& each) { found = each; });
        QCOMPARE(found.statistics->sum, elementCount(shape) - 5.0);
        QCOMPARE(indexAt(found.statistics->absMaxAt(), shape), Shape({4150, 7}));
        QCOMPARE(std::vector({found.peaks[0][0], found.peaks[0][4150], found.peaks[1][7], found.peaks[1][8]}),
                 std::vector<float>({1, 4, 4, 1}));
    }

    void aHugeExpandedTensorIsMeasuredByWhatItStores() {
        StoredTensor expanded = *tensorOf({{2}, {1, 3}});
        expanded.shape = {1LL << 40, 2};
        std::get<Strided>(expanded.encoding).strides = {0, 1};
        const Statistics found = statisticsOf(std::make_shared<StoredTensor>(expanded));
        QCOMPARE(found.count(), 1LL << 41);
        QCOMPARE(found.mean(), 2.0);
        VERIFY_FAILS(histogramOf(expanded, found), "sparse or expanded");
    }

    void aHistogramSetsOutliersAndNanAside() {
        FloatArray array = noise({50'000});
        std::ranges::copy(std::array{1e30F, NAN, -4e9F, INFINITY}, array.values.begin());
        const SharedTensor tensor = tensorOf(array);
        const Histogram histogram = histogramOf(*tensor, statisticsOf(tensor));
        QVERIFY(histogram.low > -8 && histogram.high < 8);
        QCOMPARE(Shape({histogram.below, histogram.above}), Shape({1, 1}));
        QCOMPARE(std::accumulate(histogram.counts.begin(), histogram.counts.end(), 0LL), 50'000 - 4);
        const double from = histogram.low + 40 * histogram.binWidth();
        QCOMPARE(histogram.counts[40], std::ranges::count_if(array.values, [&](float value) {
                     return value >= from && value < from + histogram.binWidth();
                 }));

        for (const float only : {2.5F, NAN}) {
            const SharedTensor constant = tensorOf({{2}, {only, only}});
            QCOMPARE(histogramOf(*constant, statisticsOf(constant)).counts,
                     std::isnan(only) ? Shape() : Shape{2});
        }
    }

    void distancesFollowTheirFormulas() {
        const auto between = [](const std::vector<float>& a, const std::vector<float>& b) {
            return distancesOf({{"", tensorOf({{3}, a}), tensorOf({{3}, b})}}, {}).front();
        };
        const Distance turned = between({3, 4, NAN}, {0, 5, NAN});
        QCOMPARE(turned.maxAbs(), 3.0);
        QCOMPARE(turned.relativeL2(), std::sqrt(10.0) / 5);
        QCOMPARE(turned.cosine(), 0.8);
        const Distance broken = between({1, INFINITY, 2}, {9, INFINITY, NAN});
        QCOMPARE(Shape({broken.nonFiniteChanges, broken.largestAt}), Shape({1, 2}));
        QVERIFY(std::isinf(broken.maxAbs()));
    }
};

LOUPE_TEST(StatisticsTest);
#include "statistics_test.moc"
