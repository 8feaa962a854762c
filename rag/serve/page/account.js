// The sign-in screen, who is signed in, and signing out.
import * as api from "./api.js";
import { forgetUploads } from "./documents/upload-store.js";
import { $, joined, toast } from "./dom.js";
import { askForAdminToken, askForToken, forgetToken, identityEvents, lacksAdminToken, me, owner } from "./identity.js";
import { t } from "./language.js";
import { forget, leaveTab, recall, remember } from "./storage.js";

const FAILED = "#sign-in-failed";

export function drawAccount() {
  const isSignedIn = Boolean(me.signed_in_by);
  $("account").hidden = $("sign-out").hidden = !isSignedIn;
  $("who").textContent = isSignedIn ? (me.name ?? t(me.is_admin ? "admin" : "guest")) : "";
  $("who-groups").textContent = $("account").title = joined([me.name && me.is_admin && t("admin"), me.groups.join(", ")]);
  $("enter-admin").hidden = me.needs_sign_in || !lacksAdminToken();
  $("insights-tab").hidden = !me.may_see_insights;
}

// Resolves once a token has been entered. Signing in with the organisation leaves the page.
export function showSignIn() {
  $("sign-in-view").hidden = false;
  $("sign-in").hidden = !me.oidc;
  $("sign-in-failed").hidden = location.hash !== FAILED;
  $("use-token").className = me.oidc ? "quiet" : "primary";
  return new Promise((resolve) => {
    $("use-token").onclick = async () => {
      if (!(await askForToken("token"))) return;
      $("sign-in-view").hidden = true;
      resolve();
    };
    (me.oidc ? $("sign-in") : $("use-token")).focus();
    if (!me.oidc) $("use-token").click();
  });
}

export function returnFromSignIn() {
  const address = recall("returnTo");
  forget("returnTo");
  if (location.hash === FAILED || (address && !location.hash)) history.replaceState(null, "", address || location.pathname);
}

$("sign-in").onclick = $("sign-in-again").onclick = () => {
  if (location.hash !== FAILED) remember("returnTo", location.hash);
};
$("enter-admin").onclick = async () => {
  if (await askForAdminToken()) $("insights-tab").focus();
};
identityEvents.addEventListener("expired", () => ($("expired").hidden = false));

$("sign-out").onclick = async () => {
  let next = null;
  try {
    ({ next } = await api.signOut());
  } catch (error) {
    // Only the server can end a cookie, so the page must not look signed out.
    if (me.signed_in_by === "oidc") return toast(error.message);
  }
  await forgetUploads(owner());
  forgetToken();
  leaveTab();
  history.replaceState(null, "", location.pathname);
  if (next) location.replace(next);
  else location.reload();
};

// The Back button must not bring back the screen of someone who has signed out since.
window.onpageshow = (event) => {
  if (event.persisted) location.reload();
};
