// No extension can script Firefox's JSON viewer. So in a held tab, JSON is shown as text, as in other browsers.
import { findHeader, isAttachment, WEB_URLS } from "../../lib/http.js";
import { api } from "../api.js";

const JSON_TYPE = /^\s*(application|text)\/([\w.-]+\+)?json\s*(;|$)/i;

/** @param {Host} host */
export function showJsonAsText({ heldTabAt }) {
  /** @param {chrome.webRequest.OnHeadersReceivedDetails} details */
  function rewriteType({ tabId, responseHeaders = [] }) {
    const type = findHeader(responseHeaders, "content-type");
    if (!type || !JSON_TYPE.test(type.value ?? "") || isAttachment(responseHeaders) || !heldTabAt(tabId)) return {};
    type.value = `text/plain; ${/charset=[^;]+/i.exec(type.value ?? "")?.[0] ?? "charset=utf-8"}`;
    return { responseHeaders };
  }
  api.webRequest.onHeadersReceived.addListener(rewriteType, { urls: WEB_URLS, types: ["main_frame"] }, [
    "blocking",
    "responseHeaders",
  ]);
}
