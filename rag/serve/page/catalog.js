// The documents that this viewer may see, which the list, the composer and the uploads share.
import * as api from "./api.js";
import { asOf } from "./as-of.js";

// The reply of api/documents, with `error` if the last try to load it failed.
export let catalog = { documents: [], model: "quote", isLoaded: false };
const listeners = [];
let [byName, byNameBefore] = [new Map(), new Map()];
let isSameDay = false;
let latest = 0;

export const onCatalog = (listener) => listeners.push(listener);
export const hasLanguageModel = () => catalog.model !== "quote";
export const isIndexed = (entry) => !["skipped", "duplicate"].includes(entry.status);
export const entryOf = (file) => byName.get(file);
export const baseName = (file) => file.split("/").at(-1);

// The other files with the same bytes.
export function copiesOf(file) {
  const original = entryOf(file)?.duplicate_of ?? file;
  const isSame = (entry) => entry.file !== file && (entry.duplicate_of ?? entry.file) === original;
  return catalog.documents.filter(isSame).map((entry) => entry.file);
}

// The last of the editions that have superseded it, or else itself.
export function latestEdition(entry) {
  const passed = new Set();
  while (entryOf(entry.superseded_by) && !passed.has(entry)) {
    passed.add(entry);
    entry = entryOf(entry.superseded_by);
  }
  return entry;
}

// What stands for a file since the list was loaded before: itself, under a new name or with a new
// text, or the edition that has just replaced it. It is undefined if the file has gone.
export function followed(file) {
  const before = byNameBefore.get(file);
  const named = entryOf(entryOf(file)?.duplicate_of ?? file);
  if (!before) return named;
  const same = named?.doc === before.doc ? named : catalog.documents.find((entry) => before.doc && entry.doc === before.doc);
  const entry = same ?? named ?? newNamesake(file);
  return entry && isSameDay && !before.superseded_by ? latestEdition(entry) : entry;
}

// An upload that took the place of a folder's file, which was not kept.
const newNamesake = (file) => catalog.documents.find((entry) => entry.is_upload && entry.file === baseName(file) && !byNameBefore.has(entry.file));

// For names that the user has chosen.
export const followedNames = (files) => [...new Set([...files].map(followed).filter((entry) => entry && isIndexed(entry)).map((entry) => entry.file))];

// Whether a file's name stands for another text than it did before.
export const hasNewText = (file) => byNameBefore.has(file) && byNameBefore.get(file).doc !== entryOf(file)?.doc;

export async function loadCatalog() {
  const request = ++latest;
  const loaded = await api.get("documents", { as_of: asOf }).then(
    (listing) => ({ ...listing, isLoaded: true }),
    (error) => ({ ...catalog, error }),
  );
  if (request !== latest) return;
  isSameDay = loaded.as_of === catalog.as_of;
  catalog = loaded;
  [byNameBefore, byName] = [byName, new Map(catalog.documents.map((entry) => [entry.file, entry]))];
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
// An upload counts as lying where the file that it replaces does.
export function matching(entries, search, folder) {
  const words = search.split(/\s+/).map(folded);
  return entries.filter(({ file, title, folders }) => {
    const isInFolder = !folder || [file, ...folders].some((place) => `${place}/`.startsWith(`${folder}/`));
    const text = folded(`${file}/${title ?? ""}`);
    return isInFolder && words.every((word) => text.includes(word));
  });
}
