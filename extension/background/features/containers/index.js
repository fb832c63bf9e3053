// In Firefox each identity is a container. It keeps its own storage, and the hub keeps its session cookies.
import { api } from "../../../platform/api.js";
import { define } from "../../hub/commands.js";

/** Tells our containers from the user's. */
const MARK = " (Tabwarden)";

/** @typedef {{name: string, cookieStoreId: string}} Container @typedef {Record<string, any>} Cookie */

const { contextualIdentities, cookies } = /** @type {any} */ (api);

/** @type {Promise<unknown>} */
let last = Promise.resolve();

/** So that none is removed by a list that is older than it. @template T @param {() => Promise<T>} work */
function inTurn(work) {
  const done = last.then(work, work);
  last = done;
  return done;
}

/** @returns {Promise<Container[]>} */
const ours = async () =>
  (await contextualIdentities.query({})).filter((/** @type {Container} */ { name }) => name.endsWith(MARK));

/** @param {string} storeId @returns {Promise<Cookie[]>} */
const cookiesIn = (storeId) => cookies.getAll({ storeId, partitionKey: {}, firstPartyDomain: null });

/** @param {Cookie} cookie */
function placeOf({ name, domain, path, secure, partitionKey, firstPartyDomain }) {
  const host = domain.replace(/^\./, "");
  const url = `http${secure ? "s" : ""}://${host.includes(":") && !host.startsWith("[") ? `[${host}]` : host}${path}`;
  return { url, name, partitionKey, firstPartyDomain };
}

/** @param {Cookie} cookie */
const keyOf = ({ name, domain, path, partitionKey, firstPartyDomain }) =>
  JSON.stringify([
    name,
    domain,
    path,
    partitionKey?.topLevelSite,
    partitionKey?.hasCrossSiteAncestor,
    firstPartyDomain,
  ]);

/** @param {string} storeId @param {Cookie} cookie */
async function setCookie(storeId, cookie) {
  const { value, domain, hostOnly, path, secure, httpOnly, sameSite, expirationDate } = cookie;
  const traits = { value, path, secure, httpOnly, sameSite, expirationDate, ...(!hostOnly && { domain }) };
  await cookies.set({ ...placeOf(cookie), ...traits, storeId });
}

/** @param {Container} container */
async function remove({ cookieStoreId }) {
  const tabs = (await api.tabs.query({})).filter((tab) => /** @type {any} */ (tab).cookieStoreId === cookieStoreId);
  await api.tabs.remove(tabs.flatMap(({ id }) => id ?? []));
  await contextualIdentities.remove(cookieStoreId);
}

/** @param {string} name @returns {Promise<Container>} */
async function create(name) {
  const container = await contextualIdentities.create({ name, color: "turquoise", icon: "fingerprint" });
  // After a crash, Firefox can give out the number of a container that it had not yet written down.
  const storeId = container.cookieStoreId;
  await Promise.all((await cookiesIn(storeId)).map((cookie) => cookies.remove({ ...placeOf(cookie), storeId })));
  return container;
}

/** @param {BackgroundCommands["containers.open"]["args"]} request */
async function open({ name, cookies: stored, isNew }) {
  const earlier = (await ours()).find((each) => each.name === name + MARK);
  if (earlier && isNew) await remove(earlier);
  const container = (earlier && !isNew ? earlier : await create(name + MARK)).cookieStoreId;
  const present = new Set((await cookiesIn(container)).map(keyOf));
  const lost = stored.filter((cookie) => !present.has(keyOf(cookie)) && !(cookie.expirationDate < Date.now() / 1000));
  const results = await Promise.allSettled(lost.map((cookie) => setCookie(container, cookie)));
  return { container, refusedCookies: results.filter(({ status }) => status === "rejected").length };
}

/** @param {string[]} names */
async function keepOnly(names) {
  for (const each of await ours()) if (!names.includes(each.name.slice(0, -MARK.length))) await remove(each);
}

define("containers", {
  open: (request) => inTurn(() => open(request)),
  keepOnly: ({ names }) => inTurn(() => keepOnly(names)),
  async cookies({ container }) {
    const found = await cookiesIn(container);
    return (await ours()).some(({ cookieStoreId }) => cookieStoreId === container) ? found : null;
  },
});
