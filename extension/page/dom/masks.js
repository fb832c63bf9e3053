// Masks secrets in what is cut here, since the hub can't tell a part of one. Only their own origins get this file.
var masks = (() => {
  /** @type {{placeholder: string, finder: RegExp}[]} */
  let known = [];

  warden.define("masks", {
    learn({ masks }) {
      known = masks.map(({ placeholder, pattern }) => ({ placeholder, finder: new RegExp(pattern, "gi") }));
    },
  });

  return {
    /** @param {string} text */
    apply: (text) =>
      known.reduce((rest, { placeholder, finder }) => rest.replace(finder, (_, done) => done ?? placeholder), text),

    /** @param {string} text */
    isPlaceholder: (text) => known.some(({ placeholder }) => placeholder === text),
  };
})();
