// Works out a download's file name.

const MAX_LENGTH = 200;

/** @param {string} text */
function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // Its percent signs are literal.
  }
}

/** Reads the file name in a `Content-Disposition` header (RFC 6266). @param {string} header */
function nameInDisposition(header) {
  const extended = /\bfilename\*\s*=\s*"?[\w-]+'[\w-]*'([^;"\s]+)/i.exec(header);
  const [, quoted, bare] = /\bfilename\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))/i.exec(header) ?? [];
  return unescaped(extended?.[1] ?? quoted?.replace(/\\(.)/g, "$1") ?? bare?.trim() ?? "");
}

/**
 * Picks a name as browsers do: the server's, then the link's, then the URL's.
 * @param {{url: string, disposition?: string | null, attribute?: string}} clues
 */
export function suggestedName({ url, disposition, attribute }) {
  const inUrl = url.startsWith("http") ? unescaped(new URL(url).pathname.split("/").at(-1) ?? "") : "";
  return (nameInDisposition(disposition ?? "") || attribute || inUrl || "download").slice(-MAX_LENGTH);
}

/** The name of a saved file, less the number that the browser adds to a name that is taken. @param {string} path @param {string} suggested */
export function savedName(path, suggested) {
  const name = path.split(/[\\/]/).at(-1) ?? "";
  return name === suggested ? name : name.replace(/ ?\(\d+\)(?=(\.\w+)*$)/, "");
}
