#pragma once

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QThreadPool>

#include <chrono>
#include <memory>
#include <stop_token>
#include <utility>

namespace sluice::window {

/// How far a job has come: `step` has begun, after `done` of its `total` steps.
struct Progress {
  QString step;
  int done = 0;
  /// 0 for a job that cannot tell.
  int total = 0;
};

/// Runs one kind of work off the GUI thread. Only the newest job counts: starting one stops the one
/// before, whose result is dropped.
class JobTracker : public QObject {
  Q_OBJECT

public:
  JobTracker() { m_pool.setMaxThreadCount(1); }
  ~JobTracker() override {
    m_stop.request_stop();
    m_pool.clear();
    m_pool.waitForDone();
  }

  /// Calls `work(std::stop_token)` on a worker, then `deliver(result)` on this object's thread.
  /// `activity` tells the user what is going on; it is never empty.
  template <typename Work, typename Deliver>
  void start(QString activity, Work work, Deliver deliver) {
    m_stop.request_stop();
    m_stop = {};
    m_pool.clear();
    m_pool.start([this, stop = m_stop.get_token(), work = std::move(work),
                  deliver = std::move(deliver)]() mutable {
      auto result = std::make_shared<decltype(work(stop))>(work(stop));
      post(stop, [this, result, deliver = std::move(deliver)]() mutable {
        m_activity.clear();
        deliver(std::move(*result));
        emit activityChanged();
      });
    });
    m_activity = std::move(activity);
    m_progress = {};
    m_clock.start();
    emit activityChanged();
  }

  /// From a worker: calls `function` on this object's thread, unless the job is stale by then.
  template <typename Function>
  void post(const std::stop_token &job, Function function) {
    QMetaObject::invokeMethod(
        this,
        [job, function = std::move(function)]() mutable {
          if (!job.stop_requested())
            function();
        },
        Qt::QueuedConnection);
  }

  /// From a worker.
  void report(const std::stop_token &job, Progress progress) {
    post(job, [this, progress = std::move(progress)] { m_progress = progress; });
  }

  void cancel() {
    m_stop.request_stop();
    if (!std::exchange(m_activity, {}).isEmpty())
      emit activityChanged();
  }

  /// Blocks until the job, and any that its delivery starts, has been delivered.
  void finish() {
    while (isBusy()) {
      m_pool.waitForDone();
      QCoreApplication::sendPostedEvents(this, QEvent::MetaCall);
    }
  }

  [[nodiscard]] bool isBusy() const { return !m_activity.isEmpty(); }
  [[nodiscard]] const QString &activity() const { return m_activity; }
  [[nodiscard]] const Progress &progress() const { return m_progress; }
  /// Since the job was started.
  [[nodiscard]] std::chrono::milliseconds elapsed() const {
    return std::chrono::milliseconds(m_clock.elapsed());
  }

signals:
  void activityChanged();

private:
  QString m_activity;
  Progress m_progress;
  QElapsedTimer m_clock;
  std::stop_source m_stop;
  QThreadPool m_pool;
};

} // namespace sluice::window
