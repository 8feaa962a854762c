import { $, button, element, fill, problem } from "./dom.js";
import { t } from "./language.js";

// Resolves to what the chosen action's `run` returned, or to null if the dialog was cancelled.
// An action that throws leaves the dialog open with the reason. Enter chooses the first action.
export function showDialog({ id, title, body, actions = [] }) {
  if ($(id)?.open) return Promise.resolve(null); // asked for twice, by a double click
  return new Promise((resolve) => {
    let result = null;
    let isRunning = false;
    const failure = element("div");
    const buttons = actions.map(({ text }, index) => element("button", { className: index ? "" : "primary" }, text));
    const cancel = button(t(actions.length ? "cancel" : "close"), () => dialog.close());
    const form = element(
      "form",
      {},
      element("h2", { id: `${id}-title` }, title),
      body,
      failure,
      element("div", { className: "actions" }, buttons, cancel),
    );
    const dialog = element("dialog", { id }, form);
    dialog.setAttribute("aria-labelledby", `${id}-title`);
    form.onsubmit = async (event) => {
      event.preventDefault();
      if (isRunning) return;
      isRunning = true;
      try {
        result = (await actions[Math.max(0, buttons.indexOf(event.submitter))].run()) ?? true;
        dialog.close();
      } catch (error) {
        fill(failure, problem(error));
      }
      isRunning = false;
    };
    dialog.onclose = () => {
      dialog.remove();
      resolve(result);
    };
    document.body.appendChild(dialog).showModal();
  });
}

export const labelled = (text, control) => element("label", { className: "field" }, element("span", {}, text), control);

export const dayField = (value = "") => element("input", { type: "date", max: "9999-12-31", value });

export function tickBox(text, properties) {
  return element("label", { className: "tick" }, element("input", { type: "checkbox", ...properties }), element("span", {}, text));
}
