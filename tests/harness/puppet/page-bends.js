// Safari has no way into a closed shadow root before version 26.
for (const api of [globalThis.chrome, globalThis.browser]) {
  if (api?.dom) Object.defineProperty(api, "dom", { value: undefined });
}
