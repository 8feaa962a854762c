// One upload on the screen. Its `state` is "waiting", "sending", "conflict" or "failed".
import { button, element, problem, quietButton } from "../dom.js";
import { t } from "../language.js";

export function showProgress(upload) {
  const bar = upload.node.querySelector("progress");
  upload.node.querySelector(".stage").textContent = t(upload.stage);
  if (upload.share) bar.value = upload.share;
  else bar.removeAttribute("value");
}

export function uploadRow(upload, actions) {
  const { name } = upload.file;
  const control = (make, text, action) =>
    make(t(text), () => actions[action](upload), { name: `${action} ${upload.id}`, ariaLabel: `${t(text)} ${name}` });
  const stage = (text) => element("span", { className: "stage faint" }, text);
  const parts = {
    waiting: () => [stage(t("waiting")), control(quietButton, "cancel", "discard")],
    sending: () => [stage(), element("progress", { ariaLabel: name })],
    conflict: () =>
      element(
        "div",
        { className: "conflict", role: "alert" },
        element("span", {}, t("nameTaken")),
        control(button, "replace", "replace"),
        control(button, "keepOld", "discard"),
      ),
    failed: () =>
      problem(
        { message: upload.error.message.replace(`${name.normalize()}: `, "") }, // the name stands above it
        null,
        upload.mayRetry && control(button, "retry", "retry"),
        control(quietButton, "dismiss", "discard"),
      ),
  };
  upload.node = element("li", { className: `upload-${upload.state}` }, element("b", {}, name), parts[upload.state]());
  if (upload.state === "sending") showProgress(upload);
  return upload.node;
}
