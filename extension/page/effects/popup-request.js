// Sends, from a popup's first page, the request that its opener aimed at it. With none, the page is emptied.
warden.define("post", {
  send({ url, fields, enctype }, run) {
    const create = (/** @type {string} */ tag) => document.createElementNS("http://www.w3.org/1999/xhtml", tag);
    if (!url) return document.documentElement.replaceChildren(create("head"), create("body"));
    run.leaving = true;
    if (!fields) {
      // Firefox takes a change of `location` from here for the extension's doing, and a link for the page's.
      const link = Object.assign(create("a"), { href: url, rel: "noreferrer", target: "_self" });
      return document.documentElement.appendChild(link).click();
    }
    const form = Object.assign(create("form"), { method: "post", action: url, enctype, acceptCharset: "utf-8" });
    const inputs = fields.map((/** @type {string[]} */ [name, value]) =>
      Object.assign(create("input"), { type: "hidden", name, value }),
    );
    document.documentElement.append(form);
    form.append(...inputs);
    HTMLFormElement.prototype.submit.call(form);
  },
});
