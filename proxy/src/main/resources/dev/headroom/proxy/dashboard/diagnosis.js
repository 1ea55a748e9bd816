import {html, show, steady} from './dom.js';
import {count, number} from './format.js';
import {tag} from './parts.js';

const card = document.getElementById('diagnosis');

const VERDICTS = {
  HEALTHY: ['good', 'There is headroom'],
  AT_RISK: ['warning', 'Headroom is running out'],
  SHORT: ['critical', 'Requests are short of connections'],
  CANNOT_TELL: ['plain', 'Cannot tell yet'],
};

export function showDiagnosis({diagnosis}) {
  const [tone, verdict] = VERDICTS[diagnosis?.verdict ?? 'CANNOT_TELL'];
  card.dataset.tone = tone;
  document.title = diagnosis?.findingCount ? `${count(diagnosis.findingCount, 'finding')} · Headroom` : 'Headroom';
  show(document.getElementById('verdict'), verdict);
  show(document.getElementById('findings'), diagnosis ? explain(diagnosis) : html('p', {}, 'The doctor is taking its first sample.'));
  steady(card, 45);
}

function explain({verdict, findings, findingCount, gaps, serverUnseen}) {
  return [
    findings.map(finding),
    verdict === 'HEALTHY' && html('p', {}, gaps.length
      ? 'The doctor finds nothing wrong in what it can see.'
      : 'No pool is short of connections, and no limit is near.'),
    findings.length < findingCount && html('p', {}, `And ${number(findingCount - findings.length)} more, which headroom doctor lists.`),
    gaps.map(gap => html('p', {}, html('b', {}, 'Not known.'), ` ${gap.what} ${gap.settle}`)),
    serverUnseen && html('p', {}, `This page has not seen the server: ${serverUnseen}.`),
  ];
}

function finding({severity, summary, evidence, advice, changes}) {
  return html('article', {},
    html('div', {},
      html('h3', {}, severity === 'SHORT' ? tag('short', 'critical') : tag('warning', 'warning'), ' ', summary),
      html('ul', {}, evidence.map(fact => html('li', {}, fact)))),
    html('div', {class: 'remedy'},
      html('p', {}, advice),
      changes.map(change => html('p', {class: 'change'},
        html('code', {}, change.line), ` in ${change.place}`, html('span', {class: 'faint'}, change.effect)))));
}
