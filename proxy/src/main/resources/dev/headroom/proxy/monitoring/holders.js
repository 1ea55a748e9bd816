import {html, show} from './dom.js';
import {NOTHING, count, duration, number, sum} from './format.js';
import {empty, name, table, tag} from './parts.js';
import {Rows, steady} from './steady.js';

const card = document.getElementById('holders');

/** A transaction is idle for a moment between any two of its statements. */
const NOTABLE_MILLIS = 1000;

const keyOf = row => JSON.stringify(row.who);
const words = constant => constant.toLowerCase().replaceAll('_', ' ');
const faint = text => html('span', {class: 'faint'}, text);

const rows = new Rows(card, keyOf);
const expanded = new Set();
let latest = null;

const COLUMNS = [
  {title: 'Application', cell: row => [row.who.application ? name(row.who.application) : faint('unnamed'), statement(row)]},
  {title: 'Holds', class: 'figure few', cell: row => number(row.gone ? 0 : row.connections)},
  {title: 'For up to', class: 'figure', cell: row => duration(row.holds[0].heldMillis)},
  {title: 'State', class: 'state', cell: state},
  {title: 'Pinned by', class: 'pins', cell: ({who}) => who.pins.map(words).join(', ') || faint(NOTHING)},
  {title: 'Tenant', class: 'tenant', cell: ({who}) => name(who.tenant)},
  {title: 'Role', class: 'brief', cell: ({who}) => name(who.role)},
  {title: 'Address', class: 'brief code', cell: ({who}) => name(who.address)},
  {title: 'Server PID', class: 'figure code pids', cell: pids},
];

/** That of the oldest hold. */
function statement({who, holds}) {
  return html('span', {class: 'statement'}, who.tags.length > 0 && html('bdi', {}, who.tags.join(', ')),
    holds[0].query && html('code', {title: holds[0].query}, holds[0].query));
}

function state({who, holds, gone}) {
  const notable = who.state === 'IDLE_IN_TRANSACTION' && holds.some(hold => hold.stateMillis >= NOTABLE_MILLIS);
  return gone ? tag('ended', 'plain') : tag(who.state === 'PINNED' ? 'idle, pinned' : words(who.state), notable ? 'warning' : 'plain');
}

function pids(row) {
  const isOpen = expanded.has(keyOf(row));
  return row.connections === 1 && !isOpen
    ? String(row.holds[0].pid)
    : html('button', {type: 'button', 'data-key': keyOf(row), 'aria-expanded': String(isOpen)}, `${row.holds[0].pid} +${number(row.connections - 1)}`);
}

function eachHold(row) {
  return expanded.has(keyOf(row)) && html('ul', {},
    row.holds.map(hold => html('li', {}, 'PID ', html('code', {}, String(hold.pid)), `, held for ${duration(hold.heldMillis)}`,
      hold.query && html('span', {class: 'statement'}, html('code', {title: hold.query}, hold.query)))),
    row.holds.length < row.connections && html('li', {}, `and ${number(row.connections - row.holds.length)} more, which SHOW HOLDERS lists`));
}

function draw() {
  const {longest, connections} = latest ?? {longest: [], connections: 0};
  const listed = sum(longest, row => row.connections);
  const shown = rows.arrange(longest);
  show(card.querySelector('header p'),
    connections > 0 && `${listed < connections ? `${number(listed)} of ` : ''}${count(connections, 'connection')}, longest first`);
  rows.keepingFocus(() => show(card.querySelector('.body'), shown.length ? table(COLUMNS, shown, row => ({class: row.gone && 'gone'}), eachHold)
    : latest ? empty('No client holds a connection', 'A client is listed while it is in a statement or a transaction, or is pinned.')
    : empty('Looking…', 'Holders are looked for only while this page is open.')));
  steady(card, 250);
}

rows.onButton(key => {
  if (!expanded.delete(key)) expanded.add(key);
  draw();
});

export function showHolders({holders}) {
  latest = holders;
  draw();
}
