import CodeMirror from "codemirror5";
import "codemirror5/lib/codemirror.css";

const editor = CodeMirror(document.querySelector("main"), { value: "old\ntext" });
window.state = () => editor.getValue();
