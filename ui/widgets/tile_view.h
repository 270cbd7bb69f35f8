#pragma once

#include <QImage>
#include <QListView>

#include <functional>

namespace loupe {

class TileModel;

/// Pictures with captions in rows. It asks for each as it comes into view.
class TileView final : public QListView {
    Q_OBJECT

public:
    struct Tile {
        QImage image;
        QString caption;
        QString detail; ///< a second line
        QString toolTip;
        bool isAlarming = false;
    };

    using TileAt = std::function<Tile(std::size_t)>;

    TileView(const QString& name, QSize picture, int captionLines);

    void setTiles(std::size_t count, TileAt tileAt);
    /// The same for a list that has grown or been sorted anew, where the user should not lose the place.
    void updateTiles(std::size_t count, TileAt tileAt);

signals:
    /// By a click or Return.
    void tileChosen(std::size_t index);

private:
    TileModel* m_model;
};

} // namespace loupe
