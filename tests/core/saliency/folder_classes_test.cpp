#include "core/saliency/folder/folder_classes.h"
#include "tests/support/testing.h"

#include <array>

using namespace loupe;
using namespace loupe::test;

namespace {

QString classesOf(const std::vector<std::string>& pictures, const Labels& labels) {
    QStringList indexes;
    for (const auto& index : classesOfFolders(pictures, labels).byPicture) {
        indexes << (index ? QString::number(*index) : "-");
    }
    return indexes.join(' ');
}

} // namespace

class FolderClassesTest : public QObject {
    Q_OBJECT

private slots:
    void aPictureBesideTheClassesFoldersHasNoClass() {
        QCOMPARE(classesOf({"val/a/1.png", "val/b/1.png", "val/loose.png"}, {"class 0", "class 1"}), "0 1 -");
        VERIFY_CONTAINS(
            classesOfFolders({"val/a/1.png", "val/b/1.png"}, {"class 0", "class 1", "class 2"}).note,
            "2 folders cannot be its 3 classes");
    }

    void foldersNameClassesInTheUsualWays() {
        QCOMPARE(classesOf({"x/Dog/a.png", "x/0/b.png", "x/other/c.png"}, {"cat", "dog", "eel", "fox"}),
                 "1 0 -");
        QCOMPARE(classesOf({"no/a.png", "yes/a.png", "maybe/a.png"}, {"class 0", "class 1", "class 2"}),
                 "1 2 0");
        QCOMPARE(classesOf({"n01443537/a.png", "n15075141/a.png"}, Labels(1000, "x")), "1 999");
        QCOMPARE(classesOf({"photos/a.png"}, {"cat", "dog"}), "-");
    }

    void foldersThatCountFromOneAreNotIndices() {
        QCOMPARE(classesOf({"x/1/a.png", "x/2/a.png", "x/3/a.png"}, {"cat", "dog", "eel"}), "0 1 2");
        std::vector<std::string> pictures;
        Labels labels;
        for (int number = 1; number <= 12; ++number) {
            pictures.push_back("x/" + std::to_string(number) + "/a.png");
            labels.push_back("flower " + std::string(1, static_cast<char>('a' + number)));
        }
        const FolderClasses classes = classesOfFolders(pictures, labels);
        QCOMPARE(std::ranges::count(classes.byPicture, std::optional<std::int64_t>()), 12);
        VERIFY_CONTAINS(classes.note, "count from 1");
    }

    void accuracyCountsRanks() {
        Accuracy accuracy;
        for (const int truth : {1, 2, 0, 6}) {
            accuracy.add(rankOfClass(std::array{0.1, 0.3, 0.3, 0.1, 0.1, 0.1, 0.0}, truth));
        }
        QCOMPARE(qt(accuracy.summary()), "Top-1 25.0%, top-5 75.0% on 4 pictures");
    }
};

LOUPE_TEST(FolderClassesTest);
#include "folder_classes_test.moc"
