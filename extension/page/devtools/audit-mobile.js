// Audits how a page is set up for phones and for installing on the home screen.
(() => {
  const SIDES = ["top", "right", "bottom", "left"];

  /** @param {string} name */
  const metaTags = (name) => [...document.querySelectorAll(`meta[name="${name}" i]`)];

  /** Parses the viewport meta tag. If there are several, the last one applies. */
  function viewport() {
    const content = metaTags("viewport").at(-1)?.getAttribute("content") ?? null;
    const pairs = [...(content ?? "").toLowerCase().matchAll(/([\w-]+)\s*=\s*([^\s,;]+)/g)];
    return { content, attrs: Object.fromEntries(pairs.map(([, key, value]) => [key, value])) };
  }

  function viewportIssues() {
    const { content, attrs } = viewport();
    if (content === null)
      return [{ severity: "error", message: "No viewport tag: phones lay the page out at desktop width." }];
    const blocksZoom = ["no", "0"].includes(attrs["user-scalable"]) || Number(attrs["maximum-scale"]) < 2;
    /** @type {[boolean, string, string][]} */
    const checks = [
      [attrs.width !== "device-width", "error", "width is not device-width."],
      [Number(attrs["initial-scale"]) !== 1, "warning", "initial-scale is not 1."],
      [blocksZoom, "warning", "user-scalable or maximum-scale keeps people from zooming."],
      [metaTags("viewport").length > 1, "warning", "There are several viewport tags."],
      [attrs["viewport-fit"] !== "cover", "info", "Without viewport-fit=cover, the page stays inside the safe area."],
    ];
    return checks.filter(([holds]) => holds).map(([, severity, message]) => ({ severity, message }));
  }

  /** Measures the safe-area insets with a probe element, since only a computed style resolves `env()`. */
  function insets() {
    const probe = document.createElementNS("http://www.w3.org/1999/xhtml", "div");
    probe.style.setProperty("display", "none", "important");
    for (const side of SIDES)
      probe.style.setProperty(`padding-${side}`, `env(safe-area-inset-${side}, 0px)`, "important");
    document.documentElement.append(probe);
    const style = getComputedStyle(probe);
    const measured = Object.fromEntries(SIDES.map((side) => [side, style.getPropertyValue(`padding-${side}`)]));
    probe.remove();
    return measured;
  }

  /** @returns {Promise<{manifest?: any, detail: string}>} */
  async function readManifest() {
    const link = /** @type {HTMLLinkElement | null} */ (document.querySelector("link[rel~=manifest i][href]"));
    if (!link) return { detail: "No <link rel=manifest>" };
    if (URL.parse(link.href)?.origin !== location.origin)
      return { detail: `Not read, being of another origin: ${link.href}` };
    try {
      const response = await fetch(link.href, { mode: "same-origin" });
      if (!response.ok) return { detail: `${link.href} answers ${response.status}` };
      return { manifest: JSON.parse(await response.text()), detail: link.href };
    } catch (error) {
      return { detail: `${link.href}: ${/** @type {Error} */ (error).message}` };
    }
  }

  /** @param {any} icon */
  const isLarge = (icon) =>
    String(icon?.sizes)
      .split(" ")
      .some((size) => size === "any" || parseInt(size) >= 192);

  warden.define("mobile", {
    viewport() {
      const { content, attrs } = viewport();
      const issues = viewportIssues();
      const [errors, warnings] = ["error", "warning"].map(
        (kind) => issues.filter(({ severity }) => severity === kind).length,
      );
      return { viewport: content, attrs, ok: !errors, errors, warnings, issues };
    },

    async safeArea(_args, run) {
      const usedInCSS = /env\(\s*safe-area-inset-/i.test(await auditStyles.allSource(run));
      return { insets: insets(), viewportFitCover: viewport().attrs["viewport-fit"] === "cover", usedInCSS };
    },

    async installability(_args, run) {
      const { manifest, detail } = await run.after(readManifest());
      // Reading `navigator.serviceWorker` throws in a sandboxed document.
      const worker = window.origin === "null" ? undefined : await run.after(navigator.serviceWorker?.getRegistration());
      const name = manifest?.name ?? manifest?.short_name;
      const touchIcon = document.querySelector("link[rel~=apple-touch-icon i]")?.getAttribute("href");
      const themeColor = metaTags("theme-color")[0]?.getAttribute("content") ?? manifest?.theme_color;
      const checks = [
        ["Secure context", isSecureContext, location.origin],
        ["Manifest", manifest, detail],
        ["App name", name, name],
        [
          "Standalone display",
          ["standalone", "fullscreen", "minimal-ui"].includes(manifest?.display),
          manifest?.display,
        ],
        [
          "Icon of 192px or more",
          [manifest?.icons].flat().some(isLarge),
          [manifest?.icons]
            .flat()
            .map((icon) => icon?.sizes)
            .join(" "),
        ],
        ["apple-touch-icon", touchIcon, touchIcon],
        ["Theme colour", themeColor, themeColor],
        ["Viewport at device width", viewport().attrs.width === "device-width", viewport().content],
        ["Service worker", worker, worker?.scope],
      ].map(([label, holds, found]) => ({
        pass: !!holds,
        label,
        detail: dom.truncate(String(found || "missing"), 300),
      }));
      return { passed: checks.filter(({ pass }) => pass).length, total: checks.length, checks };
    },
  });
})();
