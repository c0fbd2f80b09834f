// All that the scripts rely on of how Streamlit works inside. An upgrade may change it;
// tests/browser/test_internals.py then names the selector that has gone.

const RUNNING = '[data-test-script-state="running"]';

export const isRunning = () => Boolean(document.querySelector(RUNNING));
