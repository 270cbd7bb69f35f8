#include "core/jobs/saliency/stored_line.h"

#include "core/base/json.h"
#include "core/base/text.h"

#include <QByteArray>

namespace loupe {
namespace {

constexpr std::int64_t kMostStoredCount = 1'000'000'000;

Error foreignLine(std::string_view detail) {
    return Error(fmt::format("this is not a line as saliency --json writes it: {}", detail),
                 "Run the command again, with its standard output alone in the file.");
}

std::int64_t numberUpTo(const Json& object, const char* key, std::int64_t least, std::int64_t most) {
    const Json& value = member(object, key);
    if (!value.is_number_integer() || value < least || value > most) {
        throw foreignLine(fmt::format("{} is no number from {} to {}", inQuotes(key), least, most));
    }
    return value;
}

std::string locatedFrom(const std::string& path, const Json& line, const Path& file) {
    const Path beside = std::filesystem::absolute(file).parent_path();
    for (const Path& folder : {Path(line.value("working_folder", "")), beside, beside.parent_path()}) {
        if (isFile(folder / path) || isFolder(folder / path)) {
            return (folder / path).lexically_normal();
        }
    }
    return path;
}

Prediction storedPrediction(const Json& object, std::int64_t classes) {
    const Json& figure = object.at("probability");
    return {numberUpTo(object, "index", 0, classes - 1), object.at("label"),
            figure.is_null() ? 0 : figure.get<double>()};
}

SmallMap storedMap(const Json& map) {
    const QByteArray levels = QByteArray::fromBase64(QByteArray::fromStdString(map.at("levels")));
    const PixelSize size{static_cast<int>(numberUpTo(map, "width", 1, SmallMap::kLongestSide)),
                         static_cast<int>(numberUpTo(map, "height", 1, SmallMap::kLongestSide))};
    if (levels.size() != size.area()) {
        throw foreignLine("its small map is not of its size");
    }
    return {size, {levels.begin(), levels.end()}};
}

Corners storedSeenPart(const Json& edges) {
    const Corners seen{edges.at(0), edges.at(1), edges.at(2), edges.at(3)};
    constexpr double kFarthest = 1e5;
    if (seen.left >= seen.right || seen.top >= seen.bottom ||
        std::max({-seen.left, -seen.top, seen.right, seen.bottom}) > kFarthest) {
        throw foreignLine(R"("seen" is no part of a picture)");
    }
    return seen;
}

std::pair<JudgedFolder, JudgedPicture> storedJudgement(const Json& line, const Path& file) {
    const Json& gallery = member(line, "gallery");
    if (!gallery.is_object()) {
        throw foreignLine(R"(it has no "gallery", which is written for a folder or a shard)");
    }
    const std::optional<Task> task = findTask(line.at("task").get<std::string>());
    if (!task) {
        throw foreignLine("its task is unknown");
    }
    const std::int64_t classes = numberUpTo(gallery, "classes", 1, kMostStoredCount);
    JudgedPicture judged{.picture = locatedFrom(line.at("image"), gallery, file),
                         .top = storedPrediction(gallery.at("top"), classes),
                         .map = storedMap(gallery.at("map")),
                         .mapClass = line.at("target"),
                         .seen = storedSeenPart(gallery.at("seen"))};
    if (gallery.contains("truth")) {
        judged.truth = storedPrediction(gallery["truth"], classes);
        judged.rankOfTruth = numberUpTo(gallery["truth"], "rank", 1, classes) - 1;
    }
    return {{.model = locatedFrom(gallery.at("model"), gallery, file),
             .method = std::string(findMethod(line.at("method").get<std::string>()).id),
             .tally = {*task, static_cast<std::size_t>(classes)}},
            judged};
}

StoredLine storedLineOf(const Json& line, const Path& file) {
    StoredLine stored;
    std::tie(stored.run.first, stored.judged) = storedJudgement(line, file);
    if (line.contains("against")) {
        std::tie(stored.run.second, stored.bySecond) = storedJudgement(line["against"], file);
    }
    stored.run.settings = line["gallery"].at("settings");
    if (stored.run.settings.contains("labels")) {
        std::string& labels = stored.run.settings["labels"];
        labels = locatedFrom(labels, line["gallery"], file);
    }
    stored.run.split = "no shards";
    if (const Json& shard = member(line, "shard"); !shard.is_null()) {
        const std::int64_t count = numberUpTo(shard, "count", 1, Shard::kMost);
        const std::int64_t pictures = numberUpTo(shard, "pictures", 1, kMostStoredCount);
        const ShardPlace place{
            {static_cast<std::size_t>(numberUpTo(shard, "index", 0, count)), static_cast<std::size_t>(count)},
            static_cast<std::size_t>(pictures),
            static_cast<std::size_t>(numberUpTo(shard, "place", 0, pictures - 1))};
        if (place.place % count != place.shard.index % count) {
            throw foreignLine("its place is in another shard");
        }
        stored.place = place;
        stored.isLast = shard.value("last", false);
        stored.run.split =
            fmt::format("{} of {}", formatCount(count, "shard"), formatCount(pictures, "picture"));
    }
    return stored;
}

JsonLine predictionToStore(const Prediction& prediction) {
    return {
        {"index", prediction.index}, {"label", prediction.label}, {"probability", prediction.probability}};
}

} // namespace

void addGalleryFields(const SaliencyResult& result, const JudgedPicture& judged, JsonLine& line) {
    const auto& [size, levels] = judged.map;
    const QByteArray bytes(reinterpret_cast<const char*>(levels.data()), std::ssize(levels));
    Overrides settings = result.request.modelOptions.overrides;
    settings.merge(Overrides(result.model->overruled));
    std::error_code unknown; // the folder may have been removed
    JsonLine gallery{
        {"model", result.request.model},
        {"working_folder", std::filesystem::current_path(unknown).string()},
        {"settings", settings},
        {"classes", result.model->labels.size()},
        {"top", predictionToStore(judged.top)},
        {"seen", {judged.seen.left, judged.seen.top, judged.seen.right, judged.seen.bottom}},
        {"map",
         {{"width", size.width}, {"height", size.height}, {"levels", bytes.toBase64().toStdString()}}}};
    if (judged.truth) {
        gallery["truth"] = predictionToStore(*judged.truth);
        gallery["truth"]["rank"] = judged.rankOfTruth + 1;
    }
    line["gallery"] = std::move(gallery);
}

void addShardFields(const ShardPlace& place, JsonLine& line) {
    line["shard"] = {{"index", place.shard.index},
                     {"count", place.shard.count},
                     {"pictures", place.pictures},
                     {"place", place.place},
                     {"last", false}};
}

void markLastOfShard(JsonLine& line) {
    line["shard"]["last"] = true;
}

std::string StoredRun::differenceTo(const StoredRun& other) const {
    const auto aspectsOf = [](const StoredRun& run) {
        std::string given = "the settings";
        for (const auto& [name, value] : run.settings) {
            given += fmt::format(" {}={}", name, value);
        }
        return std::array{
            run.first.model,
            run.first.method,
            formatCount(static_cast<std::int64_t>(run.first.tally.classCount), "class", "classes"),
            run.second ? "against " + run.second->model : "one model",
            run.split,
            run.settings.empty() ? "no settings" : given};
    };
    const auto own = aspectsOf(*this);
    const auto others = aspectsOf(other);
    const auto [before, now] = std::ranges::mismatch(own, others);
    return before == own.end() ? "" : fmt::format("it has {}, and they have {}", *now, *before);
}

StoredLine parseStoredLine(const std::string& text, const Path& file) {
    if (!Json::accept(text)) {
        throw foreignLine(fmt::format("{} is not JSON", inQuotes(trimmed(text))));
    }
    try {
        return storedLineOf(parseJson(text, "the line"), file);
    } catch (const Json::exception& error) {
        throw foreignLine(split(error.what(), "]").back().substr(1));
    }
}

} // namespace loupe
