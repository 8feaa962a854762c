import { LABELS } from "./labels.js"; // the server makes it from messages/*/page.toml
import { prefer, preference } from "./storage.js";

export let language = preference("language") ?? (navigator.language.startsWith("ko") ? "ko" : "en");

export function t(name, ...values) {
  const text = (LABELS[language] ?? LABELS.en)[name] ?? `${name}: {0}`;
  return text.replace(/\{(\d)\}/g, (_, position) => values[position] ?? "");
}

export function toggleLanguage() {
  language = language === "ko" ? "en" : "ko";
  prefer("language", language);
}

export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-text], [data-label]")) {
    const { text, label, placeholder } = node.dataset;
    if (text) node.textContent = t(text);
    if (label) node.ariaLabel = t(label);
    if (placeholder) node.placeholder = t(placeholder);
    else if (label && node.matches("button")) node.title = t(label);
  }
}
