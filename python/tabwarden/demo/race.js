// The script in the race test's pages.

/** Reports to this page's server that something reached the page. @param {string} what */
const reached = (what) => navigator.sendBeacon(`/reached?${what}`);

function reportInput() {
  const types = [
    "pointerdown",
    "pointerup",
    "mousedown",
    "mouseup",
    "click",
    "keydown",
    "keyup",
    "beforeinput",
    "input",
    "dblclick",
    "contextmenu",
    "wheel",
    "change",
  ];
  for (const type of types) addEventListener(type, () => reached(type), true);
  // A trusted pointerover is ignored, since a real pointer stays over whichever page loads next.
  addEventListener("pointerover", ({ isTrusted }) => isTrusted || reached("pointerover"), true);
  addEventListener("pageshow", ({ persisted }) => persisted && navigator.sendBeacon("/restored"));
}

const firstInput = () =>
  new Promise((resolve) =>
    ["pointermove", "keydown"].forEach((type) => addEventListener(type, resolve, { once: true })),
  );

function reloadFrame() {
  const frame = document.getElementsByTagName("iframe")[0];
  return new Promise((resolve) => Object.assign(frame, { onload: () => resolve(true), src: frame.src }));
}

/** @param {string} name */
function save(name) {
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(new Blob([name])), download: `${name}.txt` }).click();
}

/** Opens a popup that has this page's origin and no URL. @param {string} html */
function fillPopup(html) {
  const popup = open("")?.document;
  popup?.write(html);
  popup?.close();
}

Object.assign(window, { reached, reportInput, firstInput, reloadFrame, save, fillPopup });
