// Moves sliders: native range inputs, which ignore a synthetic pointer, and custom ones with the role `slider`.
var sliders = (() => {
  const THUMB_PX = 16;
  const MAX_KEYS = 2000;

  /** @param {HTMLInputElement} range */
  const boundsOf = ({ min, max }) => [Number(min || 0), Number(max || 100)];

  /** @param {HTMLInputElement} range */
  function fractionOf(range) {
    const [min, max] = boundsOf(range);
    return (Number(range.value) - min) / (max - min);
  }

  /** Sets a range input to a fraction of its range. Returns whether the value changed. @param {HTMLInputElement} range @param {number} fraction */
  function slide(range, fraction) {
    const [[min, max], before] = [boundsOf(range), range.value];
    range.value = String(min + (max - min) * fraction);
    if (range.value === before) return false;
    range.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    return true;
  }

  /** @param {HTMLInputElement} range @param {Spot} spot */
  function follow(range, { x, y }) {
    const [box, { direction, writingMode }] = [dom.rectOf(range), getComputedStyle(range)];
    const [along, length] = writingMode.startsWith("vertical") ? [y - box.top, box.height] : [x - box.left, box.width];
    const fraction = (along - THUMB_PX / 2) / (length - THUMB_PX);
    slide(range, direction === "rtl" ? 1 - fraction : fraction);
  }

  return {
    fractionOf,
    slide,
    follow,

    /** Handles a mouse press on a range input. Returns a function to call on release. @param {Spot} spot */
    press(spot) {
      const range = /** @type {HTMLInputElement} */ (spot.hit);
      if (!range.matches("input[type=range]")) return undefined;
      let reported = range.value;
      // Firefox sends `change` by itself.
      const onChange = () => (reported = range.value);
      range.addEventListener("change", onChange);
      pointerCapture.give(range);
      follow(range, spot);
      return () => {
        range.removeEventListener("change", onChange);
        if (range.value !== reported) range.dispatchEvent(new Event("change", { bubbles: true }));
      };
    },

    /** Sets a custom slider's value with the arrow keys. @param {HTMLElement} slider @param {string} given @param {Run} run */
    async fill(slider, given, run) {
      /** @param {string} name */
      const read = (name) => parseFloat(slider.getAttribute(`aria-value${name}`) ?? "");
      const [wanted, name] = [given.trim() ? Number(given) : NaN, dom.describe(slider)];
      if (Number.isNaN(wanted) || wanted < read("min") || wanted > read("max")) {
        throw new Error(
          `${name} is a slider, and takes a number from ${read("min")} to ${read("max")}. It is unchanged.`,
        );
      }
      actionability.check(slider, { isField: true });
      await run.after(focusing.moveTo(slider));
      const gap = () => Math.abs(wanted - read("now"));
      /** Presses an arrow key, and returns whether the value came closer. @param {string} arrow */
      async function push(arrow) {
        const before = gap();
        for (const type of ["keydown", "keyup"]) keys.send(slider, type, keys.of(arrow));
        await actions.settle(run);
        return gap() < before;
      }
      // The slider's orientation decides which arrows work, and in which direction.
      let count = 0;
      for (const arrow of wanted > read("now") ? ["right", "up", "left", "down"] : ["left", "down", "right", "up"]) {
        while (gap() > 1e-9 && count++ < MAX_KEYS && (await push(arrow)));
      }
      if (gap() <= 1e-9) return `Filled ${slider.tagName}: ${wanted}`;
      throw new Error(`The arrow keys did not bring ${name} to ${wanted}: it holds ${read("now")}. Try safari_drag.`);
    },
  };
})();
