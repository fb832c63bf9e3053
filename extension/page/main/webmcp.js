// Lists and runs the page's WebMCP tools (https://webmachinelearning.github.io/webmcp/). The main world also sees a
// site's polyfill.
(() => {
  /** @type {Channel} */
  const channel = /** @type {any} */ (window)[Symbol.for("tabwarden")];
  const context = () => /** @type {any} */ (document).modelContext;

  /** @type {object | undefined} */
  let chosen;
  /** @type {AbortController | undefined} */
  let running;

  /** This window's tools. Those of other frames are left out, since each frame has its own gate. @returns {Promise<any[]>} */
  async function ownTools() {
    const tools = (await context()?.getTools()) ?? [];
    return tools.filter((/** @type {{window: Window}} */ tool) => tool.window === window);
  }

  channel.define("pageTools", {
    async list() {
      return (await ownTools()).map(({ name, title, description, inputSchema, annotations }) => {
        return { name, title: title || undefined, description, inputSchema, annotations };
      });
    },

    async choose({ name }) {
      chosen = (await ownTools()).find((tool) => tool.name === name);
      if (!chosen) throw new Error(`The page has no tool "${name}". Leave out \`name\` to list its tools.`);
    },

    async run({ inputJson }) {
      // Chrome before 155, and polyfills of its time, require the input, and as JSON text.
      const input = context().executeTool.length > 1 ? inputJson : JSON.parse(inputJson);
      const controller = (running = new AbortController());
      try {
        return (await context().executeTool(chosen, input, { signal: controller.signal })) ?? null;
      } catch (error) {
        throw new Error(`The page's tool failed, and may have done part of its work: ${error}`, { cause: error });
      } finally {
        if (running === controller) running = undefined;
      }
    },

    abort: () => running?.abort(),
  });
})();
