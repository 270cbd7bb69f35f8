// Qt is not built with ThreadSanitizer, which therefore sees no order between a thread that hands work over
// and the one that takes it. These stand in for Qt's two ways of doing so, and tell it.
#ifdef __SANITIZE_THREAD__

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include <QObject>
#include <QThreadPool>

namespace {

template <class Function>
Function* inQt(const char* symbol) {
    return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, symbol));
}

class HandedCall final : public QtPrivate::QSlotObjectBase {
public:
    explicit HandedCall(QSlotObjectBase* call) : QSlotObjectBase(&dispatch), m_call(call) {}

private:
    static void dispatch(int which, QSlotObjectBase* base, QObject* receiver, void** arguments, bool*) {
        __tsan_acquire(base);
        auto* self = static_cast<HandedCall*>(base);
        if (which == Call) {
            self->m_call->call(receiver, arguments);
        } else if (which == Destroy) {
            self->m_call->destroyIfLastRef();
            delete self;
        }
    }

    QSlotObjectBase* m_call;
};

int finishedWork = 0; // only its address counts

} // namespace

bool QMetaObject::invokeMethodImpl(QObject* object, QtPrivate::QSlotObjectBase* slot, Qt::ConnectionType type,
                                   void* ret) {
    auto* handed = new HandedCall(slot);
    __tsan_release(handed);
    return inQt<bool(QObject*, QtPrivate::QSlotObjectBase*, Qt::ConnectionType, void*)>(
        "_ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv")(
        object, handed, type, ret);
}

void QThreadPool::start(std::function<void()> functionToRun, int priority) {
    struct Handed final : QRunnable {
        std::function<void()> work;
        __attribute__((no_sanitize("thread"))) void run() override {
            __tsan_acquire(this);
            std::exchange(work, {})();
            __tsan_release(&finishedWork);
        }
    };
    auto* handed = new Handed;
    handed->work = std::move(functionToRun);
    __tsan_release(handed);
    start(handed, priority);
}

bool QThreadPool::waitForDone(int msecs) {
    const bool isDone = inQt<bool(QThreadPool*, int)>("_ZN11QThreadPool11waitForDoneEi")(this, msecs);
    __tsan_acquire(&finishedWork);
    return isDone;
}

#endif
