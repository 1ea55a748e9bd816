// Keeps what the reader is pointing at in its place, although the page changes once a second.

/** A pointer that has not moved for this long was left there. A finger is gone at once, and its reader is not. */
const POINTING_MILLIS = 30000;

const SHRINK_AFTER_MILLIS = 10000;

/** Rows that are gone keep their places, so the list has to end somewhere. */
const MOST_ROWS = 60;

let pointed = {card: null, at: 0};

for (const type of ['pointermove', 'pointerdown']) {
  document.addEventListener(type, event => {
    pointed = {card: event.target.closest('#queries, #tenants, #holders'), at: performance.now()};
  });
}
document.documentElement.addEventListener('pointerleave', event => {
  if (event.pointerType === 'mouse') pointed = {card: null, at: 0};
});

function pointedCard() {
  return performance.now() - pointed.at < POINTING_MILLIS ? pointed.card : null;
}

/** Draws, and then scrolls by as much as the card under the pointer has been pushed. */
export function keepingPlace(draw) {
  const card = pointedCard();
  const before = card?.getBoundingClientRect().top;
  draw();
  const pushed = card ? card.getBoundingClientRect().top - before : 0;
  if (Math.abs(pushed) >= 1) scrollBy(0, pushed);
}

/** The rows of one card's table. */
export class Rows {
  #card;
  #keyOf;
  #shown = [];

  constructor(card, keyOf) {
    this.#card = card;
    this.#keyOf = keyOf;
  }

  /** While the card is pointed at, rows keep their order, one that has left stays and is marked `gone`, and new ones go last. */
  arrange(rows) {
    if (pointedCard() !== this.#card) return this.#shown = rows;
    const latest = new Map(rows.map(row => [this.#keyOf(row), row]));
    const kept = this.#shown.map(row => latest.get(this.#keyOf(row)) ?? {...row, gone: true});
    this.#shown.forEach(row => latest.delete(this.#keyOf(row)));
    return this.#shown = [...kept, ...latest.values()].slice(0, MOST_ROWS);
  }

  /** The next rows are of another kind. */
  forget() {
    this.#shown = [];
  }

  /** Shows the card's body. The focus belongs to a row's button, and not to its place in the table. */
  keepingFocus(draw) {
    const key = this.#card.contains(document.activeElement) ? document.activeElement.dataset.key : undefined;
    draw();
    [...this.#card.querySelectorAll('button')].find(button => button.dataset.key === key)?.focus({preventScroll: true});
  }

  onButton(listener) {
    this.#card.addEventListener('click', event => {
      const button = event.target.closest('button');
      if (button) listener(button.dataset.key);
    });
  }
}

const neededAt = new WeakMap();

/** Lets a card grow at once but shrink by up to the slack only after a while, and not at all while a table is pointed at. */
export function steady(card, slackPixels) {
  const reserved = parseFloat(card.style.minHeight) || 0;
  // Measured in place: taking the minimum off for a moment would move a page that is scrolled to its end.
  const needed = card.lastElementChild.getBoundingClientRect().bottom - card.firstElementChild.getBoundingClientRect().top;
  const isBrief = reserved - needed <= slackPixels && performance.now() - neededAt.get(card) < SHRINK_AFTER_MILLIS;
  const pointedAt = pointedCard();
  const keeps = needed < reserved && (isBrief || (pointedAt !== null && pointedAt !== card));
  if (!keeps) neededAt.set(card, performance.now());
  card.style.minHeight = `${keeps ? reserved : needed}px`;
}
