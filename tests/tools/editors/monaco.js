import * as monaco from "monaco-editor/editor/editor.api.js";
import "monaco-editor/editor/contrib/cursorUndo/browser/cursorUndo.js";
import "monaco-editor/editor/contrib/dropOrPasteInto/browser/copyPasteContribution.js";

const editor = monaco.editor.create(document.querySelector("main"), { value: "old\ntext" });
// A bundled Monaco has no global, and one from its loader has.
if (location.search === "?global") window.monaco = monaco;
window.state = () => editor.getValue();
