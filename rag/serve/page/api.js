import { $ } from "./dom.js";
import { t } from "./texts.js";

let asking = null;

function askForToken(prompt) {
  asking ??= new Promise((resolve) => {
    const dialog = $("token-dialog");
    $("token-prompt").textContent = t(prompt);
    $("token").value = dialog.returnValue = "";
    dialog.onclose = () => {
      asking = null;
      if (dialog.returnValue) sessionStorage[prompt] = $("token").value.trim();
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

// Sends a request, asking for a token and sending it again for as long as one is refused.
async function authorised(send, changesDocuments) {
  for (;;) {
    const token = (changesDocuments && sessionStorage.adminToken) || sessionStorage.token;
    const response = await send(token ? { Authorization: `Bearer ${token}` } : {}).catch(() => {
      throw new Error(t("unreachable"));
    });
    if (response.ok) return response;
    const refused = response.status === 401 || (response.status === 403 && changesDocuments);
    if (!refused || !(await askForToken(changesDocuments ? "adminToken" : "token"))) {
      const body = await response.json().catch(() => ({}));
      throw new Error(body.error ?? `HTTP ${response.status}`);
    }
  }
}

export function get(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return authorised((headers) => fetch(`api/${path}?${new URLSearchParams(given)}`, { headers }));
}

// With no successor, takes back what was said of the old file.
export function stateReplacement(old, successor) {
  const url = `api/replacements?${new URLSearchParams(successor ? { old, new: successor } : { old })}`;
  return authorised((headers) => fetch(url, { method: successor ? "PUT" : "DELETE", headers }), true);
}

export function remove(name) {
  const url = `api/documents/${encodeURIComponent(name)}`;
  return authorised((headers) => fetch(url, { method: "DELETE", headers }), true);
}

// XMLHttpRequest, because fetch does not report how much of an upload has been sent.
export function upload(file, onProgress) {
  const send = (headers) =>
    new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("PUT", `api/documents/${encodeURIComponent(file.name)}`);
      for (const header of Object.entries(headers)) request.setRequestHeader(...header);
      request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
      request.onload = () => resolve(new Response(request.response, { status: request.status }));
      request.onerror = reject;
      request.send(file);
    });
  return authorised(send, true);
}

export function post(path, body) {
  return authorised((headers) =>
    fetch(`api/${path}`, {
      method: "POST",
      headers: { ...headers, "Content-Type": "application/json" },
      body: JSON.stringify(body),
    }),
  );
}

export async function ask(body, onStep) {
  const response = await post("ask/stream", body);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Error(t("unreachable"));
    const events = (pending + value).split("\n\n");
    pending = events.pop();
    for (const event of events) {
      const [, name, json] = event.match(/^event: (\w+)\ndata: (.*)$/);
      const data = JSON.parse(json);
      if (name === "answer") return data;
      if (name === "error") throw new Error(data.error);
      onStep(data);
    }
  }
}
