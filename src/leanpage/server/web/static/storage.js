// The browser's storage. Where it is switched off or full, the page works on and forgets.

const PREFIX = "leanpage:";

function storage(name) {
  const guarded = (use) => {
    try {
      return use(window[name]);
    } catch {
      return null;
    }
  };
  return {
    get: (key) => guarded((store) => JSON.parse(store.getItem(PREFIX + key))),
    set: (key, value) => guarded((store) => store.setItem(PREFIX + key, JSON.stringify(value))),
    remove: (key) => guarded((store) => store.removeItem(PREFIX + key)),
    keys: (start) =>
      (guarded(Object.keys) ?? [])
        .filter((key) => key.startsWith(PREFIX + start))
        .map((key) => key.slice(PREFIX.length)),
  };
}

export const persistent = storage("localStorage");
export const forThisTab = storage("sessionStorage");
