// The browser's storage. Where it is switched off or full, the page works on and forgets.

const PREFIX = "leanpage:";

function storage(name) {
  const tried = (use) => {
    try {
      return use(window[name]);
    } catch {
      return null;
    }
  };
  return {
    get: (key) => tried((store) => JSON.parse(store.getItem(PREFIX + key))),
    set: (key, value) => tried((store) => store.setItem(PREFIX + key, JSON.stringify(value))),
    remove: (key) => tried((store) => store.removeItem(PREFIX + key)),
    keys: (start) =>
      (tried(Object.keys) ?? []).filter((key) => key.startsWith(PREFIX + start)).map((key) => key.slice(PREFIX.length)),
  };
}

export const lasting = storage("localStorage");
export const forThisTab = storage("sessionStorage");
