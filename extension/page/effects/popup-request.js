// Makes, from a popup's first page, the request that its opener sent to it. Without a URL, it empties the page.
warden.define("popup", {
  load({ url, fields, enctype }, run) {
    const create = (/** @type {string} */ tag) => document.createElementNS("http://www.w3.org/1999/xhtml", tag);
    if (!url) return document.documentElement.replaceChildren(create("head"), create("body"));
    run.leaving = true;
    if (!fields) {
      // Firefox attributes a `location` change from the isolated world to the extension, and a link's click to the
      // page.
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
