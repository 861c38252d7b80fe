#pragma once

#include <QElapsedTimer>
#include <QThreadPool>

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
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
  JobTracker();
  ~JobTracker() override;

  /// Calls `work(std::stop_token)` on a worker, then `deliver(result)` on this object's thread.
  /// `activity` tells the user what is going on; it is never empty.
  template <typename Work, typename Deliver>
  void start(QString activity, Work work, Deliver deliver) {
    begin(std::move(activity), [this, work = std::move(work),
                                deliver = std::move(deliver)](const std::stop_token &stop) mutable {
      auto result = std::make_shared<decltype(work(stop))>(work(stop));
      post(stop, [this, result = std::move(result), deliver = std::move(deliver)]() mutable {
        m_activity.clear();
        deliver(std::move(*result));
        emit activityChanged();
      });
    });
  }

  /// From a worker: calls `function` on this object's thread, unless the job is stale by then.
  void post(std::stop_token job, std::function<void()> function);
  /// From a worker.
  void report(std::stop_token job, Progress progress);

  void cancel();
  /// Blocks until the job, and any that its delivery starts, has been delivered.
  void finish();

  [[nodiscard]] bool isBusy() const { return !m_activity.isEmpty(); }
  [[nodiscard]] const QString &activity() const { return m_activity; }
  [[nodiscard]] const Progress &progress() const { return m_progress; }
  /// Since the job was started.
  [[nodiscard]] std::chrono::milliseconds elapsed() const {
    return std::chrono::milliseconds(m_clock.elapsed());
  }

signals:
  void activityChanged();
  void posted(QPrivateSignal);

private:
  struct Call {
    std::stop_token job;
    std::function<void()> function;
  };

  void begin(QString activity, std::function<void(const std::stop_token &)> work);
  void runOldest(std::deque<Call> &calls);

  QString m_activity;
  Progress m_progress;
  QElapsedTimer m_clock;
  std::stop_source m_stop;
  /// Qt only wakes the other thread. All that crosses over does so under this mutex, which
  /// ThreadSanitizer can see, unlike those inside Qt.
  std::mutex m_mutex;
  std::deque<Call> m_toWorker;
  std::deque<Call> m_fromWorker;
  QThreadPool m_pool;
};

} // namespace sluice::window
