import {html, show} from './dom.js';
import {count, duration, number} from './format.js';
import {bar, empty, name, table, tag} from './parts.js';

const card = document.getElementById('tenants');

const orNothing = (value, tone) => value ? html('b', {class: tone}, number(value)) : html('span', {class: 'faint'}, '0');

function columns(chosen) {
  return [
    {
      title: 'Tenant',
      cell: tenant => [
        html('button', {type: 'button', 'data-tenant': tenant.id, 'aria-pressed': String(tenant.id === chosen)}, name(tenant.name)),
        tenant.paused && tag('paused', 'warning'),
      ],
    },
    {title: 'In use', class: 'pool', cell: tenant => pool(tenant.now)},
    {title: 'Waiting', class: 'figure', cell: ({now}) => orNothing(now.read.waiting + now.write.waiting, 'warning')},
    {title: 'Mean wait', class: 'figure', cell: ({now}) => duration(now.waitMillis)},
    {title: 'Mean hold', class: 'figure', cell: ({now}) => duration(now.holdMillis)},
    {title: 'Refused', class: 'figure', cell: tenant => orNothing(tenant.refused, 'critical')},
  ];
}

function pool({read, write, readShare, limit}) {
  return html('div', {title: `${count(read.held, 'read')} and ${count(write.held, 'write')}`},
    bar(Math.max(limit, read.held + write.held), [['read', read.held], ['write', write.held]], ['reserve', readShare, limit]),
    html('span', {}, html('b', {}, number(read.held + write.held)), ` of ${number(limit)}`));
}

export function showTenants({tenants, loadedTenants}, chosen) {
  const focused = document.activeElement.dataset.tenant;
  show(card.querySelector('header p'), tenants.length < loadedTenants
    ? `The ${tenants.length} busiest of ${number(loadedTenants)} loaded`
    : tenants.length > 1 && `${loadedTenants} loaded. Choose one to chart it.`);
  show(card.querySelector('.body'), tenants.length
    ? table(columns(chosen), tenants, tenant => ({class: tenant.id === chosen && 'chosen'}))
    : empty('No tenant is loaded', 'A tenant is loaded by its first request, and unloaded once it has no connections.'));
  // Rows come and go, and the focus belongs to the tenant and not to the place in the table.
  [...card.querySelectorAll('button')].find(button => button.dataset.tenant === focused)?.focus({preventScroll: true});
}

export function onTenantChosen(listener) {
  card.addEventListener('click', event => {
    const button = event.target.closest('button');
    if (button) listener(button.dataset.tenant);
  });
}
