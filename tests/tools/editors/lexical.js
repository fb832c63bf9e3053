import { registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";

const editor = createEditor({ onError: reportError });
const root = document.querySelector("main").appendChild(document.createElement("div"));
root.contentEditable = "true";
editor.setRootElement(root);
registerRichText(editor);
editor.update(() => {
  for (const text of ["old", "text"]) $getRoot().append($createParagraphNode().append($createTextNode(text)));
});
window.state = () =>
  editor.getEditorState().read(() =>
    $getRoot()
      .getChildren()
      .map((block) => block.getTextContent())
      .join("\n"),
  );
