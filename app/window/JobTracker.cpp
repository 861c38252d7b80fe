#include "app/window/JobTracker.h"

#include <QCoreApplication>

namespace sluice::window {

JobTracker::JobTracker() {
  m_pool.setMaxThreadCount(1);
  connect(
      this, &JobTracker::posted, this, [this] { runOldest(m_fromWorker); }, Qt::QueuedConnection);
}

JobTracker::~JobTracker() {
  m_stop.request_stop();
  m_pool.waitForDone();
}

void JobTracker::begin(QString activity, std::function<void(const std::stop_token &)> work) {
  m_stop.request_stop();
  m_stop = {};
  {
    const std::scoped_lock lock(m_mutex);
    const std::stop_token job = m_stop.get_token();
    m_toWorker.clear();
    m_toWorker.push_back({job, std::bind_front(std::move(work), job)});
  }
  m_pool.start([this] { runOldest(m_toWorker); });
  m_activity = std::move(activity);
  m_progress = {};
  m_clock.start();
  emit activityChanged();
}

void JobTracker::runOldest(std::deque<Call> &calls) {
  std::unique_lock lock(m_mutex);
  if (calls.empty())
    return;
  const Call call = std::move(calls.front());
  calls.pop_front();
  lock.unlock();
  if (!call.job.stop_requested())
    call.function();
}

void JobTracker::post(std::stop_token job, std::function<void()> function) {
  {
    const std::scoped_lock lock(m_mutex);
    m_fromWorker.push_back({std::move(job), std::move(function)});
  }
  emit posted({});
}

void JobTracker::report(std::stop_token job, Progress progress) {
  post(std::move(job), [this, progress = std::move(progress)] { m_progress = progress; });
}

void JobTracker::cancel() {
  m_stop.request_stop();
  if (!std::exchange(m_activity, {}).isEmpty())
    emit activityChanged();
}

void JobTracker::finish() {
  while (isBusy()) {
    m_pool.waitForDone();
    QCoreApplication::sendPostedEvents(this, QEvent::MetaCall);
  }
}

} // namespace sluice::window
