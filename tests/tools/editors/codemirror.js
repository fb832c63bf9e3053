import { basicSetup, EditorView } from "codemirror";

const view = new EditorView({ doc: "old\ntext", extensions: basicSetup, parent: document.querySelector("main") });
window.state = () => view.state.doc.toString();
