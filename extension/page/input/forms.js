// Submits a form as Enter does, and reports the validation errors that block it.
var forms = (() => {
  const SUBMIT = "button:not([type=button], [type=reset]), input:is([type=submit], [type=image])";

  /** A form's controls. `form.elements` is avoided, since a field with that name shadows it. @param {Element} form @param {string} selector */
  function controlsOf(form, selector) {
    const all = /** @type {ParentNode} */ (form.getRootNode()).querySelectorAll(selector);
    return /** @type {HTMLInputElement[]} */ ([...all]).filter((control) => control.form === form);
  }

  /** @param {Element} form */
  const defaultButton = (form) => controlsOf(form, SUBMIT).at(0);

  /** @param {Element} form */
  function submit(form) {
    const button = defaultButton(form);
    if (button) actionability.requireEnabled(button);
    if (button) pointer.activate(button);
    else whileListening(form, () => HTMLFormElement.prototype.requestSubmit.call(form));
  }

  /** @param {Element} form @param {() => void} attempt */
  function whileListening(form, attempt) {
    let wasChecked = false;
    const onInvalid = () => (wasChecked = true);
    form.getRootNode().addEventListener("invalid", onInvalid, true);
    attempt();
    form.getRootNode().removeEventListener("invalid", onInvalid, true);
    const action = effects.action();
    if (!action || action.hasSubmitted || !wasChecked) return;
    const invalid = controlsOf(form, ":is(input, select, textarea):invalid");
    // The browser's message may quote the value.
    const reason = (/** @type {HTMLInputElement} */ field) =>
      dom.isSecret(field) ? "invalid" : field.validationMessage;
    action.invalid = invalid.map((field) => `${dom.describe(field)}: ${reason(field)}`);
  }

  return {
    defaultButton,
    submit,

    /** Runs a click, and records the validation errors if it fails to submit a form. @param {Element} element @param {() => void} click */
    clicking(element, click) {
      const form = /** @type {HTMLButtonElement | null} */ (dom.closest(element, SUBMIT))?.form;
      if (form) whileListening(form, click);
      else click();
    },

    /** Implicit submission: Enter submits a form that has a submit button, or only one field. @param {HTMLInputElement} field */
    submitFrom({ form }) {
      const texts = "input:not([type=hidden], [type=checkbox], [type=radio], [type=button], [type=reset], [type=file])";
      if (form && (defaultButton(form) || controlsOf(form, texts).length === 1)) submit(form);
    },
  };
})();
