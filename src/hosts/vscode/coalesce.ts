const PAUSE_MS = 100;

/** Runs `work` now, and once more after a pause if it is asked for again in the meantime. */
export function coalesce(work: () => Promise<void>, onError: (error: unknown) => void): () => void {
  let busy = false;
  let again = false;

  function run(): void {
    again = busy;
    if (busy) return;
    busy = true;
    void work()
      .catch(onError)
      .finally(() => {
        setTimeout(() => {
          busy = false;
          if (again) run();
        }, PAUSE_MS).unref();
      });
  }
  return run;
}
