// The server's routes. A refused request is sent again once its token has been entered.
import { eventsOf, failure, failureOf, jsonOf, send, sendFile, unreachable } from "./http.js";
import { askForAdminToken, lacksAdminToken, me, signInAgain, token } from "./identity.js";
import { t } from "./language.js";

async function authorised(attempt) {
  for (;;) {
    const sentToken = token;
    const response = await attempt();
    if (response.ok) return response;
    if (response.status !== 401) throw await failureOf(response);
    if (!(await signInAgain(sentToken))) throw failure(t(me.signed_in_by === "oidc" ? "expired" : "token"), 401);
  }
}

const request = (path, options) => authorised(() => send(path, token, options));

async function change(method, path, parameters) {
  if (lacksAdminToken() && !(await askForAdminToken())) throw failure(t("adminToken"), 403);
  return request(path, { method, parameters });
}

export const get = async (path, parameters) => jsonOf(await request(path, { parameters }));

export async function getFile(path, parameters) {
  const response = await request(path, { parameters });
  return response.blob().catch(() => {
    throw unreachable();
  });
}

export const check = async (json) => jsonOf(await request("check", { method: "POST", json }));
export const sendFeedback = (json) => request("feedback", { method: "POST", json });
export const remove = (name) => change("DELETE", "documents/", { name });
export const setGroups = (file, groups) => change("PUT", "groups", { file, group: groups });
export const liftRestriction = (problem) => change("PUT", "access/open", { problem });
export const addGlossaryWord = (word, term) => change("PUT", "glossary", { word, term });
export const removeGlossaryWord = (word, term) => change("DELETE", "glossary", { word, term });
export const stateReplacement = (old, successor, effective) => change("PUT", "replacements", { old, new: successor, effective });
export const undoReplacement = (old) => change("DELETE", "replacements", { old });
export const stateStanding = (file, standing, since) => change("PUT", "statements/standing", { file, standing, since });
export const stateDifferent = (files) => change("PUT", "statements/different", { file: files });
export const takeBack = (file) => change("DELETE", "statements", { file });

// `replacing` holds `replaces`, `keep` and `effective`. Without it, the upload may replace nothing.
export async function upload({ file, groups, everyone, replacing }, onProgress) {
  const parameters = { name: file.name, queue: true, replace: false, ...replacing, everyone: Boolean(everyone), group: groups };
  return jsonOf(await authorised(() => sendFile("documents/", token, parameters, file, onProgress)));
}

// `questionId` is null unless questions are logged. Aborting the signal also stops the server's work.
export async function ask(json, signal, onStep) {
  const response = await request("ask/stream", { method: "POST", json, signal });
  for await (const [name, data] of eventsOf(response)) {
    if (name === "answer") return { answer: data, questionId: response.headers.get("X-Question-Id") };
    if (name === "error") throw failure(data.error, response.status, { modelFailed: data.model_failed });
    if (name === "step") onStep(data);
  }
  throw unreachable();
}

// A sign-in that has already ended is signed out all the same.
export async function signOut() {
  const response = await send("sign-out", token, { method: "POST" });
  if (response.status === 401) return { next: null };
  if (!response.ok) throw await failureOf(response);
  return jsonOf(response);
}
