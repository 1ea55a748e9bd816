import {html, show} from './dom.js';
import {duration, number} from './format.js';
import {bar, name, table, tag} from './parts.js';

const card = document.getElementById('servers');

export function showServers({servers}) {
  card.hidden = servers.length === 0;
  show(card.querySelector('.body'), table([
    {title: 'Server', cell: server => [name(server.name), ' ', server.state !== 'serving' && tag(server.state, 'warning')]},
    {title: 'Role', cell: server => server.role},
    {title: 'Lag', class: 'figure', cell: server => duration(server.lagMillis)},
    {
      title: 'Share of reads',
      class: 'pool',
      cell: server => html('div', {},
        bar(100, [['read', server.percent]]),
        html('span', {}, html('b', {}, `${number(server.percent)}%`))),
    },
  ], servers, () => ({}), server => server.detail && html('p', {class: 'faint'}, server.detail)));
}
