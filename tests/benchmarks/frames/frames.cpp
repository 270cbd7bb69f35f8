// Times the heat map's frames on 50,000 × 4,096 bfloat16 values, in the real window, while it is zoomed all
// the way in and out and dragged at every step. Detail is read in the background meanwhile, as in use.
// Then times a curve of a million points likewise, and the list of a million sentences while its scroll bar
// is dragged from end to end.
#include "core/base/output_file.h"
#include "core/batch/batch.h"
#include "core/batch/saving.h"
#include "core/checkpoint/convert.h"
#include "core/checkpoint/formats/crc32c.h"
#include "core/checkpoint/saving.h"
#include "core/tensor/in_memory.h"
#include "ui/batch/tokens_view.h"
#include "ui/history/curve_chart.h"
#include "ui/pages.h"
#include "ui/shell/main_window.h"
#include "ui/shell/samples.h"
#include "ui/widgets/cell_grid.h"
#include "ui/widgets/heat_map_view.h"
#include "ui/widgets/theme.h"

#include <QtWidgets>

#include <cstring>
#include <random>

using namespace loupe;

namespace {

void writeLargeTensor(const Path& path) {
    std::mt19937 random(0);
    std::normal_distribution<float> normal(0, 0.02F);
    std::vector<std::uint16_t> pool(1'000'003);
    std::ranges::generate(pool, [&] { return std::bit_cast<std::uint32_t>(normal(random)) >> 16U; });
    const auto fill = [&](const Box& box, std::byte* out) {
        const std::int64_t count = elementCount(box.size);
        std::memcpy(out, &pool[random() % (pool.size() - count)], count * sizeof pool[0]);
    };
    ValueArena arena;
    Written written;
    const auto tensor = std::make_shared<StoredTensor>(
        StoredTensor{DType::BFloat16, {50'000, 4096}, Computed{fill, 50'000LL * 4096 * 2}});
    saveTree(dictOf({{"weight", tensor}}, arena), {}, std::array{Checkpoint()}, path, {}, written);
}

std::vector<double> frameTimes(QWidget& view) {
    std::vector<double> times;
    const auto frame = [&](QEvent&& event) {
        QElapsedTimer clock;
        clock.start();
        QApplication::sendEvent(&view, &event);
        QApplication::processEvents(); // paints it
        times.push_back(static_cast<double>(clock.nsecsElapsed()) / 1e6);
        QThread::msleep(std::max<qint64>(16 - clock.elapsed(), 0));
    };
    const QPointF centre = view.rect().center();
    for (int step = 0; step < 54; ++step) {
        frame(QWheelEvent(centre, centre, {}, {0, step < 27 ? 120 : -120}, Qt::NoButton, {},
                          Qt::NoScrollPhase, false));
        QMouseEvent press(QEvent::MouseButtonPress, centre, centre, Qt::LeftButton, Qt::LeftButton, {});
        QApplication::sendEvent(&view, &press);
        for (int move = 1; move <= 8; ++move) {
            const QPointF to = centre + QPointF(25, 20) * (step % 2 == 0 ? move : -move);
            frame(QMouseEvent(QEvent::MouseMove, to, to, Qt::NoButton, Qt::LeftButton, {}));
        }
    }
    return times;
}

void openAndWait(MainWindow& window, const JobRunner& runner, const QStringList& files) {
    QElapsedTimer clock;
    clock.start();
    window.open(files);
    while (runner.isBusy()) {
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
    fmt::print("Opened, measured and drawn in {:.2f} s\n", static_cast<double>(clock.elapsed()) / 1000);
}

void printTimes(const std::string& title, std::vector<double> times) {
    std::ranges::sort(times);
    fmt::print("{}: of {} frames, half take {:.1f} ms or less, 95% {:.1f} ms, and all {:.1f} ms\n", title,
               times.size(), times[times.size() / 2], times[times.size() * 95 / 100], times.back());
}

void timeHeatMap(MainWindow& window) {
    for (const QSize size : {QSize(1280, 720), QSize(1920, 1080)}) {
        window.resize(size);
        for (const QString scale : {"linear", "log"}) {
            for (QComboBox* box : window.findChildren<QComboBox*>()) {
                box->setCurrentText(scale);
            }
            QApplication::processEvents();
            printTimes(fmt::format("{} × {}, {}", size.width(), size.height(), scale.toStdString()),
                       frameTimes(*window.findChild<HeatMapView*>()));
        }
    }
}

template <class Number>
std::string rawBytesOf(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// An event file with a noisy loss.
QString writeMillionPoints(const QString& path) {
    std::mt19937 random(4);
    std::normal_distribution<float> noise(0, 0.1F);
    std::string file;
    for (unsigned step = 0; step < 1'000'000; ++step) {
        const float loss = 2 + 4 * std::exp(-static_cast<float>(step) / 1e5F) + noise(random);
        // The step as a varint of three bytes, and a summary of one value with its tag.
        const std::string event =
            '\x10' +
            rawBytesOf((step & 127U) | (step >> 7U & 127U) << 8U | step >> 14U << 16U | 0x8080U)
                .substr(0, 3) +
            "\x2a\x0d\x0a\x0b\x0a\x04loss\x15" + rawBytesOf(loss);
        for (const std::string& part : {rawBytesOf<std::uint64_t>(event.size()), event}) {
            file += part;
            file += rawBytesOf(maskedCrc32c(part));
        }
    }
    writeFile(path.toStdString(), file);
    return path;
}

QString writeMillionSegments(const QString& path, unsigned seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int word = 1; word <= 18'000'000; ++word) {
        text += fmt::format("w{}{}", random() % (1 + random() % 999), word % 18 == 0 ? '\n' : ' ');
    }
    writeFile(path.toStdString(), text);
    return path;
}

QString writeLargeBatch(const QString& path) {
    constexpr std::int64_t kRows = 512;
    constexpr std::int64_t kSteps = 8192;
    std::mt19937 random(3);
    Integers ids(kRows * kSteps);
    for (auto row = ids.begin(); row != ids.end(); row += kSteps) {
        std::generate_n(row, 100 + (random() % (kSteps - 100)), [&] { return 3 + (random() % 50'000); });
    }
    const SharedTensor tensor = tensorOf(DType::Int64, {kRows, kSteps}, ids);
    saveBatches({{{"input_ids", tensor}, {"labels", tensor}, {"position_ids", tensor}}}, path.toStdString(),
                {});
    return path;
}

void timeScrolling(const std::string& title, QScrollBar& bar) {
    std::vector<double> times;
    for (int step = 0; step < 400; ++step) {
        QElapsedTimer clock;
        clock.start();
        bar.setValue(static_cast<int>(std::int64_t{bar.maximum()} * step / 400));
        QApplication::processEvents();
        times.push_back(static_cast<double>(clock.nsecsElapsed()) / 1e6);
    }
    printTimes(title, times);
}

/// From a choice in the list of predictions to the painted map.
void timeOtherClasses(MainWindow& window, const JobRunner& runner) {
    openAndWait(window, runner, {"hf:timm/resnet50.a1_in1k", unpackSample(sampleFor("saliency")).back()});
    const auto lists = window.currentPage().findChildren<QAbstractItemView*>();
    QAbstractItemView* predictions = *std::ranges::find(lists, "Predictions", &QWidget::accessibleName);
    std::vector<double> times;
    for (int choice = 1; choice <= 40; ++choice) {
        QElapsedTimer clock;
        clock.start();
        QKeyEvent key(QEvent::KeyPress, choice % 2 == 1 ? Qt::Key_Down : Qt::Key_Up, Qt::NoModifier);
        QApplication::sendEvent(predictions, &key);
        while (runner.isBusy()) {
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        QApplication::processEvents();
        times.push_back(static_cast<double>(clock.nsecsElapsed()) / 1e6);
    }
    printTimes("Grad-CAM of another class", times);
}

/// Thumbnails are read in the background meanwhile, as in use.
void timeGallery(MainWindow& window, const JobRunner& runner, const QDir& folder) {
    const QStringList sample = unpackSample(sampleFor("saliency"));
    for (int index = 0; index < 50'000; ++index) {
        const QString name = index % 2 == 0 ? "ring" : "star";
        folder.mkpath(name);
        QFile::link(sample.back(), folder.filePath(QString("%1/%2.png").arg(name).arg(index)));
    }
    openAndWait(window, runner, {sample.front(), folder.path()});
    const auto lists = window.currentPage().findChildren<QAbstractItemView*>();
    QScrollBar& bar = *(*std::ranges::find(lists, "Gallery", &QWidget::accessibleName))->verticalScrollBar();
    timeScrolling("Dragging through 50,000 pictures", bar);
    std::vector<double> times;
    for (int step = 0; step < 400; ++step) {
        QElapsedTimer clock;
        clock.start();
        bar.setValue(60 * step);
        QApplication::processEvents();
        times.push_back(static_cast<double>(clock.nsecsElapsed()) / 1e6);
        QThread::msleep(std::max<qint64>(16 - clock.elapsed(), 0));
    }
    printTimes("Scrolling them by the wheel", times);
}

} // namespace

int main(int count, char** words) { // NOLINT(bugprone-exception-escape): a failure should end it
    const QApplication application(count, words);
    const QTemporaryDir scratch;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, scratch.path());
    applyTheme(true);
    JobRunner runner;
    MainWindow window(pageTable(), runner);
    window.show();

    const QString tensor = scratch.filePath("large.safetensors");
    writeLargeTensor(tensor.toStdString());
    openAndWait(window, runner, {tensor});
    timeHeatMap(window);

    openAndWait(window, runner, {writeMillionPoints(scratch.filePath("events.out.tfevents.1"))});
    const auto charts = window.findChildren<CurveChart*>();
    const CurveChart& loss = **std::ranges::find_if(charts, &QWidget::isVisible);
    printTimes("A curve of a million points", frameTimes(*loss.childAt(loss.rect().center())));

    openAndWait(window, runner,
                {writeMillionSegments(scratch.filePath("ref.txt"), 1),
                 writeMillionSegments(scratch.filePath("out.txt"), 2)});
    timeScrolling("Dragging through a million sentences",
                  *window.currentPage().findChild<QTableView*>()->verticalScrollBar());

    openAndWait(window, runner, {writeLargeBatch(scratch.filePath("batch.pt"))});
    const CellGrid& tokens = window.currentPage().findChild<TokensView*>()->grid();
    timeScrolling("Down a batch of 512 × 8,192", *tokens.verticalScrollBar());
    timeScrolling("Across it", *tokens.horizontalScrollBar());

    timeOtherClasses(window, runner);
    timeGallery(window, runner, scratch.filePath("pictures"));
}
