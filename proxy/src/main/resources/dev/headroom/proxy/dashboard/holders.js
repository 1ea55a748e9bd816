import {html, show, steady} from './dom.js';
import {NOTHING, count, duration, number, sum} from './format.js';
import {empty, name, table, tag} from './parts.js';

const card = document.getElementById('holders');

/** A transaction is idle for a moment between any two of its statements. */
const NOTABLE_MILLIS = 1000;

const words = constant => constant.toLowerCase().replaceAll('_', ' ');
const faint = text => html('span', {class: 'faint'}, text);

const COLUMNS = [
  {title: 'Application', cell: ({who}) => who.application ? name(who.application) : faint('unnamed')},
  {title: 'Holds', class: 'figure few', cell: row => number(row.connections)},
  {title: 'For up to', class: 'figure', cell: row => duration(row.heldMillis)},
  {title: 'State', class: 'state', cell: state},
  {title: 'Pinned by', class: 'pins', cell: ({who}) => who.pins.map(words).join(', ') || faint(NOTHING)},
  {title: 'Tenant', cell: ({who}) => name(who.tenant)},
  {title: 'Role', cell: ({who}) => name(who.role)},
  {title: 'Address', class: 'code', cell: ({who}) => name(who.address)},
  {title: 'Server PID', class: 'figure code', cell: row => String(row.pid)},
];

function state({who, stateMillis}) {
  const notable = who.state === 'IDLE_IN_TRANSACTION' && stateMillis >= NOTABLE_MILLIS;
  return tag(who.state === 'PINNED' ? 'idle, pinned' : words(who.state), notable ? 'warning' : 'plain');
}

export function showHolders({holders}) {
  const {longest, connections} = holders ?? {longest: [], connections: 0};
  const shown = sum(longest, row => row.connections);
  show(card.querySelector('header p'),
    connections > 0 && `${shown < connections ? `${number(shown)} of ` : ''}${count(connections, 'connection')}, longest first`);
  show(card.querySelector('.body'), connections ? table(COLUMNS, longest)
    : holders ? empty('No client holds a connection', 'A client is listed while it is in a statement or a transaction, or is pinned.')
    : empty('Looking…', 'Holders are looked for only while this page is open.'));
  steady(card, 250);
}
