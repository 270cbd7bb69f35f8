#include "core/tensor/pyramid.h"
#include "tests/support/checkpoints/made_checkpoints.h"
#include "tests/support/testing.h"

#include <cmath>
#include <random>

using namespace loupe;
using namespace loupe::test;

class PlaneTest : public QObject {
    Q_OBJECT

private slots:
    void everyCellHoldsTheElementThatItNames() {
        const std::vector<std::pair<Shape, Layout>> cases{{{7, 3, 2, 3}, usualLayout({7, 3, 2, 3})},
                                                          {{1, 7, 2, 3}, usualLayout({1, 7, 2, 3})},
                                                          {{37}, usualLayout({37})},
                                                          {{}, usualLayout({})},
                                                          {{4, 5, 6}, {false, 2, 0, {0, 3, 0}}},
                                                          {{4, 5, 6}, usualLayout({4, 5, 6})}};
        std::mt19937 random(10);
        for (const auto& [shape, layout] : cases) {
            const FloatArray array = noise(shape);
            const Plane plane(tensorOf(array), layout);
            for (int round = 0; round < 20; ++round) {
                const auto below = [&](std::int64_t limit) {
                    return static_cast<std::int64_t>(random() % limit);
                };
                const Cell start{below(plane.size().row), below(plane.size().column)};
                const CellRect rect{
                    start,
                    {1 + below(plane.size().row - start.row), 1 + below(plane.size().column - start.column)}};
                const std::vector<float> cells = plane.read(rect);
                for (std::int64_t at = 0; at < std::ssize(cells); ++at) {
                    const Cell cell{start.row + at / rect.size.column, start.column + at % rect.size.column};
                    const auto index = plane.indexOf(cell);
                    QCOMPARE(cells[at], index ? array.values[positionOf(*index, shape)] : 0);
                    QVERIFY(index ? plane.cellOf(*index) == cell : plane.vacancy().contains({cell, {1, 1}}));
                }
            }
        }
    }

    void aKernelIsOneTile() {
        const Plane plane(tensorOf(noise({4, 4, 3, 3})), usualLayout({4, 4, 3, 3}));
        QVERIFY((plane.cellOf({2, 1, 0, 2}) == Cell{6, 5}));
    }

    void featureMapsMakeASquare() {
        const Plane plane(tensorOf(noise({1, 9, 40, 40})), usualLayout({1, 9, 40, 40}));
        QVERIFY((plane.size() == Cell{120, 120}));
        QVERIFY((plane.cellOf({0, 5, 1, 2}) == Cell{41, 82}));
        QVERIFY(!hasTiles({1, 3, 40, 40}) && !hasTiles({1, 40, 40, 9}));
    }

    void oneOutlierSurvivesEveryLevelAndZoom() {
        const Shape shape{9001, 301};
        FloatArray array = noise(shape);
        std::mt19937 random(11);
        const Shape place = indexAt(random() % elementCount(shape), shape);
        array.values[positionOf(place, shape)] = -50;
        const Pyramid pyramid(Plane(tensorOf(array), usualLayout(shape)), {});
        for (const std::int64_t cellsPerPixel : {1, 2, 3, 7, 8, 23}) {
            Shape rows;
            for (std::int64_t edge = 0; edge < shape[0]; edge += cellsPerPixel) {
                rows.push_back(edge);
            }
            rows.push_back(shape[0]);
            const auto keys = pyramid.level(pyramid.stepFor(cellsPerPixel)).sample(rows, {0, shape[1]});
            const auto largest = std::ranges::max_element(keys);
            QCOMPARE(Reduction::valueOf(*largest), -50);
            QVERIFY(std::abs(largest - keys.begin() - place[0] / cellsPerPixel) <= 1);
        }
    }

    void nanOutranksInfinityWhichOutranksNumbers() {
        const Plane plane(tensorOf({{2, 4}, {1, -2, 3e38F, INFINITY, 0, 1, -INFINITY, NAN}}),
                          usualLayout({2, 4}));
        const auto keys = reducePlane(plane, {{}, {2, 4}}, {1, 2}, {}).keys;
        QCOMPARE(Reduction::valueOf(keys[0]), -2);
        QVERIFY(std::isinf(Reduction::valueOf(keys[1])) && std::isnan(Reduction::valueOf(keys[3])));
    }
};

LOUPE_TEST(PlaneTest);
#include "plane_test.moc"
