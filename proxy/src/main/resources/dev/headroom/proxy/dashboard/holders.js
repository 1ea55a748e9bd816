import {html, show} from './dom.js';
import {NOTHING, duration, number} from './format.js';
import {empty, name, table, tag} from './parts.js';

const card = document.getElementById('holders');

/** A transaction is idle for a moment between any two of its statements. */
const NOTABLE_MILLIS = 1000;

const words = constant => constant.toLowerCase().replaceAll('_', ' ');

const COLUMNS = [
  {title: 'Application', cell: holder => holder.application ? name(holder.application) : html('span', {class: 'faint'}, 'unnamed')},
  {title: 'Held for', class: 'figure', cell: holder => duration(holder.heldMillis)},
  {title: 'State', cell: state},
  {title: 'Pinned by', cell: holder => holder.pins.map(words).join(', ') || html('span', {class: 'faint'}, NOTHING)},
  {title: 'Tenant', cell: holder => name(holder.tenant)},
  {title: 'Role', cell: holder => name(holder.role)},
  {title: 'Address', class: 'code', cell: holder => holder.address},
  {title: 'Server PID', class: 'figure code', cell: holder => String(holder.pid)},
];

function state({state, stateMillis}) {
  return state === 'IDLE_IN_TRANSACTION'
    ? tag(words(state), stateMillis >= NOTABLE_MILLIS ? 'warning' : 'plain')
    : tag(state === 'PINNED' ? 'idle, pinned' : words(state), 'plain');
}

export function showHolders({holders}) {
  const {longest, count} = holders ?? {longest: [], count: 0};
  show(card.querySelector('header p'), longest.length < count
    ? `The ${longest.length} longest of ${number(count)}`
    : count > 1 && 'Longest first');
  show(card.querySelector('.body'), count ? table(COLUMNS, longest)
    : holders ? empty('No client holds a connection', 'A client is listed while it is in a statement or a transaction, or is pinned.')
    : empty('Looking…', 'Holders are looked for only while this page is open.'));
}
