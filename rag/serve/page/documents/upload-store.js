// Waiting uploads in IndexedDB, so that they outlast a reload. Without it they last as long as the page.
const STORE = "uploads";
let opened = null;

function database() {
  opened ??= new Promise((resolve, reject) => {
    const request = indexedDB.open("policy-rag", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE, { keyPath: "id" });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  return opened;
}

// Resolves to the request's result, or to undefined where the database is absent or full.
async function transact(mode, makeRequest) {
  try {
    const transaction = (await database()).transaction(STORE, mode);
    const request = makeRequest(transaction.objectStore(STORE));
    return await new Promise((resolve) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => resolve();
    });
  } catch {
    return undefined;
  }
}

export function keepUpload({ id, owner, file, groups, everyone, replacing, isSeparate, copies }) {
  return transact("readwrite", (store) => store.put({ id, owner, file, groups, everyone, replacing, isSeparate, copies }));
}

export const forgetUpload = (id) => transact("readwrite", (store) => store.delete(id));
export const keptUpload = (id) => transact("readonly", (store) => store.get(id));

export async function keptUploads(owner) {
  const all = await transact("readonly", (store) => store.getAll());
  return (all ?? []).filter((upload) => upload.owner === owner);
}

export const forgetUploads = () => transact("readwrite", (store) => store.clear());

// Resolves, once no other tab has this upload, to the function that lets go of it.
// Browsers have no locks over plain HTTP. Two tabs may then both send a file, which does no harm.
export function holdUpload(id) {
  return new Promise((resolve) => {
    const withoutLock = () => resolve(() => {});
    if (!navigator.locks) withoutLock();
    else navigator.locks.request(`upload ${id}`, () => new Promise((release) => resolve(release))).catch(withoutLock);
  });
}
