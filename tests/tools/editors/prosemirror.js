import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";

const paragraphs = ["old", "text"].map((text) => schema.node("paragraph", null, schema.text(text)));
const state = EditorState.create({ doc: schema.node("doc", null, paragraphs), plugins: [keymap(baseKeymap)] });
const view = new EditorView(document.querySelector("main"), { state });
window.state = () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n");
