// The documents that this viewer may see, which the list, the composer and the uploads share.
import * as api from "./api.js";
import { asOf } from "./as-of.js";

// The reply of api/documents, with `error` if the last try to load it failed.
export let catalog = { documents: [], model: "quote", isLoaded: false };
const listeners = [];
let latest = 0;

export const onCatalog = (listener) => listeners.push(listener);
export const hasLanguageModel = () => catalog.model !== "quote";
export const isIndexed = (entry) => !["skipped", "duplicate"].includes(entry.status);
export const copiesOf = (file) => catalog.documents.filter((entry) => entry.duplicate_of === file).map((entry) => entry.file);

export async function loadCatalog() {
  const request = ++latest;
  const loaded = await api.get("documents", { as_of: asOf }).then(
    (listing) => ({ ...listing, isLoaded: true }),
    (error) => ({ ...catalog, error }),
  );
  if (request !== latest) return;
  catalog = loaded;
  for (const listener of listeners) listener();
}

export function foldersOf(entries) {
  const folders = new Set();
  for (const { file } of entries) {
    for (const slash of file.matchAll(/\//g)) folders.add(file.slice(0, slash.index));
  }
  folders.delete("");
  return [...folders].sort();
}

// Korean names are spaced at will, and a Mac spells them in separate letters.
const folded = (text) => text.normalize().toLowerCase().replace(/\s/g, "");

// The entries in the folder whose name or title holds every word of the search.
export function matching(entries, search, folder) {
  const words = search.split(/\s+/).map(folded);
  return entries.filter(({ file, title }) => {
    const text = folded(`${file}/${title ?? ""}`);
    return (!folder || file.startsWith(`${folder}/`)) && words.every((word) => text.includes(word));
  });
}
