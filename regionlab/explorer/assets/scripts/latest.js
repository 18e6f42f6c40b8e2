// Running one job at a time, and only the newest of those that wait.

// `work` gets a signal that says that a newer run is waiting.
export function latestOnly(work) {
  let running = null;
  return async function run() {
    if (running) return running.abort();
    try {
      do {
        running = new AbortController();
        await work(running.signal);
      } while (running.signal.aborted);
    } finally {
      running = null;
    }
  };
}
