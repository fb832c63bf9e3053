// No extension can script Firefox's JSON viewer. So in a held tab, JSON is shown as text, as other browsers show it.
import { heldTabAt } from "../../background/tabs/held-tabs.js";
import { api } from "../api.js";

const JSON_TYPE = /^\s*(application|text)\/([\w.-]+\+)?json\s*(;|$)/i;

/** @param {chrome.webRequest.OnHeadersReceivedDetails} details */
function showAsText({ tabId, responseHeaders = [] }) {
  /** @param {string} wanted */
  const header = (wanted) => responseHeaders.find(({ name }) => name.toLowerCase() === wanted);
  const type = header("content-type");
  const isDownload = /^\s*attachment/i.test(header("content-disposition")?.value ?? "");
  if (!type || !JSON_TYPE.test(type.value ?? "") || isDownload || !heldTabAt(tabId)) return {};
  type.value = `text/plain; ${/charset=[^;]+/i.exec(type.value ?? "")?.[0] ?? "charset=utf-8"}`;
  return { responseHeaders };
}

api.webRequest.onHeadersReceived.addListener(
  showAsText,
  { urls: ["http://*/*", "https://*/*"], types: ["main_frame"] },
  ["blocking", "responseHeaders"],
);
