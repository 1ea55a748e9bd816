// Puts the cards together, and says whether what they show is live.

import {showDiagnosis, withdrawVerdict} from './diagnosis.js';
import {show} from './dom.js';
import {Feed, UNAUTHORIZED} from './feed.js';
import {showFigures} from './figures.js';
import {showFleet} from './fleet.js';
import {duration} from './format.js';
import {showHolders} from './holders.js';
import {revealLanes, showLanes} from './lanes.js';
import {showQueries} from './queries.js';
import {showServers} from './servers.js';
import {keepingPlace} from './steady.js';
import {onTenantChosen, showTenants} from './tenants.js';

/** The proxy answers, but its sampler has not for this long. */
const STALE_MILLIS = 15000;

const [about, link, pause, outage, login, everyone] =
  ['about', 'link', 'pause', 'outage', 'login', 'everyone'].map(id => document.getElementById(id));
const feed = new Feed(showState, showFailure);

let paused = false;
let sampledAt = null;

/** Why the page is not live, as its label and a sentence, or null. A pause does not end it. */
let trouble = null;

function showState(state, tenant) {
  sampledAt = new Date(state.receivedAt - state.ageMillis);
  trouble = state.ageMillis > STALE_MILLIS ? {label: 'Stalled', text: 'Headroom answers, but has taken no new sample.'} : null;
  document.querySelector('main').hidden = false;
  show(about, state.version && `${state.version} · `, `up ${duration(state.now.at)}`);
  keepingPlace(() => {
    showDiagnosis(state);
    showFigures(state);
    showLanes(state, tenant, paused);
    show(document.getElementById('running'), state.runningLimits.join(' '));
    showServers(state);
    showQueries(state);
    showTenants(state, tenant);
    showFleet(state);
    showHolders(state);
    showLink('Live');
  });
}

function showFailure(status) {
  trouble = status === UNAUTHORIZED
    ? {label: 'Disconnected', text: 'Headroom no longer accepts your password.', needsLogin: true}
    : {label: 'Disconnected', text: status ? `Headroom answers with status ${status}.` : 'Headroom does not answer.'};
  showLink();
}

/** @param usual the label for when there is neither trouble nor a pause */
function showLink(usual) {
  const label = trouble?.label ?? (paused ? 'Paused' : usual);
  const time = sampledAt?.toLocaleTimeString();
  show(link, label, label === 'Paused' && time && ` at ${time}`);
  link.className = label.toLowerCase();
  document.body.classList.toggle('outdated', trouble !== null);
  outage.hidden = !trouble;
  login.hidden = !trouble?.needsLogin;
  if (trouble) {
    withdrawVerdict();
    document.title = `${label} · Headroom`;
    show(outage.firstElementChild, trouble.text, time && ` What you see is from ${time}.`,
      !trouble.needsLogin && (paused ? ' Resume to try again.' : ' Trying again.'));
  }
}

/** The address holds the choice, so that it outlasts a reload and can be sent to somebody else. */
function chosenTenant() {
  return new URLSearchParams(location.hash.slice(1)).get('tenant');
}

function choose(tenant) {
  // An empty fragment would scroll to the top.
  location.hash = tenant === null ? 'all' : new URLSearchParams({tenant});
}

addEventListener('hashchange', () => feed.follow(chosenTenant()));
onTenantChosen(tenant => {
  choose(tenant === chosenTenant() ? null : tenant);
  revealLanes();
});
everyone.addEventListener('click', () => {
  document.querySelector('#use .frame').focus();
  choose(null);
});
pause.addEventListener('click', () => {
  paused = !paused;
  show(pause, paused ? 'Resume' : 'Pause');
  showLink('Connecting');
  feed.pause(paused);
});
login.addEventListener('click', () => location.reload());
feed.follow(chosenTenant());
