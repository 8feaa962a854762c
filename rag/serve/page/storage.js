// What this tab keeps across a reload. Storage may be full or forbidden, and the page works on.
const PERSONAL = ["conversations", "draft", "scope", "pair", "asOf"];
const LAST_SIGN_OUT = "lastSignOut"; // a random mark in the browser's storage, and a copy in the tab's
const lastSignOut = preference(LAST_SIGN_OUT);
const signOuts = new BroadcastChannel("sign-out");
let hasLeft = false;

// Says whether the value was kept.
export function remember(key, value) {
  if (hasLeft) return false;
  try {
    sessionStorage.setItem(LAST_SIGN_OUT, JSON.stringify(lastSignOut));
    sessionStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

export function forget(...keys) {
  try {
    for (const key of keys) sessionStorage.removeItem(key);
  } catch {
    // Where storage is forbidden, nothing was kept.
  }
}

const forgetPerson = () => forget("owner", ...PERSONAL);

const forgetAll = () => forget("owner", "token", "returnTo", LAST_SIGN_OUT, ...PERSONAL);

// A question under way fails as the page goes, and would save its conversation again.
export function leaveTab() {
  hasLeft = true;
  forgetAll();
}

// Open tabs hear of it at once. One that is closed, asleep or on another site finds the mark later.
export function announceSignOut() {
  prefer(LAST_SIGN_OUT, `${Math.random()}`);
  signOuts.postMessage(null);
}

export const onSignOutElsewhere = (listener) => signOuts.addEventListener("message", listener);

// Whatever someone else left in this tab goes before any of it is read.
export function claimTab(owner) {
  if (recall("owner") !== owner) forgetPerson();
  remember("owner", owner);
}

// A preference, unlike the rest, is the browser's and outlasts the tab.
export function preference(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

export function prefer(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {
    // It then holds until the next reload.
  }
}

if (recall(LAST_SIGN_OUT) !== lastSignOut) forgetAll();
