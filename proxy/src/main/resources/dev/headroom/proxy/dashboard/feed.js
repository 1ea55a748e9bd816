// Asks the proxy for its state again and again, and keeps the history so that each answer need bring only what is new.

const INTERVAL_MILLIS = 1000;
const PATIENCE_MILLIS = 5000;

export class Feed {
  #onState;
  #onFailure;
  #tenant = null;
  #state = null;
  #paused = false;
  #timer;
  #request;

  constructor(onState, onFailure) {
    this.#onState = onState;
    this.#onFailure = onFailure;
    // The proxy does the costlier part of its sampling only while it is being asked.
    document.addEventListener('visibilitychange', () => this.pause(this.#paused));
  }

  /** Starts over with the history of this tenant, or of all if it is null. */
  follow(tenant) {
    this.#tenant = tenant;
    this.#state = null;
    this.#poll();
  }

  pause(paused) {
    this.#paused = paused;
    if (paused || document.hidden) this.#stop();
    else this.#poll();
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#request = null;
  }

  async #poll() {
    this.#stop();
    const request = this.#request = this.#fetch();
    const [outcome] = await Promise.allSettled([request]);
    if (request !== this.#request) return;
    if (!this.#paused && !document.hidden) this.#timer = setTimeout(() => this.#poll(), INTERVAL_MILLIS);
    if (outcome.status === 'fulfilled') this.#accept(outcome.value);
    else this.#onFailure(outcome.reason.status);
  }

  async #fetch() {
    // Not against the document's own URL, which fetch refuses if it has credentials in it.
    const url = new URL('dashboard/state', location.origin + location.pathname);
    if (this.#tenant !== null) url.searchParams.set('tenant', this.#tenant);
    if (this.#state?.history.length) url.searchParams.set('after', this.#state.history.at(-1).at);
    const response = await fetch(url, {cache: 'no-store', signal: AbortSignal.timeout(PATIENCE_MILLIS)});
    if (!response.ok) throw Object.assign(new Error(response.statusText), {status: response.status});
    return response.json();
  }

  #accept(state) {
    const restarted = this.#state && state.run !== this.#state.run;
    const unloaded = this.#tenant !== null && state.charted === null;
    if (restarted || unloaded) {
      this.follow(null);
    } else {
      const kept = (this.#state?.history ?? []).filter(point => state.now.at - point.at <= state.historyMillis);
      this.#state = {...state, history: [...kept, ...state.history]};
      this.#onState(this.#state, this.#tenant);
    }
  }
}
