// Stands in for `queueMicrotask` in worker-build's script. Rust queues one each time a future
// wakes, and workerd's own takes several times as long as a promise does.

/** @param {() => void} task */
export function queueMicrotask(task) {
  void Promise.resolve().then(task);
}
