#include "core/saliency/faithfulness.h"
#include "core/saliency/folder/hot_spots.h"
#include "tests/support/testing.h"

#include <QObject>
#include <QRect>

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

constexpr PixelSize kSquareInput{224, 224};

QRect rectOf(const PixelRect& place) {
    return {place.left, place.top, place.size.width, place.size.height};
}

/// A model whose probability falls with the share of each picture's cause that is covered. One more picture
/// is of another class.
HotSpots searchWithCauses(const std::vector<QRect>& causes, double afterPasting = 0.9) {
    const Prediction sure{0, "a", 0.9};
    const Prediction other{1, "b", 0.9};
    std::vector<JudgedPicture> pictures(causes.size(), {.top = sure, .truth = sure});
    pictures.push_back({.top = other, .truth = other});
    const auto cover = [&](std::size_t picture, std::int64_t, const std::vector<PixelRect>& places) {
        const auto area = [](const QRect& rect) { return 1.0 * rect.width() * rect.height(); };
        std::vector<double> chances;
        for (const PixelRect& place : places) {
            chances.push_back(picture == causes.size() ? 0.1
                                                       : 0.9 - (0.8 * area(rectOf(place) & causes[picture]) /
                                                                area(causes[picture])));
        }
        return chances;
    };
    return findHotSpots(pictures, kSquareInput, cover, [&](auto&&...) { return afterPasting; });
}

/// Of 21 points, from `before` to its opposite at this step.
std::vector<double> stepAt(int step, double before) {
    std::vector<double> curve(21, 1 - before);
    std::fill_n(curve.begin(), step, before);
    return curve;
}

Faithfulness soundMap() {
    const Heat some{.size = {1, 1}, .values = {1}, .top = 1};
    return {.deletion = {stepAt(6, 1), stepAt(12, 1)},
            .earlyDeletion = {1, 1, 1},
            .insertion = {stepAt(4, 0), stepAt(12, 0)},
            .randomised = {{"fc", 0.1, some}, {"stem", 0.1, some}},
            .rivals = {{"occlusion", stepAt(5, 1), {1, 1, 1}}}};
}

Trust verdictAfter(const std::function<void(Faithfulness&)>& change) {
    Faithfulness tested = soundMap();
    change(tested);
    return tested.findings().front().trust;
}

} // namespace

class VerdictsTest : public QObject {
    Q_OBJECT

private slots:
    void aMapIsEndorsedOnlyIfEveryTestPasses() {
        QCOMPARE(verdictAfter([](Faithfulness&) {}), Trust::Good);
        QCOMPARE(verdictAfter([](Faithfulness& map) { map.insertion.byMap = map.insertion.atRandom; }),
                 Trust::Doubtful);
        QCOMPARE(verdictAfter([](Faithfulness& map) { map.deletion.atRandom = map.deletion.byMap; }),
                 Trust::Doubtful);
        QCOMPARE(verdictAfter([](Faithfulness& map) { map.randomised.front().heat = {}; }), Trust::Doubtful);
        QCOMPARE(verdictAfter([](Faithfulness& map) { map.rivals.front().earlyDeletion = {1, 0, 0}; }),
                 Trust::Bad);
        QCOMPARE(verdictAfter([](Faithfulness& map) {
                     map.randomised.resize(1);
                     map.randomised.front().correlation = 0.9;
                 }),
                 Trust::Doubtful);
        QCOMPARE(verdictAfter([](Faithfulness& map) { map.isMapBlank = true; }), Trust::Bad);
    }

    void aSmallCauseInAFixedPlaceIsFoundWhereverItIs() {
        std::mt19937 random(1);
        const auto between = [&](int least, int most) {
            return std::uniform_int_distribution(least, most)(random);
        };
        for (int round = 0; round < 200; ++round) {
            const QSize size(between(6, 48), between(6, 48));
            const QRect cause({between(0, 224 - size.width()), between(0, 224 - size.height())}, size);
            const std::vector<HotSpot> found = searchWithCauses(std::vector(10, cause)).found;
            QCOMPARE(found.size(), 1);
            QVERIFY(rectOf(found[0].box).contains(cause) &&
                    cause.adjusted(-14, -14, 14, 14).contains(rectOf(found[0].box)));
            VERIFY_BELOW(std::abs(found[0].drop - 0.8), 1e-9);
        }
    }

    void anObjectThatIsLargeOrMovesIsNoHotSpot() {
        QVERIFY(searchWithCauses(std::vector(20, QRect(60, 60, 100, 100))).found.empty());
        std::mt19937 random(2);
        for (int round = 0; round < 50; ++round) {
            std::vector<QRect> causes;
            std::generate_n(std::back_inserter(causes), 30, [&] {
                return QRect(QPoint(static_cast<int>(random() % 184), static_cast<int>(random() % 184)),
                             QSize(40, 40));
            });
            QVERIFY(searchWithCauses(causes).found.empty());
        }
        QCOMPARE(searchWithCauses(std::vector(3, QRect(0, 0, 9, 9))).classesTooSmall, 2);
    }

    void aPlaceWhoseContentDoesNothingElsewhereIsNoHotSpot() {
        QVERIFY(searchWithCauses(std::vector(10, QRect(0, 0, 20, 20)), 0.15).found.empty());
    }
};

LOUPE_TEST(VerdictsTest);
#include "verdicts_test.moc"
