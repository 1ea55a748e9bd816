// Puts the cards together, and says whether what they show is live.

import {showDiagnosis} from './diagnosis.js';
import {show} from './dom.js';
import {Feed} from './feed.js';
import {showFigures} from './figures.js';
import {showFleet} from './fleet.js';
import {ago, duration} from './format.js';
import {showHolders} from './holders.js';
import {showLanes} from './lanes.js';
import {onTenantChosen, showTenants} from './tenants.js';

/** The proxy answers, but its sampler has not for this long. */
const STALE_MILLIS = 15000;

const [about, link, pause, outage, everyone] =
  ['about', 'link', 'pause', 'outage', 'everyone'].map(id => document.getElementById(id));
const feed = new Feed(showState, showFailure);

let chosen = null;
let paused = false;
let sampledAt = null;

function showState(state, tenant) {
  chosen = tenant;
  sampledAt = Date.now() - state.ageMillis;
  document.querySelector('main').hidden = false;
  show(about, state.version && `${state.version} · `, `up ${duration(state.now.at)}`);
  if (state.ageMillis > STALE_MILLIS) showLink('Stalled', 'Headroom answers, but has taken no new sample.');
  else showLink(paused ? 'Paused' : 'Live');
  showDiagnosis(state);
  showFigures(state);
  showLanes(state.history, state.charted);
  showTenants(state, chosen);
  showFleet(state);
  showHolders(state);
}

function showFailure(status) {
  showLink('Disconnected', status === 401 ? 'Headroom no longer accepts your credentials.'
    : status ? `Headroom answers with status ${status}.` : 'Headroom does not answer.');
}

function showLink(label, trouble) {
  show(link, label);
  link.className = label.toLowerCase();
  document.body.classList.toggle('outdated', Boolean(trouble));
  outage.hidden = !trouble;
  if (trouble) {
    document.title = `${label} · Headroom`;
    show(outage, trouble, sampledAt !== null && ` What you see is from ${ago(Math.max(1000, Date.now() - sampledAt))}.`, ' Trying again.');
  }
}

onTenantChosen(tenant => feed.follow(tenant === chosen ? null : tenant));
everyone.addEventListener('click', () => {
  document.querySelector('#use .frame').focus();
  feed.follow(null);
});
pause.addEventListener('click', () => {
  paused = !paused;
  show(pause, paused ? 'Resume' : 'Pause');
  showLink(paused ? 'Paused' : 'Connecting');
  feed.pause(paused);
});
feed.follow(null);
