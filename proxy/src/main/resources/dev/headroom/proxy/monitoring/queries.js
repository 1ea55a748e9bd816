// The queries, tags and applications that held connections most, and the throttles on them.

import {html, show} from './dom.js';
import {count, duration, number, sum} from './format.js';
import {bar, empty, name, table, tag} from './parts.js';
import {Rows, steady} from './steady.js';

const card = document.getElementById('queries');

const CHOICES = {
  by: {label: 'Group by', options: {QUERY: 'Query', TAG: 'Tag', APPLICATION: 'Application'}},
  window: {label: 'Over the last', options: {LAST_MINUTE: '1 min', LAST_FIVE_MINUTES: '5 min'}},
};

const chosen = {by: 'QUERY', window: 'LAST_MINUTE'};
const keyOf = ({figures: {key}}) => JSON.stringify([chosen.by, key.database, key.role, key.name]);
const faint = text => html('span', {class: 'faint'}, text);
const micros = value => duration(value / 1000);
const orNothing = value => value ? html('b', {class: 'critical'}, number(value)) : faint('0');
const command = text => html('code', {class: 'command'}, text);

const rows = new Rows(card, keyOf);
const expanded = new Set();
let latest = null;

function columns(whole) {
  return [
    {title: CHOICES.by.options[chosen.by], cell: subject},
    {
      title: 'Connections held',
      class: 'pool',
      cell: row => html('div', {}, bar(1000, [['own', 1000 * row.connections / whole]]), html('b', {}, row.connections.toFixed(2))),
    },
    {title: 'Tenant', class: 'tenant', cell: ({other, figures: {key}}) => other ? faint('any') : name(key.role ? `${key.database}/${key.role}` : key.database)},
    {title: 'Calls', class: 'figure', cell: ({figures}) => number(figures.calls)},
    {title: 'Hold, p99', class: 'figure', cell: ({figures}) => duration(figures.held.p99 ? figures.held.p99 / 1000 : null)},
    {title: 'Wait, p99', class: 'figure', cell: ({figures}) => micros(figures.waited.p99)},
    {title: 'Errors', class: 'figure', cell: ({figures}) => orNothing(figures.errors)},
    {title: 'Refused', class: 'figure', cell: ({figures}) => orNothing(figures.refusals)},
  ];
}

function subject(row) {
  const {key} = row.figures;
  if (row.other) return faint('All others');
  return html('button', {type: 'button', 'data-key': keyOf(row), 'aria-expanded': String(expanded.has(keyOf(row)))},
    chosen.by === 'QUERY' ? html('code', {}, key.text || '(empty)') : key.name ? name(key.name) : faint('unnamed'));
}

function details(row) {
  const {key, firstQueryId, held, ran, waited} = row.figures;
  const times = (label, {total, p50, p99, max}) =>
    html('p', {}, `${label} ${micros(total)} in all: ${p99 ? `median ${micros(p50)}, p99 ${micros(p99)}, ` : ''}longest ${micros(max)}.`);
  return expanded.has(keyOf(row)) && html('div', {},
    chosen.by === 'QUERY' && html('p', {}, 'Query ', html('code', {}, key.name), ': ', html('code', {}, key.text)),
    times('Held a connection for', held), times('Ran for', ran), times('Waited for', waited),
    chosen.by === 'QUERY' && firstQueryId !== key.name && html('p', {},
      'It mostly runs in transactions that begin with query ', html('code', {}, firstQueryId), '. Only that one can be made to wait, wherever it is used.'),
    row.throttle && html('p', {}, 'To limit it, type on the console: ', command(row.throttle)));
}

function throttle({name: title, filter, limit, dryRun, holding, waiting, delayed, refused}) {
  return html('li', {}, tag(dryRun ? 'dry run' : 'throttle', dryRun ? 'plain' : 'warning'), ' ', html('b', {}, title),
    ` allows ${count(limit, 'connection')} for `, html('code', {}, filter), `: ${number(holding)} held, `,
    dryRun ? `${number(delayed)} would have waited, ${number(refused)} would have been refused. ` : `${number(waiting)} waiting, ${number(refused)} refused. `,
    command(`UNTHROTTLE ${title};`));
}

function choices([what, {label, options}]) {
  return html('div', {role: 'group', 'aria-label': label}, Object.entries(options).map(([value, text]) =>
    html('button', {type: 'button', 'data-key': value, 'aria-pressed': String(chosen[what] === value)}, text)));
}

function nothing() {
  if (!latest) return empty('Looking…', 'The figures are gathered all the time, and added up while this page is open.');
  return chosen.by === 'TAG'
    ? empty('No statement had tags', 'Tags come from the comments that Rails and sqlcommenter add, such as ', html('code', {}, "/*action='export'*/"), '.')
    : empty('No statement has run', 'Each one counts for as long as it, or its transaction after it, holds a connection.');
}

function draw() {
  const all = latest?.tables.find(({by, window}) => by === chosen.by && window === chosen.window).rows ?? [];
  const shown = rows.arrange(all);
  // A statement counts under each of its tags, so those do not add up to a whole.
  const whole = chosen.by === 'TAG' ? Math.max(0, ...all.map(row => row.connections)) : sum(all, row => row.connections);
  show(card.querySelector('.choices'), Object.entries(CHOICES).map(choices));
  rows.keepingFocus(() => show(card.querySelector('.body'),
    html('ul', {class: 'throttles', hidden: !latest?.throttles.length && ''}, latest?.throttles.map(throttle)),
    shown.length ? table(columns(whole || 1), shown, row => ({class: row.gone && 'gone'}), details) : nothing()));
  steady(card, 120);
}

rows.onButton(key => {
  const what = Object.keys(CHOICES).find(each => Object.hasOwn(CHOICES[each].options, key));
  if (what) {
    chosen[what] = key;
    rows.forget();
  } else if (!expanded.delete(key)) {
    expanded.add(key);
  }
  draw();
});

export function showQueries({queries}) {
  latest = queries;
  draw();
}
