#include "core/image/qt/picture_file.h"
#include "core/image/qt/picture_folder.h"
#include "core/saliency/folder/folder_classes.h"
#include "tests/support/testing.h"

using namespace loupe;
using namespace loupe::test;

class UserPicturesTest : public QObject {
    Q_OBJECT

private slots:
    void eachReadsAsItShould_data() {
        QTest::addColumn<Path>("path");
        for (const auto& entry : std::filesystem::directory_iterator(fixture("user_pictures"))) {
            if (isFile(Path(entry.path()).replace_extension(".expected.png"))) {
                QTest::newRow(entry.path().filename().c_str()) << entry.path();
            }
        }
    }

    void eachReadsAsItShould() {
        QFETCH(Path, path);
        const Picture picture = readPicture(path, path.stem() == "hot_pixel").picture;
        const Picture expected = readPicture(path.replace_extension(".expected.png")).picture;
        QVERIFY(picture.size == expected.size);
        QVERIFY(picture.samples == expected.samples);
    }

    void aHotPixelDoesNotHideThatThePictureIsDark() {
        VERIFY_CONTAINS(readPicture(fixture("user_pictures/hot_pixel.png")).notes.at(0), "nearly black");
    }

    void aTiffsOtherPagesAreAccountedFor() {
        VERIFY_CONTAINS(readPicture(fixture("user_pictures/pages.tif")).notes.at(0), "has 2 frames or pages");
        VERIFY_FAILS(readPicture(fixture("user_pictures/channels.tif")), "each channel as a page");
        VERIFY_FAILS(readPicture(fixture("user_pictures/thumbnail.tif")), "first page is a thumbnail");
    }

    void foldersThatContradictTheClassesGiveNoAccuracy() {
        const std::vector<std::string> pictures{"set/birds/a.png", "set/cats/a.png", "set/dogs/a.png"};
        QVERIFY(classesOfFolders(pictures, {"bird", "cat", "dog"}).byPicture.at(2) == 2);
        const FolderClasses classes = classesOfFolders(pictures, {"dog", "cat", "bird"});
        QCOMPARE(std::ranges::count(classes.byPicture, std::optional<std::int64_t>()), 3);
        VERIFY_CONTAINS(classes.note, "no accuracy");
    }

    void anUnknownRangeIsRefusedUntilItIsStretched() {
        VERIFY_FAILS(readPicture(fixture("user_pictures/signed.tif")), "run from -1000 to 1040");
        QVERIFY(readPicture(fixture("user_pictures/signed.tif"), true).picture.samples.back() == 255);
        VERIFY_FAILS(readPicture(fixture("user_pictures/bands.tif")), "6 bands");
    }

    void aFolderIsFollowedThroughLinksAndWhatIsLeftOutIsNamed() {
        const Scratch scratch;
        const std::string picture = contentOf(fixture("pictures/plain.png"));
        for (const char* name : {"val/cat/1.jfif", "val/cat/no_extension", "elsewhere/2.png"}) {
            scratch.write(name, picture);
        }
        scratch.write("val/labels.txt", "cat");
        scratch.write("val/cat/scan.dcm", "DICM");
        std::filesystem::create_directory_symlink(scratch / "elsewhere", scratch / "val/dog");
        std::filesystem::create_directory_symlink(scratch / "val", scratch / "val/cat/loop");
        std::vector<std::string> warnings;
        QCOMPARE(picturesIn(scratch / "val", warnings),
                 (std::vector<std::string>{scratch / "val/cat/1.jfif", scratch / "val/cat/no_extension",
                                           scratch / "val/dog/2.png"}));
        VERIFY_CONTAINS(warnings.at(0), "picture: \"cat/scan.dcm\".");
    }

    void aClassKeepsThePicturesOfItsSubFolders() {
        const FolderClasses classes =
            classesOfFolders({"val/cat/1/a.png", "val/cat/b.png", "val/dog/0/c.png"}, {"cat", "dog"});
        QCOMPARE(classes.byPicture, (decltype(classes.byPicture){0, 0, 1}));
        VERIFY_CONTAINS(
            (Accuracy{.judged = 2, .top1 = 1, .top5 = 2, .unread = 1, .withoutClass = 3}).summary(),
            "on 2 pictures, without 1 that could not be read and 3 in no class's folder");
    }
};

LOUPE_TEST(UserPicturesTest);
#include "user_pictures_test.moc"
