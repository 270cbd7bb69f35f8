#pragma once

#include "core/base/error.h"
#include "core/tensor/plane.h"

#include <QTableView>

namespace loupe {

class ValueModel;

/// A plane's exact values. Only the cells on screen are read.
class ValueTable final : public QTableView {
    Q_OBJECT

public:
    ValueTable();

    void showPlane(const SharedTensor& tensor, const Layout& layout);
    void select(const loupe::Shape& index); // QFrame has a Shape too

signals:
    void indexSelected(const loupe::Shape& index);
    /// Once for each plane.
    void failed(const loupe::Error& error);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    ValueModel* m_model;
    bool m_selecting = false;
};

} // namespace loupe
